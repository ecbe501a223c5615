//! Speaks TLS in front of a server that does not, and spoils chosen commands.

use std::fs;
use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::NamedTempFile;

use super::Remote;
use super::session::{announced, read_line, read_literal, read_response};

/// Self-signed, for 127.0.0.1.
pub struct Certificate {
    pub pem: String,
    pub key_pem: String,
    file: NamedTempFile,
}

impl Certificate {
    pub fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let (pem, file) = (made.cert.pem(), NamedTempFile::new().unwrap());
        fs::write(&file, &pem).unwrap();
        Self { pem, key_pem: made.signing_key.serialize_pem(), file }
    }

    pub fn at(&self, url: String) -> Remote {
        Remote { url, authority: self.file.path().to_str().unwrap().to_owned() }
    }

    fn for_a_server(&self) -> Arc<ServerConfig> {
        #[expect(deprecated, reason = "it is the provider that the program uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ServerConfig::builder_with_provider(provider);
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let chain = vec![CertificateDer::from_pem_slice(self.pem.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key_pem.as_bytes()).unwrap();
        Arc::new(builder.with_single_cert(chain, key).unwrap())
    }
}

#[derive(Clone, Copy)]
pub enum Fault {
    /// The server never sees the command. `TAG` stands for its tag.
    Say(&'static str),
    /// The server does it, and the connection ends after so many bytes of the answer.
    Cut(usize),
    /// The same, and the connection stays open.
    Stall(usize),
    /// Changes each response of the answer.
    Edit(fn(String) -> String),
    /// Changes a literal on its way to the server, and must keep its length.
    Rewrite(fn(String) -> String),
}

type Meddler = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

#[derive(Default)]
struct Script {
    meddler: Option<Meddler>,
    /// Without their tags.
    commands: Vec<String>,
    stalls: usize,
}

pub struct Proxy {
    pub remote: Remote,
    script: Arc<Mutex<Script>>,
    _certificate: Certificate,
}

impl Proxy {
    pub fn before(port: u16) -> Self {
        let (certificate, listener) =
            (Certificate::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let remote = certificate.at(format!("imaps://{}", listener.local_addr().unwrap()));
        let (script, tls) = (Arc::<Mutex<Script>>::default(), certificate.for_a_server());
        let shared = script.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let client = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
                let script = shared.clone();
                thread::spawn(move || relay(BufReader::new(client), port, &script));
            }
        });
        Self { remote, script, _certificate: certificate }
    }

    /// In place of the earlier one. It also forgets the commands so far.
    pub fn meddle(&self, meddler: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        *self.script.lock().unwrap() =
            Script { meddler: Some(Box::new(meddler)), ..Script::default() };
    }

    /// The commands with these words get these faults in turn, and later ones none.
    pub fn spoil(&self, words: &'static str, faults: &[Option<Fault>]) {
        let mut faults = Vec::from(faults).into_iter();
        self.meddle(move |command| command.contains(words).then(|| faults.next()?).flatten());
    }

    pub fn behave(&self) {
        self.meddle(|_| None);
    }

    pub fn commands_with(&self, words: &str) -> Vec<String> {
        let script = self.script.lock().unwrap();
        script.commands.iter().filter(|it| it.contains(words)).cloned().collect()
    }

    pub fn has_stalled(&self) -> bool {
        self.script.lock().unwrap().stalls > 0
    }
}

type Encrypted = BufReader<StreamOwned<ServerConnection, TcpStream>>;

fn tell(client: &mut Encrypted, bytes: &[u8]) -> io::Result<()> {
    client.get_mut().write_all(bytes)?;
    client.get_mut().flush()
}

fn relay(mut client: Encrypted, port: u16, script: &Mutex<Script>) -> io::Result<()> {
    let mut server = BufReader::new(TcpStream::connect(("127.0.0.1", port))?);
    let greeting = read_response(&mut server)?;
    tell(&mut client, greeting.as_bytes())?;
    loop {
        let line = read_line(&mut client)?;
        let (tag, command) = line.trim_end().split_once(' ').unwrap();
        let fault = {
            let mut script = script.lock().unwrap();
            script.commands.push(command.to_owned());
            script.meddler.as_mut().and_then(|meddler| meddler(command))
        };
        if let Some(Fault::Say(words)) = fault {
            tell(&mut client, format!("{}\r\n", words.replace("TAG", tag)).as_bytes())?;
            continue;
        }
        server.get_mut().write_all(line.as_bytes())?;
        let mut answer = String::new();
        loop {
            let response = read_response(&mut server)?;
            if response.starts_with('+') {
                tell(&mut client, response.as_bytes())?;
                let mut rest = read_literal(&mut client, announced(&line).unwrap_or(0))?;
                rest += &read_line(&mut client)?;
                let rest =
                    if let Some(Fault::Rewrite(change)) = fault { change(rest) } else { rest };
                server.get_mut().write_all(rest.as_bytes())?;
                continue;
            }
            let is_last = response.starts_with(tag);
            answer +=
                &if let Some(Fault::Edit(change)) = fault { change(response) } else { response };
            if is_last {
                break;
            }
        }
        match fault {
            Some(Fault::Cut(length)) => return tell(&mut client, &answer.as_bytes()[..length]),
            Some(Fault::Stall(length)) => {
                tell(&mut client, &answer.as_bytes()[..length])?;
                script.lock().unwrap().stalls += 1;
                return read_line(&mut client).map(drop);
            }
            _ => tell(&mut client, answer.as_bytes())?,
        }
    }
}
