//! Lays a family out as tantivy documents: the message, then each attachment.

use std::collections::{BTreeMap, HashSet};

use tantivy::TantivyDocument;
use tantivy::schema::OwnedValue;

use super::analyser::LONGEST_TERM;
use super::clues::Clues;
use super::contents::{content_key, content_sieve};
use super::custom::{column_entry, custom_prefix};
use super::duplicate_key::duplicate_key;
use super::fields::{FIELDS, Facet, Mark, Number, ValueKind, header_prefix, is_stored};
use super::identities::id_term;
use super::inverter::Inverter;
use super::regroup::Unindexed;
use super::{AttachmentOutline, Outline};
use crate::extract::{Enclosure, Family};
use crate::mail::Message;
use crate::model::{
    Address, ContentHash, DocumentId, PhoneNumber, Problem, ProblemKind, domain_of,
};
use crate::schema::{FieldKind, FieldName, Schema, WordField};
use crate::text::fold_value;

/// Their words and whole values go to the inverter. What is returned has columns and stored text.
pub fn documents_of(
    unindexed: &Unindexed,
    mut family: Family,
    schema: &Schema,
    inverter: &mut Inverter,
) -> Vec<TantivyDocument> {
    let Unindexed { stored, sent, archived, .. } = unindexed;
    let pictures: Vec<ContentHash> =
        family.message.inline_pictures.iter().map(|it| ContentHash::of(&it.content)).collect();
    let family_key = duplicate_key(stored, *sent, &family, &pictures);
    let clues = Clues::of(&family.message);
    let parents: HashSet<DocumentId> = family.enclosures.iter().map(|it| it.parent).collect();
    let start = |document: &mut Document, place: u64, own_id: DocumentId, hash, size: u64| {
        let (duplicate, topic) =
            if place == 0 { (family_key, clues.topic.0) } else { (content_key(&hash), 0) };
        document.number(Number::Place, place);
        document.number(Number::Sent, sent.map_or(0, |sent| sent.as_second() as u64));
        document.number(Number::Size, size);
        document.number(Number::Archived, archived.0);
        document.number(Number::IdHigh, (own_id.number() >> 64) as u64);
        document.number(Number::IdLow, own_id.number() as u64);
        document.number(Number::DuplicateHigh, (duplicate >> 64) as u64);
        document.number(Number::DuplicateLow, duplicate as u64);
        document.number(Number::Sieve, content_sieve(&hash));
        document.number(Number::Topic, topic);
        document.inverter.add_value(id_term(own_id));
        if parents.contains(&own_id) {
            document.value(ValueKind::Has, Mark::ATTACHMENT);
        }
    };
    let enclosures = std::mem::take(&mut family.enclosures);
    let mut message = Document::new(inverter, &family.message.bodies);
    start(&mut message, 0, stored.id, stored.sha256, stored.raw.len() as u64);
    for (field, handles) in FIELDS.handles.into_iter().zip([&clues.own, &clues.ancestors]) {
        handles.iter().for_each(|handle| message.kept.add_u64(field, handle.0));
    }
    let mut outline = message.fill_message(unindexed, family, pictures, schema);
    let mut documents = vec![message.kept];
    for (place, enclosure) in (1..).zip(enclosures) {
        let mut document = Document::new(inverter, &enclosure.texts);
        start(&mut document, place, enclosure.id, enclosure.sha256, enclosure.size);
        outline.attachments.push(document.fill_attachment(enclosure));
        documents.push(document.kept);
    }
    let outline = serde_json::to_string(&outline).expect("an outline has string keys");
    documents[0].add_text(FIELDS.outline, &outline);
    documents
}

struct Document<'a> {
    kept: TantivyDocument,
    inverter: &'a mut Inverter,
}

impl<'i> Document<'i> {
    fn new(inverter: &'i mut Inverter, texts: &[String]) -> Self {
        inverter.start_document();
        let bytes: usize = texts.iter().map(String::len).sum();
        Self { kept: TantivyDocument::with_capacity(bytes + 2048), inverter }
    }

