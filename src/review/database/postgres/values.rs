//! Between our values and PostgreSQL's.

use postgres::types::{ToSql, Type};

use crate::review::database::Value;

/// PostgreSQL's text cannot hold U+0000. It is stored as U+0001 U+0001, and U+0001 as
/// U+0001 U+0002, which keeps all texts apart and in their order.
const ESCAPE: char = '\u{1}';

fn escaped(text: &str) -> String {
    text.replace(ESCAPE, "\u{1}\u{2}").replace('\0', "\u{1}\u{1}")
}

fn unescaped(text: &str) -> String {
    match text.contains(ESCAPE) {
        true => text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}"),
        false => text.to_owned(),
    }
}

pub fn parameter(value: &Value) -> (Box<dyn ToSql + Sync + '_>, Type) {
    match value {
        // The server takes its type from where it stands.
        Value::Null => (Box::new(None::<String>), Type::UNKNOWN),
        Value::Integer(number) => (Box::new(*number), Type::INT8),
        Value::Text(text) => (Box::new(escaped(text)), Type::TEXT),
        Value::Bytes(bytes) => (Box::new(bytes.as_slice()), Type::BYTEA),
    }
}

pub fn column(row: &postgres::Row, index: usize) -> Result<Value, postgres::Error> {
    let kind = row.columns()[index].type_();
    let value = if *kind == Type::INT8 {
        row.try_get::<_, Option<i64>>(index)?.map(Value::Integer)
    } else if *kind == Type::INT4 {
        row.try_get::<_, Option<i32>>(index)?.map(|number| Value::Integer(number.into()))
    } else if *kind == Type::BYTEA {
        row.try_get::<_, Option<Vec<u8>>>(index)?.map(Value::Bytes)
    } else {
        row.try_get::<_, Option<&str>>(index)?.map(|text| Value::Text(unescaped(text)))
    };
    Ok(value.unwrap_or(Value::Null))
}
