//! Reads the fields of the messages on a page.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

use super::passages::opening;
use super::sorting::Placed;
use super::{Datum, Matches, PassageRequest, numbers};
use crate::archive::Fetcher;
use crate::index::{Outline, Segment, Store};
use crate::mail::Message;
use crate::model::{Address, DocumentId};
use crate::query::solr::MailField;
use crate::query::{Pattern, Query, Role, Term, TextField, ValueField};
use crate::schema::Schema;
use crate::search::error::Fault;
use crate::search::plan::{Plan, TextClause};
use crate::search::related::Sought;
use crate::search::task::{Numbered, Share, Spot, Task, joined};
use crate::search::{Fragment, Scope, SearchError, Stop, View};
use crate::text::fold_value;

/// A page is held in memory.
const MOST_PAGE_BYTES: usize = 256 << 20;
/// What a value takes beside its text.
const VALUE_BYTES: usize = 100;
const ROWS_PER_BATCH: usize = 64;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RowRequest {
    pub fields: Vec<MailField>,
    pub passages: Vec<PassageRequest>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub id: DocumentId,
    pub score: f32,
    /// For each field that was asked for.
    pub values: Vec<Vec<Datum>>,
    /// For each request for passages.
    pub passages: Vec<Vec<Vec<Fragment>>>,
}

pub fn is_readable(field: &MailField) -> bool {
    match field {
        MailField::Value(field) => matches!(
            field,
            ValueField::Custodian
                | ValueField::Label
                | ValueField::Bucket
                | ValueField::Id
                | ValueField::MessageId
                | ValueField::FileType
                | ValueField::Sha256
                | ValueField::Custom(_)
        ),
        other => !matches!(other, MailField::Text(TextField::Default) | MailField::Condition(_)),
    }
}

impl Matches<'_> {
    /// `marked` is the query whose matches the passages show.
    pub fn rows(
        &self,
        page: &[Placed],
        request: &RowRequest,
        marked: &Query,
    ) -> Result<Vec<Row>, SearchError> {
        let marked = if request.passages.is_empty() { &Query::All } else { marked };
        let task = ReadRows {
            page: page.iter().map(|placed| (placed.spot, placed.score)).collect(),
            request: request.clone(),
            marked: Sought::words(marked, Scope::Message, self.view.schema())?,
        };
        let rows = self.view.scatter_to(&task, page.iter().map(|placed| placed.spot))?;
        check_size(rows.iter().map(Row::bytes).sum())?;
        Ok(rows)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadRows {
    /// Each message with its score.
    page: Vec<(Spot, f32)>,
    request: RowRequest,
    marked: Arc<Sought>,
}

impl Task for ReadRows {
    const NAME: &'static str = "select-rows";
    type Answer = Numbered<Row>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let (view, request) = (share.view, &self.request);
        let plan = self.marked.plan(view.schema())?;
        let clauses = request.passages.iter().map(|it| clauses_for(it, plan, view.schema()));
        let (clauses, bytes) = (clauses.collect::<Result<Vec<_>, _>>()?, AtomicUsize::new(0));
        let read = |segment: &Segment, batch: &[&(Spot, f32)]| -> Result<Vec<Row>, SearchError> {
            let store = segment.store().map_err(|error| segment.damaged(error))?;
            let (mut fetcher, mut rows) = (Fetcher::new(view.archive, &view.catalog), Vec::new());
            for (spot, score) in batch.iter().copied() {
                let (doc, score, store, fetcher) = (spot.doc, *score, &store, &mut fetcher);
                let mut reader = Reader {
                    view,
                    segment,
                    doc,
                    score,
                    store,
                    fetcher,
                    stored: None,
                    original: None,
                };
                let row = reader.row(request, &clauses).map_err(|fault| fault.within(segment))?;
                check_size(bytes.fetch_add(row.bytes(), Ordering::Relaxed) + row.bytes())?;
                rows.push(row);
            }
            Ok(rows)
        };
        share.at_spots(&self.page, |(spot, _)| *spot, ROWS_PER_BATCH, read)
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        joined(one, other)
    }
}

