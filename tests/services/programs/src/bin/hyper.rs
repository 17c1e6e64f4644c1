//! A hyper server that reverses bodies of up to 100 kB.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;

fn reversed(body: &[u8]) -> Bytes {
    body.iter().rev().copied().collect()
}

async fn answer(request: Request<Incoming>) -> hyper::Result<Response<Full<Bytes>>> {
    let body = request.into_body().collect().await?.to_bytes();
    Ok(Response::new(Full::new(reversed(&body))))
}

fn script(number: u64) -> (String, Bytes, Bytes) {
    let length = (number * 7919) % [100, 3000, 100_000][number as usize % 3];
    let body: Bytes = (0..length).map(|at| (at * 31 + number) as u8).collect();
    (format!("/{number}"), body.clone(), reversed(&body))
}

#[tokio::main]
async fn main() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut clients = tokio::spawn(services::load(listener.local_addr().unwrap(), script));
    let (server, connections) = (Builder::new(TokioExecutor::new()), GracefulShutdown::new());
    loop {
        let (stream, _) = tokio::select! {
            accepted = listener.accept() => accepted.unwrap(),
            finished = &mut clients => break finished.unwrap(),
        };
        stream.set_nodelay(true).unwrap();
        let connection = server.serve_connection(TokioIo::new(stream), service_fn(answer));
        tokio::spawn(connections.watch(connection.into_owned()));
    }
    connections.shutdown().await;
    println!("shut down");
}
