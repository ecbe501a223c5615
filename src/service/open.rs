use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::ServiceError;
use super::casework::TagCache;
use super::feed::Feed;
use super::restores::Logins;
use crate::archive::{Archive, Cache};
use crate::export::BlockCache;
use crate::extract::Extractor;
use crate::review::{Database, DatabaseUrl, Key, audit};
use crate::schema::{DEFAULT_SCHEMA, Schema};
use crate::search::{Boundary, Fleet, Searcher, Station};
use crate::storage::{Location, Storage};

/// Where an archive is, whether or not it exists yet.
#[derive(Clone)]
pub struct Site {
    pub storage: Arc<dyn Storage>,
    pub archive: Location,
    pub cache: Cache,
    pub database: DatabaseUrl,
}

impl Site {
    /// A searcher needs no database: access and audit are the front server's.
    pub fn open_station(&self) -> Result<Station, ServiceError> {
        let archive =
            Archive::open(self.storage.clone(), self.archive.clone(), self.cache.clone())?;
        Ok(Station::new(archive))
    }
}

/// Every operation on one archive. All of them block, and any number may run at once.
pub struct Service {
    pub(super) archive: Archive,
    pub(super) searcher: Searcher,
    /// Shared by the tasks of exports.
    pub(super) blocks: BlockCache,
    pub(super) database_url: DatabaseUrl,
    pub(super) database: OnceLock<Database>,
    pub(super) trail: audit::Queue,
    pub(super) tagged: TagCache,
    pub(super) feed: Feed,
    pub(super) logins: Logins,
    /// The scope of each case that has been searched.
    pub(super) boundaries: Mutex<HashMap<Key, Arc<Boundary>>>,
}

impl Service {
    pub fn open(site: &Site) -> Result<Self, ServiceError> {
        let archive =
            Archive::open(site.storage.clone(), site.archive.clone(), site.cache.clone())?;
        Ok(Self {
            archive,
            searcher: Searcher::default(),
            blocks: BlockCache::default(),
            database_url: site.database.clone(),
            database: OnceLock::new(),
            trail: audit::Queue::default(),
            tagged: TagCache::default(),
            feed: Feed::default(),
            logins: Logins::default(),
            boundaries: Mutex::default(),
        })
    }

    pub fn use_searchers(&mut self, fleet: Fleet) {
        self.searcher = Searcher::in_front_of(fleet);
    }

    /// It is created on first use, so an archive that is only searched needs none.
    pub(super) fn review(&self) -> Result<&Database, ServiceError> {
        if let Some(database) = self.database.get() {
            return Ok(database);
        }
        let database = Database::open(&self.database_url)?;
        Ok(self.database.get_or_init(|| database))
    }

    /// An archive that exists must have the `schema`, if one is given.
    pub fn open_or_create(site: &Site, schema: Option<&str>) -> Result<Self, ServiceError> {
        let wanted = schema.map(Schema::parse).transpose();
        let wanted = wanted.map_err(|error| ServiceError::Invalid(error.to_string()))?;
        if let Some(wanted) = &wanted {
            // An archive that asks for OCR which cannot be done could never be indexed.
            Extractor::new(&wanted.limits, &wanted.ocr)?;
        }
        Archive::create(&*site.storage, &site.archive, schema.unwrap_or(DEFAULT_SCHEMA))?;
        let service = Self::open(site)?;
        if wanted.is_some_and(|wanted| wanted != *service.archive.schema()) {
            let reason =
                format!("{} has another schema; `reindex --schema FILE` changes it", site.archive);
            return Err(ServiceError::Invalid(reason));
        }
        Ok(service)
    }

    /// The live schema, as TOML.
    pub fn schema_text(&self) -> Result<String, ServiceError> {
        Ok(self.archive.catalog()?.generation.schema.text.to_string())
    }
}
