//! Loads the winners of a search, and finds out which of their documents matched and where.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::evaluate::{Credit, Evaluation};
use super::highlight::{Fragment, Marks, fragments, marks};
use super::plan::{Plan, TextClause};
use super::rank::Winner;
use super::related::Sought;
use super::snippet::snippet;
use super::task::{Numbered, Share, Spot, Task, joined};
use super::{Budget, Ranking, Scope, SearchError, Selection, View, Visibility};
use crate::index::{AttachmentOutline, DocSet, FieldValues, Outline, Segment, Store};
use crate::model::{Address, ContentHash, DocumentId, Period, Problem};
use crate::schema::{Schema, WordField};

/// A message, or in document scope perhaps an attachment, with its message's particulars.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    #[schema(value_type = String)]
    pub id: DocumentId,
    /// The id of the message that this is or belongs to.
    #[schema(value_type = String)]
    pub family: DocumentId,
    /// An attachment's file name; null for a message.
    pub name: Option<String>,
    /// An attachment's detected type; null for a message.
    pub filetype: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub date: Option<Timestamp>,
    pub from: Address,
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub bcc: Vec<Address>,
    pub subject: String,
    pub custodian: String,
    pub folder: String,
    pub labels: Vec<String>,
    /// Null unless a collector took it in.
    pub bucket: Option<String>,
    /// The values of each custom field that the message has.
    #[schema(value_type = Object)]
    pub fields: FieldValues,
    #[schema(value_type = String)]
    pub sha256: ContentHash,
    pub size: u64,
    /// The direct ones.
    pub attachments: Vec<AttachmentRef>,
    /// The attachments, at any depth, that are a reason for the hit.
    pub matched_attachments: Vec<AttachmentRef>,
    /// In message scope, those of the whole family.
    pub problems: Vec<Problem>,
    /// With de-duplication: how many matching copies were left out, and whose they are.
    pub duplicates: u64,
    pub duplicate_custodians: Vec<String>,
    /// Null unless sorted by relevance.
    pub score: Option<f32>,
    pub snippet: String,
    pub snippet_parts: Vec<Fragment>,
    /// The attachment that the snippet is from, if it is not from the hit's own text.
    pub snippet_from: Option<AttachmentRef>,
    pub subject_parts: Vec<Fragment>,
    /// In a case, its own tags.
    pub tags: Vec<String>,
    /// In a case and in message scope, the tags that its attachments have.
    pub attachment_tags: Vec<String>,
    /// The attachments that were judged together with it.
    #[serde(skip)]
    pub judged_with: Vec<DocumentId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AttachmentRef {
    #[schema(value_type = String)]
    pub id: DocumentId,
    pub name: String,
}

impl From<&AttachmentOutline> for AttachmentRef {
    fn from(attachment: &AttachmentOutline) -> Self {
        Self { id: attachment.id, name: attachment.name.clone() }
    }
}

/// One document as the index has it, marked for a query if there was one.
#[derive(Serialize, Deserialize)]
pub struct Located {
    pub family: DocumentId,
    pub outline: Outline,
    pub fields: FieldValues,
    /// An index into the outline's attachments, unless it is the message.
    pub attachment: Option<usize>,
    /// For each of the outline's attachments, whether it is a reason for the hit.
    pub matched: Vec<bool>,
    pub subject: Vec<Fragment>,
    pub texts: Vec<Vec<Fragment>>,
}

impl View<'_> {
    /// Loads part of a ranking's page.
    pub fn hits(&self, ranking: &Ranking, part: Range<usize>) -> Result<Vec<Hit>, SearchError> {
        let task =
            LoadHits { sought: ranking.sought.clone(), winners: ranking.winners[part].to_vec() };
        let loaded = self.scatter_to(&task, task.winners.iter().map(|winner| winner.spot))?;
        Ok(loaded.into_iter().map(|(hit, judged_with)| Hit { judged_with, ..hit }).collect())
    }

    /// Finds a message or an attachment among the selection's visible ones, in one period if that
    /// is known, and marks what the selection's query matches in it.
    pub fn locate(
        &self,
        id: DocumentId,
        period: Option<Period>,
        selection: &Selection,
    ) -> Result<Option<Located>, SearchError> {
        let Selection { query, scope, visibility, .. } = selection;
        let sought = self.seek(query, *scope, visibility)?;
        let Some(spot) = self.find(visibility, id, period)? else { return Ok(None) };
        self.scatter(&Locate { sought, spot }, visibility, &[spot.period])
    }

    /// Whether the index has this document among the visible ones.
    pub fn shows(&self, id: DocumentId, visibility: &Visibility) -> Result<bool, SearchError> {
        Ok(self.find(visibility, id, None)?.is_some())
    }
}

