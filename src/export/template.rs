//! The columns of a DAT or a CSV, as a user writes them: one to a line, `Heading = FIELD`.

use std::collections::HashSet;

use super::{Field, Format};
use crate::schema::Schema;
use crate::text::fold_value;

const MOST_COLUMNS: usize = 500;

const PRODUCTION: &str = "BEGBATES\nENDBATES\nBEGATTACH\nENDATTACH\nPARENTBATES\nCUSTODIAN\n\
    ALLCUSTODIANS\nFOLDER\nDOCTYPE\nFILENAME\nFILEEXT\nFILESIZE\nFROM\nTO\nCC\nBCC\nSUBJECT\n\
    DATESENT YYYY-MM-DD\nTIMESENT HH:MM:SS\nTIMEZONE\nMESSAGEID\nTHREADID\nMD5HASH\nSHA256\n\
    TREATMENT\nNATIVEPATH\nTEXTPATH\n";
const TABLE: &str = "ID\nFAMILYID\nCUSTODIAN\nALLCUSTODIANS\nFOLDER\nDOCTYPE\nDATESENT YYYY-MM-DD\n\
    TIMESENT HH:MM:SS\nTIMEZONE\nFROM\nTO\nCC\nBCC\nSUBJECT\nFILENAME\nFILESIZE\nATTACHNAMES\n\
    MESSAGEID\nSHA256\nPROBLEMS\nTREATMENT\n";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template {
    pub(super) columns: Vec<Column>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Column {
    pub heading: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Content {
    /// With a `strftime` pattern for a date or a time, or the separator for a path.
    Field(Field, String),
    Header(String),
    Custom(String),
    Constant(String),
}

impl Template {
    pub fn usual(format: Format) -> &'static str {
        if format == Format::Loadfile { PRODUCTION } else { TABLE }
    }

    pub fn parse(text: &str, format: Format, schema: &Schema) -> Result<Self, String> {
        let (mut columns, mut headings) = (Vec::new(), HashSet::new());
        let text = text.replace("\r\n", "\n").replace(['“', '”'], "\"").replace('\u{A0}', " ");
        for (number, line) in (1..).zip(text.trim_start_matches('\u{FEFF}').split(['\n', '\r'])) {
            let fault = |reason: String| format!("line {number} of the template: {reason}");
            for column in read_line(line, schema).map_err(fault)? {
                if let Content::Field(field, _) = column.content
                    && field.needs_production()
                    && format != Format::Loadfile
                {
                    return Err(fault(format!("only a production has {}", field.name())));
                }
                if !headings.insert(fold_value(&column.heading)) {
                    return Err(fault(format!("there is a column {:?} already", column.heading)));
                }
                if columns.len() == MOST_COLUMNS {
                    return Err(fault(format!("there may be {MOST_COLUMNS} columns")));
                }
                columns.push(column);
            }
        }
        if columns.is_empty() {
            return Err("the template names no field".to_owned());
        }
        Ok(Self { columns })
    }

    pub fn has(&self, wanted: Field) -> bool {
        self.columns
            .iter()
            .any(|it| matches!(it.content, Content::Field(field, _) if field == wanted))
    }

    pub(super) fn headings(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.heading.as_str()).collect()
    }
}

