//! One message or attachment, to read.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::criteria::{SEARCH_DEFAULTS, Session};
use super::{Criteria, Service, ServiceError};
use crate::archive::{Conversion, SmtpEnvelope, StoredMessage};
use crate::extract::Properties;
use crate::index::FieldValues;
use crate::mail::{self, InlinePicture};
use crate::model::{Address, ContentHash, DocumentId, Period, Problem};
use crate::review::notes::Note;
use crate::search::{Fragment, Located, Selection};

/// A message or an attachment. Date, people, subject, headers and custody are always the message's.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct DocumentView {
    #[schema(value_type = String)]
    pub id: DocumentId,
    /// The id of the message that this is or belongs to.
    #[schema(value_type = String)]
    pub family: DocumentId,
    /// Null for a message.
    pub attachment: Option<AttachmentView>,
    /// Until it is, its attachments are not listed and nothing is marked.
    pub indexed: bool,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub date: Option<Timestamp>,
    pub from: Address,
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub bcc: Vec<Address>,
    pub subject: String,
    pub subject_parts: Vec<Fragment>,
    pub headers: Vec<HeaderView>,
    /// A message's alternatives and inline text parts, or an attachment's text.
    pub texts: Vec<String>,
    /// The same texts, cut where the query matched.
    pub text_parts: Vec<Vec<Fragment>>,
    /// A message's HTML bodies, which `…/html` shows.
    pub html: Vec<HtmlView>,
    #[serde(skip)]
    pub(super) inline_pictures: Vec<InlinePicture>,
    /// The whole family's, at every depth, each followed by its own.
    pub attachments: Vec<AttachmentView>,
    pub problems: Vec<Problem>,
    #[schema(value_type = String)]
    pub sha256: ContentHash,
    pub size: u64,
    pub custodian: String,
    pub folder: String,
    pub labels: Vec<String>,
    /// The values of each custom field that the message has, once it is indexed.
    #[schema(value_type = Object)]
    pub fields: FieldValues,
    /// The file that held the message, and where in it.
    pub source: String,
    pub source_offset: Option<u64>,
    /// Null unless a collector took it in.
    pub bucket: Option<String>,
    /// Where that collector ran.
    pub host: Option<String>,
    /// Null unless it came by SMTP.
    pub smtp: Option<SmtpEnvelope>,
    /// Its IMAP flags when it was fetched, such as `\Seen`.
    pub flags: Vec<String>,
    /// When its mail server, mailbox file or collector says that it arrived.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub received: Option<Timestamp>,
    /// The form of the stored message: `eml`, Outlook's `msg` or `tnef`, or a text message's `json`.
    pub stored_as: &'static str,
    /// Null unless the stored bytes were converted from a PST.
    pub conversion: Option<Conversion>,
    #[schema(value_type = String, format = DateTime)]
    pub imported: Timestamp,
    /// The catalog version that archived it.
    pub archived: u64,
    /// In a case, this document's own tags and notes.
    pub tags: Vec<String>,
    pub notes: Vec<Note>,
    /// In a case, the Bates numbers under which it has been produced.
    pub bates: Vec<String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HtmlView {
    /// Which of `texts` is its text, from 0. Null if it has none.
    pub text: Option<usize>,
    /// Not sanitised.
    #[serde(skip)]
    pub(super) source: String,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HeaderView {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct AttachmentView {
    #[schema(value_type = String)]
    pub id: DocumentId,
    #[schema(value_type = String)]
    pub parent: DocumentId,
    /// 1 for the message's own attachments.
    pub depth: u32,
    pub name: String,
    pub filetype: String,
    pub media_type: String,
    pub size: u64,
    #[schema(value_type = String)]
    pub sha256: ContentHash,
    pub problems: Vec<Problem>,
    pub properties: Properties,
    /// Whether the query matched in it.
    pub matched: bool,
}

impl Service {
    /// Marks what `query` matches in the document, if there is one.
    pub fn document(
        &self,
        id: DocumentId,
        query: Option<&str>,
        criteria: &Criteria,
    ) -> Result<DocumentView, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let selection = session.selection(session.parse_optional(query)?.query);
        let (stored, located) = match self.visible_message(&session, &selection, id)? {
            Some(stored) => (stored, None),
            None => self
                .by_attachment(&session, &selection, id)
                .map(|(stored, it)| (stored, Some(it)))?,
        };
        let message = stored.parse(&self.archive.schema().limits);
        let date = message.sent.or(stored.custody.container_date);
        let located = match located {
            None => session.view.locate(
                id,
                Some(Period::of(date, self.archive.schema().period)),
                &selection,
            )?,
            found => found,
        };
        let (unmarked, custody) =
            (|text: &str| vec![Fragment { text: text.to_owned(), mark: None }], stored.custody);
        let archived =
            session.view.catalog.batches.get(&custody.batch).copied().unwrap_or_default();
        let view = DocumentView {
            id,
            family: stored.id,
            attachment: None,
            indexed: false,
            date,
            from: message.from.into_iter().next().unwrap_or_default(),
            to: message.to,
            cc: message.cc,
            bcc: message.bcc,
            subject_parts: unmarked(&message.subject),
            subject: message.subject,
            headers: message
                .headers
                .into_iter()
                .map(|it| HeaderView { name: it.name, value: it.value })
                .collect(),
            text_parts: message.bodies.iter().map(|body| unmarked(body)).collect(),
            texts: message.bodies,
            html: (message.html.into_iter())
                .map(|it| HtmlView { text: it.body, source: it.source })
                .collect(),
            inline_pictures: message.inline_pictures,
            attachments: Vec::new(),
            problems: message.problems,
            sha256: stored.sha256,
            size: stored.raw.len() as u64,
            archived: archived.0,
            custodian: session
                .view
                .generation()
                .renames
                .present(&custody.custodian, archived)
                .to_owned(),
            folder: custody.folder,
            labels: custody.labels,
            fields: FieldValues::new(),
            source: custody.source,
            source_offset: custody.source_offset,
            bucket: custody.bucket,
            host: custody.host,
            smtp: custody.smtp,
            flags: custody.flags,
            received: custody.container_date,
            stored_as: mail::file_extension(&stored.raw),
            conversion: custody.conversion,
            imported: custody.imported,
            tags: session.tags_of(&[id])?.concat(),
            notes: session.notes_of(id)?,
            bates: session.bates_of(id)?,
        };
        session.record("view", json!({ "id": id }))?;
        Ok(match located {
            Some(located) => view.with_index(located),
            None => view,
        })
    }

    pub(super) fn visible_message(
        &self,
        session: &Session,
        selection: &Selection,
        id: DocumentId,
    ) -> Result<Option<StoredMessage>, ServiceError> {
        // Only the index can tell whether a message is within the scope of a case.
        if session.case.is_some() && !session.view.shows(id, &selection.visibility)? {
            return Ok(None);
        }
        let catalog = &session.view.catalog;
        let archived = |stored: &StoredMessage| {
            catalog.batches.get(&stored.custody.batch).copied().unwrap_or_default()
        };
        Ok(self
            .archive
            .fetch(catalog, id)?
            .filter(|stored| selection.visibility.admits(archived(stored))))
    }

    /// Only the index knows which message an attachment belongs to.
    pub(super) fn by_attachment(
        &self,
        session: &Session,
        selection: &Selection,
        id: DocumentId,
    ) -> Result<(StoredMessage, Located), ServiceError> {
        let located =
            session.view.locate(id, None, selection)?.ok_or(ServiceError::NoSuchDocument(id))?;
        let stored = self.visible_message(session, selection, located.family)?;
        Ok((stored.ok_or(ServiceError::NoSuchDocument(id))?, located))
    }
}

impl DocumentView {
    fn with_index(self, located: Located) -> Self {
        let (mut attachments, mut depths) = (Vec::new(), HashMap::new());
        for (outline, matched) in located.outline.attachments.into_iter().zip(located.matched) {
            let depth = depths.get(&outline.parent).map_or(1, |depth| depth + 1);
            depths.insert(outline.id, depth);
            attachments.push(AttachmentView {
                id: outline.id,
                parent: outline.parent,
                depth,
                name: outline.name,
                filetype: outline.file_type.name,
                media_type: outline.file_type.media_type,
                size: outline.size,
                sha256: outline.sha256,
                problems: outline.problems,
                properties: outline.properties,
                matched,
            });
        }
        let attachment = located.attachment.map(|index| attachments[index].clone());
        Self {
            indexed: true,
            subject_parts: located.subject,
            texts: located
                .texts
                .iter()
                .map(|parts| parts.iter().map(|it| it.text.as_str()).collect())
                .collect(),
            text_parts: located.texts,
            problems: attachment
                .as_ref()
                .map_or(located.outline.problems, |it| it.problems.clone()),
            sha256: attachment.as_ref().map_or(self.sha256, |it| it.sha256),
            size: attachment.as_ref().map_or(self.size, |it| it.size),
            labels: located.outline.labels,
            fields: located.fields,
            html: if attachment.is_some() { Vec::new() } else { self.html },
            attachment,
            attachments,
            ..self
        }
    }
}
