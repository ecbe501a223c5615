//! Rows of any columns, as CSV and as JSON objects.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::table::never_a_formula;

/// One row as a JSON object, with its keys in the order of the columns.
pub struct NamedRow<'a>(pub &'a [String], pub &'a [Value]);

impl Serialize for NamedRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

/// An array of such objects.
#[derive(Debug, Clone)]
pub struct NamedRows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Serialize for NamedRows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows.iter().map(|row| NamedRow(&self.columns, row)))
    }
}

impl NamedRows {
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = CsvRows::start(out, &self.columns)?;
        self.rows.iter().try_for_each(|row| csv.write(row))?;
        csv.finish()
    }
}

/// UTF-8 with the mark that Excel needs. Null is an empty cell.
pub struct CsvRows<W: Write>(csv::Writer<W>);

impl<W: Write> CsvRows<W> {
    pub fn start(mut out: W, columns: &[impl AsRef<str>]) -> io::Result<Self> {
        out.write_all("\u{FEFF}".as_bytes())?;
        let mut csv = Self::continuing(out);
        csv.write(&columns.iter().map(|name| name.as_ref().into()).collect::<Vec<_>>())?;
        Ok(csv)
    }

    /// Without the mark and the header, which came earlier.
    pub fn continuing(out: W) -> Self {
        Self(csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out))
    }

    pub fn write(&mut self, row: &[Value]) -> io::Result<()> {
        let cells = row.iter().map(|value| match value {
            Value::Null => Cow::from(""),
            Value::String(text) => never_a_formula(text),
            other => other.to_string().into(),
        });
        let cells: Vec<Cow<str>> = cells.collect();
        // csv's own conversion would hide that a pipe was closed.
        self.0.write_record(cells.iter().map(|cell| cell.as_bytes())).map_err(|error| {
            match error.into_kind() {
                csv::ErrorKind::Io(cause) => cause,
                other => io::Error::other(format!("{other:?}")),
            }
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
