//! What is wrong with a schema, and where.

use std::fmt;

use serde::Serialize;

/// Any new setting or value raises it. Commits and snapshots hold schemas, so their formats rise
/// with it: an older release would call one damaged whose schema it cannot read.
pub const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    /// In the order of the text.
    #[error("the schema is not valid:{}", .0.iter().map(|it| format!("\n  {it}")).collect::<String>())]
    Invalid(Vec<SchemaFault>),
    #[error(
        "the schema has format {format}, and this mailquarry reads format {FORMAT}; upgrade it"
    )]
    Newer { format: u64, fault: SchemaFault },
}

impl SchemaError {
    pub fn faults(&self) -> &[SchemaFault] {
        match self {
            Self::Invalid(faults) => faults,
            Self::Newer { fault, .. } => std::slice::from_ref(fault),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SchemaFault {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// In characters on that line, and at least 1.
    pub length: usize,
    pub message: String,
    /// What to do about it, as a sentence.
    pub suggestion: Option<String>,
}

impl fmt::Display for SchemaFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)?;
        self.suggestion.iter().try_for_each(|suggestion| write!(f, " {suggestion}"))
    }
}

/// The known name of which `typed` is most likely a slip.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(40).flat_map(char::to_lowercase).collect();
    let distances = known.into_iter().map(|known| (strsim::osa_distance(&typed, known), known));
    let (distance, known) = distances.min()?;
    (distance <= (typed.len() / 3).max(1)).then_some(known)
}

/// Names the closest choice, or else all of them.
pub(super) fn choose(typed: &str, choices: &[&str]) -> String {
    match closest(typed, choices.iter().copied()) {
        Some(choice) => format!("Did you mean `{choice}`?"),
        None => format!("The choices are {}.", choices.join(", ")),
    }
}

/// Text as a message cites it: escaped, and cut short if it is long.
pub(super) fn cite(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(60)];
    let ellipsis = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", shown.replace(char::is_control, " "))
}
