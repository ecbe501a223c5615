//! Which terms are in this list, as pasted from Word or saved from Excel?

mod cells;
mod counting;
mod markers;
mod words;

use super::characters::is_space;
use super::error::cite;
use cells::Layout;
use counting::counted_terms;
use markers::Numbering;
pub use words::{ListedWord, WordList, read_word_list};

const MOST_TERMS: usize = 10_000;

/// A list has its titles and its header, if any, among this many first lines.
const MOST_TITLE_LINES: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedTerm {
    /// From 1.
    pub line: usize,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TermList {
    pub terms: Vec<ListedTerm>,
    /// One for each line that was dropped, changed or left unnumbered, other than blank ones.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TermListError {
    #[error("The list has no terms. Put one on each line.")]
    Empty,
    #[error("The list is not plain text. Save it as text or CSV.")]
    NotText,
    #[error("Line {line}: a list holds at most {MOST_TERMS} terms. Split it into several.")]
    TooLong { line: usize },
    #[error(
        "Line {line} has several columns. Keep only the terms, or head their column with `Term`."
    )]
    SeveralColumns { line: usize },
    #[error(
        "Line {line} is all in quotes and holds an operator, so it may be a phrase or a \
         spreadsheet's cell. Remove the quotes, or put parentheses around them for a phrase."
    )]
    PhraseOrCell { line: usize },
    #[error("Line {line} has no term in the column of terms. Fill it in, or remove the line.")]
    EmptyCell { line: usize },
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

pub fn read_term_list(text: &str) -> Result<TermList, TermListError> {
    if text.contains('\0')
        || ["%PDF-", "PK\x03\x04", "{\\rtf"].iter().any(|it| text.starts_with(it))
    {
        return Err(TermListError::NotText);
    }
    let lines = filled_lines(text)?;
    let (title_count, layout) = read_heading(&lines);
    let (titles, rows) = lines.split_at(title_count);
    let mut cells = Vec::new();
    for row in rows {
        cells.push(layout.term_cell(*row)?);
    }
    let terms = without_markers(&cells);
    let marked = terms.iter().zip(&cells).filter(|(term, cell)| **term != trim(cell)).count();
    let is_numbered = marked > 1 && marked * 2 >= cells.len();
    let mut list = TermList { terms: Vec::new(), notes: Vec::new() };
    for Line { number, text } in titles {
        list.notes.push(format!("Line {number}: left out {} as a title.", cite(text)));
    }
    for ((Line { number, text }, cell), term) in rows.iter().zip(&cells).zip(terms) {
        if term.is_empty() {
            list.notes.push(format!("Line {number}: left out {}, which has no term.", cite(text)));
            continue;
        }
        if term.contains('\t') {
            return Err(TermListError::SeveralColumns { line: *number });
        }
        if list.terms.len() == MOST_TERMS {
            return Err(TermListError::TooLong { line: *number });
        }
        if term != trim(text) {
            list.notes.push(format!("Line {number}: read {} as {}.", cite(text), cite(term)));
        }
        if is_numbered && term == trim(cell) {
            list.notes.push(format!(
                "Line {number}: {} lacks the list's number or bullet, and is read whole as a term of its own.",
                cite(term)
            ));
        }
        list.terms.push(ListedTerm { line: *number, text: term.to_owned() });
    }
    if list.terms.is_empty() {
        return Err(TermListError::Empty);
    }
    Ok(list)
}

fn without_markers(cells: &[String]) -> Vec<&str> {
    let numbering = Numbering::of(cells);
    let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
    let terms = counted_terms(&cells).into_iter().zip(cells);
    terms
        .map(|(counted, cell)| trim(counted.unwrap_or_else(|| numbering.strip_marker(cell))))
        .collect()
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c| is_space(c) || c == '\u{FEFF}')
}

fn is_column_separator(character: char) -> bool {
    matches!(character, '\t' | ',' | ';')
}

