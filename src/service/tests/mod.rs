//! Tests of the layers together, where a test needs more than the command line offers.

mod brute_force;
mod catalog;
mod differential;
mod faults;
mod long_lists;
mod purge;
mod random;
mod upkeep;

use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::{Intake, IntakeReport, SearchRequest, Service, ServiceError, Site};
use crate::archive::Cache;
use crate::ingest::{Custodians, ImportOptions};
use crate::model::Notices;
use crate::review::DatabaseUrl;
use crate::sequence_file::WriteCodec;
use crate::storage::{Location, Storage, Storages};

/// A temporary folder with room for mail and an archive.
struct Workplace(TempDir);

impl Workplace {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn location(&self, name: impl AsRef<Path>) -> Location {
        Location::from_path(&self.0.path().join(name)).unwrap()
    }

    fn site_on(&self, storage: Arc<dyn Storage>) -> Site {
        let cache = Cache { folder: self.0.path().join("cache"), max_bytes: 1 << 20 };
        let database = DatabaseUrl::Sqlite(self.0.path().join("review.sqlite"));
        Site { storage, archive: self.location("archive"), cache, database }
    }

    fn site(&self) -> Site {
        self.site_on(Arc::new(Storages::new()))
    }
}

fn import_options(shard_bytes: u64) -> Intake {
    Intake::Import(ImportOptions {
        custodians: Custodians::FromFolders,
        codec: WriteCodec::Zstd,
        shard_bytes,
    })
}

fn take_in(site: &Site, input: Location, intake: &Intake) -> Result<IntakeReport, ServiceError> {
    let inputs = site.inputs(&[input])?;
    Service::open_or_create(site, None)?.take_in(&inputs, intake, true, &Notices::default())
}

fn request(query: &str) -> SearchRequest {
    SearchRequest { query: query.to_owned(), limit: 1000, ..SearchRequest::default() }
}

fn note(number: usize) -> String {
    let month = ["Jan", "Feb", "Mar"][number % 3];
    format!(
        "From: a@example.com\nDate: 1 {month} 2020 10:00 +0000\nSubject: note{number}\n\nnumber {number}\n"
    )
}
