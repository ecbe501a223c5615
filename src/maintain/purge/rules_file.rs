//! Reads retention rules as people type them, or save them from a spreadsheet.
//!
//! A rule that went unread could lose mail, so every line is a rule, a comment, the headings or a
//! title above them. Anything else is an error.

use jiff::tz::TimeZone;

use super::{Keep, Rule};
use crate::text::fold_value;

const SEPARATORS: [char; 6] = ['\t', ';', ',', '|', ':', '='];
const LONGEST_LINE: usize = 2000;
const WHO_HEADINGS: [&str; 6] =
    ["custodian", "custodians", "custodian name", "mailbox", "name", "who"];
const KEEP_HEADINGS: [&str; 6] = ["keep", "retain", "retention", "age", "period", "older"];
const UNITS: [&str; 4] = ["years", "months", "weeks", "days"];
/// A column with such a word would except some of a custodian's mail, which no rule can.
const NARROWING_HEADINGS: [&str; 9] =
    ["folder", "folders", "label", "labels", "query", "hold", "except", "exception", "exceptions"];

pub fn read_rules(text: &str, zone: &TimeZone) -> Result<Vec<Rule>, String> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, line): &(usize, &str)| {
        !tidy(line).is_empty() && !line.trim_start().trim_start_matches('"').starts_with('#')
    });
    let lines: Vec<(usize, &str)> = lines.collect();
    if let Some((number, _)) = lines.iter().find(|(_, line)| line.len() > LONGEST_LINE) {
        return Err(format!("line {number} is longer than {LONGEST_LINE} bytes"));
    }
    let table = lines.iter().find_map(|(number, line)| Some((*number, Columns::headed_by(line)?)));
    if let Some((number, Columns { doubt: Some(doubt), .. })) = &table {
        return Err(format!("line {number}: {doubt}"));
    }
    let (mut rules, mut lines) = (Vec::new(), lines.into_iter());
    while let Some((number, line)) = lines.next() {
        let rule = match &table {
            None => typed_rule(line, zone),
            Some((first, _)) if number < *first => match typed_rule(line, zone) {
                Err(_) => continue,
                rule => rule,
            },
            Some((_, columns)) if Columns::headed_by(line).is_some() => {
                if Columns::headed_by(line).is_some_and(|it| it.means_the_same(columns)) {
                    continue;
                }
                Err("its headings differ from the first ones; make one table of all rules".into())
            }
            Some((_, columns)) => {
                columns.whole_row(line, &mut lines, zone).and_then(|row| columns.rule(&row, zone))
            }
        };
        rules.push(rule.map_err(|reason| format!("line {number}: {reason}"))?);
    }
    if rules.is_empty() {
        return Err("it has no rule; write one to a line, as in `everyone: 7 years`".to_owned());
    }
    Ok(rules)
}

fn is_gap(character: char) -> bool {
    character.is_whitespace() || SEPARATORS.contains(&character)
}

fn tidy(text: &str) -> &str {
    text.trim_matches(|it| is_gap(it) || matches!(it, '"' | '“' | '”'))
}

/// The name ends at the first gap after which the rest is a time.
fn typed_rule(line: &str, zone: &TimeZone) -> Result<Rule, String> {
    let line = tidy(line.split_once(" #").map_or(line, |(rule, _)| rule));
    let rule_at = |(gap, _)| {
        let (who, keep) = line.split_at(gap);
        Some(Rule { who: tidy(who).to_owned(), keep: Keep::read(tidy(keep), zone).ok()? })
    };
    line.match_indices(is_gap).find_map(rule_at).ok_or_else(|| {
        match line.rsplit_once(SEPARATORS).and_then(|(_, it)| Keep::read(tidy(it), zone).err()) {
            Some(reason) => reason,
            None => format!(
                "\"{line}\" is not a custodian and a time, as `ada: 7 years` is; if it is a title, put # before it"
            ),
        }
    })
}

struct Columns {
    separator: u8,
    count: usize,
    who: usize,
    keep: usize,
    /// What the heading says that bare numbers are.
    unit: Option<&'static str>,
    /// Why another column cannot be passed over.
    doubt: Option<String>,
}

