//! A message as it arrives. A large one waits on disk, so that slow senders hold little memory.

use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;
use tokio::task::block_in_place;

use super::wire::Wire;

const BYTES_IN_MEMORY: usize = 512 << 10;

pub struct Body {
    spool: io::Result<SpooledTempFile>,
    /// Goes on counting past the limit, where bytes are no longer kept.
    pub length: u64,
    limit: u64,
}

impl Body {
    pub fn new(limit: u64) -> Self {
        Self { spool: Ok(SpooledTempFile::new(BYTES_IN_MEMORY)), length: 0, limit }
    }

    pub fn is_too_large(&self) -> bool {
        self.length > self.limit
    }

    pub fn is_on_disk(&self) -> bool {
        self.length > BYTES_IN_MEMORY as u64
    }

    /// After `DATA`, up to the lone dot.
    pub async fn read_to_dot(&mut self, wire: &mut Wire) -> io::Result<()> {
        let (mut position, mut text) = (Position::LineStart, Vec::new());
        while position != Position::End {
            text.clear();
            let used = position.unstuff(wire.peek().await?, &mut text);
            wire.consume(used);
            self.push(&text);
        }
        Ok(())
    }

    /// After `BDAT`.
    pub async fn read_chunk(&mut self, wire: &mut Wire, mut left: u64) -> io::Result<()> {
        while left > 0 {
            let bytes = wire.peek().await?;
            let used = left.min(bytes.len() as u64) as usize;
            self.push(&bytes[..used]);
            wire.consume(used);
            left -= used as u64;
        }
        Ok(())
    }

    fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let written = match &mut self.spool {
            Ok(_) if self.length > self.limit => Err(io::ErrorKind::FileTooLarge.into()),
            Ok(spool) if self.length <= BYTES_IN_MEMORY as u64 => spool.write_all(bytes),
            Ok(spool) => block_in_place(|| spool.write_all(bytes)),
            Err(_) => return,
        };
        if let Err(error) = written {
            self.spool = Err(error);
        }
    }

    /// Blocks.
    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        let (mut spool, mut bytes) = (self.spool?, Vec::with_capacity(self.length as usize));
        spool.rewind()?;
        spool.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Only CR LF ends a line. A dot beside a bare CR or LF is text, so no message can hide another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Position {
    LineStart,
    AfterDot,
    AfterDotAndReturn,
    InLine,
    AfterReturn,
    End,
}

impl Position {
    /// Drops the dot that starts a line. Returns how much of `input` belongs to the message.
    fn unstuff(&mut self, input: &[u8], text: &mut Vec<u8>) -> usize {
        let mut used = 0;
        while used < input.len() && *self != Self::End {
            let rest = &input[used..];
            let (next, length) = match (*self, rest[0]) {
                (Self::LineStart, b'.') => (Self::AfterDot, 1),
                (Self::AfterDot, b'\r') => (Self::AfterDotAndReturn, 1),
                (Self::AfterDotAndReturn, b'\n') => (Self::End, 1),
                (Self::AfterDotAndReturn, _) => {
                    text.push(b'\r');
                    (Self::InLine, 0)
                }
                (Self::AfterReturn, b'\n') => {
                    text.push(b'\n');
                    (Self::LineStart, 1)
                }
                _ => {
                    let found = memchr::memchr(b'\r', rest).map(|at| (Self::AfterReturn, at + 1));
                    let (next, length) = found.unwrap_or((Self::InLine, rest.len()));
                    text.extend_from_slice(&rest[..length]);
                    (next, length)
                }
            };
            (*self, used) = (next, used + length);
        }
        used
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_message_is_the_same_however_it_is_cut(text in "(\r\n|[.\r\na]){0,30}", piece in 1..9_usize) {
            let message = text + "\r\n";
            let stuffed = format!("\r\n{message}").replace("\r\n.", "\r\n..");
            let sent = format!("{}.\r\nQUIT\r\n", &stuffed[2..]);
            let (mut position, mut kept) = (Position::LineStart, Vec::new());
            let used: usize = sent.as_bytes().chunks(piece).map(|it| position.unstuff(it, &mut kept)).sum();
            prop_assert_eq!((&kept[..], &sent[used..]), (message.as_bytes(), "QUIT\r\n"));
        }
    }
}
