//! A connection's lines and bytes, with its time limits.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsAcceptor;

use crate::server::tls::Tls;

/// RFC 4954 needs 12,288 for a password's line.
const LONGEST_LINE: usize = 16 << 10;
const BUFFER_BYTES: usize = 64 << 10;
const LAST_WORDS: Duration = Duration::from_secs(2);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Wire {
    stream: BufReader<Box<dyn Stream>>,
    /// Replies wait until no more commands do (RFC 2920).
    replies: Vec<u8>,
    longest_silence: Duration,
    /// Ends a sender that is never silent and never done.
    pub deadline: Instant,
}

impl Wire {
    pub fn new(
        stream: impl Stream + 'static,
        longest_silence: Duration,
        deadline: Instant,
    ) -> Self {
        let stream: Box<dyn Stream> = Box::new(stream);
        let stream = BufReader::with_capacity(BUFFER_BYTES, stream);
        Self { stream, replies: Vec::new(), longest_silence, deadline }
    }

    pub fn reply(&mut self, reply: &str) {
        self.replies.extend([reply.as_bytes(), b"\r\n"].concat());
    }

    fn limit(&self) -> Instant {
        self.deadline.min(Instant::now() + self.longest_silence)
    }

    async fn flush(&mut self) -> io::Result<()> {
        let (limit, replies) = (self.limit(), std::mem::take(&mut self.replies));
        timeout_at(limit, self.stream.write_all(&replies)).await??;
        timeout_at(limit, self.stream.flush()).await?
    }

    /// At least one byte, which stays until it is consumed.
    pub async fn peek(&mut self) -> io::Result<&[u8]> {
        if Instant::now() >= self.deadline {
            return Err(io::ErrorKind::TimedOut.into());
        }
        if self.stream.buffer().is_empty() {
            self.flush().await?;
        }
        let limit = self.limit();
        match timeout_at(limit, self.stream.fill_buf()).await?? {
            [] => Err(io::ErrorKind::UnexpectedEof.into()),
            bytes => Ok(bytes),
        }
    }

    pub fn consume(&mut self, length: usize) {
        self.stream.consume(length);
    }

    /// Without its end. `None` if it is too long.
    pub async fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let bytes = self.peek().await?;
            let end = memchr::memchr(b'\n', bytes);
            let length = end.map_or(bytes.len(), |end| end + 1);
            if line.len() <= LONGEST_LINE {
                line.extend_from_slice(&bytes[..length]);
            }
            self.consume(length);
            if end.is_some() {
                return Ok((line.len() <= LONGEST_LINE).then(|| line.trim_ascii_end().to_vec()));
            }
        }
    }

    /// Whatever was sent in the clear after STARTTLS is dropped, as anyone could have put it there.
    pub async fn encrypt(mut self, tls: &Tls) -> io::Result<Self> {
        self.flush().await?;
        let mut config = rustls::ServerConfig::clone(tls.acceptor().config());
        config.alpn_protocols.clear();
        let limit = self.limit();
        let handshake = TlsAcceptor::from(Arc::new(config)).accept(self.stream.into_inner());
        Ok(Self::new(timeout_at(limit, handshake).await??, self.longest_silence, self.deadline))
    }

    pub async fn close(mut self) {
        self.deadline = Instant::now() + LAST_WORDS;
        if self.flush().await.is_ok() {
            let _ = timeout_at(self.deadline, self.stream.shutdown()).await;
        }
    }
}
