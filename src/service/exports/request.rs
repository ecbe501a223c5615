//! What is asked for, and who may ask.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::task::Step;
use super::{Export, bates};
use crate::export::{Bates, Folder, Format, Resolution, Template};
use crate::review::jobs::{JobKind, JobState, NewJob};
use crate::review::{Key, Role, audit, productions};
use crate::service::criteria::{SEARCH_DEFAULTS, Session};
use crate::service::jobs::SettledCriteria;
use crate::service::{Criteria, Service, ServiceError, checked_name};
use crate::storage::Location;

const USUAL_PART_BYTES: u64 = 1 << 30;
const LONGEST_TITLE: usize = 60;
/// In the archive, for exports that name no folder of their own.
const KEPT_EXPORTS: &str = "exports";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ExportRequest {
    pub name: Option<String>,
    /// Empty for all mail of the custodians.
    pub query: String,
    /// Empty for everyone.
    pub custodians: Vec<String>,
    pub format: Format,
    /// Null if the export is kept in the archive.
    #[schema(value_type = Option<String>)]
    pub out: Option<Location>,
    pub part_bytes: Option<u64>,
    pub template: Option<String>,
    pub bates_prefix: Option<String>,
    pub bates_start: Option<u64>,
    pub bates_digits: Option<u8>,
    /// The tags whose documents are withheld.
    pub withhold: Vec<String>,
    pub produce_attachments: bool,
    pub on_conflict: Option<Resolution>,
}

/// A request with its settled criteria, as the job keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ExportOrder)]
pub struct Order {
    #[serde(flatten)]
    pub asked: ExportRequest,
    #[serde(flatten)]
    #[schema(inline)]
    pub criteria: SettledCriteria,
    /// The ids of the tags in `withhold`, which a renaming does not change.
    pub tags: Vec<Key>,
}

impl Order {
    pub(super) fn part_bytes(&self) -> u64 {
        self.asked.part_bytes.unwrap_or(USUAL_PART_BYTES)
    }

    fn title(&self) -> String {
        let ExportRequest { name, query, custodians, .. } = &self.asked;
        let whose = (!custodians.is_empty()).then(|| custodians.join(", "));
        let what = Some(query.trim()).filter(|it| !matches!(*it, "" | "*")).map(str::to_owned);
        let title = match (name, whose, what) {
            (Some(name), ..) => return name.clone(),
            (_, Some(whose), Some(what)) => format!("{whose}: {what}"),
            (_, whose, what) => whose.or(what).unwrap_or("All mail".to_owned()),
        };
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        match title.char_indices().nth(LONGEST_TITLE) {
            Some((end, _)) => format!("{}…", &title[..end]),
            None => title,
        }
    }
}

impl ExportRequest {
    /// No option is ever ignored.
    fn check(&self) -> Result<(), ServiceError> {
        if self.query.trim().is_empty() && self.custodians.is_empty() {
            return Err(ServiceError::parameter(
                "q",
                "choose custodians or give a search; `*` is all mail",
            ));
        }
        let numbering = [
            ("bates_prefix", self.bates_prefix.is_some()),
            ("bates_start", self.bates_start.is_some()),
            ("bates_digits", self.bates_digits.is_some()),
        ];
        if let Some((name, _)) = numbering.iter().find(|it| it.1 && self.format != Format::Loadfile)
        {
            return Err(ServiceError::parameter(
                name,
                "only the format loadfile has Bates numbers",
            ));
        }
        if self.template.is_some() && !self.format.has_rows() {
            return Err(ServiceError::parameter(
                "template",
                "only the formats csv and loadfile have a template",
            ));
        }
        if self.produce_attachments && !self.format.has_rows() {
            let reason = "in this format an attachment cannot go out without its message";
            return Err(ServiceError::parameter("produce_attachments", reason));
        }
        if self.withhold.is_empty() && (self.produce_attachments || self.on_conflict.is_some()) {
            return Err(ServiceError::parameter(
                "withhold",
                "name the tag whose documents are withheld",
            ));
        }
        if self.part_bytes == Some(0) {
            return Err(ServiceError::parameter("part_bytes", "a part cannot be empty"));
        }
        if self.bates_digits.is_some_and(|it| !(1..=Bates::MOST_DIGITS).contains(&it)) {
            let reason = format!("a Bates number has 1 to {} digits", Bates::MOST_DIGITS);
            return Err(ServiceError::parameter("bates_digits", reason));
        }
        let prefix = self.bates_prefix.as_deref().map(Bates::check_prefix).transpose();
        prefix.map(drop).map_err(|reason| ServiceError::parameter("bates_prefix", reason))
    }

