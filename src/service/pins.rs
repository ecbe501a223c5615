//! The pins that exports hold, and the release of one that was forgotten.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::{Caller, Service, ServiceError};
use crate::archive::Catalog;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct PinStatus {
    pub name: String,
    pub by: String,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    /// The catalog version that it keeps readable.
    pub version: u64,
    /// How many messages it keeps from a purge. Null is all that the version has.
    pub messages: Option<u64>,
    /// Replaced files that stay until it is released.
    pub condemned_files: u64,
}

pub(super) fn pins_of(catalog: &Catalog) -> Vec<PinStatus> {
    let pins = catalog.pins.iter().map(|(name, pin)| PinStatus {
        name: name.clone(),
        by: pin.by.clone(),
        since: pin.since,
        version: pin.version.0,
        messages: pin.messages.as_ref().map(|list| list.messages),
        condemned_files: catalog.condemned.keys().filter(|it| pin.files.contains(it)).count()
            as u64,
    });
    pins.collect()
}

impl Service {
    pub fn pins(&self, caller: &Caller) -> Result<Vec<PinStatus>, ServiceError> {
        caller.require_whole_archive()?;
        Ok(pins_of(&*self.archive.catalog()?))
    }

    pub fn release_pin(&self, caller: &Caller, name: &str) -> Result<(), ServiceError> {
        caller.require_whole_archive()?;
        self.reach_trail()?;
        if !self.archive.unpin(name)? {
            return Err(ServiceError::NotFound(format!("there is no pin \"{name}\"")));
        }
        self.record(caller, None, "pin.release", json!({ "name": name }))
    }
}
