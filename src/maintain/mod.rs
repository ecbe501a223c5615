//! How is the archive reindexed, compacted, verified, repaired and purged?

pub mod batch;
mod compact;
mod custodians;
mod error;
mod fingerprint;
mod heal;
mod holds;
mod ledger;
mod moved;
mod new_catalog;
pub mod purge;
mod redundancy;
mod reindex;
mod repair;
pub mod spark;
mod sweep;
mod vanished;
mod verify;

pub use compact::{CompactOptions, CompactSummary, compact, compact_within};
pub use custodians::{Renaming, custodian_names, renamed};
pub use error::MaintainError;
pub use fingerprint::Fingerprint;
pub use holds::{Coverage, absent_custodians, premises, widening};
pub use moved::follow_move;
pub use new_catalog::rebuild_catalog;
pub use reindex::{
    Goal, ReindexPlan, Rereading, Work, abandon, begin, catch_up, check_segments,
    drop_previous_if_lost, plan, switch,
};
pub use repair::{RepairSummary, repair};
pub use vanished::vanished_ids;
pub use verify::{Verification, verify};
