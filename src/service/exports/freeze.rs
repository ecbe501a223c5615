//! The first step: which mail is in the export.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::task::{ALL_PARTS, ExportTask, Step, pin_name};
use crate::export::{self, Format, Frozen, Part, Provenance};
use crate::model::counted;
use crate::query::Query;
use crate::review::exports::{self, PartData};
use crate::review::jobs::NewTask;
use crate::search::{self, Selection};
use crate::service::ServiceError;
use crate::service::criteria::Session;
use crate::service::jobs::{TaskEnd, TaskError};
use crate::text::fold_value;

/// A pin's list is made in memory. A larger export keeps all mail of its version from a purge.
const MOST_LISTED_IN_A_PIN: u64 = 2_000_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Selected {
    pub frozen: Frozen,
    pub provenance: Provenance,
    /// Of mail that no search can reach.
    pub gaps: Vec<String>,
    /// For whoever exports. The manifest, which may go to the other side, has only some.
    pub warnings: Vec<String>,
}

impl ExportTask<'_> {
    pub(super) fn freeze(&self) -> Result<TaskEnd, TaskError> {
        let selected = match self.work.saved()? {
            Some(selected) => selected,
            None => self.select()?,
        };
        let parts = self.parts(ALL_PARTS)?;
        self.narrow_pin(&parts, selected.frozen.messages)?;
        Ok(TaskEnd::Done { output: json!(selected), then: self.later_tasks(&parts) })
    }

    fn select(&self) -> Result<Selected, TaskError> {
        let Self { service, work, id, order, folder } = self;
        folder.claim(&id.to_string())?;
        work.write(|sql| {
            exports::take_folder(sql, &folder.root.to_string(), *id)?;
            Ok(exports::clear_parts(sql, *id)?)
        })?;
        let version = service.archive.pin(&pin_name(*id), &work.job.owner)?;
        let mut session = service.selecting_session(&work.job, &order.criteria, version)?;
        let parsed = session.parse_optional(Some(&order.asked.query))?;
        let selection = session.selection(match &order.asked.custodians[..] {
            [] => parsed.query,
            names => Query::And(vec![parsed.query, Query::of_custodians(names)]),
        });

        let mut found = HashSet::new();
        let keep = |part: &Part, items: Vec<u8>| {
            found.insert(fold_value(&part.custodian));
            work.write(|sql| {
                exports::add_part(sql, *id, part.number, part)?;
                Ok(exports::store(sql, (*id, part.number), PartData::Items, &items)?)
            })
        };
        let shape = (order.asked.format, order.part_bytes());
        let frozen = export::freeze(&session.view, &selection, shape, &|| self.go_on(), keep)?;

        session.renew_budget();
        let mut shared = session.gap_warnings();
        let gaps = shared.iter().filter(|it| it.starts_with("Not searched")).cloned().collect();
        shared.extend(session.undated_warning(&selection)?);
        let absent =
            order.asked.custodians.iter().filter(|name| !found.contains(&fold_value(name)));
        shared
            .extend(absent.map(|name| format!("No mail of the custodian {name:?} was selected.")));
        let mut warnings = [parsed.warnings, shared.clone()].concat();
        warnings.extend(self.unused_privilege_tags(&session)?);
        warnings.extend(session.failed_inputs_warning());
        warnings.extend(unsearchable_warning(&session, &selection)?);
        let is_for_others = order.asked.format == Format::Loadfile || !order.tags.is_empty();
        let archived = session.view.catalog.batches.values().map(|version| version.0);
        let provenance = Provenance {
            query: (!is_for_others).then_some(parsed.reading),
            dedupe: order.criteria.dedupe,
            tz: order.criteria.tz.clone(),
            as_of: archived
                .filter(|it| order.criteria.as_of.is_none_or(|last| *it <= last))
                .max()
                .unwrap_or(0),
            since: order.criteria.since,
            selected: frozen.messages,
            pending: session.stamp.pending,
            warnings: shared,
        };
        let selected = Selected { frozen, provenance, gaps, warnings };
        work.checkpoint(&selected)?;
        Ok(selected)
    }

    /// Forgetting the tag is the easiest way to produce privileged mail.
    fn unused_privilege_tags(&self, session: &Session) -> Result<Vec<String>, ServiceError> {
        let Some(case) = &session.case else { return Ok(Vec::new()) };
        let mut warnings = Vec::new();
        for tag in self.service.case_tags(&session.caller, &case.id.to_string())? {
            if export::sounds_privileged(&tag.name)
                && !self.order.tags.contains(&tag.id)
                && !session.tagged(&tag.name)?.is_empty()
            {
                warnings.push(format!(
                    "Nothing is withheld for the tag {:?}, although documents of the case have it.",
                    tag.name
                ));
            }
        }
        Ok(warnings)
    }

    fn narrow_pin(&self, parts: &[Part], messages: u64) -> Result<(), ServiceError> {
        let (archive, name) = (&self.service.archive, pin_name(self.id));
        let is_wide = archive.catalog()?.pins.get(&name).is_some_and(|pin| pin.messages.is_none());
        if !is_wide || messages > MOST_LISTED_IN_A_PIN {
            return Ok(());
        }
        let mut ids = Vec::with_capacity(messages as usize);
        for part in parts {
            ids.extend(self.items(part)?.iter().map(|item| item.family.id));
        }
        Ok(archive.narrow_pin(&name, ids)?)
    }

    fn later_tasks(&self, parts: &[Part]) -> Vec<NewTask> {
        let mut tasks = Vec::new();
        if !self.order.tags.is_empty() {
            tasks.push(Step::Privilege.task("Check privilege"));
        }
        if self.order.asked.format == Format::Loadfile {
            tasks.push(Step::Bates.task("Reserve Bates numbers"));
        }
        for own in parts.chunk_by(|a, b| a.custodian == b.custodian) {
            let (first, last) = (own[0].number, own[own.len() - 1].number);
            let messages = own.iter().map(|part| part.messages).sum();
            tasks.push(Step::Custodian { first, last, messages }.task(&own[0].custodian));
        }
        tasks.push(Step::Manifest.task("Write the manifest"));
        tasks
    }
}

/// Nobody can say whether the search would have found such mail.
fn unsearchable_warning(
    session: &Session,
    selection: &Selection,
) -> Result<Option<String>, ServiceError> {
    // Reviewers have chosen what a tag holds.
    if selection.query.has_lists() {
        return Ok(None);
    }
    let misses = Query::Not(Box::new(selection.query.clone()));
    let doubtful = Query::And(vec![search::unsearchable(&selection.query), misses]);
    let count = session.view.count(&session.selection(doubtful))?;
    Ok((count > 0).then(|| {
        format!(
            "Not selected, and not fully searchable: {} within these custodians and dates. See problem:*.",
            counted(count, session.stamp.scope.noun())
        )
    }))
}
