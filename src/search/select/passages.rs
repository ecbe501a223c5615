//! Picks the passages of a field that show why it matched.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::query::solr::MailField;
use crate::search::highlight::{Marks, fragments, marks};
use crate::search::plan::TextClause;
use crate::search::{Budget, Fragment, Mark, Stop};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PassageRequest {
    pub field: MailField,
    pub most: usize,
    /// About how many characters a passage has. With 0 it is a whole value.
    pub length: usize,
    /// Whether only what the query asks of this field is marked.
    pub needs_own_clause: bool,
    /// The field whose start stands in where nothing is marked, and how many characters of it; 0 is all.
    pub fallback: Option<(MailField, usize)>,
}

impl PassageRequest {
    /// Those with most marks, in the order of the texts.
    pub(super) fn pick(
        &self,
        clauses: &[&TextClause],
        texts: &[String],
        budget: &Budget,
    ) -> Result<Vec<Vec<Fragment>>, Stop> {
        let mut found = Vec::new();
        for (number, text) in texts.iter().enumerate() {
            let mut all = marks(clauses, text, budget)?;
            all.retain(|(_, mark)| *mark == Mark::Term);
            let (mut rest, mut done) = (all.as_slice(), 0);
            while let Some((first, _)) = rest.first() {
                let mut shown = window(text, first, done, self.length);
                let (own, following) =
                    rest.split_at(rest.partition_point(|(it, _)| it.start < shown.end));
                shown.end = own.iter().fold(shown.end, |end, (it, _)| end.max(it.end));
                (rest, done) = (following, shown.end);
                found.push((number, shown, Marks::from(own)));
            }
        }
        found.sort_by_key(|(.., marks)| Reverse(marks.len()));
        found.truncate(self.most);
        found.sort_by_key(|(number, shown, _)| (*number, shown.start));
        Ok(found
            .into_iter()
            .map(|(number, shown, marks)| fragments(&texts[number], &marks, shown))
            .collect())
    }
}

pub(super) fn opening(text: &str, length: usize) -> Vec<Fragment> {
    vec![Fragment { text: text[window(text, &(0..0), 0, length)].to_owned(), mark: None }]
}

/// Whole words around a mark, none before `earliest`, with a third of the length in front of it.
fn window(text: &str, mark: &Range<usize>, earliest: usize, length: usize) -> Range<usize> {
    if length == 0 {
        return 0..text.len();
    }
    let fits = text[earliest..].chars().nth(length).is_none();
    let lead = text[earliest..mark.start].char_indices().rev().nth(length / 3).filter(|_| !fits);
    let start = lead.map_or(earliest, |(at, _)| {
        let space = text[earliest + at..mark.start].find(char::is_whitespace);
        earliest + at + space.unwrap_or(0)
    });
    let end = text[start..].char_indices().nth(length).map_or(text.len(), |(at, _)| {
        let end = mark.end.max(start + at);
        text[mark.end..end].rfind(char::is_whitespace).map_or(end, |space| mark.end + space)
    });
    let shown = text[start..end].trim_start();
    end - shown.len()..end - shown.len() + shown.trim_end().len()
}
