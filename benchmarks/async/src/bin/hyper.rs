//! hyper's bodies, client and server, over HTTP/1 on loopback.

use std::convert::Infallible;
use std::io::{Read, Write};
use std::net::{self, Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::thread;

use bytes::Bytes;
use harness::{Bench, checksum, mix, text};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Frame, Incoming};
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

const CHUNK: usize = 1000;
const CHUNKS: usize = 100;
const GREETING: &[u8] = b"Hello, world!";
const PIPELINED: usize = 16;
const CONNECTIONS: usize = 10;

/// A body of unknown length, which is sent in chunks.
struct Chunks(Bytes);

impl Body for Chunks {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let length = self.0.len().min(CHUNK);
        Poll::Ready((length > 0).then(|| Ok(Frame::data(self.0.split_to(length)))))
    }
}

async fn respond(
    request: Request<Incoming>,
    page: Bytes,
) -> hyper::Result<Response<Either<Full<Bytes>, Chunks>>> {
    Ok(Response::new(match request.uri().path() {
        "/echo" => Either::Left(Full::new(request.collect().await?.to_bytes())),
        "/page" => Either::Right(Chunks(page)),
        _ => Either::Left(Full::from(GREETING)),
    }))
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_io().build().unwrap()
}

/// Starts a server on a thread of its own, which ends with the process.
fn serve(page: Bytes, batches_replies: bool) -> SocketAddr {
    let runtime = runtime();
    let listener = runtime
        .block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
        .unwrap();
    let address = listener.local_addr().unwrap();
    let accept = async move {
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            let page = page.clone();
            let service = service_fn(move |request| respond(request, page.clone()));
            let mut options = server::Builder::new();
            options
                .auto_date_header(false)
                .pipeline_flush(batches_replies);
            tokio::spawn(options.serve_connection(TokioIo::new(stream), service));
        }
    };
    thread::spawn(move || runtime.block_on(accept));
    address
}

async fn connect(address: SocketAddr) -> SendRequest<Full<Bytes>> {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    // Closed connections would otherwise use up the ports.
    stream.set_zero_linger().unwrap();
    let (sender, connection) = client::handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    sender
}

async fn post(sender: &mut SendRequest<Full<Bytes>>, path: &str, body: Bytes) -> u64 {
    let request = Request::post(path)
        .header("host", "localhost")
        .body(Full::new(body));
    sender.ready().await.unwrap();
    let response = sender.send_request(request.unwrap()).await.unwrap();
    checksum(&response.collect().await.unwrap().to_bytes())
}

/// Each connection has ten bodies echoed, all at the same time.
async fn end_to_end(senders: &mut Vec<SendRequest<Full<Bytes>>>, body: &Bytes) -> u64 {
    let mut tasks = JoinSet::new();
    for mut sender in senders.drain(..) {
        let body = body.clone();
        tasks.spawn(async move {
            let mut sum = 0;
            for _ in 0..10 {
                sum = mix(sum, post(&mut sender, "/echo", body.clone()).await);
            }
            (sender, sum)
        });
    }
    let sums: Vec<u64>;
    (*senders, sums) = tasks.join_all().await.into_iter().unzip();
    sums.into_iter().fold(0, mix)
}

/// A bare socket, so that only the server is measured. Each reply finishes with `ending`.
fn time_server(bench: &Bench, address: SocketAddr, path: &str, requests: usize, ending: &[u8]) {
    let mut stream = net::TcpStream::connect(address).unwrap();
    stream.set_nodelay(true).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: localhost\r\naccept: */*\r\n\r\n");
    stream.write_all(request.as_bytes()).unwrap();
    let (mut reply, mut block) = (Vec::new(), [0; 4096]);
    while !reply.ends_with(ending) {
        let length = stream.read(&mut block).unwrap();
        assert_ne!(length, 0, "the server hung up");
        reply.extend_from_slice(&block[..length]);
    }
    let (batch, mut replies) = (request.repeat(requests), reply.repeat(requests));
    bench.time(|| {
        stream.write_all(batch.as_bytes()).unwrap();
        stream.read_exact(&mut replies).unwrap();
        checksum(&replies)
    });
}

fn main() {
    let bench = Bench::from_arguments();
    let (runtime, page) = (runtime(), Bytes::from(text(CHUNK * CHUNKS)));
    match bench.name() {
        "hyper body" => bench.time(|| {
            let collected = runtime.block_on(Chunks(page.clone()).collect());
            checksum(&collected.unwrap().to_bytes())
        }),
        "hyper connect" => {
            let address = serve(page, false);
            let greet = || async { post(&mut connect(address).await, "/", Bytes::new()).await };
            bench.time(|| runtime.block_on(greet()));
        }
        "hyper end to end" => {
            let (body, address) = (page.slice(..10 * CHUNK), serve(page, false));
            let senders = (0..CONNECTIONS).map(|_| runtime.block_on(connect(address)));
            let mut senders = senders.collect();
            bench.time(|| runtime.block_on(end_to_end(&mut senders, &body)));
        }
        "hyper pipeline" => time_server(&bench, serve(page, true), "/", PIPELINED, GREETING),
        "hyper server" => time_server(&bench, serve(page, false), "/page", 1, b"\r\n0\r\n\r\n"),
        _ => bench.unknown(),
    }
}
