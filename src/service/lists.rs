//! Finds the documents of the lists that a query names.

use std::collections::HashMap;

use super::ServiceError;
use super::casework::{TagCache, term_on_line};
use super::criteria::Session;
use super::exports::produced;
use crate::query::{List, Mention, Parsed, Query, Term, TermMatcher};
use crate::review::kept::{self, Kind};
use crate::review::{DatabaseError, Key, Sql, notes, taggings, tags};
use crate::schema::{Schema, closest};
use crate::text::fold_value;

const MOST_NAMES_SHOWN: usize = 12;

/// Why a list has no documents to give. Zero hits would hide a typing mistake.
enum Miss {
    Unknown { message: String, suggestion: String },
    Failed(DatabaseError),
}

impl From<DatabaseError> for Miss {
    fn from(cause: DatabaseError) -> Self {
        Self::Failed(cause)
    }
}

impl Session<'_> {
    /// All lists are read from one state of the database. `text` is what was parsed.
    pub(super) fn fill_lists(&self, text: &str, parsed: &mut Parsed) -> Result<(), ServiceError> {
        if parsed.lists.is_empty() {
            return Ok(());
        }
        let refusal = |mention: &Mention, message, suggestion| ServiceError::Query {
            text: text.to_owned(),
            error: mention.error(text, message, suggestion),
        };
        let case = self.case.as_ref().map(|case| case.id);
        // The whole archive has productions of its own.
        if let Some(first) = parsed.lists.iter().find(|it| case.is_none() && it.list != List::Bates)
        {
            let message = format!("`{}` works only within a case.", first.list.spelling());
            let suggestion = "Choose a case first: `--case NAME`, or the parameter `case`.";
            return Err(refusal(first, message, suggestion.into()));
        }
        let mut found = HashMap::new();
        self.service.review()?.read(|sql| {
            let schema = self.view.schema();
            for mention in &parsed.lists {
                let key = (mention.list, mention.term.clone());
                if found.contains_key(&key) {
                    continue;
                }
                let query = match case {
                    Some(case) => {
                        Lists { sql, case, schema, tagged: &self.service.tagged }.documents(mention)
                    }
                    None => with_bates_number(sql, None, mention, schema),
                };
                let query = query.map_err(|miss| match miss {
                    Miss::Unknown { message, suggestion } => refusal(mention, message, suggestion),
                    Miss::Failed(cause) => cause.into(),
                })?;
                found.insert(key, query);
            }
            Ok::<_, ServiceError>(())
        })?;
        parsed.query.fill_lists(&|list, term| found.get(&(list, term.clone())).cloned());
        Ok(())
    }
}

fn with_bates_number(
    sql: &Sql,
    case: Option<Key>,
    mention: &Mention,
    schema: &Schema,
) -> Result<Query, Miss> {
    let documents = produced(sql, case, &mention.term, schema)?;
    if documents.is_empty() && !mention.term.is_any() {
        return Err(Miss::Unknown {
            message: "Nothing has been produced with that number.".into(),
            suggestion: "Check the prefix and the case. A range is `bates:ABC12..ABC40`.".into(),
        });
    }
    Ok(mention.filled(documents))
}

struct Lists<'a> {
    sql: &'a Sql<'a>,
    case: Key,
    schema: &'a Schema,
    tagged: &'a TagCache,
}