impl Columns {
    fn headed_by(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let names: Vec<String> =
                cells(line, separator as u8).iter().map(|it| fold_value(it)).collect();
            let has = |name: &str, word: &str| {
                name.split(|it: char| !it.is_alphabetic()).any(|it| it == word)
            };
            let is_keep = |name: &String| {
                !name.contains(|it: char| it.is_ascii_digit())
                    && !name.contains("ever")
                    && KEEP_HEADINGS.iter().chain(&UNITS).any(|word| has(name, word))
            };
            let who =
                WHO_HEADINGS.iter().find_map(|it| names.iter().position(|name| name == it))?;
            let keep = names.iter().position(is_keep)?;
            let unit = UNITS.into_iter().find(|unit| has(&names[keep], unit));
            let second = names[keep + 1..].iter().find(|name| is_keep(name)).map(|name| {
                format!(
                    "both \"{}\" and \"{name}\" could say how long to keep mail; leave one such \
                     column, with values like 1 year 6 months",
                    names[keep]
                )
            });
            let narrows = |name: &&String| NARROWING_HEADINGS.iter().any(|word| has(name, word));
            let narrowing = names.iter().find(narrows).map(|name| {
                format!(
                    "a rule is about all of a custodian's mail, so the column \"{name}\" would be \
                     ignored; remove it, and place a hold on the mail that must stay"
                )
            });
            let (count, doubt) = (names.len(), second.or(narrowing));
            Some(Self { separator: separator as u8, count, who, keep, unit, doubt })
        })
    }

    fn means_the_same(&self, first: &Self) -> bool {
        let layout = |it: &Self| (it.separator, it.who, it.keep, it.unit);
        self.doubt.is_none() && layout(self) == layout(first)
    }

    /// A quoted cell may hold line breaks, but a stray quote must not swallow a rule.
    fn whole_row<'a>(
        &self,
        line: &str,
        rest: &mut impl Iterator<Item = (usize, &'a str)>,
        zone: &TimeZone,
    ) -> Result<String, String> {
        let mut row = line.to_owned();
        while row.matches('"').count() % 2 == 1 {
            match rest
                .next()
                .filter(|(_, it)| row.len() < LONGEST_LINE && self.rule(it, zone).is_err())
            {
                Some((_, more)) => row = format!("{row} {more}"),
                None => return Err("a quote in it is not closed".to_owned()),
            }
        }
        Ok(row)
    }

    fn rule(&self, line: &str, zone: &TimeZone) -> Result<Rule, String> {
        let cells = cells(line, self.separator);
        if cells.iter().skip(self.count).any(|cell| !cell.is_empty()) {
            let separator = char::from(self.separator);
            return Err(format!(
                "it has more cells than the headings; put quotes around one that holds {separator:?}"
            ));
        }
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        let (who, keep) = (cell(self.who), cell(self.keep));
        if who.is_empty() {
            return Err("it names no custodian; write * for everyone".to_owned());
        }
        if keep.is_empty() {
            return Err(format!("\"{who}\" has no time beside it"));
        }
        // A spreadsheet may give a whole number decimals, and 7.000 may be thousands.
        let keep = keep.strip_suffix(".0").or(keep.strip_suffix(".00")).unwrap_or(keep);
        let keep = match self.unit.filter(|_| keep.parse::<u32>().is_ok()) {
            Some(unit) => Keep::read(&format!("{keep} {unit}"), zone),
            None => Keep::read(keep, zone),
        };
        Ok(Rule { who: who.to_owned(), keep: keep? })
    }
}

fn cells(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator)
        .from_reader(line.as_bytes());
    let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
    record.iter().map(|cell| cell.trim().trim_matches(['"', '“', '”']).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;

    fn read(text: &str) -> Result<Vec<String>, String> {
        let zone = &TimeZone::UTC;
        Ok(read_rules(text, zone)?.iter().map(|rule| rule.describe(zone)).collect())
    }

    #[test]
    fn rules_are_read_however_they_were_typed_or_saved() {
        for text in [
            "*: 7 years\nVoss, Maren: 18 months\nben: forever",
            "\u{FEFF}# Policy\r\nEveryone 7y  # agreed\r\n\r\n“Voss, Maren” = 1 year and 6 months\r\nben keep Forever\r\n",
            "all,7 Years,,\r,,,\r\"Voss, Maren\",\"1y6m\"\rben\tpermanent",
            "sep=;\nRetention schedule;;\n;;\nNote;Keep for;CUSTODIAN\n;7\u{A0}years;*\nCFO;18 mo;Voss, Maren\n;always;ben",
            "Custodian,Retention (months),Note\n*,84.0\n\"Voss, Maren\",18,\"CFO,\nretired\"\nCustodian,Retention (months)\nben,forever",
        ] {
            let wanted = [
                "everyone: keep 7 years",
                "Voss, Maren: keep 1 year 6 months",
                "ben: keep forever",
            ];
            assert_eq!(read(text).unwrap(), wanted, "{text}");
        }
        assert_eq!(read("ada: since 4 March 2019").unwrap(), ["ada: keep since 2019-03-04"]);
    }

    #[test]
    fn a_line_that_is_not_understood_is_named() {
        for (text, cause) in [
            ("ada: 10 yeers\n*: 1 year", "line 1: \"10 yeers\" is not a time"),
            ("*: 1 year\n\nada, 10", "line 3: \"10\" is not a time"),
            ("*: 1.5 years", "whole number"),
            ("ada: since 03/04/2019", "ambiguous"),
            ("7 years", "not a custodian and a time"),
            ("Custodian,Years\nada,1,5", "more cells"),
            ("Custodian,Years\n,7", "names no custodian"),
            ("Custodian,Years,Note\n*,1,5\" disks\nada,9,3\" disks", "line 2: a quote"),
            ("Custodian,Years\nada,", "no time beside"),
            ("Custodian,Years,Months\nada,0,18", "both \"years\" and \"months\""),
            ("Custodian,Folder,Keep\nada,Trash,30 days", "the column \"folder\""),
            ("Custodian,Days\nada,90\nCustodian,Years\nben,7", "line 3: its headings differ"),
            ("# nothing", "no rule"),
        ] {
            let reason = read(text).unwrap_err();
            assert!(reason.contains(cause), "{text}: {reason}");
        }
    }

    proptest! {
        #![proptest_config(seeded_with(5))]

        #[test]
        fn a_rule_reads_back_from_its_description(who in "q[a-zé]{1,8}(, [A-Z][a-z]{1,8}x)?", months in 0..2000u32, days in 0..999u32) {
            let rule = Rule { who, keep: Keep::For { months, days } };
            prop_assert_eq!(read_rules(&rule.describe(&TimeZone::UTC), &TimeZone::UTC), Ok(vec![rule]));
        }

        #[test]
        fn without_headings_no_line_is_passed_over(lines in prop::collection::vec("[a*é\"]{1,3}[ ,;:\t]{0,2}[0-9]{0,2} ?(y|days|x|forever)?", 1..4)) {
            if let Ok(rules) = read(&lines.join("\n")) {
                prop_assert_eq!(rules.len(), lines.iter().filter(|line| !tidy(line).is_empty()).count());
            }
        }
    }
}