fn check_size(bytes: usize) -> Result<(), Stop> {
    if bytes > MOST_PAGE_BYTES {
        let most = MOST_PAGE_BYTES >> 20;
        let reason = format!("the page holds over {most} MiB; ask for fewer rows or fields");
        return Err(Stop::Invalid(reason));
    }
    Ok(())
}

fn clauses_for<'p>(
    request: &PassageRequest,
    plan: &'p Plan,
    schema: &Schema,
) -> Result<Vec<&'p TextClause>, Stop> {
    let wanted = plan.clauses.iter().filter(|clause| clause.is_wanted);
    let field = match &request.field {
        _ if !request.needs_own_clause => return Ok(wanted.collect()),
        MailField::Text(field) => field.clone(),
        _ => return Ok(Vec::new()),
    };
    let own = Query::Text(field, Pattern::Word(Term::Exact(String::new())));
    let own = Plan::new(&own, Scope::Message, schema)?;
    let own = &own.clauses[0].targets;
    let searches_it = |clause: &&TextClause| {
        clause
            .targets
            .iter()
            .any(|it| own.iter().any(|own| own.field == it.field && own.prefix == it.prefix))
    };
    Ok(wanted.filter(searches_it).collect())
}

impl Row {
    fn bytes(&self) -> usize {
        let values = self.values.iter().flatten().map(|value| match value {
            Datum::Text(text) => text.len(),
            Datum::Number(_) => 0,
        });
        let passages = self.passages.iter().flatten().flatten().map(|it| it.text.len());
        values.chain(passages).map(|length| length + VALUE_BYTES).sum()
    }
}

/// Reads the store and the shard only if a field needs them.
struct Reader<'a, 'f> {
    view: &'a View<'a>,
    segment: &'a Segment,
    doc: u32,
    score: f32,
    store: &'a Store,
    fetcher: &'a mut Fetcher<'f>,
    stored: Option<(Outline, Vec<String>)>,
    original: Option<Message>,
}

impl Reader<'_, '_> {
    fn row(&mut self, request: &RowRequest, clauses: &[Vec<&TextClause>]) -> Result<Row, Fault> {
        self.view.budget.check()?;
        let values =
            request.fields.iter().map(|field| self.values(field)).collect::<Result<_, _>>()?;
        let mut passages = Vec::new();
        for (request, clauses) in request.passages.iter().zip(clauses) {
            let mut found =
                request.pick(clauses, &self.texts(&request.field)?, &self.view.budget)?;
            if let Some((field, length)) = request.fallback.as_ref().filter(|_| found.is_empty()) {
                found.extend(self.texts(field)?.first().map(|text| opening(text, *length)));
            }
            passages.push(found);
        }
        Ok(Row { id: self.id(), score: self.score, values, passages })
    }

    fn id(&self) -> DocumentId {
        self.segment.message_id(self.doc)
    }

    fn stored(&mut self) -> io::Result<&(Outline, Vec<String>)> {
        Ok(match &mut self.stored {
            Some(stored) => stored,
            none => none.insert(self.store.message(self.doc)?),
        })
    }

    /// The index keeps only the words of headers.
    fn original(&mut self) -> Result<&Message, Fault> {
        let id = self.id();
        Ok(match &mut self.original {
            Some(message) => message,
            none => {
                let stored = self
                    .fetcher
                    .fetch(id)
                    .map_err(|error| Fault::Elsewhere(SearchError::from(error).into()))?;
                let stored = stored
                    .ok_or_else(|| io::Error::other(format!("no shard holds its message {id}")))?;
                none.insert(stored.parse(&self.view.schema().limits))
            }
        })
    }

