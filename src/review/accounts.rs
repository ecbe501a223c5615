//! Who can sign in.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::database::{FromValue, ToValue, Value};
use super::{DatabaseError, Key, Row, Sql};
use crate::text::fold_value;

/// Each may do all that the one before may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Searches, reads and tags in their cases.
    Reviewer,
    /// Also makes cases, sets their scope and members, and exports from them.
    Manager,
    /// Also has every case, the whole archive, and the accounts.
    Administrator,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Reviewer, Self::Manager, Self::Administrator];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewer => "reviewer",
            Self::Manager => "manager",
            Self::Administrator => "administrator",
        }
    }

    pub fn title(self) -> &'static str {
        if self == Self::Manager { "case manager" } else { self.name() }
    }
}

impl ToValue for Role {
    fn to_value(&self) -> Value {
        self.name().to_value()
    }
}

impl FromValue for Role {
    fn from_value(value: &Value) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.to_value() == *value)
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Account {
    pub id: Key,
    pub name: String,
    pub role: Role,
    /// An account is never deleted, since tags and the audit trail name it.
    pub disabled: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created: Timestamp,
}

const SELECT: &str = "SELECT id, name, role, disabled, created FROM accounts";

fn read(row: &Row) -> Result<Account, DatabaseError> {
    Ok(Account {
        id: row.get(0)?,
        name: row.get(1)?,
        role: row.get(2)?,
        disabled: row.get(3)?,
        created: row.get(4)?,
    })
}

pub fn any(sql: &Sql) -> Result<bool, DatabaseError> {
    Ok(sql.number("SELECT 1 FROM accounts LIMIT 1", &[])? > 0)
}

pub fn all(sql: &Sql) -> Result<Vec<Account>, DatabaseError> {
    sql.query(&format!("{SELECT} ORDER BY folded"), &[], read)
}

pub fn get(sql: &Sql, id: Key) -> Result<Option<Account>, DatabaseError> {
    sql.first(&format!("{SELECT} WHERE id = $1"), &[&id], read)
}

/// By its id, or by its name in any letter case.
pub fn find(sql: &Sql, name: &str) -> Result<Option<Account>, DatabaseError> {
    let query = format!("{SELECT} WHERE folded = $1 OR id = $1 ORDER BY id = $1 DESC");
    sql.first(&query, &[&fold_value(name)], read)
}

pub fn in_case(sql: &Sql, case: Key) -> Result<Vec<Account>, DatabaseError> {
    let members = "SELECT account FROM members WHERE case_id = $1";
    sql.query(&format!("{SELECT} WHERE id IN ({members}) ORDER BY folded"), &[&case], read)
}

pub fn insert(sql: &Sql, account: &Account, password_hash: &str) -> Result<(), DatabaseError> {
    let Account { id, name, role, disabled, created } = account;
    sql.execute(
        "INSERT INTO accounts VALUES ($1, $2, $3, $4, $5, $6, $7)",
        &[id, name, &fold_value(name), role, &password_hash, disabled, created],
    )?;
    Ok(())
}

pub fn update(sql: &Sql, account: &Account) -> Result<(), DatabaseError> {
    sql.execute(
        "UPDATE accounts SET role = $2, disabled = $3 WHERE id = $1",
        &[&account.id, &account.role, &account.disabled],
    )?;
    Ok(())
}

pub fn password_hash(sql: &Sql, id: Key) -> Result<Option<String>, DatabaseError> {
    sql.first("SELECT password FROM accounts WHERE id = $1", &[&id], |row| row.get(0))
}

pub fn set_password_hash(sql: &Sql, id: Key, hash: &str) -> Result<(), DatabaseError> {
    sql.execute("UPDATE accounts SET password = $2 WHERE id = $1", &[&id, &hash]).map(drop)
}
