//! Clients that keep a server on loopback busy for as many seconds as the program's argument says.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::{env, fs};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

const CLIENTS: u64 = 8;
const REQUESTS_PER_CONNECTION: u64 = 50;
const MOST_CONNECTIONS: u64 = 100_000;
const PAUSE: Duration = Duration::from_millis(10);
const MEMORY_SAMPLES: u32 = 20;

/// Makes the request with this number, and says what the answer must be.
pub type Script = fn(u64) -> (String, Bytes, Bytes);

enum Sender {
    One(http1::SendRequest<Full<Bytes>>),
    Two(http2::SendRequest<Full<Bytes>>),
}

impl Sender {
    async fn connect(server: SocketAddr, use_http2: bool) -> Sender {
        let stream = TcpStream::connect(server).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let stream = TokioIo::new(stream);
        if use_http2 {
            let (sender, driver) = http2::handshake(TokioExecutor::new(), stream)
                .await
                .unwrap();
            tokio::spawn(driver);
            Sender::Two(sender)
        } else {
            let (sender, driver) = http1::handshake(stream).await.unwrap();
            tokio::spawn(driver);
            Sender::One(sender)
        }
    }

    async fn post(&mut self, path: &str, body: Bytes) -> hyper::Result<Bytes> {
        let request = Request::post(format!("http://localhost{path}"))
            .header("content-type", "application/json")
            .body(Full::new(body))
            .unwrap();
        let response = match self {
            Sender::One(sender) => {
                sender.ready().await?;
                sender.send_request(request).await?
            }
            Sender::Two(sender) => {
                sender.ready().await?;
                sender.send_request(request).await?
            }
        };
        Ok(response.into_body().collect().await?.to_bytes())
    }
}

/// Returns the number of requests, and a hash of the answers on the first connection.
async fn client(server: SocketAddr, number: u64, script: Script, end: Instant) -> (u64, u64) {
    let (mut requests, mut first_answers) = (0, DefaultHasher::new());
    for connection in 0..MOST_CONNECTIONS {
        let mut sender = Sender::connect(server, number % 2 == 1).await;
        for _ in 0..REQUESTS_PER_CONNECTION {
            let (path, body, expected) = script(requests * CLIENTS + number);
            let answer = sender.post(&path, body).await.unwrap();
            assert_eq!(answer, expected);
            if connection == 0 {
                answer.hash(&mut first_answers);
            }
            requests += 1;
            tokio::time::sleep(PAUSE).await;
        }
        if Instant::now() >= end {
            break;
        }
    }
    (requests, first_answers.finish())
}

fn resident_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_once("VmRSS:").unwrap().1.split_whitespace();
    words.next().unwrap().parse().unwrap()
}

/// Half of the clients speak HTTP/1 and half HTTP/2.
pub async fn load(server: SocketAddr, script: Script) {
    let seconds = env::args().nth(1).expect("the seconds to run for");
    let length = Duration::from_secs(seconds.parse().unwrap());
    let end = Instant::now() + length;
    let clients: JoinSet<_> = (0..CLIENTS)
        .map(|number| client(server, number, script, end))
        .collect();
    for _ in 0..MEMORY_SAMPLES {
        tokio::time::sleep(length / MEMORY_SAMPLES).await;
        println!("resident {} KiB", resident_kib());
    }
    let results = clients.join_all().await;
    println!("requests {}", results.iter().map(|it| it.0).sum::<u64>());
    println!("answers {:x}", results.iter().fold(0, |all, it| all ^ it.1));
}
