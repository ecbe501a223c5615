//! What a message says about the conversation that it belongs to.

use memchr::memmem;

use super::Message;
use super::transfer::decode_base64_word;
use crate::text::fold_value;

/// A conversation index is this long in a first message, and grows with each answer.
const INDEX_ROOT_BYTES: usize = 22;
const INDEX_STEP_BYTES: usize = 5;
/// Longer text in brackets is part of the subject.
const LONGEST_TAG: usize = 40;
const LONGEST_PREFIX: usize = 24;

const REPLY_PREFIXES: &str = "re aw antw antwort sv vs odp res r rif ynt atb vá απ σχετ отв ответ \
    השב رد 回复 回覆 答复 答覆 返信 답장 회신";
const FORWARD_PREFIXES: &str = "fw fwd wg tr rv enc i vb vl doorst pd fs ilt προωθ пересл הועבר \
    转发 轉寄 転送 전달";
/// Lotus Notes, for one, forwards and answers under the unchanged subject.
const SIGNS_OF_A_QUOTE: [&str; 4] =
    ["-- Forwarded by ", "-- Forwarded message", "--Original Message--", "\n> "];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Response {
    Reply,
    Forward,
}

/// `Re: [list] Fwd: Budget` is a reply with the tag `list` and the topic `Budget`.
#[derive(Debug, PartialEq, Eq)]
pub struct Subject<'a> {
    pub response: Option<Response>,
    pub tags: Vec<&'a str>,
    pub topic: &'a str,
}

impl<'a> Subject<'a> {
    pub fn split(subject: &'a str) -> Self {
        let (mut response, mut tags, mut topic) = (None, Vec::new(), subject.trim());
        loop {
            let enclosed = topic.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            let forwarded = || Some((Response::Forward, topic.strip_suffix("(fwd)")?));
            if let Some((kind, rest)) =
                after_prefix(topic).or_else(|| after_prefix(enclosed?)).or_else(forwarded)
            {
                response.get_or_insert(kind);
                topic = rest.trim();
            } else if let Some((tag, rest)) = after_tag(topic) {
                tags.push(tag);
                topic = rest.trim();
            } else {
                return Self { response, tags, topic };
            }
        }
    }
}

/// Also with a counter, as in `Re[2]:`.
fn after_prefix(subject: &str) -> Option<(Response, &str)> {
    let (at, colon) =
        subject.char_indices().take(LONGEST_PREFIX).find(|(_, it)| ":：".contains(*it))?;
    let is_counter = |it: char| it.is_ascii_digit() || "[]()^ ".contains(it);
    let word = fold_value(subject[..at].trim_end_matches(is_counter));
    let lists = [(Response::Reply, REPLY_PREFIXES), (Response::Forward, FORWARD_PREFIXES)];
    let (kind, _) = lists.iter().find(|(_, list)| list.split(' ').any(|known| known == word))?;
    Some((*kind, &subject[at + colon.len_utf8()..]))
}

/// A tag with a digit, such as a ticket's number, tells conversations apart, and so it stays.
fn after_tag(subject: &str) -> Option<(&str, &str)> {
    let inside = subject.strip_prefix('[')?;
    let end = inside.bytes().take(LONGEST_TAG).position(|byte| byte == b']')?;
    let (tag, rest) = (&inside[..end], &inside[end + 1..]);
    (!rest.trim_start().is_empty() && !tag.contains(|it: char| it.is_ascii_digit()))
        .then_some((tag, rest))
}

impl Message {
    /// The Message-IDs of the messages before this one, the nearest first.
    pub fn ancestors(&self) -> Vec<&str> {
        let ids = |name| self.header_values(name).flat_map(ids_in);
        // Old mailers wrote `In-Reply-To: Message from Ada <ada@example.com> of Monday <id>`.
        let is_address = |id: &str| {
            let mut people = self.from.iter().chain(&self.to).chain(&self.cc);
            people.any(|person| person.address.eq_ignore_ascii_case(id))
        };
        let mut ancestors: Vec<&str> = ids("references").collect();
        ancestors.extend(ids("in-reply-to").take(2).find(|id| !is_address(id)));
        ancestors.retain(|id| Some(*id) != self.message_id.as_deref());
        ancestors.dedup();
        ancestors.reverse();
        ancestors
    }

