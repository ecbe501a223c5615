//! One document of an export, and what the tables say of it.

use jiff::Timestamp;
use md5::{Digest, Md5};

use super::privilege::{Ground, Treatment};
use super::sheets::LOG_COLUMNS;
use super::template::Content;
use super::{Bates, Field, Item, PartWriter, names};
use crate::index::{AttachmentOutline, Outline};
use crate::mail::Message;
use crate::model::{Address, DocumentId};
use crate::search::IndexedFamily;

/// What the documents of a family share.
pub struct Family<'a> {
    pub writer: &'a PartWriter<'a>,
    pub item: &'a Item,
    pub index: IndexedFamily,
    /// Without its attachments. If it could not be read, what the index has of it.
    pub message: Message,
    pub extension: &'static str,
    /// The number of its message, in a production.
    pub bates: Option<Bates>,
    pub ids: Vec<DocumentId>,
    pub parents: Vec<Option<usize>>,
    pub children: Vec<Vec<usize>>,
}

impl<'a> Family<'a> {
    pub fn new(
        writer: &'a PartWriter<'a>,
        item: &'a Item,
        index: IndexedFamily,
        parsed: Option<Message>,
    ) -> Self {
        let (ids, parents): (Vec<_>, _) = (index.ids().collect(), index.parents());
        let mut children = vec![Vec::new(); ids.len()];
        for (place, parent) in parents.iter().enumerate() {
            parent.iter().for_each(|parent| children[*parent].push(place));
        }
        let message = parsed.unwrap_or_else(|| {
            let Outline { subject, from, to, cc, bcc, .. } = index.outline.clone();
            Message { subject, from, to, cc, bcc, ..Message::default() }
        });
        // The index also has those whom only an SMTP envelope names.
        let (from, bcc) = (index.outline.from.clone(), index.outline.bcc.clone());
        let message = Message { sent: item.family.sent, from, bcc, ..message };
        Self { writer, item, index, message, extension: "eml", bates: None, ids, parents, children }
    }

    pub fn treatment(&self, place: usize) -> Option<&Treatment> {
        self.writer.treatments.get(&self.ids[place])
    }

    pub fn is_withheld(&self, place: usize) -> bool {
        matches!(self.treatment(place), Some(Treatment::Withheld { .. }))
    }

    pub fn attachment(&self, place: usize) -> Option<&AttachmentOutline> {
        place.checked_sub(1).map(|index| &self.index.outline.attachments[index])
    }

    /// Empty outside a production.
    pub fn number(&self, place: usize) -> String {
        self.bates.as_ref().map(|first| first.plus(place as u64).to_string()).unwrap_or_default()
    }

    fn number_or_id(&self, place: usize) -> String {
        if self.bates.is_some() { self.number(place) } else { self.ids[place].to_string() }
    }
}

pub struct Document<'a> {
    pub family: &'a Family<'a>,
    pub place: usize,
    /// `None` if it could not be read, or was not needed.
    pub content: Option<&'a [u8]>,
    /// If it is an attached message.
    pub attached: Option<Message>,
    pub is_unreadable: bool,
    pub native_path: String,
    pub text_path: String,
}

impl<'a> Document<'a> {
    pub fn new(family: &'a Family<'a>, place: usize) -> Self {
        let (native_path, text_path) = Default::default();
        Self {
            family,
            place,
            content: None,
            attached: None,
            is_unreadable: false,
            native_path,
            text_path,
        }
    }

    /// If it is a message, stored or attached.
    pub fn message(&self) -> Option<&Message> {
        if self.place == 0 { Some(&self.family.message) } else { self.attached.as_ref() }
    }

    pub fn extension(&self) -> String {
        match self.family.attachment(self.place) {
            // An attached message is named after its subject, which may end in anything.
            Some(file) if self.attached.is_some() => names::extension("", &file.file_type.name),
            Some(file) => names::extension(&file.name, &file.file_type.name),
            None => self.family.extension.to_owned(),
        }
    }

    pub fn sent(&self, pattern: &str) -> String {
        let zone = &self.family.writer.settings.zone;
        let print =
            |sent: Timestamp| sent.to_zoned_datetime(zone.clone()).strftime(pattern).to_string();
        self.message().unwrap_or(&self.family.message).sent.map(print).unwrap_or_default()
    }

    pub fn row(&self) -> Vec<String> {
        let is_withheld = self.family.is_withheld(self.place);
        let columns = self.family.writer.settings.template.columns.iter();
        let value = |content: &Content| match content {
            Content::Constant(text) => text.clone(),
            Content::Field(field, option) if !is_withheld || field.is_shown_when_withheld() => {
                self.value(*field, option)
            }
            Content::Header(name) if !is_withheld => {
                let headers = self.message().into_iter().flat_map(|message| &message.headers);
                joined(headers.filter(|it| it.name.eq_ignore_ascii_case(name)).map(|it| &it.value))
            }
            // They are the message's.
            Content::Custom(name) if !is_withheld && !self.family.is_withheld(0) => {
                let fields = self.family.index.outline.fields.iter();
                joined(fields.filter(|(it, _)| it.as_str() == name).flat_map(|(_, values)| values))
            }
            _ => String::new(),
        };
        columns.map(|column| value(&column.content)).collect()
    }

