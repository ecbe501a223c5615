//! `fl`: which fields a document has, under which names and as which types.

use super::write::Value;
use crate::archive::StoredSchema;
use crate::query::solr::{MailField, list_items};
use crate::query::{Role, TextField, ValueField};
use crate::schema::Decimal;
use crate::search::select::{Datum, Row, is_readable};

/// What `*` stands for, before the schema's own names.
const USUAL: &str = "id messageId subject from sentDate xMailer allTo to cc bcc flags custodian folder size content \
    bucket attachment attachmentNames problem";
const MOST_FIELDS: usize = 1_000;

pub type Named = (String, MailField);

/// The fields of a whole document.
pub fn stored_fields(schema: &StoredSchema) -> Vec<Named> {
    // The parsed schema has its names in lower case, and clients expect them as the site spells them.
    let written: toml::Table =
        schema.text.trim_start_matches('\u{FEFF}').parse().unwrap_or_default();
    let section = |name| {
        written.get(name).and_then(toml::Value::as_table).into_iter().flat_map(|it| it.keys())
    };
    let custom = section("fields")
        .filter(|it| MailField::named(it, schema).is_some_and(|it| it.custom().is_some()));
    let mut fields: Vec<Named> = Vec::new();
    for name in USUAL.split(' ').chain(custom.chain(section("aliases")).map(String::as_str)) {
        let field = MailField::named(name, schema).filter(is_readable);
        fields.extend(
            field.filter(|_| fields.iter().all(|it| it.0 != name)).map(|it| (name.to_owned(), it)),
        );
    }
    fields
}

/// The fields that a list of names, globs and `new:old` pairs stands for.
pub fn named_fields<'a>(
    parameter: &str,
    items: impl Iterator<Item = &'a str>,
    schema: &StoredSchema,
    warnings: &mut Vec<String>,
) -> Result<Vec<Named>, String> {
    let (mut fields, stored) =
        (Vec::<Named>::new(), std::cell::LazyCell::new(|| stored_fields(schema)));
    for (number, item) in items.enumerate() {
        if number == MOST_FIELDS {
            return Err(format!("{parameter} names at most {MOST_FIELDS} fields."));
        }
        if item.contains(['(', '[', '{', '\'', '"']) {
            return Err(format!(
                "In the parameter `{parameter}`, functions and transformers such as `{item}` are not supported."
            ));
        }
        let (shown, name) = item.split_once(':').unwrap_or((item, item));
        let found = match MailField::named(name, schema).filter(is_readable) {
            Some(field) => vec![(shown.to_owned(), field)],
            None => stored.iter().filter(|(name, _)| fits_glob(item, name)).cloned().collect(),
        };
        if found.is_empty() {
            warnings.push(format!("In {parameter}, `{item}` is no stored field."));
        }
        for named in found {
            if fields.iter().all(|(name, _)| *name != named.0) {
                fields.push(named);
            }
        }
    }
    Ok(fields)
}

fn fits_glob(glob: &str, name: &str) -> bool {
    let Some((head, rest)) = glob.split_once('*') else { return false };
    let (inner, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let middle = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    middle
        .and_then(|middle| {
            inner.split('*').try_fold(middle, |left, part| Some(left.split_once(part)?.1))
        })
        .is_some()
}

pub struct FieldList {
    pub fields: Vec<Named>,
    /// The score's name, and how many fields go before it.
    pub score: Option<(String, usize)>,
}

impl FieldList {
    pub fn read(
        lists: &[String],
        schema: &StoredSchema,
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        let mut items: Vec<&str> = lists.iter().flat_map(|list| list_items(list)).collect();
        items.extend(items.is_empty().then_some("*"));
        let is_score = |item: &&str| {
            item.rsplit(':').next() == Some("score") && MailField::named("score", schema).is_none()
        };
        let mut score = None;
        if let Some(place) = items.iter().position(is_score) {
            let before =
                named_fields("fl", items[..place].iter().copied(), schema, &mut Vec::new())?;
            score = items[place].split(':').next().map(|name| (name.to_owned(), before.len()));
        }
        Ok(Self {
            fields: named_fields(
                "fl",
                items.into_iter().filter(|it| !is_score(it)),
                schema,
                warnings,
            )?,
            score,
        })
    }

    pub fn wanted(&self) -> Vec<MailField> {
        self.fields.iter().map(|(_, field)| field.clone()).collect()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.fields.iter().map(|(name, _)| name.clone()).collect();
        self.score.iter().for_each(|(name, place)| names.insert(*place, name.clone()));
        names
    }

    /// Takes the row's values. A field without any is left out.
    pub fn document(&self, row: &mut Row) -> Value {
        let mut entries = Vec::new();
        for ((name, field), values) in self.fields.iter().zip(std::mem::take(&mut row.values)) {
            let mut values: Vec<Value> = values.into_iter().map(|it| value_of(field, it)).collect();
            let value = match values.len() {
                0 => continue,
                1 if !is_multivalued(field) => values.remove(0),
                _ => Value::List(values),
            };
            entries.push((name.clone(), value));
        }
        entries.extend(self.score.iter().map(|(name, _)| (name.clone(), Value::Float(row.score))));
        Value::Document(entries)
    }
}

/// The others are a list only in a message that repeats their header.
pub fn is_multivalued(field: &MailField) -> bool {
    match field {
        MailField::Text(TextField::People(role)) => *role != Role::From,
        MailField::Text(field) => matches!(
            field,
            TextField::Default | TextField::Body | TextField::Attachment | TextField::Filename
        ),
        MailField::Value(field) => matches!(field, ValueField::Label | ValueField::FileType),
        other => matches!(other, MailField::Domain | MailField::Problem),
    }
}

fn value_of(field: &MailField, datum: Datum) -> Value {
    match datum {
        Datum::Text(text) => text.into(),
        Datum::Number(number) => number_of(field, number),
    }
}

/// A number that a double would round is text.
pub fn number_of(field: &MailField, number: Decimal) -> Value {
    let text = number.to_string();
    match (field, text.parse::<f64>()) {
        _ if field.is_date() => Value::Date(number.thousandths()),
        (MailField::Size, _) => text.parse().map_or(text.into(), Value::Long),
        (_, Ok(double)) if double.to_string() == text => Value::Double(double),
        _ => text.into(),
    }
}
