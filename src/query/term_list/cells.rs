//! Undoes what saving a list from a spreadsheet does to it.

use super::{Line, TermListError, has_operator, is_column_separator, names_terms, trim};
use crate::query::characters::is_space;

pub enum Layout {
    /// Quotes are the user's own.
    Plain,
    /// One column, in which a cell is quoted if it holds a quote or a separator, or else always.
    Column {
        quotes_every_cell: bool,
    },
    Table {
        separator: u8,
        term_column: usize,
    },
}

impl Layout {
    /// The table that this line heads, if it has several columns and one of them is for terms.
    pub fn from_header(text: &str) -> Option<Self> {
        [b'\t', b',', b';'].into_iter().find_map(|separator| {
            let names = split_row(text, separator);
            if names.iter().filter(|name| !trim(name).is_empty()).count() < 2 {
                return None;
            }
            let is_number_column = |name: &str| {
                let name = name.to_lowercase();
                ["#", " no", " no.", " number", " id"].iter().any(|ending| name.ends_with(ending))
            };
            let term_column =
                names.iter().position(|name| names_terms(name) && !is_number_column(trim(name)))?;
            // In `Search terms, second round` the comma is a title's.
            let is_prose = separator != b'\t' && names[1].starts_with(' ') && term_column == 0;
            (!is_prose).then_some(Self::Table { separator, term_column })
        })
    }

    pub fn of_single_column(rows: &[Line]) -> Self {
        let cells = || rows.iter().map(|row| unquote(without_separators(row.text)));
        if cells().flatten().any(|cell| cell.contains('"')) {
            return Self::Column { quotes_every_cell: cells().all(|cell| cell.is_some()) };
        }
        Self::Plain
    }

    pub fn term_cell(&self, row: Line) -> Result<String, TermListError> {
        let line = row.number;
        if let Self::Table { separator, term_column } = *self {
            let cell = split_row(row.text, separator).into_iter().nth(term_column);
            let cell = cell.filter(|cell| !trim(cell).is_empty());
            return cell
                .map(|cell| trim(&cell).to_owned())
                .ok_or(TermListError::EmptyCell { line });
        }
        let text = without_separators(row.text);
        let Some(cell) = unquote(text) else {
            return Ok(text.to_owned());
        };
        let needed_quotes = cell.contains(|c| c == '"' || is_column_separator(c));
        match self {
            Self::Column { quotes_every_cell } if *quotes_every_cell || needed_quotes => {
                Ok(trim(&cell).to_owned())
            }
            Self::Plain if needed_quotes && has_operator(&cell) => {
                Err(TermListError::PhraseOrCell { line })
            }
            _ => Ok(text.to_owned()),
        }
    }
}

fn without_separators(text: &str) -> &str {
    text.trim_matches(|c| is_space(c) || is_column_separator(c))
}

/// What is inside, if the whole text is quoted as CSV quotes a cell.
pub fn unquote(text: &str) -> Option<String> {
    let inside = text.strip_prefix('"')?.strip_suffix('"')?;
    inside.split("\"\"").all(|part| !part.contains('"')).then(|| inside.replace("\"\"", "\""))
}

/// A table pasted from Word has tabs but no CSV quoting, so there a cell keeps quotes that can be
/// a phrase's own. A CSV reader would drop them.
fn split_row(text: &str, separator: u8) -> Vec<String> {
    if separator == b'\t' {
        let cell = |cell: &str| unquote(cell).filter(|inside| inside.contains('"'));
        return text
            .split('\t')
            .map(|text| cell(text).unwrap_or_else(|| text.to_owned()))
            .collect();
    }
    let mut is_quoted = false;
    let cells = text.split(|character| {
        is_quoted ^= character == '"';
        !is_quoted && character == char::from(separator)
    });
    cells.map(|cell| unquote(trim(cell)).unwrap_or_else(|| cell.to_owned())).collect()
}