    fn values(&mut self, field: &MailField) -> Result<Vec<Datum>, Fault> {
        let (segment, doc) = (self.segment, self.doc);
        Ok(match field {
            MailField::Sent | MailField::Size => {
                Vec::from_iter(numbers::built_in(segment, field, doc).map(Datum::Number))
            }
            MailField::Number(_) | MailField::Time(_) => {
                let number = |shown: String| numbers::of_shown(&shown).map(Datum::Number);
                self.texts(field)?.into_iter().map(number).collect::<Result<_, _>>()?
            }
            _ => self.texts(field)?.into_iter().map(Datum::Text).collect(),
        })
    }

    fn texts(&mut self, field: &MailField) -> Result<Vec<String>, Fault> {
        let mut texts = match field {
            MailField::Value(ValueField::Id) => vec![self.id().to_string()],
            MailField::Value(ValueField::MessageId) => {
                self.original()?.message_id.iter().map(|id| format!("<{id}>")).collect()
            }
            MailField::Text(TextField::Header(name)) => {
                let own =
                    self.original()?.headers.iter().filter(|it| it.name.eq_ignore_ascii_case(name));
                own.map(|header| header.value.clone()).collect()
            }
            MailField::Text(TextField::Body) => self.stored()?.1.clone(),
            MailField::Text(TextField::Attachment) => {
                let attachments = self.segment.family_of(self.doc).skip(1);
                let each = attachments.map(|doc| Ok(self.store.attachment_texts(doc)?.join("\n")));
                each.collect::<io::Result<_>>()?
            }
            _ => outlined(&self.stored()?.0, field),
        };
        texts.retain(|text| !text.is_empty());
        Ok(texts)
    }
}

fn outlined(outline: &Outline, field: &MailField) -> Vec<String> {
    let attachments = outline.attachments.iter();
    let distinct = |values: std::collections::BTreeSet<String>| Vec::from_iter(values);
    match field {
        MailField::Text(TextField::Subject) => vec![outline.subject.clone()],
        MailField::Text(TextField::Filename) => attachments.map(|it| it.name.clone()).collect(),
        MailField::Text(TextField::People(role)) => {
            people(outline, *role).map(Address::to_string).collect()
        }
        MailField::Value(ValueField::Custodian) => vec![outline.custodian.clone()],
        MailField::Value(ValueField::Label) => outline.labels.clone(),
        MailField::Value(ValueField::Bucket) => Vec::from_iter(outline.bucket.clone()),
        MailField::Value(ValueField::FileType) => {
            distinct(attachments.map(|it| it.file_type.name.clone()).collect())
        }
        MailField::Value(ValueField::Sha256) => vec![outline.sha256.to_string()],
        MailField::Folder => vec![outline.folder.clone()],
        MailField::Problem => {
            let problems = outline.problems.iter().chain(attachments.flat_map(|it| &it.problems));
            distinct(problems.map(|it| it.kind.name().to_owned()).collect())
        }
        MailField::Domain => {
            let people = people(outline, Role::From).chain(people(outline, Role::Recipient));
            distinct(
                people.filter_map(|it| Some(fold_value(it.address.rsplit_once('@')?.1))).collect(),
            )
        }
        _ => field
            .custom()
            .and_then(|(name, _)| outline.fields.get(&name))
            .cloned()
            .unwrap_or_default(),
    }
}

fn people(outline: &Outline, role: Role) -> impl Iterator<Item = &Address> {
    let Outline { from, to, cc, bcc, attachments, .. } = outline;
    let lists = match role {
        Role::From => vec![from],
        Role::To => vec![to],
        Role::Cc => vec![cc],
        Role::Bcc => vec![bcc],
        Role::Recipient => vec![to, cc, bcc],
        Role::Participant => {
            [from, to, cc, bcc].into_iter().chain(attachments.iter().map(|it| &it.people)).collect()
        }
    };
    lists.into_iter().flatten()
}