    fn value(&self, field: Field, option: &str) -> String {
        let Self { family, place, .. } = *self;
        let (outline, file) = (&family.index.outline, family.attachment(place));
        let (parent, children) = (family.parents[place], family.children[place].iter().copied());
        let of_message =
            |read: &dyn Fn(&Message) -> String| self.message().map(read).unwrap_or_default();
        let message_id =
            self.message().and_then(|it| it.message_id.as_ref()).map(|id| format!("<{id}>"));
        let md5 = |bytes: &[u8]| hex::encode(Md5::digest(bytes));
        match field {
            Field::BegBates | Field::EndBates => family.number(place),
            Field::BegAttach => family.number(0),
            Field::EndAttach => family.number(family.ids.len() - 1),
            Field::ParentBates => parent.map(|it| family.number(it)).unwrap_or_default(),
            Field::AttachBates => joined(children.map(|it| family.number(it))),
            Field::Volume => family.writer.path(),
            Field::NativePath => self.native_path.replace('/', option),
            Field::TextPath => self.text_path.replace('/', option),
            Field::Id => family.ids[place].to_string(),
            Field::ParentId => parent.map(|it| family.ids[it].to_string()).unwrap_or_default(),
            Field::FamilyId => family.ids[0].to_string(),
            Field::Custodian => outline.custodian.clone(),
            Field::AllCustodians => {
                joined([&outline.custodian].into_iter().chain(&family.item.other_custodians))
            }
            Field::Treatment => match family.treatment(place) {
                Some(Treatment::Withheld { .. }) => "Withheld".to_owned(),
                Some(Treatment::TextOnly) => "Text only".to_owned(),
                None if self.is_unreadable => "Unreadable".to_owned(),
                None => String::new(),
            },
            Field::Folder => outline.folder.clone(),
            Field::Labels => joined(&outline.labels),
            Field::DocType => if place == 0 { "Email" } else { "Attachment" }.to_owned(),
            Field::FileName => match file {
                Some(file) => file.name.clone(),
                None if outline.subject.is_empty() => {
                    format!("{}.{}", family.ids[0], family.extension)
                }
                None => format!("{}.{}", outline.subject, family.extension),
            },
            Field::FileExt => self.extension(),
            Field::FileSize => file.map_or(family.item.size, |it| it.size).to_string(),
            Field::From => of_message(&|it| people(&it.from)),
            Field::To => of_message(&|it| people(&it.to)),
            Field::Cc => of_message(&|it| people(&it.cc)),
            Field::Bcc => of_message(&|it| people(&it.bcc)),
            Field::Subject => of_message(&|it| it.subject.clone()),
            Field::DateSent | Field::TimeSent => self.sent(option),
            Field::TimeZone => family.writer.settings.zone_name.clone(),
            Field::MessageId => message_id.unwrap_or_default(),
            Field::MessageIdHash => message_id.map(|id| md5(id.as_bytes())).unwrap_or_default(),
            Field::ThreadId => joined(family.writer.threads.and_then(|it| family.index.thread(it))),
            Field::AttachCount => children.count().to_string(),
            Field::AttachNames => joined(children.map(|it| match family.attachment(it) {
                Some(child) if !family.is_withheld(it) => child.name.as_str(),
                _ => "[withheld]",
            })),
            Field::Author => file.and_then(|it| it.properties.author.clone()).unwrap_or_default(),
            Field::Title => file.and_then(|it| it.properties.title.clone()).unwrap_or_default(),
            Field::Md5Hash => self.content.map(md5).unwrap_or_default(),
            Field::Sha256 => file.map_or(outline.sha256, |it| it.sha256).to_string(),
            Field::Problems => joined(
                file.map_or(&outline.problems, |it| &it.problems).iter().map(|it| it.kind.name()),
            ),
        }
    }

    /// A file is logged under its message's header. Reviewers' notes never are.
    pub fn log_row(&self, claim: &str, ground: Ground) -> [String; LOG_COLUMNS.len()] {
        let (family, settings) = (self.family, self.family.writer.settings);
        let message = self.message().unwrap_or(&family.message);
        let what = match family.parents[self.place] {
            Some(parent) => format!("Attachment to {}", family.number_or_id(parent)),
            None => "Email".to_owned(),
        };
        let why = match ground {
            Ground::Tagged => "",
            Ground::Copy => "; a copy of a withheld document",
            Ground::Inside => "; part of a withheld document",
            Ground::Family => "; withheld with its family",
        };
        [
            family.number_or_id(self.place),
            family.index.outline.custodian.clone(),
            self.sent("%Y-%m-%d"),
            self.sent("%H:%M:%S"),
            settings.zone_name.clone(),
            people(&message.from),
            people(&message.to),
            people(&message.cc),
            people(&message.bcc),
            message.subject.clone(),
            family.attachment(self.place).map(|it| it.name.clone()).unwrap_or_default(),
            claim.to_owned(),
            what + why,
        ]
    }
}

pub fn people(people: &[Address]) -> String {
    joined(people)
}

/// A semicolon separates values, so one inside a value becomes a comma.
fn joined(values: impl IntoIterator<Item = impl ToString>) -> String {
    values.into_iter().map(|it| it.to_string().replace(';', ",")).collect::<Vec<_>>().join("; ")
}
