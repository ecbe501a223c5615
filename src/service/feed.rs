//! Taking in single messages from other systems.

use std::collections::HashSet;

use serde_json::json;

use super::{Caller, Service, ServiceError, checked_name};
use crate::archive::UNASSIGNED;
use crate::index::index_shards;
use crate::ingest::{self, Delivery, Envelope, GroupCommit, Receipt};
use crate::model::{FileId, Notice, Progress, Stage};
use crate::review::audit;

/// Every member of a group that failed hears why.
pub(super) type Feed = GroupCommit<(Caller, Delivery), Result<Receipt, String>>;

impl Service {
    /// The most bytes that the caller may feed in one message.
    pub fn feed_limit(&self, caller: &Caller) -> Result<u64, ServiceError> {
        caller.require_whole_archive()?;
        Ok(self.archive.schema().limits.message_bytes)
    }

    /// Returns once the message is durable, searchable and in the audit trail. After an error it may
    /// be any of these or none, and feeding it again finishes the work without a double.
    pub fn feed(
        &self,
        caller: &Caller,
        content: &[u8],
        file_name: &str,
        envelope: Envelope,
    ) -> Result<Receipt, ServiceError> {
        let limit = self.feed_limit(caller)?;
        let envelope = checked_envelope(envelope)?;
        let delivery =
            Delivery::new(content, file_name, envelope, limit).map_err(ServiceError::Invalid)?;
        let outcome = self.feed.submit((caller.clone(), delivery), |group| {
            let members = group.len();
            match self.commit_group(group) {
                Ok(receipts) => receipts.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error.to_string()); members],
            }
        });
        outcome.unwrap_or_else(|| Err("its commit broke off".into())).map_err(ServiceError::NotFed)
    }

    fn commit_group(&self, group: Vec<(Caller, Delivery)>) -> Result<Vec<Receipt>, ServiceError> {
        let (callers, deliveries): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let receipts = ingest::deliver(&self.archive, deliveries)?;
        self.review()?.write(|sql| {
            for (caller, Receipt { id, is_new }) in callers.iter().zip(&receipts) {
                audit::append(
                    sql,
                    caller.event(None, "feed", json!({ "id": id, "added": is_new })),
                )?;
            }
            Ok::<_, ServiceError>(())
        })?;
        let mut ids: Vec<_> = receipts.iter().map(|receipt| receipt.id).collect();
        ids.sort_unstable();
        ids.dedup();
        // Only their own shards, so that no backlog delays the answer. Compaction may move them meanwhile.
        let mut unreadable = HashSet::new();
        loop {
            let catalog = self.archive.catalog()?;
            let shards = self.archive.shards_holding(&catalog, &ids)?.into_iter().map(|it| it.id);
            let pending: HashSet<FileId> =
                shards.filter(|it| catalog.generation.pending.contains_key(it)).collect();
            if pending.is_empty() {
                return Ok(receipts);
            }
            if !unreadable.is_empty() {
                return Err(ServiceError::Refused(
                    "its shard cannot be read; run `mailquarry verify`".into(),
                ));
            }
            index_shards(&self.archive, &pending, &mut unreadable, &Unwatched)?;
        }
    }
}

/// Tidies the names that a sender gave.
pub fn checked_envelope(envelope: Envelope) -> Result<Envelope, ServiceError> {
    let custodian = Some(envelope.custodian.trim()).filter(|it| !it.is_empty());
    let segments = envelope.folder.split('/').map(str::trim).filter(|it| !it.is_empty());
    let segments = segments.map(|it| checked_name("folder", it)).collect::<Result<Vec<_>, _>>()?;
    let labels = envelope.labels.iter().map(|it| checked_name("label", it));
    Ok(Envelope {
        custodian: checked_name("custodian", custodian.unwrap_or(UNASSIGNED))?,
        folder: segments.join("/"),
        labels: labels.collect::<Result<_, _>>()?,
        ..envelope
    })
}

/// For work that nobody is looking at.
pub(super) struct Unwatched;

impl Progress for Unwatched {
    fn begin(&self, _: Stage) {}
    fn expect(&self, _: u64) {}
    fn advance(&self, _: u64) {}
    fn notice(&self, notice: Notice) {
        tracing::warn!(?notice, "While keeping the index up to date");
    }
}
