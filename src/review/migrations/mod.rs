//! The tables, version by version. A released version never changes; a change is a new one.

use jiff::Timestamp;

use super::{Database, DatabaseError, Sql};

pub const VERSIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE migrations (version BIGINT PRIMARY KEY, applied BIGINT NOT NULL)",
        include_str!("accounts.sql"),
        include_str!("audit.sql"),
        include_str!("jobs.sql"),
        include_str!("exports.sql"),
        include_str!("casework.sql"),
    ],
    &[include_str!("tag_editions.sql")],
    &[include_str!("restores.sql")],
];

/// Of two processes that start together, the second finds the work done when its turn comes.
pub fn apply(database: &Database, versions: &[&[&str]]) -> Result<(), DatabaseError> {
    let known = versions.len() as u64;
    if database.read(version)? == known {
        return Ok(());
    }
    database.write(|sql| {
        let found = version(sql)?;
        if found > known {
            return Err(DatabaseError::Newer { found, known });
        }
        for (number, scripts) in (1u64..).zip(versions).skip(found as usize) {
            scripts.iter().try_for_each(|script| sql.script(script))?;
            sql.execute("INSERT INTO migrations VALUES ($1, $2)", &[&number, &Timestamp::now()])?;
        }
        Ok(())
    })
}

fn version(sql: &Sql) -> Result<u64, DatabaseError> {
    match sql.has_table("migrations")? {
        true => sql.number("SELECT MAX(version) FROM migrations", &[]),
        false => Ok(0),
    }
}
