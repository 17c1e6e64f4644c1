//! A rustls client and server on loopback, once for each cipher suite that the key can serve.

use std::error::Error;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::crypto::{CryptoProvider, ring};
use rustls::{ClientConfig, ClientConnection, RootCertStore, SignatureAlgorithm};
use rustls::{ServerConfig, ServerConnection, StreamOwned, SupportedCipherSuite};

const LENGTH: usize = 100_000;

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

#[allow(deprecated, reason = "ring is what is under test")]
fn exchange(suite: SupportedCipherSuite) -> Outcome {
    let provider = Arc::new(CryptoProvider {
        cipher_suites: vec![suite],
        ..ring::default_provider()
    });
    let identity = rcgen::generate_simple_self_signed(["localhost".into()])?;
    let mut roots = RootCertStore::empty();
    roots.add(identity.cert.der().clone())?;
    let server = ServerConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[suite.version()])?
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.into()], identity.signing_key.into())?;
    let client = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[suite.version()])?
        .with_root_certificates(roots)
        .with_no_client_auth();

    let listener = TcpListener::bind("127.0.0.1:0")?;
    let socket = TcpStream::connect(listener.local_addr()?)?;
    let serving = thread::spawn(move || -> Outcome {
        let connection = ServerConnection::new(server.into())?;
        let mut stream = StreamOwned::new(connection, listener.accept()?.0);
        let mut received = vec![0; LENGTH];
        stream.read_exact(&mut received)?;
        received.reverse();
        stream.write_all(&received)?;
        Ok(stream.flush()?)
    });

    let connection = ClientConnection::new(client.into(), "localhost".try_into()?)?;
    let mut stream = StreamOwned::new(connection, socket);
    let sent: Vec<u8> = (0..LENGTH).map(|at| (at % 251) as u8).collect();
    let mut answer = vec![0; LENGTH];
    stream.write_all(&sent)?;
    stream.read_exact(&mut answer)?;
    assert!(answer.iter().rev().eq(&sent));
    println!("{:?}", stream.conn.negotiated_cipher_suite());
    serving.join().expect("the server does not panic")
}

fn main() -> Outcome {
    let suites = ring::DEFAULT_CIPHER_SUITES.iter().copied();
    suites
        .filter(|suite| suite.usable_for_signature_algorithm(SignatureAlgorithm::ECDSA))
        .try_for_each(exchange)
}
