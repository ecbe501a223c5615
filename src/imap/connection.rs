//! A signed-in connection, over verified TLS.

use std::io::{BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};

use super::names::quoted;
use super::wire::Response;
use super::{ImapError, Login, Mailbox, Proof};
use crate::model::random_bytes;
use crate::net::Secret;

const LONGEST_REMARK: usize = 300;

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

pub struct Connection {
    /// Tells it from the ones before and after it.
    pub id: [u8; 8],
    stream: BufReader<Box<dyn Stream>>,
    largest_message: u64,
    commands: u64,
    capabilities: Vec<String>,
    /// A server may repeat what it was sent.
    secrets: Vec<String>,
    pub(super) selected: Option<Mailbox>,
    /// How many messages the selected mailbox has.
    pub(super) exists: u32,
    /// Whether a message has come that was still awaited.
    pub(super) has_advanced: bool,
}

impl Connection {
    pub(super) fn open(login: &Login, largest_message: u64) -> Result<Self, ImapError> {
        let (socket, server) = (dial(login)?, &login.account.server);
        if server.starttls {
            // Whatever else it has buffered goes with it, so nothing unencrypted is believed.
            let mut plain = Self::over(Box::new(socket.try_clone()?), 0);
            plain.hear_greeting()?;
            plain.ask("STARTTLS").map_err(refusal("the server does not offer STARTTLS"))?;
        }
        let mut connection = Self::over(Box::new(encrypt(login, socket)?), largest_message);
        if !server.starttls {
            connection.hear_greeting()?;
        }
        connection.learn_capabilities()?;
        let refused = format!("{} could not sign in", login.account);
        connection.sign_in(login).map_err(refusal(&refused))?;
        connection.learn_capabilities()?;
        Ok(connection)
    }

    fn over(stream: Box<dyn Stream>, largest_message: u64) -> Self {
        Self {
            id: random_bytes(),
            stream: BufReader::with_capacity(64 << 10, stream),
            largest_message,
            commands: 0,
            capabilities: Vec::new(),
            secrets: Vec::new(),
            selected: None,
            exists: 0,
            has_advanced: false,
        }
    }

    fn hear_greeting(&mut self) -> Result<(), ImapError> {
        match self.next_response()?.has_word(1, "OK") {
            true => Ok(()),
            false => Err(ImapError::Fatal("the server does not greet as IMAP does".into())),
        }
    }

    fn learn_capabilities(&mut self) -> Result<(), ImapError> {
        let answers = self.ask("CAPABILITY")?;
        let lists = answers.iter().filter(|it| it.has_word(1, "CAPABILITY")).map(Response::remark);
        let lists = lists.collect::<Vec<_>>().join(" ").to_ascii_uppercase();
        self.capabilities = lists.split(' ').map(str::to_owned).collect();
        Ok(())
    }