    /// Outlook's `Thread-Index`, unless it is malformed or a mere placeholder.
    pub fn conversation_index(&self) -> Option<ConversationIndex> {
        let bytes = decode_base64_word(self.header_values("thread-index").next()?.as_bytes());
        let guid = bytes.get(INDEX_ROOT_BYTES - 16..INDEX_ROOT_BYTES)?;
        guid.iter().any(|byte| *byte != guid[0]).then_some(ConversationIndex(bytes))
    }

    pub fn quotes_other_mail(&self) -> bool {
        let has =
            |body: &String, sign: &str| memmem::find(body.as_bytes(), sign.as_bytes()).is_some();
        self.bodies.iter().any(|body| SIGNS_OF_A_QUOTE.iter().any(|sign| has(body, sign)))
    }

    fn header_values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let named =
            self.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value.as_str())
    }
}

fn ids_in(value: &str) -> Vec<&str> {
    if !value.contains('<') {
        let is_lone_id = value.contains('@') && !value.trim().contains(char::is_whitespace);
        return is_lone_id.then(|| value.trim()).into_iter().collect();
    }
    let closed = value.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0.trim()));
    closed.filter(|id| !id.is_empty()).collect()
}

/// The index of the message answered, with five more bytes.
pub struct ConversationIndex(Vec<u8>);

impl ConversationIndex {
    /// Its own bytes, and then those of each message before it, the nearest first.
    pub fn lineage(&self) -> Vec<&[u8]> {
        let ends = (INDEX_ROOT_BYTES..self.0.len() + 1).step_by(INDEX_STEP_BYTES);
        ends.rev().map(|end| &self.0[..end]).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Response::{Forward, Reply};
    use super::*;
    use crate::mail::parse;
    use crate::model::Limits;
    use crate::testing::seeded;

    #[test]
    fn prefixes_and_tags_are_no_part_of_the_topic() {
        for (subject, response, topic) in [
            ("Budget", None, "Budget"),
            (" RE: [list] Fw: re[2]:Budget ", Some(Reply), "Budget"),
            ("[EXTERNAL] WG: AW : Budget", Some(Forward), "Budget"),
            ("[Fwd: Re: Budget]", Some(Forward), "Budget"),
            ("Budget (fwd)", Some(Forward), "Budget"),
            ("回复：ОТВЕТ: 预算", Some(Reply), "预算"),
            ("Re: [OPS-12] Budget", Some(Reply), "[OPS-12] Budget"),
            ("Re: [draft]", Some(Reply), "[draft]"),
            ("Reminder: Budget", None, "Reminder: Budget"),
            ("Re:", Some(Reply), ""),
        ] {
            let split = Subject::split(subject);
            assert_eq!((split.response, split.topic), (response, topic), "{subject}");
        }
    }

    #[test]
    fn ancestors_come_nearest_first_without_addresses_or_the_message_itself() {
        for (headers, expected) in [
            ("References: <a@x> <b@x>\nIn-Reply-To: <b@x>", "b@x a@x"),
            ("References: <a@x>,<me@x>,\n <>,<cut@\nIn-Reply-To: <b@x> (Ben)", "b@x a@x"),
            ("In-Reply-To: Message from Ben <Ben@x> of Monday <b@x>", "b@x"),
            ("In-Reply-To: b@x", "b@x"),
            ("In-Reply-To: your note, ben@x", ""),
        ] {
            let raw = format!("To: ben@x\nMessage-ID: <me@x>\n{headers}\n\nText");
            let message = parse(raw.as_bytes(), &Limits::default());
            assert_eq!(message.ancestors().join(" "), expected, "{headers}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_reply_has_the_topic_of_what_it_answers(
            subject in r"(Re|FW|回复|é|2|:|：| |\[|\]|\(fwd\)){0,12}"
        ) {
            let (first, reply) = (Subject::split(&subject), format!("Re: {subject}"));
            prop_assert_eq!(Subject::split(&reply).topic, first.topic);
            prop_assert_eq!(Subject::split(first.topic).topic, first.topic);
        }

        #[test]
        fn ids_hold_no_brackets(value in r"[<>a@é ,]{0,16}") {
            prop_assert!(ids_in(&value).iter().all(|id| !id.is_empty() && !id.contains('<')));
        }
    }
}