#[derive(Serialize, Deserialize)]
pub struct LoadHits {
    sought: Arc<Sought>,
    winners: Vec<Winner>,
}

impl Task for LoadHits {
    const NAME: &'static str = "hits";
    /// Each with its `judged_with`, which a hit's JSON leaves out.
    type Answer = Numbered<(Hit, Vec<DocumentId>)>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let plan = self.sought.plan(share.view.schema())?;
        let load = |segment: &Segment, winners: &[&Winner]| -> Result<Vec<_>, SearchError> {
            let docs = winners.iter().map(|winner| winner.spot.doc);
            let (reader, mut hits) =
                (Reader::new(plan, segment, docs, &share.view.budget)?, Vec::new());
            for winner in winners {
                let mut hit = reader.hit(winner, share)?;
                let judged_with = std::mem::take(&mut hit.judged_with);
                hits.push((hit, judged_with));
            }
            Ok(hits)
        };
        share.at_spots(&self.winners, |winner| winner.spot, usize::MAX, load)
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        joined(one, other)
    }

    fn is_portable(&self) -> bool {
        self.sought.is_portable()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Locate {
    sought: Arc<Sought>,
    spot: Spot,
}

impl Task for Locate {
    const NAME: &'static str = "locate";
    type Answer = Option<Located>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let (view, segment, doc) = (share.view, share.segment(self.spot)?, self.spot.doc);
        let plan = self.sought.plan(view.schema())?;
        let reader = Reader::new(plan, &segment, [doc].into_iter(), &view.budget)?;
        reader.located(doc, view.schema()).map(Some)
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        one.or(other)
    }

    fn is_portable(&self) -> bool {
        self.sought.is_portable()
    }
}

struct Reader<'a> {
    plan: &'a Plan,
    segment: &'a Segment,
    budget: &'a Budget,
    store: Store,
    /// Sorted by document.
    credits: Vec<Credit>,
}

impl<'a> Reader<'a> {
    /// Runs the plan again on the families of a few documents, this time keeping the reasons.
    fn new(
        plan: &'a Plan,
        segment: &'a Segment,
        docs: impl Iterator<Item = u32>,
        budget: &'a Budget,
    ) -> Result<Self, SearchError> {
        let mut wanted = DocSet::empty(segment.documents());
        docs.for_each(|doc| wanted.insert(doc));
        let evaluation = Evaluation { plan, segment, budget };
        let mut credits = evaluation.credits(&segment.with_families(wanted))?;
        credits.sort_by_key(|credit| credit.doc);
        let store = segment.store().map_err(|error| segment.damaged(error))?;
        Ok(Self { plan, segment, budget, store, credits })
    }

    fn read<T>(&self, outcome: io::Result<T>) -> Result<T, SearchError> {
        Ok(outcome.map_err(|error| self.segment.damaged(error))?)
    }

    fn credits(&self, doc: u32) -> &[Credit] {
        let credits = &self.credits[self.credits.partition_point(|credit| credit.doc < doc)..];
        &credits[..credits.partition_point(|credit| credit.doc == doc)]
    }

    /// The clauses that are a reason for the hit, and that matched in this field.
    fn clauses(&self, doc: u32, field: WordField) -> Vec<&TextClause> {
        let texts = self.credits(doc).iter().filter_map(|credit| credit.text);
        let clauses =
            texts.map(|(clause, target)| (&self.plan.clauses[clause as usize], target as usize));
        clauses
            .filter(|(clause, target)| clause.targets[*target].field == field)
            .map(|(clause, _)| clause)
            .collect()
    }

    fn marks(&self, doc: u32, field: WordField, text: &str) -> Result<Marks, SearchError> {
        Ok(marks(&self.clauses(doc, field), text, self.budget)?)
    }

    fn marked(&self, doc: u32, field: WordField, text: &str) -> Result<Vec<Fragment>, SearchError> {
        Ok(fragments(text, &self.marks(doc, field, text)?, 0..text.len()))
    }

