//! One connection's conversation.

use std::borrow::Cow;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::block_in_place;
use tokio::time::Instant;

use super::body::Body;
use super::command::{self, Command};
use super::wire::Wire;
use super::{SmtpSettings, sign_in};
use crate::archive::SmtpEnvelope;
use crate::ingest::{Addressee, AppendError, Collector};
use crate::server::daemon::Stopping;
use crate::text;

/// Each message must be whole within this many time-outs of the one before.
const TIMEOUTS_FOR_A_MESSAGE: u32 = 12;
const LONGEST_SIGN_IN: Duration = Duration::from_secs(60);
const PAUSE_AFTER_WRONG_PASSWORD: Duration = Duration::from_secs(1);
const MOST_WRONG_PASSWORDS: u32 = 3;
const MOST_BAD_COMMANDS: u32 = 20;
const BAD_COMMAND_CODES: [&str; 6] = ["500", "501", "502", "504", "530", "538"];
const LONGEST_CLIENT_NAME: usize = 255;
const NO_TRANSACTION: &str = "503 5.5.1 Send MAIL first";
const NO_RECIPIENT: &str = "554 5.5.1 No recipient was accepted";
const IN_CHUNKS: &str = "503 5.5.1 Send the remaining chunks, or RSET";

type Reply = Cow<'static, str>;

pub struct Session {
    settings: Arc<SmtpSettings>,
    collector: Arc<Collector>,
    peer: IpAddr,
    /// Held until the sender has given the password.
    waiting: Option<OwnedSemaphorePermit>,
    has_signed_in: bool,
    is_encrypted: bool,
    client_name: Option<String>,
    transaction: Option<Transaction>,
    bad_commands: u32,
    wrong_passwords: u32,
}

struct Transaction {
    envelope: SmtpEnvelope,
    /// The journal's own address counts too.
    accepted: usize,
    chunks: Option<Body>,
}

enum Next {
    Encrypt,
    Close,
}

impl Session {
    pub fn new(
        settings: Arc<SmtpSettings>,
        collector: Arc<Collector>,
        peer: IpAddr,
        waiting: Option<OwnedSemaphorePermit>,
    ) -> Self {
        Self {
            settings,
            collector,
            peer,
            waiting,
            has_signed_in: false,
            is_encrypted: false,
            client_name: None,
            transaction: None,
            bad_commands: 0,
            wrong_passwords: 0,
        }
    }

