//! An SMTP client that says exactly what it is told to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::program::Mailquarry;

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

pub struct Client(BufReader<Box<dyn Stream>>);

impl Client {
    /// The greeting is left to be read.
    pub fn connect(port: u16) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        Self(BufReader::new(Box::new(stream)))
    }

    pub fn greeted(port: u16) -> Self {
        let mut client = Self::connect(port);
        client.expect(&[220]);
        client.say("EHLO client.example", 250);
        client
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self.0.get_mut().flush().unwrap();
        self
    }

    /// All its lines, or nothing once the server has hung up.
    pub fn reply(&mut self) -> String {
        let mut reply = String::new();
        loop {
            let start = reply.len();
            self.0.read_line(&mut reply).unwrap();
            if reply.as_bytes().get(start + 3) != Some(&b'-') {
                return reply;
            }
        }
    }

    /// Gives the last reply.
    #[track_caller]
    pub fn expect(&mut self, codes: &[u16]) -> String {
        let mut reply = String::new();
        for (place, code) in codes.iter().enumerate() {
            reply = self.reply();
            assert!(reply.starts_with(&code.to_string()), "reply {place} of {codes:?}: {reply}");
        }
        reply
    }

    #[track_caller]
    pub fn say(&mut self, line: &str, code: u16) -> String {
        self.send(format!("{line}\r\n")).expect(&[code])
    }

    #[track_caller]
    pub fn begin(&mut self, sender: &str, recipients: &[&str]) -> &mut Self {
        self.say(&format!("MAIL FROM:<{sender}>"), 250);
        for recipient in recipients {
            self.say(&format!("RCPT TO:<{recipient}>"), 250);
        }
        self
    }

    /// Gives the reply to the whole message.
    #[track_caller]
    pub fn deliver(&mut self, sender: &str, recipients: &[&str], message: &str) -> String {
        self.begin(sender, recipients).say("DATA", 354);
        self.say(&format!("{}.", message.replace("\r\n.", "\r\n..")), 250)
    }

    /// After the server has agreed to STARTTLS.
    pub fn encrypted(self, program: &Mailquarry) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(program.path("tls.crt")).unwrap()).unwrap();
        #[expect(deprecated, reason = "it is the provider that the server uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider);
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        let config = Arc::new(builder.with_root_certificates(roots).with_no_client_auth());
        let connection = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
        Self(BufReader::new(Box::new(StreamOwned::new(connection, self.0.into_inner()))))
    }
}
