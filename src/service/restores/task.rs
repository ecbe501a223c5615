//! A restore's one task: sign in, search, check privilege, and send.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::json;

use super::OnPrivileged;
use super::privilege::{Sieve, Tags};
use super::request::Order;
use super::view::Tally;
use crate::archive::{ArchiveError, Fetcher};
use crate::export::{ExportError, FrozenList, Item, Restorer};
use crate::imap::{ImapError, Login};
use crate::model::{Notice, Progress, Version, counted};
use crate::review::jobs::{self, Job, JobKind, TaskState};
use crate::review::{Key, Role, audit, restored};
use crate::service::criteria::Session;
use crate::service::jobs::{Reporter, TaskEnd, TaskError, Work};
use crate::service::{Service, ServiceError};

/// Review goes on meanwhile, so the tags and the owner's rights are read again this often.
const ROUND: Duration = Duration::from_secs(10);
const MOST_LOST_IN_A_ROW: u32 = 5;
const LOST_FLAGS: &str = "The server does not keep every flag or keyword that the mail had.";

struct RestoreTask<'a> {
    service: &'a Service,
    work: &'a Work<'a>,
    order: &'a Order,
    reporter: &'a Reporter<'a>,
    decision: Option<OnPrivileged>,
    tally: Tally,
    lost_in_a_row: u32,
}

/// How the names of a job's pins start. Each try has its own, which no stalled one can release.
fn pin_prefix(job: Key) -> String {
    format!("restore-{job}-")
}

impl Service {
    pub(in crate::service) fn run_restore_task(&self, work: &Work) -> Result<TaskEnd, TaskError> {
        let (order, reporter): (Order, _) = (work.request()?, Reporter::new(work));
        let login = self.logins.of(work.job.id);
        let login = login.ok_or(ServiceError::Refused("it needs the password again".into()))?;
        self.check_is_alone(&work.job, &login)?;
        work.clear_notices()?;
        self.discard_restore(&work.job)?;
        let mut task = RestoreTask {
            decision: work
                .answer::<Option<OnPrivileged>>()?
                .flatten()
                .or(order.asked.on_privileged),
            service: self,
            order: &order,
            reporter: &reporter,
            tally: Tally::default(),
            lost_in_a_row: 0,
            work,
        };
        let pin = format!("{}{}", pin_prefix(work.job.id), work.task.attempt);
        let end = task.run(&login, &pin);
        let recorded = task.record(&login, matches!(end, Ok(TaskEnd::Done { .. })));
        self.archive.unpin(&pin)?;
        recorded.and(end)
    }

    pub(in crate::service) fn discard_restore(&self, job: &Job) -> Result<(), ServiceError> {
        let (catalog, prefix) = (self.archive.catalog()?, pin_prefix(job.id));
        for name in catalog.pins.keys().filter(|name| name.starts_with(&prefix)) {
            self.archive.unpin(name)?;
        }
        Ok(())
    }

    /// Two at once would each find a message absent, and add it.
    fn check_is_alone(&self, own: &Job, login: &Login) -> Result<(), ServiceError> {
        let database = self.review()?;
        let is_at_work = |job: &Job| job.tasks.iter().any(|it| it.state == TaskState::Running);
        let all = database.read(|sql| jobs::list(sql, Some(JobKind::Restore), None))?;
        for job in all.into_iter().filter(|job| job.id != own.id && is_at_work(job)) {
            let (id, other) = (job.id, self.restore_of(job)?.request.asked);
            if other.server != login.account.server
                || !other.user.eq_ignore_ascii_case(&login.account.user)
            {
                continue;
            }
            // Its process may have died on another machine.
            self.take_back_tasks(Some(id))?;
            if database.read(|sql| jobs::get(sql, id))?.as_ref().is_some_and(is_at_work) {
                let reason = "another restore to that account is running; try again after it";
                return Err(ServiceError::Conflict(reason.into()));
            }
        }
        Ok(())
    }
}

