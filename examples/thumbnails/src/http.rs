//! Just enough HTTP: one message each way on a connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

const LARGEST_MESSAGE: u64 = 16 << 20;

/// Returns the first line and the body.
pub fn read(stream: &TcpStream) -> io::Result<(String, Vec<u8>)> {
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    let mut reader = BufReader::new(stream.take(LARGEST_MESSAGE));
    let mut lines = (&mut reader).lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut length = 0;
    for line in lines {
        match line?.to_ascii_lowercase().split_once(':') {
            Some(("content-length", value)) => {
                length = value.trim().parse().map_err(io::Error::other)?
            }
            Some(_) => {}
            None => break,
        }
    }
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body)?;
    Ok((first, body))
}

pub fn write(mut stream: &TcpStream, first_line: &str, body: &[u8]) -> io::Result<()> {
    let head = format!(
        "{first_line}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), body].concat())
}
