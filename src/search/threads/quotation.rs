//! Whether one text quotes the whole of another.

use memchr::memmem;

use crate::model::Address;
use crate::text::{Words, stands_alone};

/// How far before a quote its author may be named: a header can list many recipients.
const ATTRIBUTION_BYTES: usize = 2000;

/// A text without what quoting changes: white space, and `>` at the start of lines.
pub struct Text {
    whole: Lines,
    /// Only the lines that had a `>`, in which a quote is whole despite answers between its lines.
    quoted: Lines,
}

#[derive(Default)]
struct Lines {
    /// Each run of other characters, followed by one space.
    flat: String,
    lines: Vec<Line>,
}

#[derive(Clone, Copy)]
struct Line {
    start: usize,
    start_in_whole: usize,
    is_quoted: bool,
}

impl Lines {
    fn push(&mut self, line: &str, start_in_whole: usize, is_quoted: bool) {
        self.lines.push(Line { start: self.flat.len(), start_in_whole, is_quoted });
        for run in line.split_whitespace() {
            self.flat.push_str(run);
            self.flat.push(' ');
        }
    }

    fn starting_at(&self, start: usize) -> Option<Line> {
        self.lines.binary_search_by_key(&start, |line| line.start).ok().map(|at| self.lines[at])
    }

    /// The first line of each run of whole lines that is the `wanted` text. Part of a line would
    /// not do: "Not approved" does not quote "approved".
    fn occurrences<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = Line> + 'a {
        memmem::find_iter(self.flat.as_bytes(), wanted).filter_map(move |start| {
            let end = start + wanted.len();
            self.starting_at(start)
                .filter(|_| end == self.flat.len() || self.starting_at(end).is_some())
        })
    }
}

impl Text {
    /// `None` if nothing is left.
    pub fn new(text: &str) -> Option<Self> {
        let (mut whole, mut quoted) = (Lines::default(), Lines::default());
        for line in text.split(['\n', '\r']).map(str::trim_start) {
            let rest = line.trim_start_matches(|it: char| it == '>' || it.is_whitespace());
            if rest.is_empty() {
                continue;
            }
            let (start, is_quoted) = (whole.flat.len(), rest.len() < line.len());
            whole.push(rest, start, is_quoted);
            if is_quoted {
                quoted.push(rest, start, true);
            }
        }
        (!whole.flat.is_empty()).then_some(Self { whole, quoted })
    }

    pub fn flat(&self) -> &str {
        &self.whole.flat
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.occurrences(other).next().is_some()
    }

    /// Whether it also sets the other text off as a quote and names its author. Two people who
    /// each write "Approved" do not quote one another.
    pub fn quotes(&self, other: &Self, author: &Author) -> bool {
        self.occurrences(other).any(|Line { start_in_whole: start, is_quoted, .. }| {
            let from = self.flat().floor_char_boundary(start.saturating_sub(ATTRIBUTION_BYTES));
            let before = &self.flat()[from..start];
            (is_quoted || has_time_of_day(before)) && author.is_named_in(before)
        })
    }

    fn occurrences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Line> + 'a {
        self.whole.occurrences(other.flat()).chain(self.quoted.occurrences(other.flat()))
    }
}

/// As the header above a quote has.
fn has_time_of_day(text: &str) -> bool {
    text.as_bytes()
        .windows(4)
        .any(|it| it[1] == b':' && [it[0], it[2], it[3]].iter().all(u8::is_ascii_digit))
}

/// The words of a sender's name, and of the address before its `@`.
pub struct Author(Vec<String>);

impl Author {
    pub fn new(senders: &[Address]) -> Self {
        let parts = senders.iter().flat_map(|it| [&it.name, &it.address]);
        let names = parts.flat_map(|part| words(part.split('@').next().unwrap_or_default()));
        let is_telling = |word: &String| word.len() > 2 || word.starts_with(stands_alone);
        Self(names.filter(is_telling).take(20).collect())
    }

    fn is_named_in(&self, text: &str) -> bool {
        words(text).any(|word| self.0.contains(&word))
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let mut words = Words::new(text);
    std::iter::from_fn(move || {
        let mut word = String::new();
        words.next_into(&mut word).map(|_| word)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quotes(reply: &str, original: &str) -> bool {
        let ada = Address { name: "Ada Quill".into(), address: "aq@example.com".into() };
        Text::new(reply).unwrap().quotes(&Text::new(original).unwrap(), &Author::new(&[ada]))
    }

    #[test]
    fn a_quote_is_whole_unchanged_set_off_and_attributed() {
        let original = "Pay $5 now,\nnot later.";
        for (reply, expected) in [
            ("Ada wrote:\n> Pay $5\n>> now, not\r\n>\u{A0}later.\nDone.", true),
            ("Ada wrote:\n> Pay $5 now,\nWhy?\n> not later.", true),
            ("From: Quill\nSent: Monday 9:30\n\nPay $5 now, not later.", true),
            ("From: Quill\nSent: Monday 9:30\n\nPay $5 now,\nWhy?\nnot later.", false),
            ("Ada wrote:\n> Pay €5 now, not later.", false),
            ("Ada wrote:\n> Pay $5 now,", false),
            ("Ada wrote:\n> Never Pay $5 now, not later.", false),
            ("Ada wrote:\n> Pay $5 now, not later. Or never.", false),
            ("ben@example.com wrote:\n> Pay $5 now, not later.\nAda", false),
            ("Ada,\nPay $5 now, not later.", false),
        ] {
            assert_eq!(quotes(reply, original), expected, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_quote_survives_wrapping_but_not_the_loss_of_a_word(
            runs in prop::collection::vec("[abé語.$-]{1,4}", 2..30),
            width in 1..8usize,
            lost: prop::sample::Index,
        ) {
            let reply = |runs: &[String]| {
                let lines = runs.chunks(width).map(|line| format!("> {}\n", line.join("  ")));
                format!("Ada wrote:\n{}", lines.collect::<String>())
            };
            let (original, mut fewer) = (runs.join(" "), runs.clone());
            fewer.remove(lost.index(runs.len()));
            prop_assert!(quotes(&reply(&runs), &original));
            prop_assert!(!quotes(&reply(&fewer), &original));
        }
    }
}