/// Beside `Heading = FIELD`, a line may be two cells from a spreadsheet, or a list of fields.
fn read_line(line: &str, schema: &Schema) -> Result<Vec<Column>, String> {
    const SEPARATORS: [char; 3] = ['\t', ';', ','];
    let line = line.trim_matches(|it: char| it.is_whitespace() || SEPARATORS.contains(&it));
    // Excel's hint at the separator is not shown in the sheet.
    if line.is_empty() || line.starts_with('#') || line == "sep=" {
        return Ok(Vec::new());
    }
    let headed = |heading: &str, content: &str| match unquoted(heading) {
        "" => Err("the column has no heading".to_owned()),
        heading => Ok(vec![Column {
            heading: heading.to_owned(),
            content: read_content(content, schema)?,
        }]),
    };
    if let Some((heading, content)) = line.split_once('=') {
        return headed(heading, content);
    }
    let bare = |cell: &str| {
        let content = read_content(unquoted(cell), schema)?;
        let heading = match &content {
            Content::Field(field, _) => field.name().to_owned(),
            Content::Header(name) | Content::Custom(name) | Content::Constant(name) => name.clone(),
        };
        Ok(Column { heading, content })
    };
    let Some(separator) = SEPARATORS.into_iter().find(|it| line.contains(*it)) else {
        return Ok(vec![bare(line)?]);
    };
    let cells: Vec<&str> = line.split(separator).filter(|it| !it.trim().is_empty()).collect();
    match (&cells[..], bare(cells[0])) {
        ([heading, content], Err(_)) => headed(heading, unquoted(content)),
        ([heading, content], Ok(first)) => match (first.content, bare(content)?.content) {
            (Content::Field(a, _), Content::Field(b, _)) if a == b => {
                headed(heading, unquoted(content))
            }
            _ => Err(format!(
                "it could be two columns, or one that is renamed; write two lines, or {} = {}",
                heading.trim(),
                content.trim()
            )),
        },
        _ => cells.into_iter().map(bare).collect(),
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches('"').trim()
}

fn read_content(text: &str, schema: &Schema) -> Result<Content, String> {
    let text = text.trim();
    if let Some(constant) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return Ok(Content::Constant(constant.to_owned()));
    }
    if let Some((kind, name)) = text.split_once('.').filter(|(_, name)| !name.is_empty()) {
        if kind.eq_ignore_ascii_case("header") {
            return Ok(Content::Header(name.to_owned()));
        }
        if kind.eq_ignore_ascii_case("field") {
            let known = schema.custom.keys().find(|it| it.as_str().eq_ignore_ascii_case(name));
            let known = known.ok_or_else(|| format!("the schema has no custom field {name:?}"))?;
            return Ok(Content::Custom(known.to_string()));
        }
    }
    // The longest start that names a field, since a name may be written with spaces.
    let ends = text.char_indices().filter(|(_, it)| it.is_whitespace()).map(|(end, _)| end);
    let ends: Vec<usize> = ends.take(3).chain([text.len()]).collect();
    for end in ends.into_iter().rev() {
        let name = simplified(&text[..end]);
        if let Some((field, ..)) = Field::ALL.iter().find(|(_, known, _)| *known == name) {
            return Ok(Content::Field(*field, read_option(*field, text[end..].trim())?));
        }
    }
    let name = simplified(&text[..text.floor_char_boundary(40)]);
    let names = Field::ALL.iter().map(|(_, known, _)| known);
    let nearest = names.min_by_key(|known| strsim::damerau_levenshtein(known, &name));
    let advice = match nearest.filter(|known| strsim::damerau_levenshtein(known, &name) <= 2) {
        Some(known) => format!("did you mean {known}?"),
        None => "write Heading = FIELD, or put fixed text in quotes".to_owned(),
    };
    Err(format!("{text:?} is not a field; {advice}"))
}

fn simplified(name: &str) -> String {
    name.replace(|it: char| it.is_whitespace() || matches!(it, '_' | '-'), "").to_uppercase()
}

fn read_option(field: Field, option: &str) -> Result<String, String> {
    match (field, option) {
        (Field::DateSent, "") => Ok("%Y-%m-%d".to_owned()),
        (Field::TimeSent, "") => Ok("%H:%M:%S".to_owned()),
        (Field::DateSent | Field::TimeSent, pattern) => read_pattern(pattern),
        (Field::NativePath | Field::TextPath, "" | "\\") => Ok("\\".to_owned()),
        (Field::NativePath | Field::TextPath, "/") => Ok("/".to_owned()),
        (_, "") => Ok(String::new()),
        _ => Err(format!("{option:?} cannot follow {}", field.name())),
    }
}

