use std::cell::Cell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::arguments::{choice, name};
use super::criteria::CriteriaFlags;
use super::failure::{Failure, Outcome};
use super::imap_account::AccountFlags;
use super::output;
use super::progress::TerminalProgress;
use crate::export::Layout;
use crate::model::{Notice, Progress, Stage, grouped};
use crate::net;
use crate::review::Key;
use crate::review::jobs::JobState;
use crate::review::jobs::notices::JobNotice;
use crate::service::{
    Caller, Destination, Destinations, OnPrivileged, Restore, RestoreRequest, Service,
    ServiceError, Site,
};

#[derive(Args)]
pub struct Arguments {
    /// The search whose hits are restored, each as its whole message. * is all mail
    query: String,
    /// imaps://[USER@]HOST[:PORT], or imap://… for STARTTLS. Gmail is imaps://imap.gmail.com
    #[arg(long, value_name = "SERVER")]
    to: String,
    /// Put everything under this folder or label [default: where it was]
    #[arg(long, value_name = "FOLDER", value_parser = name)]
    into: Option<String>,
    /// Give each custodian a folder
    #[arg(long)]
    by_custodian: bool,
    /// Print the restore as JSON
    #[arg(long)]
    json: bool,
    /// Keep back each message that has, contains or copies a document with this tag of the case;
    /// may be repeated
    #[arg(long, help_heading = "Privilege", value_name = "TAG", value_parser = name)]
    withhold: Vec<String>,
    /// withhold or restore: what to do with mail under another tag that sounds like privilege
    /// [default: stop and list it]
    #[arg(long, help_heading = "Privilege", value_name = "CHOICE", value_parser = choice::<OnPrivileged>)]
    on_privileged: Option<OnPrivileged>,
    #[command(flatten)]
    account: AccountFlags,
    #[command(flatten)]
    criteria: CriteriaFlags,
}

/// What `serve` needs to offer restores.
#[derive(Args)]
pub struct ServeFlags {
    /// Let case managers restore mail to imaps://HOST, or only to some of its users, as in
    /// 'imaps://*@example.com@imap.gmail.com'; may be repeated
    #[arg(long, value_name = "SERVER")]
    restore_to: Vec<Destination>,
    /// For those servers, trust only the authorities in this PEM file [default: the system's]
    #[arg(long, value_name = "FILE", requires = "restore_to")]
    restore_ca_file: Option<PathBuf>,
}

impl ServeFlags {
    pub fn allow(&self, mut service: Service) -> Result<Service, Failure> {
        if !self.restore_to.is_empty() {
            let tls = net::client_tls(self.restore_ca_file.as_deref()).map_err(Failure::Other)?;
            let (allowed, tls) = (self.restore_to.clone(), Arc::new(tls));
            service.allow_restores(Destinations { allowed, tls });
        }
        Ok(service)
    }
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let (service, login) = (Service::open(site)?, self.account.login(&self.to)?);
        let request = RestoreRequest {
            query: self.query,
            server: login.account.server.clone(),
            user: login.account.user.clone(),
            layout: Layout { into: self.into, by_custodian: self.by_custodian },
            withhold: self.withhold,
            on_privileged: self.on_privileged,
        };
        let id = service.create_own_restore(&self.criteria.into(), request, login)?.id;
        let ended = work_on(&service, id)?;
        output::warn(&ended.tally.warnings);
        output::print_either(self.json, &ended, |out| write(out, &ended))?;
        let reason = ended.message.unwrap_or_else(|| ended.state.title().to_lowercase());
        match ended.state {
            JobState::Done => Ok(Outcome::unless(ended.tally.failed)),
            JobState::NeedsDecision => Err(Failure::Other(format!(
                "{reason}\nRun the same command with --on-privileged withhold, or restore."
            ))),
            _ => Err(Failure::Other(format!(
                "the restore stopped: {reason}\nThe same command goes on with it."
            ))),
        }
    }
}

fn work_on(service: &Service, id: Key) -> Result<Restore, Failure> {
    let (progress, shown, warned) = (TerminalProgress::new(), Cell::new((0, 0)), Cell::new(0));
    let notices = |offset| service.job_notices(&Caller::operator(), id, offset);
    // They say why it pauses, so they cannot wait for its end. Failures are listed before them.
    let show_warnings = || -> Result<(), ServiceError> {
        let page = notices(notices(i64::MAX as u64)?.counts.failed + warned.get())?;
        for notice in page.notices.into_iter().take_while(|it| it.kind == "warning") {
            progress.notice(Notice::Warning(notice.reason));
            warned.set(warned.get() + 1);
        }
        Ok(())
    };
    progress.begin(Stage::Restoring);
    let ended = service.run_restore(id, &|job| {
        let (total, done) = shown.get();
        let task = &job.tasks[0];
        let now = (task.total.unwrap_or(0).max(total), task.done.max(done));
        progress.expect(now.0 - total);
        progress.advance(now.1 - done);
        shown.set(now);
        let _ = show_warnings();
    })?;
    let mut offset = Some(0);
    while let Some(start) = offset {
        let page = notices(start)?;
        for JobNotice { kind, source, reason } in page.notices {
            match kind.as_str() {
                "failed" => progress.notice(Notice::Failed { source, reason }),
                "skipped" => progress.notice(Notice::Skipped { source, reason }),
                _ => {}
            }
        }
        offset = page.next_offset;
    }
    Ok(ended)
}

fn write(out: &mut dyn Write, restore: &Restore) -> io::Result<()> {
    for (title, count) in restore.tally.figures().into_iter().filter(|_| restore.tally.selected > 0)
    {
        writeln!(out, "{title:18} {:>11}", grouped(count))?;
    }
    match (restore.state, restore.tally.selected) {
        (JobState::Done, 0) => writeln!(out, "The search found nothing to restore."),
        _ => Ok(()),
    }
}
