//! The checks that stop an export before it gives a withheld document away.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::task::{ALL_PARTS, ExportTask, Step};
use crate::export::{Conflict, Part, Resolution, Screen, Treatment, Treatments};
use crate::model::{DocumentId, FieldHasher, counted};
use crate::query::IdSet;
use crate::review::exports::{self, PartData};
use crate::service::ServiceError;
use crate::service::criteria::Session;
use crate::service::jobs::{TaskEnd, TaskError};

const MOST_LISTED: usize = 2000;
const MOST_IN_A_SENTENCE: usize = 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = PrivilegeConflicts)]
pub struct Conflicts {
    pub total: u64,
    /// How many families they lie in.
    pub families: u64,
    /// The first 2,000.
    pub documents: Vec<Conflict>,
    /// Null until it is decided.
    pub resolution: Option<Resolution>,
}

/// Without a resolution, the tags are only read again.
#[derive(Serialize, Deserialize)]
pub struct Decision {
    pub resolution: Option<Resolution>,
}

/// What the check leaves to the later steps.
#[derive(Serialize, Deserialize)]
pub(super) struct Checked {
    pub conflicts: Conflicts,
    pub warnings: Vec<String>,
    /// Of the tagged ids.
    digest: [u8; 16],
}

impl ExportTask<'_> {
    fn withheld_tags(&self, session: &Session) -> Result<Vec<(String, IdSet)>, ServiceError> {
        let read = |tag: String| Ok((session.find_tag(&tag)?.name, session.tagged(&tag)?));
        self.order.tags.iter().map(ToString::to_string).map(read).collect()
    }

    pub(super) fn check_privilege(&self) -> Result<TaskEnd, TaskError> {
        let (work, asked) = (self.work, &self.order.asked);
        let session = self.session()?;
        let tags = self.withheld_tags(&session)?;
        let families = session.view.families();
        let screen =
            Screen::new(&session.view, &families, &tags, asked.format, asked.produce_attachments)?;
        let resolution =
            work.answer::<Decision>()?.and_then(|it| it.resolution).or(asked.on_conflict);

        let (parts, mut conflicts) =
            (self.parts(ALL_PARTS)?, Conflicts { resolution, ..Conflicts::default() });
        work.expect(parts.iter().map(|part| part.messages).sum());
        work.reach(0);
        let mut copies = Vec::new();
        for part in &parts {
            let mut treatments = Treatments::new();
            for item in self.items(part)? {
                work.check()?;
                let family = families.open(item.family)?;
                let (own, found) = screen.judge(&family, resolution)?;
                copies.extend(screen.copies_of_enclosed(&family, &own));
                treatments.extend(own);
                conflicts.total += found.len() as u64;
                conflicts.families += u64::from(!found.is_empty());
                let room = MOST_LISTED - conflicts.documents.len();
                conflicts.documents.extend(found.into_iter().take(room));
                work.advance(1);
            }
            let place = (self.id, part.number);
            work.write(|sql| {
                Ok(exports::store_json(sql, place, PartData::Treatments, &treatments)?)
            })?;
        }
        if conflicts.total == 0 || resolution.is_some() {
            let warnings = [
                named(
                    "Not withheld, though the same file is withheld as part of a tagged document",
                    &copies,
                ),
                named(
                    "Tagged but no longer in the index, after a purge or a reindex, so no copy could be looked for",
                    &screen.lost,
                ),
            ];
            let warnings = warnings.into_iter().flatten().collect();
            return Ok(TaskEnd::done(&Checked { conflicts, warnings, digest: digest(&tags) }));
        }
        let message = format!(
            "{} without a privilege tag would give a withheld document away. Nothing has been written.",
            counted(conflicts.total, "document")
        );
        Ok(TaskEnd::Ask { message, question: json!(conflicts) })
    }

    /// Review goes on while an export runs or lies cancelled, so its end looks at the tags again.
    pub(super) fn check_later_tags(
        &self,
        session: &Session,
        parts: &[Part],
    ) -> Result<(), TaskError> {
        let (asked, tags) = (&self.order.asked, self.withheld_tags(session)?);
        let checked: Option<Checked> = Step::Privilege.output(&self.work.job);
        if tags.is_empty() || checked.is_some_and(|it| it.digest == digest(&tags)) {
            return Ok(());
        }
        let (database, families) = (self.service.review()?, session.view.families());
        let screen =
            Screen::new(&session.view, &families, &tags, asked.format, asked.produce_attachments)?;
        let mut exposed = Vec::new();
        for part in parts {
            let place = (self.id, part.number);
            let applied: Option<Treatments> =
                database.read(|sql| exports::load_json(sql, place, PartData::Treatments))?;
            let applied = applied.unwrap_or_default();
            for item in self.items(part)? {
                self.work.check()?;
                for (id, needed) in screen.judge(&families.open(item.family)?, None)?.0 {
                    let is_safe = applied
                        .get(&id)
                        .is_some_and(|it| *it == needed || *it != Treatment::TextOnly);
                    exposed.extend((!is_safe).then_some(id));
                }
            }
        }
        let Some(list) = named("Already written", &exposed) else { return Ok(()) };
        Err(ServiceError::Refused(format!(
            "documents were tagged after its privilege check, and it would give them away; delete \
             the export and start it anew. {list}"
        ))
        .into())
    }
}

fn digest(tags: &[(String, IdSet)]) -> [u8; 16] {
    let ids = tags.iter().flat_map(|(_, ids)| ids.ids());
    ids.fold(FieldHasher::new("tagged"), |hasher, id| hasher.field(id.0)).finish()
}

/// A sentence that counts the documents and names the first. `None` if there are none.
fn named(lead: &str, ids: &[DocumentId]) -> Option<String> {
    let first: Vec<String> = ids.iter().take(MOST_IN_A_SENTENCE).map(ToString::to_string).collect();
    let (count, more) = (counted(ids.len() as u64, "document"), ids.len() > first.len());
    let more = if more { ", and more" } else { "" };
    (!ids.is_empty()).then(|| format!("{lead}: {count} ({}{more}).", first.join(", ")))
}
