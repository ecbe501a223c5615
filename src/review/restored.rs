//! The UIDs that servers gave to restored messages.

use super::{DatabaseError, Sql};
use crate::imap::Appended;

pub fn find(sql: &Sql, id: &[u8]) -> Result<Option<Appended>, DatabaseError> {
    sql.first("SELECT uid_validity, uid FROM restored WHERE id = $1", &[&id.to_vec()], |row| {
        Ok(Appended { validity: row.get::<u64>(0)? as u32, uid: row.get::<u64>(1)? as u32 })
    })
}

pub fn keep(sql: &Sql, id: &[u8], place: Appended) -> Result<(), DatabaseError> {
    let statement = "INSERT INTO restored VALUES ($1, $2, $3) \
        ON CONFLICT (id) DO UPDATE SET uid_validity = $2, uid = $3";
    let (validity, uid) = (u64::from(place.validity), u64::from(place.uid));
    sql.execute(statement, &[&id.to_vec(), &validity, &uid]).map(drop)
}