    fn located(&self, doc: u32, schema: &Schema) -> Result<Located, SearchError> {
        let message = self.segment.message_of(doc);
        let (outline, bodies) = self.read(self.store.message(message))?;
        let attachment = (doc - message).checked_sub(1).map(|index| index as usize);
        let (field, texts) = match attachment {
            None => (WordField::Body, bodies),
            Some(_) => (WordField::Attachment, self.read(self.store.attachment_texts(doc))?),
        };
        Ok(Located {
            family: self.segment.message_id(doc),
            matched: self
                .segment
                .family_of(doc)
                .skip(1)
                .map(|doc| !self.credits(doc).is_empty())
                .collect(),
            subject: self.marked(message, WordField::Subject, &outline.subject)?,
            texts: texts
                .iter()
                .map(|text| self.marked(doc, field, text))
                .collect::<Result<_, _>>()?,
            attachment,
            fields: outline.field_values(schema),
            outline,
        })
    }

    fn hit(&self, winner: &Winner, share: &Share) -> Result<Hit, SearchError> {
        let (segment, doc, schema) = (self.segment, winner.spot.doc, share.view.schema());
        let (message, family) = (segment.message_of(doc), segment.message_id(doc));
        let (outline, bodies) = self.read(self.store.message(message))?;
        let attachment = |doc: u32| {
            (doc - message).checked_sub(1).map(|index| &outline.attachments[index as usize])
        };
        let (own, id) = (attachment(doc), attachment(doc).map_or(family, |own| own.id));
        let judged =
            if self.plan.scope == Scope::Message { segment.family_of(doc) } else { doc..doc + 1 };
        let (source, snippet_parts) = self.snippet(judged.clone(), bodies)?;
        let matched =
            judged.clone().filter(|doc| !self.credits(*doc).is_empty()).filter_map(attachment);
        let judged_with = judged.clone().skip(1).map(|doc| segment.id(doc)).collect();
        let problems =
            judged.flat_map(|doc| attachment(doc).map_or(&outline.problems, |it| &it.problems));
        let custodians = winner.duplicates.iter().map(|copy| -> Result<String, SearchError> {
            let segment = share.segment(*copy)?;
            Ok(segment.custodian(copy.doc).map_err(|error| segment.damaged(error))?)
        });
        Ok(Hit {
            id,
            family,
            name: own.map(|own| own.name.clone()),
            filetype: own.map(|own| own.file_type.name.clone()),
            date: segment.sent_time(doc),
            sha256: own.map_or(outline.sha256, |own| own.sha256),
            size: segment.size(doc),
            attachments: outline
                .attachments
                .iter()
                .filter(|it| it.parent == id)
                .map(Into::into)
                .collect(),
            matched_attachments: matched.map(Into::into).collect(),
            problems: problems.cloned().collect(),
            duplicates: winner.duplicates.len() as u64,
            duplicate_custodians: custodians
                .collect::<Result<BTreeSet<_>, _>>()?
                .into_iter()
                .collect(),
            score: winner.score,
            snippet: snippet_parts.iter().map(|part| part.text.as_str()).collect(),
            snippet_parts,
            snippet_from: attachment(source).filter(|_| source != doc).map(Into::into),
            subject_parts: self.marked(doc, WordField::Subject, &outline.subject)?,
            fields: outline.field_values(schema),
            from: outline.from.into_iter().next().unwrap_or_default(),
            to: outline.to,
            cc: outline.cc,
            bcc: outline.bcc,
            subject: outline.subject,
            custodian: outline.custodian,
            folder: outline.folder,
            labels: outline.labels,
            bucket: outline.bucket,
            tags: Vec::new(),
            attachment_tags: Vec::new(),
            judged_with,
        })
    }

    /// From the first of these documents whose text matched, or else from the first of them.
    fn snippet(
        &self,
        docs: Range<u32>,
        bodies: Vec<String>,
    ) -> Result<(u32, Vec<Fragment>), SearchError> {
        let field = |doc| {
            if self.segment.messages().contains(doc) {
                WordField::Body
            } else {
                WordField::Attachment
            }
        };
        let doc = docs
            .clone()
            .find(|doc| !self.clauses(*doc, field(*doc)).is_empty())
            .unwrap_or(docs.start);
        let texts = if field(doc) == WordField::Body {
            bodies
        } else {
            self.read(self.store.attachment_texts(doc))?
        };
        for text in &texts {
            let marks = self.marks(doc, field(doc), text)?;
            if !marks.is_empty() {
                return Ok((doc, snippet(text, &marks)));
            }
        }
        let text = texts.iter().find(|text| !text.trim_start().is_empty());
        Ok((doc, text.map(|text| snippet(text, &Vec::new())).unwrap_or_default()))
    }
}
