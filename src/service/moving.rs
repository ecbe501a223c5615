//! Moving review state from SQLite to PostgreSQL.

use std::path::Path;

use serde_json::json;

use super::{Caller, ServiceError, Site};
use crate::review::{Database, DatabaseUrl, Moved};

impl Site {
    /// Into the site's own database. It needs no archive.
    pub fn move_database(&self, caller: &Caller, file: &Path) -> Result<Moved, ServiceError> {
        caller.require_whole_archive()?;
        if !matches!(self.database, DatabaseUrl::Postgres(_)) {
            let reason = "name the new database, as in --database postgresql://USER@HOST/DATABASE";
            return Err(ServiceError::Invalid(reason.into()));
        }
        let from = file.display().to_string();
        if !file.is_file() {
            let reason = format!("there is no review database at {from}; --from names another");
            return Err(ServiceError::NotFound(reason));
        }
        let detail = json!({ "from": from, "to": self.database.to_string() });
        let event = caller.event(None, "database.move", detail);
        Ok(Database::relocate(file, &self.database, event)?)
    }
}