/// As in a spreadsheet, `MM` is the minute after an hour or before a second, and else the month.
fn read_pattern(pattern: &str) -> Result<String, String> {
    let upper = pattern.trim_matches(['(', ')']).to_ascii_uppercase();
    let hour = if upper.contains("AM/PM") { "%I" } else { "%H" };
    let (mut written, mut rest, mut follows_hour) = (String::new(), upper.as_str(), false);
    while let Some(first) = rest.chars().next() {
        let is_minute = follows_hour || rest.starts_with("MM:SS");
        let codes = [
            ("YYYY", "%Y"),
            ("YY", "%y"),
            ("MMMM", "%B"),
            ("MMM", "%b"),
            ("MM", if is_minute { "%M" } else { "%m" }),
            ("M", "%-m"),
            ("DD", "%d"),
            ("D", "%-d"),
            ("HH", hour),
            ("SS", "%S"),
            ("AM/PM", "%p"),
            ("Z", "%:z"),
        ];
        if let Some((token, code)) = codes.into_iter().find(|(token, _)| rest.starts_with(token)) {
            written.push_str(code);
            (rest, follows_hour) = (&rest[token.len()..], token == "HH");
        } else if " /-.:,T".contains(first) {
            written.push(first);
            rest = &rest[1..];
        } else {
            return Err(format!(
                "{pattern:?} is not a pattern such as MM/DD/YYYY, HH:MM:SS or HH:MM AM/PM"
            ));
        }
    }
    Ok(written)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::schema::DEFAULT_SCHEMA;
    use crate::testing::seeded_with;

    fn parse(text: &str) -> Result<Template, String> {
        Template::parse(text, Format::Loadfile, &Schema::parse(DEFAULT_SCHEMA).unwrap())
    }

    #[test]
    fn a_template_means_the_same_however_it_was_saved() {
        let clean = parse("BegDoc = BEGBATES\nSent = DATESENT MM/DD/YYYY\nFROM\nTO\nCC").unwrap();
        for variant in [
            "\u{FEFF}# Protocol\r\n\r\nBegDoc\tbegbates\r\nSent\tDate Sent mm/dd/yyyy\r\nfrom\t\r\nto\r\ncc",
            "sep=;\nBegDoc;BEGBATES\nSent;DATESENT\u{A0}MM/DD/YYYY\nFROM\nTO\nCC",
            "\"BegDoc\",\"Beg_Bates\"\rSent;DATESENT (MM/DD/YYYY)\r,,\rFROM, TO, CC",
        ] {
            assert_eq!(parse(variant).unwrap(), clean, "{variant:?}");
        }
        assert_eq!(clean.columns[1].content, Content::Field(Field::DateSent, "%m/%d/%Y".into()));
        assert_eq!(read_pattern("d.m.yy hh:mm AM/PM").unwrap(), "%-d.%-m.%y %I:%M %p");
    }

    #[test]
    fn a_fault_names_its_line_and_its_cause() {
        for (text, cause) in [
            (
                "FROM\nSUBJCT",
                "line 2 of the template: \"SUBJCT\" is not a field; did you mean SUBJECT?",
            ),
            ("FROM, TO", "could be two columns"),
            ("TO\nto = CC", "already"),
            ("DATESENT %Y", "not a pattern"),
            ("field.ticket", "no custom field"),
            ("# nothing", "names no field"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text}: {:?}", parse(text));
        }
    }

    proptest! {
        #![proptest_config(seeded_with(8))]

        #[test]
        fn whatever_is_accepted_can_be_printed(text in "(DATESENT |TO|header\\.|[ =,;\t\n\"%éMDYHSZ:]){0,12}") {
            let time = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
            for column in parse(&text).into_iter().flat_map(|template| template.columns) {
                prop_assert!(!column.heading.is_empty());
                if let Content::Field(Field::DateSent, pattern) = column.content {
                    prop_assert!(!time.strftime(&pattern).to_string().contains('%'));
                }
            }
        }
    }
}
