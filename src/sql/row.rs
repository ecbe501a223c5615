//! The values of a row. Each is loaded only when SQLite asks for it.

use std::cell::OnceCell;
use std::rc::Rc;

use rusqlite::types::Value;
use serde_json::json;

use super::SqlError;
use super::loaded::{Original, Stored};
use super::mail::{Mail, Place};
use super::tables::{Field, Unit};
use crate::index::{AttachmentOutline, Facet, Segment};
use crate::model::{Address, DocumentId, Problem, domain_of};
use crate::text::fold_value;

/// A message or an attachment. Its rows in a table are numbered from 0.
pub struct Document<'a> {
    mail: &'a Mail<'a>,
    segment: &'a Segment,
    pub place: Place,
    message: Place,
    stored: OnceCell<Rc<Stored>>,
    original: OnceCell<Rc<Original>>,
}

impl<'a> Document<'a> {
    pub fn new(mail: &'a Mail<'a>, place: Place) -> Self {
        let segment = mail.segment(place);
        let message = Place { doc: segment.message_of(place.doc), ..place };
        Self { mail, segment, place, message, stored: OnceCell::new(), original: OnceCell::new() }
    }

    pub fn rows(&self, unit: Unit) -> Result<usize, SqlError> {
        Ok(match unit {
            Unit::Message | Unit::Attachment => 1,
            Unit::Recipient => self.recipients()?.iter().map(|(_, people)| people.len()).sum(),
            Unit::Header => self.original()?.headers.len(),
        })
    }

    pub fn value(&self, field: Field, row: usize) -> Result<Value, SqlError> {
        let (segment, doc) = (self.segment, self.place.doc);
        let is_message = self.place == self.message;
        let outline = || self.stored().map(|stored| &stored.outline);
        Ok(match field {
            Field::Message => self.id(segment.message_id(doc), self.message),
            Field::Date => optional(segment.sent_time(doc).map(|sent| sent.to_string())),
            Field::Day => {
                let sent = segment.sent_time(doc);
                optional(sent.map(|sent| self.mail.zone.to_datetime(sent).date().to_string()))
            }
            Field::Sender => optional(self.facet(Facet::Sender)?),
            Field::SenderDomain => {
                optional(self.facet(Facet::Sender)?.as_deref().and_then(domain_of))
            }
            Field::SenderName => {
                let from = &outline()?.from;
                let sender = from.iter().find(|it| !it.address.trim().is_empty()).or(from.first());
                optional(sender.map(|sender| &sender.name))
            }
            Field::Subject => text(&outline()?.subject),
            Field::Custodian => optional(self.facet(Facet::Custodian)?),
            Field::Folder => optional(self.facet(Facet::Folder)?),
            Field::Bucket => optional(self.facet(Facet::Bucket)?),
            Field::Labels => text(json!(outline()?.labels).to_string()),
            Field::Size => Value::Integer(segment.size(doc) as i64),
            Field::Attachments => Value::Integer(segment.family_of(doc).len() as i64 - 1),
            Field::Problems if is_message => kinds(&outline()?.problems),
            Field::Problems => kinds(&self.attachment()?.problems),
            Field::Custom => {
                text(json!(outline()?.field_values(self.mail.view.schema())).to_string())
            }
            Field::Sha256 if is_message => text(outline()?.sha256.to_string()),
            Field::Sha256 => text(self.attachment()?.sha256.to_string()),
            Field::DuplicateKey => text(hex::encode(segment.duplicate_key(doc).to_be_bytes())),
            Field::Thread => {
                optional(self.mail.threads()?.id_of(segment, doc).map(|id| id.to_string()))
            }
            Field::MessageId => optional(self.original()?.message_id.as_ref()),
            Field::Body => text(self.stored()?.bodies.join("\n\n")),
            Field::Position if is_message => Value::Integer(row as i64 + 1),
            Field::Position => Value::Integer(i64::from(doc - self.message.doc)),
            Field::RecipientKind => text(self.recipient(row)?.0),
            Field::RecipientName => text(&self.recipient(row)?.1.name),
            Field::RecipientAddress => text(fold_value(&self.recipient(row)?.1.address)),
            Field::RecipientDomain => {
                optional(domain_of(&fold_value(&self.recipient(row)?.1.address)))
            }
            Field::HeaderName => text(&self.original()?.headers[row].name),
            Field::HeaderValue => text(&self.original()?.headers[row].value),
            Field::Attachment => self.id(segment.id(doc), self.place),
            Field::Parent => text(self.attachment()?.parent.to_string()),
            Field::Filename => text(&self.attachment()?.name),
            Field::Filetype => text(&self.attachment()?.file_type.name),
            Field::MediaType => text(&self.attachment()?.file_type.media_type),
            Field::Text => text(self.mail.loader.texts(segment, self.place)?.join("\n\n")),
        })
    }

    fn id(&self, id: DocumentId, place: Place) -> Value {
        self.mail.remember(id, place);
        Value::Text(id.to_string())
    }

    fn facet(&self, facet: Facet) -> Result<Option<String>, SqlError> {
        self.mail.loader.facet(self.segment, self.message, facet)
    }

    fn stored(&self) -> Result<&Stored, SqlError> {
        once(&self.stored, || self.mail.loader.stored(self.segment, self.message))
    }

    fn original(&self) -> Result<&Original, SqlError> {
        once(&self.original, || self.mail.loader.original(self.segment, self.message))
    }

    fn attachment(&self) -> Result<&AttachmentOutline, SqlError> {
        Ok(&self.stored()?.outline.attachments[(self.place.doc - self.message.doc - 1) as usize])
    }

    fn recipients(&self) -> Result<[(&'static str, &[Address]); 3], SqlError> {
        let outline = &self.stored()?.outline;
        Ok([("to", &outline.to), ("cc", &outline.cc), ("bcc", &outline.bcc)])
    }

    fn recipient(&self, mut row: usize) -> Result<(&'static str, &Address), SqlError> {
        for (kind, people) in self.recipients()? {
            match people.get(row) {
                Some(person) => return Ok((kind, person)),
                None => row -= people.len(),
            }
        }
        unreachable!("a message has a row for each recipient and no more")
    }
}

fn once<T>(
    cell: &OnceCell<Rc<T>>,
    load: impl FnOnce() -> Result<Rc<T>, SqlError>,
) -> Result<&T, SqlError> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = load()?;
    Ok(cell.get_or_init(|| value))
}

/// Text that is empty is NULL, like text that is missing.
fn text(text: impl Into<String>) -> Value {
    Some(text.into()).filter(|text| !text.is_empty()).map_or(Value::Null, Value::Text)
}

fn optional(value: Option<impl Into<String>>) -> Value {
    value.map_or(Value::Null, text)
}

fn kinds(problems: &[Problem]) -> Value {
    let mut names: Vec<&str> = problems.iter().map(|problem| problem.kind.name()).collect();
    names.sort_unstable();
    names.dedup();
    text(json!(names).to_string())
}
