//! How does mail get in?

mod attach;
mod batch;
mod collect;
mod deliver;
mod filing;
mod group_commit;
mod import;
mod journal;
mod preview;
mod pull;
mod recover;
mod scan;
mod summary;
mod walk;

pub use attach::attach;
pub use batch::Receipt;
pub use collect::{
    AppendError, Backlog, Collector, CollectorSettings, CollectorStatus, Parcel, Reservation,
    Written, checked_bucket,
};
pub use deliver::{Delivery, Envelope, deliver, single_message};
pub use filing::Custodians;
pub use group_commit::GroupCommit;
pub use import::{ImportOptions, import, import_as};
pub use journal::{Addressee, Aliases, Journal, Organisation, OwnDomain};
pub use preview::{FilePreview, preview};
pub use pull::{PullCounts, PullError, PullOptions, PullSummary, check_pull, pull};
pub use recover::{read_stray, recover_shard};
pub use summary::IngestSummary;
