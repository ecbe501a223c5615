//! What kind of file its name and its first bytes say that it is.

use jiff::Timestamp;
use memchr::memmem;

use crate::mail::header::{self, Entity, Field};
use crate::mail::recognise::{self, SAMPLE_BYTES};
use crate::mail::separator::{self, Form, Separator};
use crate::mail::{emlx, outlook};

/// What a file's name suggests. It only decides where the content does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    Message,
    /// A Maildir's `1489485600.M1P2.host`, or MH's `17`.
    Numbered,
    Mailbox,
    Pst,
    Json,
    JsonLines,
    Nothing,
}

impl Hint {
    pub(super) fn of(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        let name = name.trim_end_matches(".gz");
        let digits = name.bytes().take_while(u8::is_ascii_digit).count();
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            _ if name.starts_with("._") => Self::Nothing,
            Some("eml" | "msg" | "emlx") => Self::Message,
            Some("mbox" | "mbx") => Self::Mailbox,
            Some("pst" | "ost") => Self::Pst,
            Some("json") => Self::Json,
            Some("jsonl" | "ndjson") => Self::JsonLines,
            Some(_) if digits >= 9 => Self::Numbered,
            None if digits == name.len() && digits < 4 => Self::Numbered,
            _ => Self::Nothing,
        }
    }
}

pub(super) enum Kind {
    Message,
    Emlx,
    Mailbox {
        date: Option<Timestamp>,
    },
    CompoundFile,
    Pst,
    Packed,
    /// Mail in a form that cannot be read.
    Unreadable(&'static str),
    Other(&'static str),
}

impl Kind {
    pub(super) fn of(sample: &[u8], hint: Hint) -> Self {
        if outlook::is_compound_file(sample) {
            return Self::CompoundFile;
        }
        if outlook::is_pst(sample) {
            return Self::Pst;
        }
        if outlook::is_tnef(sample) {
            return Self::Message;
        }
        if is_packed(sample) {
            return Self::Packed;
        }
        if sample.starts_with(b"\x00\x05\x16\x07") || sample.starts_with(b"\x00\x00\x00\x01Bud1") {
            return Self::Other("macOS system file");
        }
        if let Some(kind) = Self::of_foreign_store(sample) {
            return kind;
        }
        let lines = recognise::with_plain_lines(sample);
        let text = header::skip_blank_start(&lines);
        if text.is_empty() && sample.len() < SAMPLE_BYTES {
            return Self::Other("empty");
        }
        if separator::starts_with_mmdf_line(text) {
            return Self::Mailbox { date: None };
        }
        let separator = Separator::parse(header::split_line(text).0).filter(|separator| {
            // The first message may be empty or have lost its header.
            let starts_message =
                |start: usize| Separator::starts_message(&text[start..], separator.form);
            let mut later_lines = memmem::find_iter(text, b"\nFrom ").map(|line_end| line_end + 1);
            starts_message(0) || separator.form == Form::Dated && later_lines.any(starts_message)
        });
        if separator.is_some() || hint == Hint::Mailbox {
            if recognise::is_utf16(sample) {
                return Self::Unreadable("the mailbox was saved as UTF-16; convert it to UTF-8");
            }
            if separator.is_some() || !sample.contains(&0) {
                return Self::Mailbox { date: separator.and_then(|separator| separator.date) };
            }
            return Self::Unreadable("it is named as a mailbox, but is not in mbox format");
        }
        if emlx::split_length(sample).is_some_and(|(_, message)| recognise::is_message(message)) {
            return Self::Emlx;
        }
        let entity = Entity::split(recognise::skip_to_header(text));
        let has_mail_field = || entity.fields.iter().any(Field::is_typical_of_mail);
        if hint == Hint::Message
            || recognise::is_mail_header(&entity)
            || hint == Hint::Numbered && has_mail_field()
        {
            return Self::Message;
        }
        if hint == Hint::Pst {
            return Self::Unreadable(
                "it is named as a PST, but its start is damaged; repair a copy with Outlook's scanpst",
            );
        }
        match infer::get(sample).map(|kind| kind.extension()) {
            Some("7z" | "rar") => Self::Other("not mail (7z and RAR must be unpacked first)"),
            Some("gz") => Self::Other("not mail (it is gzipped too many times over)"),
            _ if !sample.contains(&0) && Separator::find_later(text).is_some() => {
                Self::Other("not mail (to import the messages further down, name it .mbox)")
            }
            _ => Self::Other("not mail"),
        }
    }

    fn of_foreign_store(sample: &[u8]) -> Option<Self> {
        Some(match sample {
            [0xCF, 0xAD, 0x12, 0xFE, ..] => Self::Unreadable(
                "an Outlook Express .dbx file cannot be read; convert it to mbox or .eml files",
            ),
            [0x1A, 0, 0, 3 | 4, 0, 0, ..] => Self::Unreadable(
                "a Lotus Notes .nsf file cannot be read; export its mail to mbox or .eml files",
            ),
            [b'S', b'E', b'Q', 1..=6, ..] => {
                Self::Other("a Hadoop SequenceFile (use `mailquarry attach` for the mail in it)")
            }
            _ => return None,
        })
    }
}

/// Text can start with the same letters as these formats, but has no control characters.
fn is_packed(sample: &[u8]) -> bool {
    use infer::archive::{is_bz2, is_tar, is_xz, is_zip, is_zst};
    [is_zip, is_tar, is_bz2, is_xz, is_zst].iter().any(|is_format| is_format(sample))
        && sample.iter().any(|byte| *byte < b'\t')
}
