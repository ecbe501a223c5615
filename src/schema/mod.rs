//! Which fields exist, and under which settings is an archive indexed?

mod built_in;
mod changes;
mod custom;
mod decimal;
mod definition;
mod fault;
mod field_name;
mod language;
mod read_fields;
mod read_settings;
mod reader;
#[cfg(test)]
mod tests;

pub use built_in::{HEADER_PREFIX, LONGEST_HEADER_NAME, QUERY_FIELDS, WordField};
pub use changes::SchemaChange;
pub use custom::{CustomField, FieldKind, FieldValue};
pub use decimal::Decimal;
pub use definition::{DEFAULT_SCHEMA, Schema};
pub use fault::{FORMAT as SCHEMA_FORMAT, SchemaError, SchemaFault, closest};
pub use field_name::FieldName;
pub use language::Language;
