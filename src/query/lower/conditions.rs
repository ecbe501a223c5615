//! Terms that are dates, numbers or the names of conditions.

use std::ops::{Bound, Range};

use super::Lowering;
use crate::model::ProblemKind;
use crate::query::dates::parse_date;
use crate::query::error::{Fault, cite};
use crate::query::expression::Leaf;
use crate::query::fields::{FLAGS, Field};
use crate::query::token::{Kind, Token};
use crate::query::tree::Query;
use crate::query::{List, numbers};
use crate::schema::FieldName;
use crate::text::fold_value;

impl Lowering<'_> {
    pub(super) fn sent(&self, leaf: &Leaf, field: &Field) -> Result<Query, Fault> {
        let span = leaf.span();
        let date =
            |text: &str| -> Result<Range<i64>, Fault> { parse_date(text, self.options.zone, span) };
        let (from, before) = match (field, &leaf.first().kind) {
            (Field::Date | Field::Time(_), Kind::Range(low, high)) => {
                let second = |bound, is_low| match bound {
                    Bound::Unbounded => Ok(None),
                    Bound::Included(text) | Bound::Excluded(text) => {
                        let covered = date(&self.unescaped(text))?;
                        let takes_start = is_low == matches!(bound, Bound::Included(_));
                        Ok(Some(if takes_start { covered.start } else { covered.end }))
                    }
                };
                (second(*low, true)?, second(*high, false)?)
            }
            (Field::Date | Field::Time(_), _) if leaf.is_lone_star() => (None, None),
            _ => {
                let covered = date(&self.plain(leaf)?)?;
                match field {
                    Field::After => (Some(covered.start), None),
                    Field::Before => (None, Some(covered.start)),
                    _ => (Some(covered.start), Some(covered.end)),
                }
            }
        };
        if from.zip(before).is_some_and(|(from, before)| from >= before) {
            return Err(Fault::new(span, "No time lies in this range.")
                .suggest("Put the earlier date first."));
        }
        Ok(match *field {
            Field::Time(field) => Query::Time { field, from, before },
            _ => Query::Sent { from, before },
        })
    }

    pub(super) fn number(&self, leaf: &Leaf, field: FieldName) -> Result<Query, Fault> {
        let text = |end: Bound<&str>| end.map(|text| self.unescaped(text));
        let (low, high) = match leaf.tokens {
            _ if leaf.tilde.is_some() => {
                return Err(Fault::new(leaf.span(), "A number cannot be fuzzy."));
            }
            _ if leaf.is_lone_star() => (Bound::Unbounded, Bound::Unbounded),
            [Token { kind: Kind::Range(low, high), span, .. }] => {
                numbers::parse_range(text(*low), text(*high), *span)?
            }
            _ => numbers::parse_comparison(&self.unescaped(&leaf.text()), leaf.span())?,
        };
        Ok(Query::Number { field, low, high })
    }

    /// `has:`, `is:` and `problem:`.
    pub(super) fn named_condition(&self, leaf: &Leaf, field: &Field) -> Result<Query, Fault> {
        let mut choices = Vec::new();
        if *field == Field::Problem {
            choices.extend(ProblemKind::ALL.map(|kind| (kind.name(), Query::Problem(Some(kind)))));
            choices.push(("*", Query::Problem(None)));
        }
        let flags = FLAGS.iter().filter(|(owner, ..)| owner == field);
        choices.extend(flags.map(|(_, name, flag)| (*name, Query::Flag(*flag))));
        choices.extend((*field == Field::Has).then(|| ("note", List::Note.any())));
        let typed = self.plain(leaf)?;
        let name = fold_value(&typed).replace(['-', ' '], "_");
        let singular = name.strip_suffix('s').unwrap_or(&name);
        if let Some((_, query)) = choices.iter().find(|(known, _)| *known == singular) {
            return Ok(query.clone());
        }
        let prefix = field.prefix();
        let known: Vec<String> =
            choices.iter().map(|(name, _)| format!("`{prefix}{name}`")).collect();
        Err(Fault::new(leaf.span(), format!("`{prefix}` does not take {}.", cite(&typed)))
            .suggest(format!("Write {}.", known.join(" or "))))
    }

    /// The text of a term for a field that has no wildcards or other forms.
    pub(super) fn plain(&self, leaf: &Leaf) -> Result<String, Fault> {
        if !leaf.first().is_text() || leaf.tilde.is_some() {
            return Err(Fault::new(leaf.span(), "This field takes one plain value.")
                .suggest("For a span of time write `date:[A TO B]`."));
        }
        Ok(self.unescaped(&leaf.text()))
    }
}