    /// Returns its outline, as yet without attachments.
    fn fill_message(
        &mut self,
        unindexed: &Unindexed,
        family: Family,
        pictures: Vec<ContentHash>,
        schema: &Schema,
    ) -> Outline {
        let (custody, mut message) = (&unindexed.stored.custody, family.message);
        let fields = self.custom_fields(&mut message, schema);
        self.words(WordField::Subject, &message.subject);
        message.bodies.iter().for_each(|body| self.words(WordField::Body, body));
        for header in &message.headers {
            self.inverter.add_words(WordField::Header, &header_prefix(&header.name), &header.value);
        }
        let senders = self.people(WordField::From, &message.from);
        let mut recipients = self.people(WordField::To, &message.to);
        recipients.append(&mut self.people(WordField::Cc, &message.cc));
        recipients.append(&mut self.people(WordField::Bcc, &message.bcc));
        self.facets(
            Facet::Domain,
            senders.iter().chain(&recipients).filter_map(|it| domain_of(it)),
        );
        self.facets(Facet::Sender, senders.iter().map(String::as_str));
        self.facets(Facet::Recipient, recipients.iter().map(String::as_str));

        let mut seen = HashSet::new();
        let labels = custody.labels.iter().chain(&message.labels);
        let labels: Vec<String> =
            labels.filter(|it| seen.insert(fold_value(it))).cloned().collect();
        for (kind, facet, values) in [
            (ValueKind::Custodian, Facet::Custodian, std::slice::from_ref(&custody.custodian)),
            (ValueKind::Folder, Facet::Folder, std::slice::from_ref(&custody.folder)),
            (ValueKind::Label, Facet::Label, &labels),
            (ValueKind::Bucket, Facet::Bucket, custody.bucket.as_slice()),
        ] {
            values.iter().for_each(|value| self.value(kind, &fold_value(value)));
            self.facets(facet, values.iter().map(String::as_str));
        }
        if let Some(message_id) = &message.message_id {
            self.value(ValueKind::MessageId, &fold_value(message_id));
        }
        if !message.inline_pictures.is_empty() {
            self.value(ValueKind::Has, Mark::INLINE_PICTURE);
        }
        self.problems(&mut message.problems);

        Outline {
            sha256: unindexed.stored.sha256,
            subject: message.subject,
            custodian: custody.custodian.clone(),
            folder: custody.folder.clone(),
            labels,
            bucket: custody.bucket.clone(),
            from: message.from,
            to: message.to,
            cc: message.cc,
            bcc: message.bcc,
            problems: message.problems,
            fields,
            read_with: family.read_with,
            pictures,
            attachments: Vec::new(),
        }
    }

    /// Returns the values as they are shown. One that cannot be read is a problem of the message.
    fn custom_fields(
        &mut self,
        message: &mut Message,
        schema: &Schema,
    ) -> BTreeMap<FieldName, Vec<String>> {
        let (mut shown, mut columns) = (BTreeMap::new(), BTreeMap::new());
        for (name, field) in &schema.custom {
            let (values, problem) = field.read(*name, &message.headers);
            message.problems.extend(problem);
            if values.is_empty() {
                continue;
            }
            if field.kind != FieldKind::Words {
                values
                    .iter()
                    .for_each(|value| self.inverter.add_value(custom_prefix(*name) + &value.key));
            }
            let entries = values.iter().map(|value| OwnedValue::Str(column_entry(value)));
            columns.insert(name.to_string(), OwnedValue::Array(entries.collect()));
            shown.insert(*name, values.into_iter().map(|value| value.shown).collect());
        }
        if !columns.is_empty() {
            self.kept.add_object(FIELDS.custom, columns);
        }
        shown
    }

    fn fill_attachment(&mut self, enclosure: Enclosure) -> AttachmentOutline {
        let Enclosure {
            id,
            parent,
            name,
            file_type,
            size,
            sha256,
            texts,
            people,
            mut problems,
            properties,
            read_with,
        } = enclosure;
        self.words(WordField::Filename, &name);
        texts.iter().for_each(|text| self.words(WordField::Attachment, text));
        self.people(WordField::Enclosed, &people);
        self.value(ValueKind::FileType, &file_type.name);
        self.value(ValueKind::FileType, &file_type.media_type);
        self.facets(Facet::Filetype, [file_type.name.as_str()].into_iter());
        self.problems(&mut problems);
        AttachmentOutline {
            id,
            parent,
            name,
            file_type,
            size,
            sha256,
            problems,
            properties,
            read_with,
            people,
        }
    }

    /// Returns the folded addresses.
    fn people(&mut self, field: WordField, people: &[Address]) -> Vec<String> {
        let mut addresses = Vec::with_capacity(people.len());
        for person in people {
            self.words(field, &person.name);
            self.words(field, &person.address);
            if let Some(number) = PhoneNumber::parse(&person.address) {
                number.national_spellings().for_each(|digits| self.words(field, &digits));
            }
            let address = fold_value(&person.address);
            self.value(ValueKind::Address(field), &address);
            self.value(ValueKind::Domain(field), domain_of(&address).unwrap_or_default());
            addresses.push(address);
        }
        addresses
    }

    /// Comes after all of the document's words and values, as one of those may be a problem.
    fn problems(&mut self, problems: &mut Vec<Problem>) {
        if self.inverter.has_long_term() {
            let detail = format!("wildcards see only the first {LONGEST_TERM} bytes of one word");
            let problem = Problem::new(ProblemKind::Limit, detail);
            // A reused attachment has it already.
            problems.extend((!problems.contains(&problem)).then_some(problem));
        }
        let names = problems.iter().map(|problem| problem.kind.name());
        names.clone().for_each(|name| self.value(ValueKind::Problem, name));
        self.facets(Facet::Problem, names);
    }

    fn words(&mut self, field: WordField, text: &str) {
        if !text.is_empty() {
            self.inverter.add_words(field, "", text);
            if is_stored(field) {
                self.kept.add_text(FIELDS.words(field), text);
            }
        }
    }

    fn value(&mut self, kind: ValueKind, folded: &str) {
        if !folded.is_empty() {
            self.inverter.add_value(kind.prefix() + folded);
        }
    }

    fn facets<'a>(&mut self, facet: Facet, values: impl Iterator<Item = &'a str>) {
        for value in values.filter(|value| !value.is_empty()) {
            self.kept
                .add_text(FIELDS.facet(facet), &value[..value.floor_char_boundary(LONGEST_TERM)]);
        }
    }

    fn number(&mut self, number: Number, value: u64) {
        self.kept.add_u64(FIELDS.number(number), value);
    }
}
