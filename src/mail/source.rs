//! A file's bytes, unzipped if need be, with room to look ahead.

use std::io::{self, Read};

use encoding_rs::{Decoder, Encoding};
use flate2::read::MultiGzDecoder;

/// Most mail files fit, so they cost one allocation.
const FIRST_CAPACITY: usize = 8 << 10;
const READ_AHEAD: usize = 128 << 10;
/// A download may be gzipped again on its way. A crafted file can unzip to itself.
const MOST_GZIP_LAYERS: usize = 4;

enum Input<R> {
    Plain(R),
    Gzip(Box<MultiGzDecoder<Source<R>>>),
    Recoded(Box<Recoded<R>>),
}

/// Text in another encoding, as UTF-8.
struct Recoded<R> {
    source: Source<R>,
    decoder: Decoder,
    has_ended: bool,
    ready: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for Recoded<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while self.ready.position() == self.ready.get_ref().len() as u64 {
            if self.has_ended {
                return self.source.take_error().map_or(Ok(0), Err);
            }
            let input = self.source.peek(READ_AHEAD);
            self.has_ended = input.is_empty();
            let mut text = vec![0; 2 * READ_AHEAD];
            let (_, read, written, _) =
                self.decoder.decode_to_utf8(input, &mut text, self.has_ended);
            self.source.consume(read);
            text.truncate(written);
            self.ready = io::Cursor::new(text);
        }
        self.ready.read(output)
    }
}

/// A read error ends the bytes as the end of the file does, and is kept for [`Source::take_error`].
pub struct Source<R> {
    input: Input<R>,
    buffer: Vec<u8>,
    /// How much of the buffer is consumed.
    start: usize,
    offset: u64,
    has_ended: bool,
    error: Option<io::Error>,
}

impl<R: Read> Source<R> {
    pub fn new(input: R) -> Self {
        let mut source = Self::over(Input::Plain(input));
        for _ in 0..MOST_GZIP_LAYERS {
            if !source.peek(3).starts_with(b"\x1f\x8b\x08") {
                break;
            }
            source = Self::over(Input::Gzip(Box::new(MultiGzDecoder::new(source))));
        }
        source
    }

    pub fn into_utf8(self, encoding: &'static Encoding) -> Self {
        let (decoder, ready) = (encoding.new_decoder(), io::Cursor::default());
        Self::over(Input::Recoded(Box::new(Recoded {
            source: self,
            decoder,
            has_ended: false,
            ready,
        })))
    }

    fn over(input: Input<R>) -> Self {
        let buffer = Vec::with_capacity(FIRST_CAPACITY);
        Self { input, buffer, start: 0, offset: 0, has_ended: false, error: None }
    }

    /// The unconsumed bytes in memory: at least `wanted`, unless the file ends before that.
    pub fn peek_at_least(&mut self, wanted: usize) -> &[u8] {
        let available = self.buffer.len() - self.start;
        if available < wanted && !self.has_ended {
            // Moving no more than was consumed keeps the copying linear.
            if self.start >= available {
                self.buffer.drain(..self.start);
                self.start = 0;
            }
            let missing = (wanted - available).saturating_add(READ_AHEAD) as u64;
            let outcome = match &mut self.input {
                Input::Plain(input) => input.take(missing).read_to_end(&mut self.buffer),
                Input::Gzip(input) => input.take(missing).read_to_end(&mut self.buffer),
                Input::Recoded(input) => input.take(missing).read_to_end(&mut self.buffer),
            };
            self.has_ended = !matches!(outcome, Ok(read) if read as u64 == missing);
            self.error = outcome.err();
        }
        &self.buffer[self.start..]
    }

    /// The next `wanted` bytes, or all that are left.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        let available = self.peek_at_least(wanted);
        &available[..available.len().min(wanted)]
    }

    pub fn consume(&mut self, length: usize) {
        self.start += length;
        self.offset += length as u64;
    }

    /// Of the next byte, counted after unzipping.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn has_error(&self) -> bool {
        self.error.is_some()
    }

    pub fn take_error(&mut self) -> Option<io::Error> {
        self.error.take()
    }

    /// All that is left, or `None` if that is more than `most` bytes.
    pub fn into_rest(mut self, most: usize) -> io::Result<Option<Vec<u8>>> {
        if self.peek_at_least(most.saturating_add(1)).len() > most {
            return Ok(None);
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        self.buffer.drain(..self.start);
        self.buffer.shrink_to_fit();
        Ok(Some(self.buffer))
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let length = self.peek_at_least(1).read(output)?;
        self.consume(length);
        self.error.take_if(|_| length == 0).map_or(Ok(length), Err)
    }
}
