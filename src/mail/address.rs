//! Address lists. Text that is no address is kept as a name, so that nothing vanishes.

use std::mem::take;

use super::encoded_word;
use crate::model::Address;

/// Bounds the search for a closing bracket, which a malformed list may never have.
const LONGEST_BRACKET: usize = 1000;

/// Splits an unfolded header value whose encoded words are still encoded, as they may hold commas.
pub fn parse_list(header: &str) -> Vec<Address> {
    let mut addresses = Vec::new();
    for entry in split(header) {
        // Some mailers encode the whole of `Name <address>`.
        let hides_address = entry.address.is_empty() && entry.name.contains('@');
        if hides_address {
            addresses.extend(split(&entry.name));
        } else {
            addresses.push(entry);
        }
    }
    addresses
}

fn split(header: &str) -> Vec<Address> {
    let mut list = List::default();
    let last_semicolon = header.rfind(';');
    let mut rest = header;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            ',' | ';' => list.finish_entry(first == ','),
            ':' if last_semicolon > Some(header.len() - rest.len()) && list.is_at_group_name() => {
                list.finish_entry(false);
            }
            '"' if let Some(end) = closing(rest, '"') => {
                length = end + 1;
                if rest[length..].starts_with('@') {
                    list.phrase.push_str(&rest[..length]);
                } else {
                    list.phrase.push_str(&unescape(&rest[1..end]));
                    list.is_quoted = true;
                }
            }
            '(' if let Some(end) = closing(rest, ')') => {
                length = end + 1;
                push_words(&mut list.comment, &unescape(&rest[1..end]));
            }
            '<' => {
                let next_entry = || rest[1..].find([',', ';', '<']);
                let unclosed_end = || next_entry().map_or(rest.len(), |found| found + 1);
                let end = closing(rest, '>').unwrap_or_else(unclosed_end);
                length = end + usize::from(rest[end..].starts_with('>'));
                list.set_bracketed(&rest[1..end]);
            }
            _ => {
                let special = || rest[length..].find([',', ';', ':', '"', '(', '<', '=']);
                length = encoded_word::length_at_start_of(rest)
                    .unwrap_or_else(|| special().map_or(rest.len(), |found| found + length));
                list.phrase.push_str(&rest[..length]);
            }
        }
        rest = &rest[length..];
    }
    list.finish_entry(false);
    list.addresses
}

/// Where the quote or bracket that `text` starts with is closed.
fn closing(text: &str, close: char) -> Option<usize> {
    let open = text.chars().next()?;
    let mut depth = 1;
    let mut characters = text.char_indices().skip(1).take(LONGEST_BRACKET);
    while let Some((position, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == close {
            depth -= 1;
            if depth == 0 {
                return Some(position);
            }
        } else if character == open {
            depth += 1;
        }
    }
    None
}

fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        // `DOMAIN\user` is no escape.
        if character == '\\' && !characters.as_str().starts_with(char::is_alphanumeric) {
            plain.extend(characters.next());
        } else {
            plain.push(character);
        }
    }
    plain
}

fn push_words(text: &mut String, words: &str) {
    for word in words.split_ascii_whitespace() {
        if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(word);
    }
}

/// The finished entries, and the pieces of the one being read.
#[derive(Default)]
struct List {
    addresses: Vec<Address>,
    /// The text outside brackets and comments, since the bracketed address if there is one.
    phrase: String,
    is_quoted: bool,
    comment: String,
    /// The phrase before the brackets, and the address inside them.
    bracketed: Option<(String, String)>,
    /// The last entry may be the first half of an unquoted `Surname, Forename <address>`.
    follows_surname: bool,
}

impl List {
    fn is_at_group_name(&self) -> bool {
        let is_scheme = ["mailto", "smtp"].iter().any(|scheme| {
            let tail = self.phrase.get(self.phrase.len().saturating_sub(scheme.len())..);
            tail.is_some_and(|tail| tail.eq_ignore_ascii_case(scheme))
        });
        self.bracketed.is_none() && !is_scheme
    }

    fn set_bracketed(&mut self, address: &str) {
        let phrase = take(&mut self.phrase);
        if self.bracketed.is_some() {
            self.finish_entry(false);
        }
        // Outlook writes `<a@b.example<mailto:a@b.example>>`.
        match address.trim_matches(['<', '>', ' ']).split_once('<') {
            Some((outer, inner)) if tidy_address(outer) != tidy_address(inner) => {
                self.bracketed = Some((format!("{phrase} {outer}"), tidy_address(inner)));
            }
            Some((outer, _)) => self.bracketed = Some((phrase, tidy_address(outer))),
            None => self.bracketed = Some((phrase, tidy_address(address))),
        }
    }

