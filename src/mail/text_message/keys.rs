//! What a record's keys mean, whatever their letter case and punctuation.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Sender,
    SenderName,
    To,
    Cc,
    Bcc,
    Time,
    Zone,
    Text,
    Subject,
    Conversation,
    Service,
    Id,
    Media,
}

/// Where a record has several names for one thing, the earlier one here comes first.
const NAMES: [(Key, &str); 13] = [
    (Key::Sender, "sender from fromnumber senderid fromid author user username"),
    (Key::SenderName, "sendername fromname authorname"),
    (Key::To, "recipients recipient to tonumber receivers receiver participants members"),
    (Key::Cc, "cc"),
    (Key::Bcc, "bcc"),
    (
        Key::Time,
        "sent sentat datesent senttime timestamp timestampms datetime time date ts createdat",
    ),
    (Key::Zone, "timezone tz zone"),
    (Key::Text, "text body message content msg messagetext caption"),
    (Key::Subject, "subject"),
    (
        Key::Conversation,
        "conversation conversationid chat chatid room channel channelid thread threadid",
    ),
    (Key::Service, "service platform"),
    (Key::Id, "id messageid guid sid"),
    (Key::Media, "attachments attachment media mediaurl files file photos photo"),
];

/// Keys under which an object holds a list of messages.
const LISTS: [&str; 6] = ["messages", "textmessages", "texts", "sms", "records", "items"];

/// The meaning, and the rank among the names that have it.
pub fn meaning(name: &str) -> Option<(Key, usize)> {
    let name = plain(name);
    let rank = |names: &str| names.split(' ').position(|known| known == name);
    NAMES.iter().find_map(|(key, names)| Some((*key, rank(names)?)))
}

pub fn names_a_list(name: &str) -> bool {
    LISTS.contains(&plain(name).as_str())
}

pub fn plain(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