impl<'a> RestoreTask<'a> {
    fn session(&self, version: Version) -> Result<Session<'a>, ServiceError> {
        self.service.working_session(&self.work.job, &self.order.criteria, version)
    }

    fn run(&mut self, login: &Login, pin: &str) -> Result<TaskEnd, TaskError> {
        let Self { service, work, order, reporter, .. } = *self;
        let (archive, limits) = (&service.archive, service.archive.schema().limits.clone());
        work.checkpoint(&self.tally)?;
        work.describe("Signing in");
        let mut restorer = Restorer::sign_in(login, &order.asked.layout, limits, reporter)?;
        work.describe("Searching");
        let version = archive.pin(pin, &work.job.owner)?;
        let list = self.select(version)?;
        if let Some(question) = self.question(version, &list)? {
            return Ok(question);
        }
        work.describe("Restoring");
        let catalog = archive.catalog_at(version)?;
        let mut fetcher = Fetcher::new(archive, &catalog);
        for part in list.parts() {
            let mut items = part?.into_iter().peekable();
            while items.peek().is_some() {
                let session = self.session(version)?;
                let tags = Tags::read(&session, &order.tags, self.decision)?;
                let families = session.view.families();
                let withheld = Sieve::new(&session.view, &families, &tags.withheld)?;
                let undecided = Sieve::new(&session.view, &families, &tags.undecided)?;
                let began = Instant::now();
                while began.elapsed() < ROUND
                    && let Some(item) = items.next()
                {
                    work.check()?;
                    if let Some(claim) = withheld.claim(&item)? {
                        self.tally.withheld += 1;
                        let reason = format!("it is withheld for the tag {claim}");
                        reporter
                            .notice(Notice::Skipped { source: item.family.id.to_string(), reason });
                    } else if let Some(claim) = undecided.claim(&item)? {
                        return Ok(self.ask(1, &BTreeSet::from([claim])));
                    } else {
                        self.send(&mut restorer, &mut fetcher, &item)?;
                    }
                    work.reach(self.tally.handled());
                }
                work.checkpoint(&self.tally)?;
            }
        }
        Ok(TaskEnd::done(&self.tally))
    }

    fn select(&mut self, version: Version) -> Result<FrozenList, TaskError> {
        let (work, asked) = (self.work, &self.order.asked);
        let mut session =
            self.service.selecting_session(&work.job, &self.order.criteria, version)?;
        let parsed = session.parse(&asked.query)?;
        let selection = session.selection(parsed.query);
        let go_on = || work.check().map_err(|_| ExportError::Halted);
        let list = FrozenList::new(&session.view, &selection, &go_on)?;
        session.renew_budget();
        let mut warnings = [parsed.warnings, session.gap_warnings()].concat();
        warnings.extend(session.undated_warning(&selection)?);
        warnings.extend(session.failed_inputs_warning());
        if list.custodians > 1 && !asked.layout.by_custodian {
            let custodians = counted(list.custodians, "custodian");
            warnings.push(format!("The mail of {custodians} goes into the same folders."));
        }
        self.tally = Tally { selected: list.frozen.messages, warnings, ..Tally::default() };
        work.reach(0);
        work.expect(self.tally.selected);
        work.checkpoint(&self.tally)?;
        Ok(list)
    }

    /// Forgetting the tag is the easiest way to give privileged mail away.
    fn question(&self, version: Version, list: &FrozenList) -> Result<Option<TaskEnd>, TaskError> {
        let session = self.session(version)?;
        let tags = Tags::read(&session, &self.order.tags, self.decision)?;
        if tags.undecided.is_empty() {
            return Ok(None);
        }
        let families = session.view.families();
        let withheld = Sieve::new(&session.view, &families, &tags.withheld)?;
        let undecided = Sieve::new(&session.view, &families, &tags.undecided)?;
        let (mut messages, mut claims) = (0, BTreeSet::new());
        for part in list.parts() {
            for item in part? {
                self.work.check()?;
                if let Some(claim) = undecided.claim(&item)?
                    && withheld.claim(&item)?.is_none()
                {
                    messages += 1;
                    let reason = format!("it would give away a document with the tag {claim}");
                    self.reporter
                        .notice(Notice::Skipped { source: item.family.id.to_string(), reason });
                    claims.insert(claim);
                }
            }
        }
        Ok((messages > 0).then(|| self.ask(messages, &claims)))
    }

    fn ask(&self, messages: u64, claims: &BTreeSet<String>) -> TaskEnd {
        let tags = claims.iter().map(String::as_str).collect::<Vec<_>>().join("; ");
        let sent = match self.tally.restored {
            0 => "Nothing has been sent.".to_owned(),
            count => format!("The tag came after {} had been sent.", counted(count, "message")),
        };
        let message = format!(
            "{} would give away a document that is tagged {tags}. {sent}",
            counted(messages, "message")
        );
        TaskEnd::Ask { message, question: json!({ "messages": messages, "tags": claims }) }
    }

    fn send(
        &mut self,
        restorer: &mut Restorer,
        fetcher: &mut Fetcher,
        item: &Item,
    ) -> Result<(), TaskError> {
        let parcel = match fetcher.fetch(item.family.id) {
            Ok(Some(message)) => restorer.pack(&message),
            Ok(None) => return self.fail(item, "the archive has lost it".into()),
            Err(error @ ArchiveError::Damaged { .. }) => return self.fail(item, error.to_string()),
            Err(ArchiveError::Storage(error)) if error.is_not_found() => {
                return self.fail(item, error.to_string());
            }
            Err(error) => return Err(error.into()),
        };
        let earlier = self.service.review()?.read(|sql| restored::find(sql, &parcel.key))?;
        let outcome = restorer.put(&parcel, earlier);
        let is_lost = outcome.as_ref().is_err_and(ImapError::is_outage);
        self.lost_in_a_row = if is_lost { self.lost_in_a_row + 1 } else { 0 };
        let placed = match outcome {
            Ok(placed) => placed,
            Err(error) if error.ends_all_work() || self.lost_in_a_row >= MOST_LOST_IN_A_ROW => {
                return Err(error.into());
            }
            Err(error) => return self.fail(item, error.to_string()),
        };
        if !placed.is_new {
            self.tally.already_there += 1;
            return Ok(());
        }
        self.tally.restored += 1;
        self.tally.converted += u64::from(parcel.is_converted);
        if placed.has_lost_flags && !self.tally.warnings.iter().any(|it| it == LOST_FLAGS) {
            self.tally.warnings.push(LOST_FLAGS.to_owned());
        }
        self.work.checkpoint_with(&self.tally, |sql| {
            Ok(placed.receipt.map_or(Ok(()), |it| restored::keep(sql, &parcel.key, it))?)
        })
    }

    fn fail(&mut self, item: &Item, reason: String) -> Result<(), TaskError> {
        self.tally.failed += 1;
        self.reporter.notice(Notice::Failed { source: item.family.id.to_string(), reason });
        self.work.checkpoint(&self.tally)
    }

    /// Also a try that stops may have sent mail.
    fn record(&self, login: &Login, is_done: bool) -> Result<(), TaskError> {
        let (service, job) = (self.service, &self.work.job);
        let nobody = service.caller_of(None)?;
        let case = job.case_id.map(|it| service.case_for(&nobody, &it.to_string(), Role::Manager));
        let counts = Tally { warnings: Vec::new(), ..self.tally.clone() };
        let detail = json!({ "job": job.id, "to": login.account.to_string(), "counts": counts });
        let action = if is_done { "restore.finish" } else { "restore.stop" };
        let event = nobody.event(case.transpose()?.as_ref(), action, detail);
        let event = audit::Event { account: job.owner.clone(), ..event };
        self.work.write(|sql| Ok(audit::append(sql, event).map(drop)?))
    }
}