    fn finish_entry(&mut self, is_at_comma: bool) {
        let (phrase, comment) = (take(&mut self.phrase), take(&mut self.comment));
        let is_quoted = take(&mut self.is_quoted);
        let follows_surname = take(&mut self.follows_surname);
        let Some((mut name, address)) = self.bracketed.take() else {
            let is_one_word = phrase.split_ascii_whitespace().count() == 1;
            self.follows_surname = is_at_comma
                && is_one_word
                && !is_quoted
                && !phrase.contains('@')
                && comment.is_empty()
                && phrase.trim_start().starts_with(char::is_uppercase);
            return self.add_bare(&phrase, &comment);
        };
        if follows_surname
            && !is_quoted
            && !name.trim().is_empty()
            && let Some(surname) = self.addresses.pop()
        {
            name = format!("{}, {name}", surname.name);
        }
        if phrase.contains('@') {
            self.add(&name, &comment, address);
            return self.add_bare(&phrase, "");
        }
        push_words(&mut name, &phrase);
        self.add(&name, &comment, address);
    }

    /// An entry without angle brackets.
    fn add_bare(&mut self, phrase: &str, comment: &str) {
        let words: Vec<&str> = phrase.split_ascii_whitespace().collect();
        let (addresses, others): (Vec<&str>, Vec<&str>) =
            words.iter().partition(|word| word.contains('@') && !word.starts_with("=?"));
        // Archives disguise an address as several words with stray `@` signs.
        let is_whole =
            |word: &&str| word.matches('@').count() == 1 && word.trim_matches('@') == *word;
        if addresses.is_empty() {
            let is_local_user = words.len() == 1 && !comment.is_empty() && !phrase.contains("=?");
            if is_local_user || spelled_out(phrase).is_some() {
                return self.add("", comment, tidy_address(phrase));
            }
            return self.add(phrase, comment, String::new());
        }
        if !addresses.iter().all(is_whole) || phrase.contains("\"@") {
            return self.add("", comment, tidy_address(&words.join(" ").replace(" @ ", "@")));
        }
        self.add(&others.join(" "), comment, tidy_address(addresses[0]));
        for address in &addresses[1..] {
            self.add("", "", tidy_address(address));
        }
    }

    fn add(&mut self, phrase: &str, comment: &str, address: String) {
        let mut name = String::new();
        push_words(&mut name, &encoded_word::decode(phrase.into()));
        let comment = encoded_word::decode(comment.into());
        let name = match (without_quotes(&name), comment.trim()) {
            (only, "") | ("", only) => only.to_owned(),
            (name, comment) => format!("{name} ({comment})"),
        };
        if !name.is_empty() || !address.is_empty() {
            self.addresses.push(Address { name, address });
        }
    }
}

fn without_quotes(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or_else(|| inside('"')).unwrap_or(text)
}

fn tidy_address(written: &str) -> String {
    let mut address = without_quotes(written.trim_matches([' ', '\t', '<', '>', '[']));
    if let Some((prefix, rest)) = address.split_once(':') {
        let is_scheme = ["mailto", "smtp"].iter().any(|name| prefix.eq_ignore_ascii_case(name));
        let is_source_route = prefix.starts_with('@');
        if is_scheme || is_source_route {
            address = rest;
        }
    }
    if !address.contains('[') {
        address = address.trim_end_matches(']');
    }
    spelled_out(address).unwrap_or_else(|| encoded_word::decode(address.into()).into_owned())
}