/// The lines that are not blank. A spreadsheet's blank row still has its separators.
fn filled_lines(text: &str) -> Result<Vec<Line<'_>>, TermListError> {
    let ends_line =
        |c| matches!(c, '\n' | '\r' | '\x0B' | '\x0C' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(text.split("\r\n").flat_map(|part| part.split(ends_line))) {
        let text = text.trim_start_matches('\u{FEFF}');
        if text.split(is_column_separator).all(|cell| matches!(trim(cell), "" | "\"\"")) {
            continue;
        }
        // Refuses a huge file early, with room for titles and for items left empty.
        if lines.len() > 2 * MOST_TERMS {
            return Err(TermListError::TooLong { line: number });
        }
        lines.push(Line { number, text });
    }
    Ok(lines)
}

/// How many lines come before the first term, and how the rest are laid out.
fn read_heading(lines: &[Line]) -> (usize, Layout) {
    // A lone line is a term, whatever it says.
    let candidates = &lines[..lines.len().saturating_sub(1).min(MOST_TITLE_LINES)];
    let mut title_count = count_lines_above_numbering(lines);
    let counted = counted_terms(&lines.iter().map(|line| line.text).collect::<Vec<_>>());
    for (index, line) in candidates.iter().enumerate() {
        if counted[index].is_some() {
            break;
        }
        if let Some(table) = Layout::from_header(line.text) {
            return (index + 1, table);
        }
        let text = line.text.trim_matches(|c| is_space(c) || is_column_separator(c));
        if is_title(text) {
            title_count = title_count.max(index + 1);
        } else if !is_caption(text) {
            break;
        }
    }
    (title_count, Layout::of_single_column(&lines[title_count..]))
}

/// Where every term is numbered, plain text above the first number is a title whatever it says.
fn count_lines_above_numbering(lines: &[Line]) -> usize {
    let is_numbered = |line: &Line| markers::has_marker(trim(line.text));
    let is_prose = |line: &&Line| !is_numbered(line) && !looks_like_query(line.text);
    let count = lines.iter().take(MOST_TITLE_LINES).take_while(is_prose).count();
    let rest = &lines[count..];
    if rest.len() > 1 && rest.iter().all(is_numbered) { count } else { 0 }
}

fn looks_like_query(text: &str) -> bool {
    text.contains(['*', '!', '?', '~', '"', '“']) || has_operator(text)
}

fn words_of(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether the text names a column of terms, as `Term` and `Proposed search string` do.
fn names_terms(text: &str) -> bool {
    let words = words_of(text);
    let words: Vec<&str> = words.iter().map(|word| word.trim_end_matches('s')).collect();
    matches!(words[..], ["term" | "query" | "querie" | "search" | "word"])
        || matches!(words[..], [.., "keyword"] | ["keyword" | "word", "list"])
        || words.windows(2).any(|pair| {
            matches!(
                pair,
                ["search", "term" | "string" | "query" | "querie"]
                    | ["proposed" | "agreed", "term"]
                    | ["term", "list"]
                    | ["key", "word"]
            )
        })
}

fn is_title(text: &str) -> bool {
    let is_quoted_header = cells::unquote(text).is_some_and(|cell| {
        ["term", "terms", "search term", "search terms"].contains(&cell.to_lowercase().as_str())
    });
    is_quoted_header
        || !looks_like_query(text)
            && !markers::has_marker(text)
            && (names_terms(text) || text.ends_with(':'))
}

/// `Exhibit A` is a title above a title, and otherwise a term.
fn is_caption(text: &str) -> bool {
    let captions = ["exhibit", "appendix", "schedule", "annex", "attachment"];
    matches!(&words_of(text)[..], [caption, label] if captions.contains(&caption.as_str()) && label.len() <= 3)
}

fn has_operator(text: &str) -> bool {
    text.split(is_space).any(|word| matches!(word, "AND" | "OR" | "NOT") || is_proximity(word))
}

/// Whether the text starts with an operator, so that what stands before it is a term.
fn continues_query(text: &str) -> bool {
    let word = text.split(is_space).next().unwrap_or_default();
    is_proximity(word) || ["and", "or"].contains(&word.to_lowercase().as_str())
}

fn is_proximity(word: &str) -> bool {
    word.split_once('/').is_some_and(|(name, distance)| {
        ["w", "pre", ""].contains(&name.to_lowercase().as_str())
            && super::characters::is_number(distance)
    })
}