    pub async fn run(mut self, stream: TcpStream, stopping: Stopping) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let settings = self.settings.clone();
        let mut wire = Wire::new(stream, settings.timeout, self.deadline());
        wire.reply(&format!("220 {} ESMTP mailquarry", settings.host));
        loop {
            match (self.converse(&mut wire, &stopping).await, &settings.tls) {
                (Ok(Next::Encrypt), Some(tls)) => {
                    wire = wire.encrypt(tls).await?;
                    (self.is_encrypted, self.client_name, self.transaction) = (true, None, None);
                }
                (ending, _) => {
                    if ending.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::TimedOut) {
                        wire.reply("421 4.4.2 That took too long");
                    }
                    wire.close().await;
                    return ending.map(drop);
                }
            }
        }
    }

    fn most_bytes(&self) -> u64 {
        self.settings.most_bytes.min(self.collector.message_limit())
    }

    fn deadline(&self) -> Instant {
        let longest = self.settings.timeout * TIMEOUTS_FOR_A_MESSAGE;
        Instant::now() + if self.waiting.is_some() { longest.min(LONGEST_SIGN_IN) } else { longest }
    }

    async fn converse(&mut self, wire: &mut Wire, stopping: &Stopping) -> io::Result<Next> {
        loop {
            let is_between_messages = self.transaction.is_none();
            let line = tokio::select! {
                biased;
                () = stopping.clone().wait(), if is_between_messages => None,
                line = wire.line() => Some(line?),
            };
            let Some(line) = line else {
                wire.reply("421 4.3.2 The collector is stopping; try again later");
                return Ok(Next::Close);
            };
            let line = line.map(|bytes| text::decode(&bytes, Some("utf-8")).into_owned());
            let too_long = Command::Answered("500 5.5.2 The line is too long");
            let reply = match line.as_deref().map_or(too_long, command::parse) {
                Command::Hello { name, is_extended } => self.hello(name, is_extended),
                Command::StartTls if self.is_encrypted => "503 5.5.1 TLS is on already".into(),
                Command::StartTls if self.settings.tls.is_none() => {
                    "502 5.5.1 The collector has no certificate".into()
                }
                Command::StartTls => {
                    wire.reply("220 2.0.0 Start TLS");
                    return Ok(Next::Encrypt);
                }
                Command::Auth { mechanism, response } => {
                    self.sign_in(wire, mechanism, response).await?.into()
                }
                Command::Mail { sender, size } => self.begin(sender, size),
                Command::Recipient(address) => self.add_recipient(address).into(),
                Command::Data => self.data(wire).await?,
                Command::Chunk { length, is_last } => self.chunk(wire, length, is_last).await?,
                Command::BrokenChunk => {
                    wire.reply("501 5.5.4 Write BDAT, a number of bytes, and perhaps LAST");
                    return Ok(Next::Close);
                }
                Command::Reset => {
                    self.transaction = None;
                    "250 2.0.0 OK".into()
                }
                Command::Quit => {
                    wire.reply("221 2.0.0 Goodbye");
                    return Ok(Next::Close);
                }
                Command::Answered(reply) => reply.into(),
            };
            wire.reply(&reply);
            if reply.starts_with(['4', '5']) && !reply.starts_with("503") {
                tracing::warn!(peer = %self.peer, reply = &*reply, "Refused an SMTP command");
            }
            self.bad_commands +=
                u32::from(BAD_COMMAND_CODES.iter().any(|it| reply.starts_with(it)));
            if self.bad_commands >= MOST_BAD_COMMANDS
                || self.wrong_passwords >= MOST_WRONG_PASSWORDS
            {
                wire.reply("421 4.7.0 Too many errors");
                return Ok(Next::Close);
            }
        }
    }

    fn hello(&mut self, name: &str, is_extended: bool) -> Reply {
        self.client_name = Some(name[..name.floor_char_boundary(LONGEST_CLIENT_NAME)].to_owned());
        self.transaction = None;
        let SmtpSettings { host, tls, password, .. } = &*self.settings;
        let most_bytes = self.most_bytes();
        if !is_extended {
            return format!("250 {host}").into();
        }
        let security = match self.is_encrypted {
            false if tls.is_some() => "250-STARTTLS\r\n",
            true if password.is_some() => "250-AUTH PLAIN LOGIN\r\n",
            _ => "",
        };
        format!(
            "250-{host}\r\n250-SIZE {most_bytes}\r\n{security}250-PIPELINING\r\n250-8BITMIME\r\n\
             250-SMTPUTF8\r\n250-CHUNKING\r\n250 ENHANCEDSTATUSCODES"
        )
        .into()
    }

    async fn sign_in(
        &mut self,
        wire: &mut Wire,
        mechanism: &str,
        response: Option<&str>,
    ) -> io::Result<&'static str> {
        let Some(password) = self.settings.password.clone() else {
            return Ok("502 5.5.1 The collector takes no password");
        };
        if !self.is_encrypted {
            return Ok("538 5.7.11 A password is taken only after STARTTLS");
        }
        if self.client_name.is_none() || self.has_signed_in || self.transaction.is_some() {
            return Ok("503 5.5.1 AUTH comes once, after EHLO and outside a message");
        }
        Ok(match sign_in::ask_password(wire, mechanism, response).await? {
            Err(reply) => reply,
            Ok(given) if password.matches(&given) => {
                (self.has_signed_in, self.waiting) = (true, None);
                wire.deadline = self.deadline();
                "235 2.7.0 Signed in"
            }
            Ok(_) => {
                self.wrong_passwords += 1;
                tokio::time::sleep(PAUSE_AFTER_WRONG_PASSWORD).await;
                "535 5.7.8 The password is wrong"
            }
        })
    }

    fn begin(&mut self, sender: &str, size: u64) -> Reply {
        if self.settings.requires_tls && !self.is_encrypted {
            return "530 5.7.0 Send STARTTLS first".into();
        }
        if self.client_name.is_none() {
            return "503 5.5.1 Send EHLO first".into();
        }
        if self.waiting.is_some() {
            return "530 5.7.0 Send STARTTLS and AUTH first".into();
        }
        if self.transaction.is_some() {
            return "503 5.5.1 A message has begun already".into();
        }
        if size > self.most_bytes() {
            return self.too_large();
        }
        if let Err(error) = self.collector.check_room() {
            return self.refusal(&error);
        }
        let envelope = SmtpEnvelope { sender: sender.to_owned(), recipients: Vec::new() };
        self.transaction = Some(Transaction { envelope, accepted: 0, chunks: None });
        "250 2.1.0 OK".into()
    }

    fn add_recipient(&mut self, address: &str) -> &'static str {
        let Some(transaction) = &mut self.transaction else { return NO_TRANSACTION };
        if transaction.chunks.is_some() {
            return IN_CHUNKS;
        }
        if transaction.accepted >= self.settings.most_recipients {
            return "452 4.5.3 Too many recipients; send the rest in another message";
        }
        match self.settings.journal.addressee(address) {
            Addressee::Stranger => {
                return "550 5.7.1 This server relays nothing; send to its journal address";
            }
            Addressee::Person(person) => transaction.envelope.recipients.push(person),
            Addressee::Journal => {}
        }
        transaction.accepted += 1;
        "250 2.1.5 OK"
    }

    async fn data(&mut self, wire: &mut Wire) -> io::Result<Reply> {
        match &self.transaction {
            None => return Ok(NO_TRANSACTION.into()),
            Some(Transaction { accepted: 0, .. }) => return Ok(NO_RECIPIENT.into()),
            Some(Transaction { chunks: Some(_), .. }) => return Ok(IN_CHUNKS.into()),
            Some(_) => wire.reply("354 End with a dot on a line of its own"),
        }
        let mut body = Body::new(self.most_bytes());
        body.read_to_dot(wire).await?;
        Ok(self.finish(wire, body).await)
    }

    /// A chunk is read even if it is refused, or its bytes would be taken for commands.
    async fn chunk(&mut self, wire: &mut Wire, length: u64, is_last: bool) -> io::Result<Reply> {
        let most_bytes = self.most_bytes();
        let Some(transaction) = self.transaction.as_mut().filter(|it| it.accepted > 0) else {
            Body::new(0).read_chunk(wire, length).await?;
            let had_begun = self.transaction.take().is_some();
            return Ok(if had_begun { NO_RECIPIENT } else { NO_TRANSACTION }.into());
        };
        let mut body = transaction.chunks.take().unwrap_or_else(|| Body::new(most_bytes));
        body.read_chunk(wire, length).await?;
        if is_last || body.is_too_large() {
            return Ok(self.finish(wire, body).await);
        }
        transaction.chunks = Some(body);
        Ok(format!("250 2.0.0 {length} bytes received").into())
    }

    async fn finish(&mut self, wire: &mut Wire, body: Body) -> Reply {
        let Some(Transaction { envelope, .. }) = self.transaction.take() else {
            return NO_TRANSACTION.into();
        };
        let reply =
            if body.is_too_large() { self.too_large() } else { self.store(envelope, body).await };
        wire.deadline = self.deadline();
        reply
    }

    async fn store(&self, mut envelope: SmtpEnvelope, body: Body) -> Reply {
        envelope.recipients.sort_unstable();
        envelope.recipients.dedup();
        let (peer, bytes) = (self.peer, body.length);
        let source =
            format!("SMTP from {} [{peer}]", self.client_name.as_deref().unwrap_or_default());
        // A small one has its memory already, and must not queue behind slow uploads.
        let _memory = match body.is_on_disk() {
            true => Some(self.collector.reserve(bytes).await),
            false => None,
        };
        let parcel = block_in_place(|| {
            body.into_bytes().map(|raw| self.settings.journal.parcel(raw.into(), envelope, source))
        });
        let appended = match parcel {
            Ok(parcel) => self.collector.append(vec![parcel]).await,
            Err(error) => Err(AppendError::Disk(format!("its temporary file failed: {error}"))),
        };
        match appended {
            Ok(ids) => {
                let id = ids.first().map(ToString::to_string).unwrap_or_default();
                tracing::info!(%peer, bytes, copies = ids.len(), id, "Took a message by SMTP");
                format!("250 2.0.0 Stored as {id}").into()
            }
            Err(error) => self.refusal(&error),
        }
    }

    fn too_large(&self) -> Reply {
        format!("552 5.3.4 The message is larger than {} bytes", self.most_bytes()).into()
    }

    fn refusal(&self, error: &AppendError) -> Reply {
        tracing::warn!(peer = %self.peer, %error, "A message was not stored");
        match error {
            AppendError::Full => "452 4.3.1 The collector's log is full; try again later".into(),
            AppendError::TooLarge { .. } => self.too_large(),
            _ if error.is_retryable() => {
                "451 4.3.0 It cannot be stored now; try again later".into()
            }
            _ => "554 5.6.0 The message cannot be stored".into(),
        }
    }
}
