//! The tables and their columns. A column may be added; none may change its name or meaning.

use std::ffi::CString;

use serde::Serialize;
use utoipa::ToSchema;

const TEXT: &str = "TEXT";
const CASELESS: &str = "TEXT COLLATE NOCASE";
const INTEGER: &str = "INTEGER";
const ARGUMENT: &str = "HIDDEN";

pub struct Table<F: 'static> {
    pub name: &'static str,
    meaning: &'static str,
    pub columns: &'static [Column<F>],
}

pub struct Column<F> {
    pub field: F,
    pub name: &'static str,
    kind: &'static str,
    meaning: &'static str,
}

const fn column<F>(
    field: F,
    name: &'static str,
    kind: &'static str,
    meaning: &'static str,
) -> Column<F> {
    Column { field, name, kind, meaning }
}

/// What a table has a row for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Message,
    Recipient,
    Header,
    Attachment,
}

impl Unit {
    pub const ALL: [Self; 4] = [Self::Message, Self::Recipient, Self::Header, Self::Attachment];

    pub fn table(self) -> &'static Table<Field> {
        match self {
            Self::Message => &MESSAGES,
            Self::Recipient => &RECIPIENTS,
            Self::Header => &HEADERS,
            Self::Attachment => &ATTACHMENTS,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Message,
    Date,
    Day,
    Sender,
    SenderName,
    SenderDomain,
    Subject,
    Custodian,
    Folder,
    Labels,
    Bucket,
    Size,
    Attachments,
    Problems,
    Custom,
    Sha256,
    DuplicateKey,
    Thread,
    MessageId,
    Body,
    Position,
    RecipientKind,
    RecipientName,
    RecipientAddress,
    RecipientDomain,
    HeaderName,
    HeaderValue,
    Attachment,
    Parent,
    Filename,
    Filetype,
    MediaType,
    Text,
}

static MESSAGES: Table<Field> = Table {
    name: "messages",
    meaning: "One row for each stored copy of a message",
    columns: &[
        column(Field::Message, "id", TEXT, "Its id. `id MATCH 'query'` is a search"),
        column(Field::Date, "date", TEXT, "Sent time in UTC, as `2011-01-31T09:30:00Z`"),
        column(Field::Day, "day", TEXT, "Sent day in the chosen time zone, as `2011-01-31`"),
        column(Field::Sender, "sender", CASELESS, "The first address in From, in lower case"),
        column(Field::SenderName, "sender_name", TEXT, "The name that goes with it"),
        column(Field::SenderDomain, "sender_domain", CASELESS, "What follows its @"),
        column(Field::Subject, "subject", TEXT, "The subject"),
        column(Field::Custodian, "custodian", CASELESS, "Whose mailbox it came from"),
        column(Field::Folder, "folder", CASELESS, "Its folder there"),
        column(Field::Labels, "labels", TEXT, "Its labels, as a JSON array"),
        column(Field::Bucket, "bucket", CASELESS, "What a collector appended it to"),
        column(Field::Size, "size", INTEGER, "Bytes as stored"),
        column(Field::Attachments, "attachments", INTEGER, "How many it has, at all depths"),
        column(Field::Problems, "problems", TEXT, "Its own kinds of problem, as a JSON array"),
        column(Field::Custom, "fields", TEXT, "The schema's custom fields, as a JSON object"),
        column(Field::Sha256, "sha256", TEXT, "Of the stored bytes"),
        column(Field::DuplicateKey, "duplicate_key", TEXT, "The same for all its duplicates"),
        column(Field::Thread, "thread", TEXT, "The id of the earliest message in its thread"),
        column(Field::MessageId, "message_id", TEXT, "The Message-ID header, without brackets"),
        column(Field::Body, "body", TEXT, "All its text parts, with an empty line between"),
    ],
};

static RECIPIENTS: Table<Field> = Table {
    name: "recipients",
    meaning: "One row for each person in To, Cc and Bcc",
    columns: &[
        column(Field::Message, "message", TEXT, "The message's id"),
        column(Field::Position, "position", INTEGER, "From 1, through To, Cc and Bcc"),
        column(Field::RecipientKind, "kind", CASELESS, "`to`, `cc` or `bcc`"),
        column(Field::RecipientName, "name", TEXT, "As written"),
        column(Field::RecipientAddress, "address", CASELESS, "In lower case"),
        column(Field::RecipientDomain, "domain", CASELESS, "What follows its @"),
    ],
};

static HEADERS: Table<Field> = Table {
    name: "headers",
    meaning: "One row for each header of a message, repeated ones included",
    columns: &[
        column(Field::Message, "message", TEXT, "The message's id"),
        column(Field::Position, "position", INTEGER, "From 1, top to bottom"),
        column(Field::HeaderName, "name", CASELESS, "As written"),
        column(Field::HeaderValue, "value", TEXT, "Decoded, on one line"),
    ],
};

static ATTACHMENTS: Table<Field> = Table {
    name: "attachments",
    meaning: "One row for each attachment, at any depth",
    columns: &[
        column(Field::Attachment, "id", TEXT, "Its id. `id MATCH 'query'` judges it alone"),
        column(Field::Message, "message", TEXT, "The message's id"),
        column(Field::Parent, "parent", TEXT, "The id of the message or attachment that holds it"),
        column(Field::Position, "position", INTEGER, "From 1, within the message"),
        column(Field::Filename, "name", TEXT, "Its file name"),
        column(Field::Filetype, "filetype", CASELESS, "Its detected type, such as `pdf`"),
        column(Field::MediaType, "media_type", CASELESS, "The same, as a media type"),
        column(Field::Size, "size", INTEGER, "Bytes, decoded"),
        column(Field::Problems, "problems", TEXT, "Its kinds of problem, as a JSON array"),
        column(Field::Sha256, "sha256", TEXT, "Of its bytes"),
        column(Field::Text, "text", TEXT, "Its extracted text"),
    ],
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TermField {
    Group,
    Word,
    Occurrences,
    Date,
    Hits,
    Score,
    /// With its place among the arguments.
    Argument(usize),
}

pub static TERMS: Table<TermField> = Table {
    name: "terms",
    meaning: "The words of a search's hits: `terms(query, per, ranking, top, period, words)`",
    columns: &[
        column(TermField::Group, "group", CASELESS, "Write it in double quotes: `\"group\"`"),
        column(TermField::Word, "word", CASELESS, "In lower case, without accents"),
        column(TermField::Occurrences, "occurrences", INTEGER, "How often the group uses it"),
        column(TermField::Date, "date", TEXT, "The period's first day, or the word's first use"),
        column(TermField::Hits, "hits", INTEGER, "How many of the group's hits have it"),
        column(TermField::Score, "score", "REAL", "How distinctive it is, if so ranked"),
        column(TermField::Argument(0), "query", ARGUMENT, "The search; all mail by default"),
        column(TermField::Argument(1), "per", ARGUMENT, "`all`, `domain`, `custodian` or `period`"),
        column(TermField::Argument(2), "ranking", ARGUMENT, "`frequent` or `distinctive`"),
        column(TermField::Argument(3), "top", ARGUMENT, "Words for each group; all by default"),
        column(TermField::Argument(4), "period", ARGUMENT, "`day`, `week`, `month` or `year`"),
        column(TermField::Argument(5), "words", ARGUMENT, "Only these, such as `'gas, pric*'`"),
    ],
};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct TableDescription {
    pub name: &'static str,
    pub meaning: &'static str,
    pub columns: Vec<ColumnDescription>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ColumnDescription {
    pub name: &'static str,
    /// `text`, `caseless text`, `integer`, `real`, or `argument` for a parameter of the table.
    pub kind: String,
    pub meaning: &'static str,
}

impl<F> Table<F> {
    pub fn declaration(&self) -> CString {
        let columns: Vec<String> =
            self.columns.iter().map(|it| format!("\"{}\" {}", it.name, it.kind)).collect();
        CString::new(format!("CREATE TABLE x({})", columns.join(", "))).expect("names have no NUL")
    }

    fn description(&self) -> TableDescription {
        let describe = |column: &Column<F>| ColumnDescription {
            name: column.name,
            kind: match column.kind {
                CASELESS => "caseless text".to_owned(),
                ARGUMENT => "argument".to_owned(),
                other => other.to_lowercase(),
            },
            meaning: column.meaning,
        };
        let columns = self.columns.iter().map(describe).collect();
        TableDescription { name: self.name, meaning: self.meaning, columns }
    }
}

pub fn describe_tables() -> Vec<TableDescription> {
    let mail = Unit::ALL.into_iter().map(|unit| unit.table().description());
    mail.chain([TERMS.description()]).collect()
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Example {
    pub question: &'static str,
    pub statement: &'static str,
}

pub const EXAMPLES: [Example; 7] = [
    Example {
        question: "Five messages that have a subject",
        statement: "SELECT id, subject FROM messages WHERE subject IS NOT NULL LIMIT 5",
    },
    Example {
        question: "Messages whose Content-Type contains “multipart”, in any letter case",
        statement: "SELECT DISTINCT message FROM headers \
            WHERE name = 'Content-Type' AND value LIKE '%multipart%'",
    },
    Example {
        question: "Sender and subject for January 2011",
        statement: "SELECT sender, subject FROM messages \
            WHERE day BETWEEN '2011-01-01' AND '2011-01-31'",
    },
    Example {
        question: "Top senders among the hits of a proximity search",
        statement: "SELECT sender, count(*) AS hits FROM messages \
            WHERE id MATCH 'pric* W/10 (gas OR heat)' GROUP BY sender ORDER BY hits DESC LIMIT 10",
    },
    Example {
        question: "Messages that passed through a given relay",
        statement: "SELECT id, date, sender, subject FROM messages \
            WHERE id MATCH 'header.received:\"relay7.example.com\"'",
    },
    Example {
        question: "Who writes to whom most, without duplicates",
        statement: "SELECT sender, address, count(DISTINCT duplicate_key) AS n FROM messages \
            JOIN recipients ON message = id GROUP BY 1, 2 ORDER BY n DESC LIMIT 20",
    },
    Example {
        question: "The five most distinctive words of each custodian",
        statement: "SELECT * FROM terms('*', 'custodian', 'distinctive', 5)",
    },
];