    pub(super) fn parse_template(&self, session: &Session) -> Result<Template, ServiceError> {
        let text = self.template.as_deref().unwrap_or(Template::usual(self.format));
        Template::parse(text, self.format, session.view.schema())
            .map_err(|it| ServiceError::parameter("template", it))
    }
}

impl Service {
    /// Queues it for a server's workers.
    pub fn create_export(
        &self,
        criteria: &Criteria,
        request: ExportRequest,
    ) -> Result<Export, ServiceError> {
        let (session, order) = self.take_order(criteria, request)?;
        self.submit_export(&session, &order, false)
    }

    /// For a command, which then runs it. An unfinished export to the same folder is taken up
    /// again, if it is the same export.
    pub fn create_or_resume_export(
        &self,
        criteria: &Criteria,
        request: ExportRequest,
    ) -> Result<Export, ServiceError> {
        let (session, order) = self.take_order(criteria, request)?;
        let (caller, case) = (&criteria.caller, session.case.as_ref().map(|case| case.id));
        // One whose process was killed would count as running until its lease ends.
        self.take_back_tasks(None)?;
        let is_there =
            |it: &Export| it.state != JobState::Done && it.request.asked.out == order.asked.out;
        for earlier in self.exports(caller, None)?.into_iter().filter(is_there) {
            let holds_folder =
                self.export_folder(earlier.id, &order).is_claimed_by(&earlier.id.to_string())?;
            let undecided = ExportRequest { on_conflict: None, ..order.asked.clone() };
            let is_same = earlier.case == case
                && earlier.state != JobState::Deleting
                && (earlier.request == order
                    || earlier.request == Order { asked: undecided, ..order.clone() });
            if is_same && (holds_folder || earlier.selected.is_none() || earlier.is_being_closed) {
                return self.resume_export(caller, earlier.id, order.asked.on_conflict);
            }
            let has_written = holds_folder && earlier.has_begun_writing;
            if has_written || !earlier.attended || earlier.state == JobState::Running {
                return Err(ServiceError::Conflict(format!(
                    "another export to that folder is unfinished; `exports resume {0}` finishes it, and `exports delete {0}` removes it",
                    earlier.id
                )));
            }
            self.delete_job(caller, earlier.id)?;
        }
        self.submit_export(&session, &order, true)
    }

    fn take_order(
        &self,
        criteria: &Criteria,
        mut asked: ExportRequest,
    ) -> Result<(Session<'_>, Order), ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        criteria.caller.require(Role::Manager)?;
        if asked.out.is_some() && !criteria.caller.has_whole_archive() {
            return Err(ServiceError::Forbidden(
                "only an administrator may name an output URL".into(),
            ));
        }
        asked.check()?;
        asked.name = asked.name.map(|name| checked_name("export", &name)).transpose()?;
        asked.parse_template(&session)?;
        session.parse_optional(Some(&asked.query))?;
        let tags = asked.withhold.iter().map(|name| Ok(session.find_tag(name)?.id));
        let mut tags = tags.collect::<Result<Vec<Key>, ServiceError>>()?;
        tags.sort_unstable();
        tags.dedup();
        let order = Order { criteria: SettledCriteria::new(criteria, &session), tags, asked };
        Ok((session, order))
    }

    fn submit_export(
        &self,
        session: &Session,
        order: &Order,
        attended: bool,
    ) -> Result<Export, ServiceError> {
        if let Some(out) = &order.asked.out {
            self.check_destination(out)?;
        }
        let (caller, case) = (&session.caller, session.case.as_ref());
        let job = NewJob {
            kind: JobKind::Export,
            title: order.title(),
            case: case.map(|case| case.id),
            request: json!(order),
            tasks: vec![Step::Freeze.task("Freeze the list")],
            attended,
        };
        let job = self.submit_job(caller, job, |sql, id| {
            if order.asked.format == Format::Loadfile {
                bates::first_number(
                    &productions::all(sql, case.map(|it| it.id))?,
                    &order.asked,
                    1,
                )?;
            }
            let detail = json!({ "job": id, "request": order });
            Ok(audit::append(sql, caller.event(case, "export.create", detail)).map(drop)?)
        })?;
        Export::of(job)
    }

    fn check_destination(&self, out: &Location) -> Result<(), ServiceError> {
        if out.moved(self.archive.root(), out).is_some() {
            return Err(ServiceError::parameter(
                "out",
                format!("{out} lies in the archive; name a folder outside it"),
            ));
        }
        Ok(Folder { storage: self.archive.storage(), root: out.clone() }.check_is_free()?)
    }

    pub(super) fn export_folder(&self, id: Key, order: &Order) -> Folder<'_> {
        let kept = || self.archive.root().join(&format!("{KEPT_EXPORTS}/{id}"));
        Folder {
            storage: self.archive.storage(),
            root: order.asked.out.clone().unwrap_or_else(kept),
        }
    }
}
