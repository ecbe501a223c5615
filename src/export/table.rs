//! Tables for spreadsheets, in which text from mail or users never becomes a formula.

use std::borrow::Cow;
use std::io;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};
use serde_json::Value;

use super::CsvRows;

/// Excel's limit for one cell.
const LONGEST_CELL: usize = 32_767;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub name: &'static str,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cell {
    Text(String),
    Number(u64),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }
}

/// The tables one under another, with an empty row between, in UTF-8 with the mark that Excel needs.
pub fn to_csv(tables: &[Table]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::from("\u{FEFF}");
    for (number, table) in tables.iter().enumerate() {
        if number > 0 {
            bytes.extend_from_slice(b"\r\n");
        }
        let mut csv = CsvRows::continuing(&mut bytes);
        csv.write(&table.header.iter().copied().map(Value::from).collect::<Vec<_>>())?;
        for row in &table.rows {
            let values = row.iter().map(|cell| match cell {
                Cell::Number(number) => Value::from(*number),
                Cell::Text(text) => Value::from(text.as_str()),
            });
            csv.write(&values.collect::<Vec<_>>())?;
        }
        csv.finish()?;
    }
    Ok(bytes)
}

pub fn never_a_formula(text: &str) -> Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// For a table that is written a row at a time. Every value is quoted, so that a spreadsheet which
/// splits at semicolons is less apt to cut one.
pub fn push_csv_row(rows: &mut String, values: &[impl AsRef<str>]) {
    for (column, value) in values.iter().enumerate() {
        let value = never_a_formula(value.as_ref()).replace('"', "\"\"").replace('\0', " ");
        rows.extend([if column > 0 { ",\"" } else { "\"" }, &value, "\""]);
    }
    rows.push_str("\r\n");
}

/// A sheet for each table.
pub fn to_xlsx(tables: &[Table]) -> io::Result<Vec<u8>> {
    workbook(tables).map_err(io::Error::other)
}

fn workbook(tables: &[Table]) -> Result<Vec<u8>, XlsxError> {
    let (bold, grouped) = (Format::new().set_bold(), Format::new().set_num_format("#,##0"));
    let mut workbook = Workbook::new();
    // Without the time of writing, the same tables give the same bytes.
    let created = ExcelDateTime::from_ymd(1980, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));
    for table in tables {
        let sheet = workbook.add_worksheet().set_name(table.name)?;
        sheet
            .write_row_with_format(0, 0, table.header.iter().copied(), &bold)?
            .set_freeze_panes(1, 0)?;
        for (row, cells) in (1..).zip(&table.rows) {
            for (column, cell) in (0..).zip(cells) {
                match cell {
                    Cell::Number(number) => {
                        sheet.write_number_with_format(row, column, *number as f64, &grouped)?
                    }
                    Cell::Text(text) => sheet.write_string(row, column, fitting_a_cell(text))?,
                };
            }
        }
        sheet.set_autofit_max_width(600).autofit();
    }
    workbook.save_to_buffer()
}

fn fitting_a_cell(text: &str) -> Cow<'_, str> {
    const NOTE: &str = " [cut: too long for a cell]";
    if text.len() <= LONGEST_CELL {
        return text.into();
    }
    [&text[..text.floor_char_boundary(LONGEST_CELL - NOTE.len())], NOTE].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csv_text_never_starts_a_formula_or_breaks_a_row() {
        let row = ["=1+1", " @x", "-a", "b,\"c\"\nd"]
            .map(Cell::text)
            .into_iter()
            .chain([Cell::Number(7)]);
        let table =
            Table { name: "T", header: vec!["a", "b", "c", "d", "e"], rows: vec![row.collect()] };
        let csv = String::from_utf8(to_csv(&[table]).unwrap()).unwrap();
        assert_eq!(csv, "\u{FEFF}a,b,c,d,e\r\n'=1+1,' @x,'-a,\"b,\"\"c\"\"\nd\",7\r\n");
    }
}
