//! The secrets with which programs act for an account.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::logins::hashed;
use super::{DatabaseError, Key, Row, Sql};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Token {
    pub id: Key,
    /// What it is for.
    pub name: String,
    #[serde(skip)]
    pub account_id: Key,
    pub account: String,
    #[serde(skip)]
    pub case_id: Option<Key>,
    /// The only case that it can reach, if it is bound to one.
    pub case: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires: Option<Timestamp>,
    /// To within a few minutes.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_used: Option<Timestamp>,
}

const SELECT: &str = "SELECT tokens.id, tokens.name, account, accounts.name, case_id, cases.name, \
    tokens.created, expires, last_used FROM tokens JOIN accounts ON accounts.id = account \
    LEFT JOIN cases ON cases.id = case_id";

fn read(row: &Row) -> Result<Token, DatabaseError> {
    Ok(Token {
        id: row.get(0)?,
        name: row.get(1)?,
        account_id: row.get(2)?,
        account: row.get(3)?,
        case_id: row.get(4)?,
        case: row.get(5)?,
        created: row.get(6)?,
        expires: row.get(7)?,
        last_used: row.get(8)?,
    })
}

pub fn all(sql: &Sql) -> Result<Vec<Token>, DatabaseError> {
    sql.query(&format!("{SELECT} ORDER BY accounts.folded, tokens.created, tokens.id"), &[], read)
}

pub fn with_secret(sql: &Sql, secret: &str) -> Result<Option<Token>, DatabaseError> {
    let query = format!("{SELECT} WHERE secret = $1 AND (expires IS NULL OR expires > $2)");
    sql.first(&query, &[&hashed(secret), &Timestamp::now()], read)
}

pub fn insert(sql: &Sql, token: &Token, secret: &str) -> Result<(), DatabaseError> {
    let Token { id, name, account_id, case_id, created, expires, .. } = token;
    sql.execute(
        "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7, NULL)",
        &[id, &hashed(secret), account_id, name, case_id, created, expires],
    )?;
    Ok(())
}

pub fn note_use(sql: &Sql, id: Key) -> Result<(), DatabaseError> {
    let statement = "UPDATE tokens SET last_used = $2 WHERE id = $1";
    sql.execute(statement, &[&id, &Timestamp::now()]).map(drop)
}

pub fn delete(sql: &Sql, id: Key) -> Result<(), DatabaseError> {
    sql.execute("DELETE FROM tokens WHERE id = $1", &[&id]).map(drop)
}