    pub(super) fn offers(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|it| it == capability)
    }

    pub fn is_gmail(&self) -> bool {
        self.offers("X-GM-EXT-1")
    }

    fn sign_in(&mut self, login: &Login) -> Result<(), ImapError> {
        let user = &login.account.user;
        let (secret, command, rest) = match &login.proof {
            Proof::Token(..) if !self.offers("AUTH=XOAUTH2") => {
                return Err(ImapError::Refused("the server does not offer XOAUTH2".into()));
            }
            Proof::Token(first, file) => {
                // The file may be empty just now, while it is renewed.
                let renewed = file.as_deref().and_then(|it| Secret::find(Some(it), "").ok()?);
                let token = renewed.as_ref().unwrap_or(first).reveal().trim();
                let proof = STANDARD.encode(format!("user={user}\x01auth=Bearer {token}\x01\x01"));
                (token.to_owned(), "AUTHENTICATE XOAUTH2".to_owned(), proof)
            }
            Proof::Password(password) if self.offers("AUTH=PLAIN") => {
                let proof = STANDARD.encode(format!("\0{user}\0{}", password.reveal()));
                (password.reveal().to_owned(), "AUTHENTICATE PLAIN".to_owned(), proof)
            }
            Proof::Password(password) => {
                let password = password.reveal().to_owned();
                let command = format!("LOGIN {} {{{}}}", quoted(user), password.len());
                (password.clone(), command, password)
            }
        };
        self.secrets = vec![rest.clone(), secret];
        let outcome = self.exchange(&command, rest.as_bytes(), &mut |_| Ok(()));
        self.secrets.clear();
        outcome.map(drop)
    }

    /// For a command whose answer is small.
    pub(super) fn ask(&mut self, command: &str) -> Result<Vec<Response>, ImapError> {
        let mut answers = Vec::new();
        self.exchange(command, b"", &mut |answer| {
            answers.push(answer);
            Ok(())
        })?;
        Ok(answers)
    }

    /// Succeeds only at the server's own OK, which it returns. `rest` is sent when the server asks
    /// for more. A second request, such as XOAUTH2's reason for a refusal, gets an empty line.
    pub(super) fn exchange(
        &mut self,
        command: &str,
        mut rest: &[u8],
        hear: &mut dyn FnMut(Response) -> Result<(), ImapError>,
    ) -> Result<Response, ImapError> {
        self.commands += 1;
        let tag = format!("q{}", self.commands);
        self.send(format!("{tag} {command}").as_bytes())?;
        loop {
            let response = self.next_response()?;
            if response.has_word(0, "*") {
                hear(response)?;
            } else if response.has_word(0, "+") {
                self.send(std::mem::take(&mut rest))?;
            } else if !response.has_word(0, &tag) {
                return Err(ImapError::Lost("the server's answer is out of step".into()));
            } else if response.has_word(1, "OK") {
                return Ok(response);
            } else {
                return Err(ImapError::said(self.words_of(&response), ImapError::Refused));
            }
        }
    }

    /// The answer would change nothing, so it is not awaited.
    pub(super) fn sign_out(mut self) {
        let _ = self.send(b"q0 LOGOUT");
    }

    fn send(&mut self, line: &[u8]) -> Result<(), ImapError> {
        let stream = self.stream.get_mut();
        stream.write_all(line)?;
        stream.write_all(b"\r\n")?;
        Ok(stream.flush()?)
    }

    fn next_response(&mut self) -> Result<Response, ImapError> {
        let response = Response::read(&mut self.stream, self.largest_message)?;
        if response.has_word(1, "BYE") {
            return Err(ImapError::said(self.words_of(&response), ImapError::Lost));
        }
        match response.numbers().next().filter(|_| response.has_word(0, "*")) {
            Some(count) if response.has_word(2, "EXISTS") => self.exists = count,
            Some(_) if response.has_word(2, "EXPUNGE") => {
                self.exists = self.exists.saturating_sub(1);
            }
            _ => {}
        }
        Ok(response)
    }

    fn words_of(&self, response: &Response) -> String {
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        let words = secrets.fold(response.remark(), |words, secret| words.replace(secret, "…"));
        words.chars().filter(|it| !it.is_control()).take(LONGEST_REMARK).collect()
    }
}

/// Asking again would change nothing, and may lock the account.
fn refusal(what: &str) -> impl Fn(ImapError) -> ImapError {
    move |error| match error {
        ImapError::Refused(words) => ImapError::Fatal(format!("{what}: {words}")),
        other => other,
    }
}

fn dial(login: &Login) -> Result<TcpStream, ImapError> {
    let (server, timeout) = (&login.account.server, login.stall_timeout);
    let unreachable = |cause| ImapError::Unreachable(format!("{server}: {cause}"));
    let mut outcome = Err(std::io::ErrorKind::HostUnreachable.into());
    for address in (server.host(), server.port).to_socket_addrs().map_err(unreachable)? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    let socket = outcome.map_err(unreachable)?;
    socket.set_read_timeout(Some(timeout))?;
    socket.set_write_timeout(Some(timeout))?;
    socket.set_nodelay(true)?;
    Ok(socket)
}

fn encrypt(
    login: &Login,
    mut socket: TcpStream,
) -> Result<StreamOwned<ClientConnection, TcpStream>, ImapError> {
    let server = &login.account.server;
    let failed = |cause: rustls::Error| {
        let advice = match cause {
            rustls::Error::InvalidCertificate(_) => "; a private authority needs its PEM file",
            rustls::Error::InvalidMessage(_) => "; for STARTTLS, write imap:// and not imaps://",
            _ => "",
        };
        ImapError::Fatal(format!("cannot set up TLS with {server}: {cause}{advice}"))
    };
    let name = ServerName::try_from(server.host())
        .map_err(|_| ImapError::Fatal(format!("no certificate can name {server}")))?;
    let mut tls = ClientConnection::new(login.tls.clone(), name).map_err(failed)?;
    while tls.is_handshaking() {
        tls.complete_io(&mut socket).map_err(|cause| match cause.downcast::<rustls::Error>() {
            Ok(cause) => failed(cause),
            Err(cause) => ImapError::from(cause),
        })?;
    }
    Ok(StreamOwned::new(tls, socket))
}
