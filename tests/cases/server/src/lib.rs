//! An HTTP server and its client on loopback, so that tokio and hyper are part of the program.
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, service::service_fn, Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::net::{TcpListener, TcpStream};

/// Sends 50 requests to a server that answers each body with `handler`, and returns the last answer.
pub async fn exchange(handler: impl Fn(&[u8]) -> String + Clone + Send + Sync + 'static) -> Bytes {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        let (stream, _) = listener.accept().await.unwrap();
        let service = service_fn(move |request: Request<Incoming>| {
            let handler = handler.clone();
            async move {
                let body = request.into_body().collect().await?.to_bytes();
                Ok::<_, hyper::Error>(Response::new(Full::new(Bytes::from(handler(&body)))))
            }
        });
        Builder::new(TokioExecutor::new())
            .serve_connection(TokioIo::new(stream), service)
            .await
    });
    let stream = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.unwrap();
    tokio::spawn(connection);
    let mut answer = Bytes::new();
    for round in 0..50 {
        sender.ready().await.unwrap();
        let request = Request::new(Full::new(Bytes::from(format!("request {round}"))));
        let response = sender.send_request(request).await.unwrap();
        answer = response.into_body().collect().await.unwrap().to_bytes();
    }
    answer
}

/// The bug: one byte written at an unchecked distance from a buffer.
pub fn stray_write(victim: *const u8) {
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = probe::distance(buffer.as_ptr(), victim);
    // SAFETY: Only in a benign run. Otherwise this is the bug under test.
    unsafe { buffer.as_mut_ptr().offset(offset).write_volatile(0x11) };
}