/// Pipermail's `user at host.example`.
fn spelled_out(text: &str) -> Option<String> {
    let (user, host) = text.trim().split_once(" at ")?;
    let is_word = |word: &str| !word.contains([' ', '@']);
    let is_address = is_word(user) && is_word(host) && host.trim_matches('.').contains('.');
    is_address.then(|| format!("{user}@{host}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[track_caller]
    fn assert_list(header: &str, expected: &[(&str, &str)]) {
        let list = parse_list(header);
        let pairs: Vec<_> = list.iter().map(|entry| (&*entry.name, &*entry.address)).collect();
        assert_eq!(pairs, expected);
    }

    #[test]
    fn names_come_from_phrases_and_comments() {
        assert_list(
            r#""Park, Kim \"K\"" <k@x.example>, l@x.example (Lee (HR)), Mo (Legal) <m@x.example>"#,
            &[
                ("Park, Kim \"K\"", "k@x.example"),
                ("Lee (HR)", "l@x.example"),
                ("Mo (Legal)", "m@x.example"),
            ],
        );
    }

    #[test]
    fn a_list_is_split_before_its_words_are_decoded() {
        assert_list(
            "=?latin1?Q?Okafor=2C_Ng=F3zi?= <n@x.example>",
            &[("Okafor, Ngózi", "n@x.example")],
        );
        assert_list(
            "=?utf-8?Q?Roe,_Z=C3?= =?utf-8?Q?=B6e?= <z@x.example>",
            &[("Roe, Zöe", "z@x.example")],
        );
        assert_list("=?utf-8?Q?Al_=3Ca=40x.example=3E?=", &[("Al", "a@x.example")]);
    }

    #[test]
    fn a_group_gives_its_name_and_its_members() {
        assert_list("undisclosed-recipients:;", &[("undisclosed-recipients", "")]);
        assert_list(
            "Board: a@x.example, Bo <b@x.example>;, c@x.example",
            &[("Board", ""), ("", "a@x.example"), ("Bo", "b@x.example"), ("", "c@x.example")],
        );
    }

    #[test]
    fn semicolons_and_spaces_separate_too() {
        let both = [("", "a@x.example"), ("", "b@x.example")];
        assert_list("a@x.example; 'b@x.example';", &both);
        assert_list("a@x.example b@x.example", &both);
        assert_list("<a@x.example> <b@x.example>", &both);
        assert_list("<a@x.example,, <b@x.example", &both);
    }

    #[test]
    fn malformed_entries_keep_their_text() {
        assert_list("Park, Kim <k@x.example>", &[("Park, Kim", "k@x.example")]);
        assert_list("\"Kim <k@x.example>, Lee", &[("\"Kim", "k@x.example"), ("Lee", "")]);
        assert_list("legal <.hall@x.example>", &[("legal", ".hall@x.example")]);
        assert_list("e-mail <'.'bill@x.example>", &[("e-mail", "'.'bill@x.example")]);
        assert_list("\"a b\"@x.example", &[("", "\"a b\"@x.example")]);
        assert_list("Kim </O=ACME/CN=KPARK>", &[("Kim", "/O=ACME/CN=KPARK")]);
        assert_list("Kim [mailto:k@x.example]", &[("Kim", "k@x.example")]);
        assert_list("Kim <k@x.example<mailto:k@x.example>>", &[("Kim", "k@x.example")]);
        assert_list("<@relay.example:k@x.example>", &[("", "k@x.example")]);
    }

    #[test]
    fn list_archives_give_one_sender() {
        assert_list("kim at x.example (Kim Park)", &[("Kim Park", "kim@x.example")]);
        assert_list("Kim at Home <k@x.example>", &[("Kim at Home", "k@x.example")]);
        assert_list("k|m @end|ng |rom x@ex@mp|e (Kim)", &[("Kim", "k|m @end|ng |rom x@ex@mp|e")]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_word_vanishes_from_any_list(pieces in prop::collection::vec("[ ,;:<>()\"@\\\\.'é\\[\\]]{1,3}", 0..12)) {
            let words = || (0..pieces.len()).map(|index| format!("w{index}w"));
            let header: String = words().zip(&pieces).map(|(word, piece)| word + piece).collect();
            let kept = format!("{:?}", parse_list(&header));
            // The relays of a source route are not participants.
            for word in words().filter(|_| !(header.contains('@') && header.contains(':'))) {
                prop_assert!(kept.contains(&word), "{word} of {header} is not in {kept}");
            }
        }

        #[test]
        fn well_formed_lists_agree_with_mail_parser(
            entries in prop::collection::vec(r#"([A-Z][a-z]{1,5} |"[A-Z][a-z]{1,3}[,;:<] [a-z]{2}" )?<[a-z]{1,5}(\+x)?@[a-z]{1,5}\.example>"#, 1..5),
        ) {
            let header = entries.join(", ");
            let raw = format!("To: {header}\n\n");
            let theirs = mail_parser::MessageParser::new().parse(&raw).unwrap();
            let theirs = theirs.to().unwrap().iter().map(|entry| Address {
                name: entry.name().unwrap_or_default().into(),
                address: entry.address().unwrap().into(),
            });
            prop_assert_eq!(parse_list(&header), theirs.collect::<Vec<_>>());
        }
    }
}
