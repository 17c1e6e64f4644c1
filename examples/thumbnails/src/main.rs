//! A thumbnail server that outlives a crash in libpng.
//!
//! `POST /` takes a PNG and returns a small one. `POST /faulty` does the same with a bug, and
//! `POST /unconfined` runs that bug outside the sandbox, which kills the server.
//!
//! Given paths, it posts a picture to each of them and exits. `--listen ADDRESS` keeps serving.

mod http;
mod png;

use png::Picture;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::{env, io, thread};
use stockade::{Domain, Fault};

const SIDE: usize = 64;
const WORKERS: usize = 4;

/// libpng works from memory here, so it needs no system call.
static LIBPNG: Domain = Domain::persistent("libpng").instances(WORKERS).allow(&[]);

stockade::sandbox! {
    /// The inner error is the client's mistake, and the outer one is ours.
    #[domain(LIBPNG)]
    fn thumbnail(file: &[u8], is_faulty: bool, out: &mut Vec<u8>) -> Result<Result<(), String>, Fault> {
        Ok(make_thumbnail(file, is_faulty).map(|small| *out = small))
    }
}

fn make_thumbnail(file: &[u8], is_faulty: bool) -> Result<Vec<u8>, String> {
    let picture = match is_faulty {
        // SAFETY: none. This is the bug: libpng is given no room for the pixels.
        true => unsafe { png::decode_into(file, |_| Vec::new()) },
        false => png::decode(file),
    }?;
    let step = picture.width.max(picture.height).div_ceil(SIDE);
    let rows = picture.pixels.chunks(4 * picture.width).step_by(step);
    png::encode(&Picture {
        width: picture.width.div_ceil(step),
        height: picture.height.div_ceil(step),
        pixels: rows
            .flat_map(|row| row.chunks(4).step_by(step))
            .flatten()
            .copied()
            .collect(),
    })
}

fn answer(stream: &TcpStream) -> io::Result<()> {
    let (request, file) = http::read(stream)?;
    let mut small = Vec::new();
    let outcome = match request.split(' ').nth(1) {
        Some("/") => thumbnail(&file, false, &mut small),
        Some("/faulty") => thumbnail(&file, true, &mut small),
        Some("/unconfined") => Ok(make_thumbnail(&file, true).map(drop)),
        _ => return http::write(stream, "HTTP/1.1 404 Not Found", b""),
    };
    match outcome {
        Ok(Ok(())) => http::write(stream, "HTTP/1.1 200 OK", &small),
        Ok(Err(mistake)) => http::write(stream, "HTTP/1.1 400 Bad Request", mistake.as_bytes()),
        Err(fault) => {
            eprintln!("{fault}");
            http::write(
                stream,
                "HTTP/1.1 500 Internal Server Error",
                b"the decoder crashed",
            )
        }
    }
}

fn serve(listener: &TcpListener) {
    thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                for stream in listener.incoming() {
                    if let Err(error) = stream.and_then(|stream| answer(&stream)) {
                        eprintln!("{error}");
                    }
                }
            });
        }
    });
}

fn post(server: SocketAddr, path: &str) -> io::Result<()> {
    let (width, height) = (640, 480);
    let pixels = (0..4 * width * height)
        .map(|byte| (byte / 4 % width) as u8)
        .collect();
    let file = png::encode(&Picture {
        width,
        height,
        pixels,
    })
    .map_err(io::Error::other)?;
    let stream = TcpStream::connect(server)?;
    http::write(&stream, &format!("POST {path} HTTP/1.1"), &file)?;
    let (status, body) = http::read(&stream)?;
    let body = match png::decode(&body) {
        Ok(small) => format!("a picture of {}x{}", small.width, small.height),
        Err(_) => String::from_utf8_lossy(&body).into_owned(),
    };
    println!(
        "POST {path}: {}, {body}",
        status.trim_start_matches("HTTP/1.1 ")
    );
    Ok(())
}

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let paths = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--listen", address] => return TcpListener::bind(address).map(|it| serve(&it)),
        [] => vec!["/", "/faulty", "/"],
        ref paths => paths.to_vec(),
    };
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let server = listener.local_addr()?;
    thread::spawn(move || serve(&listener));
    paths.into_iter().try_for_each(|path| post(server, path))
}