impl Lists<'_> {
    fn documents(&self, mention: &Mention) -> Result<Query, Miss> {
        let (sql, term, mut documents) = (self.sql, &mention.term, Vec::new());
        match mention.list {
            List::Note => documents = notes::documents(sql, self.case)?,
            List::Report if term.to_string().contains('/') => {
                return self.number_of_report(mention);
            }
            List::Tag => {
                let all = tags::all(sql, self.case)?;
                let known = all.iter().map(|it| (it.name.clone(), it.id));
                let named = self.matching("tag", term, known.collect())?;
                for tag in all.iter().filter(|tag| named.contains(&tag.id)) {
                    let tagged = self.tagged.documents(sql, tag)?;
                    if named.len() == 1 {
                        return Ok(mention.filled_with(tagged));
                    }
                    documents.extend_from_slice(tagged.ids());
                }
            }
            List::Tagging => {
                let id = term.to_string().parse().ok();
                let changed = id.map(|id| taggings::changed(sql, self.case, id)).transpose()?;
                documents = changed.flatten().ok_or_else(|| Miss::Unknown {
                    message: format!("This case has no tagging `{term}`."),
                    suggestion: "Give a tagging's id, or write `tag:NAME`.".into(),
                })?;
            }
            List::Sample | List::Report => {
                let kind = if mention.list == List::Sample { Kind::Sample } else { Kind::Report };
                for kept in self.kept(kind, term)? {
                    documents.extend(kept::documents(sql, kept)?);
                }
            }
            List::Bates => return with_bates_number(sql, Some(self.case), mention, self.schema),
        }
        Ok(mention.filled(documents))
    }

    fn number_of_report(&self, mention: &Mention) -> Result<Query, Miss> {
        let term = &mention.term;
        let unknown = || Miss::Unknown {
            message: format!("No report has the number `{term}`."),
            suggestion:
                "Write `report:NAME`, or as in `report:\"NAME/3/unique\"` a line or `any`, \
                and `hits`, `with_family`, `unique` or `unique_with_family`."
                    .into(),
        };
        let Term::Exact(path) = term else { return Err(unknown()) };
        let (name, part) = path.split_once('/').ok_or_else(unknown)?;
        let report = self.kept(Kind::Report, &Term::Exact(name.trim().to_owned()))?[0];
        let documents = mention.filled(kept::part(self.sql, report, part)?.ok_or_else(unknown)?);
        let Some(Ok(line)) = part.split('/').next().map(str::parse) else { return Ok(documents) };
        let optional = term_on_line(self.sql, report, line, self.schema)?.into_iter().collect();
        Ok(Query::Preferring { required: Box::new(documents), optional })
    }

    fn kept(&self, kind: Kind, term: &Term) -> Result<Vec<Key>, Miss> {
        let known = kept::all(self.sql, self.case, kind)?.into_iter().map(|it| (it.name, it.id));
        self.matching(kind.name(), term, known.collect())
    }

    /// Only a lone `*` may match none.
    fn matching(
        &self,
        noun: &str,
        term: &Term,
        known: Vec<(String, Key)>,
    ) -> Result<Vec<Key>, Miss> {
        let matcher = TermMatcher::new(term, self.schema.stemming).ok();
        let matches = |name: &str| matcher.as_ref().is_some_and(|it| it.matches(&fold_value(name)));
        let found: Vec<Key> =
            known.iter().filter(|(name, _)| matches(name)).map(|it| it.1).collect();
        if !found.is_empty() || term.is_any() {
            return Ok(found);
        }
        let names: Vec<&str> = known.iter().map(|(name, _)| name.as_str()).collect();
        let message = format!("This case has no {noun} `{term}`.");
        Err(Miss::Unknown { message, suggestion: suggest(noun, &term.to_string(), &names) })
    }
}

/// Names those that are spelt nearly so or hold what was typed, or else the first few.
pub(super) fn suggest(noun: &str, typed: &str, names: &[&str]) -> String {
    let (typed, folded) = (fold_value(typed), names.iter().map(|name| fold_value(name)));
    let folded: Vec<String> = folded.collect();
    let nearest = closest(&typed, folded.iter().map(String::as_str));
    let is_near = |name: &String| name.contains(&typed) || nearest == Some(name);
    let near: Vec<&str> =
        names.iter().zip(&folded).filter(|(_, it)| is_near(it)).map(|(name, _)| *name).collect();
    let cited = |names: &[&str], between| {
        let cited = names.iter().take(MOST_NAMES_SHOWN).map(|name| format!("`{noun}:\"{name}\"`"));
        cited.collect::<Vec<_>>().join(between)
    };
    match (near.len(), names.len()) {
        (_, 0) => format!("It has no {noun}s yet."),
        (0, ..=MOST_NAMES_SHOWN) => format!("It has {}.", cited(names, ", ")),
        (0, _) => format!("It has {} and more.", cited(names, ", ")),
        _ => format!("Did you mean {}?", cited(&near, " or ")),
    }
}
