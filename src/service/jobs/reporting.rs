//! Shows the progress of importing and indexing as that of a job.

use std::sync::atomic::AtomicBool;

use serde::Serialize;
use serde_json::{Value, json};

use super::{TaskEnd, Work};
use crate::model::{Notice, Progress, Stage};
use crate::review::jobs::{self, JobKind, NewJob, NewTask};
use crate::review::{Key, audit};
use crate::service::{Caller, Service, ServiceError};

pub struct Reporter<'a> {
    work: &'a Work<'a>,
    /// A command's own display.
    terminal: Option<&'a dyn Progress>,
}

impl<'a> Reporter<'a> {
    pub fn new(work: &'a Work<'a>) -> Self {
        Self { work, terminal: None }
    }
}

impl Progress for Reporter<'_> {
    fn begin(&self, stage: Stage) {
        self.terminal.inspect(|terminal| terminal.begin(stage));
        self.work.describe(match stage {
            Stage::Archiving => "Storing the mail",
            Stage::Indexing => "Indexing",
            Stage::Checking => "Checking",
            Stage::Compacting => "Compacting",
            Stage::Purging => "Purging",
            Stage::Exporting => "Exporting",
            Stage::Pulling => "Fetching the mail",
            Stage::Restoring => "Restoring",
        });
        self.work.reach(0);
        self.work.expect(0);
    }

    fn expect(&self, amount: u64) {
        self.terminal.inspect(|terminal| terminal.expect(amount));
        *self.work.progress().total.get_or_insert(0) += amount;
    }

    fn advance(&self, amount: u64) {
        self.terminal.inspect(|terminal| terminal.advance(amount));
        self.work.advance(amount);
    }

    fn notice(&self, notice: Notice) {
        self.terminal.inspect(|terminal| terminal.notice(notice.clone()));
        self.work.notice(notice);
    }

    fn is_halted(&self) -> bool {
        self.terminal.is_none() && self.work.check().is_err()
    }
}

impl Service {
    /// Runs a command's work, records that it began, and lets the archive pages watch. Mail matters
    /// more than either, so the work is done even if the review database cannot be used.
    pub fn watched<T: Serialize>(
        &self,
        title: &str,
        terminal: &dyn Progress,
        run: impl FnOnce(&dyn Progress) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        let (id, never) = (Key::random(), AtomicBool::new(false));
        let job = NewJob {
            kind: JobKind::Command,
            title: title.to_owned(),
            case: None,
            request: json!({}),
            attended: true,
            tasks: vec![NewTask { step: 0, name: title.to_owned(), input: Value::Null }],
        };
        let claimed = self.claim(Some(id), &never, |sql| {
            let caller = Caller::operator();
            jobs::insert(sql, id, &job, None, caller.name())?;
            let detail = json!({ "job": id, "title": title });
            audit::append(sql, caller.event(None, "command", detail))?;
            jobs::forget_old_commands(sql)
        });
        if let Err(error) = &claimed
            && self.database_url.is_writable()
        {
            terminal.notice(Notice::Warning(format!("This is not in the audit trail: {error}")));
        }
        let Ok(Some(work)) = claimed else { return run(terminal) };
        let reporter = Reporter { work: &work, terminal: Some(terminal) };
        let result = work.with_heartbeat(|| run(&reporter));
        work.end(match &result {
            Ok(summary) => Ok(TaskEnd::done(summary)),
            Err(error) => Err(ServiceError::Refused(error.to_string()).into()),
        });
        result
    }
}
