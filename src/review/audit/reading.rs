//! Filtering the trail, and checking its chain.

use std::str::FromStr;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Entry;
use super::entry::{SELECT, spell_time};
use crate::review::database::ToValue;
use crate::review::{DatabaseError, Key, Sql};
use crate::text::fold_value;

const ENTRIES_PER_READ: u64 = 5_000;

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub account: Option<String>,
    pub case: Option<Key>,
    /// `tag` stands for `tag.add` and `tag.remove` too.
    pub action: Option<String>,
    /// Somewhere in the detail.
    pub text: Option<String>,
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
}

/// Up to `limit` entries beyond the one numbered `after`, in either direction.
pub fn entries(
    sql: &Sql,
    filter: &Filter,
    is_newest_first: bool,
    after: Option<u64>,
    limit: u64,
) -> Result<Vec<Entry>, DatabaseError> {
    if filter.account.is_none() && filter.text.is_none() {
        return select(sql, filter, is_newest_first, after, limit);
    }
    // SQLite knows the letter case only of ASCII, so these two are compared here.
    let account = filter.account.as_deref().map(fold_value);
    let text = filter.text.as_deref().map(|text| {
        let quoted = serde_json::Value::from(text).to_string();
        fold_value(&quoted[1..quoted.len() - 1])
    });
    let is_wanted = |entry: &Entry| {
        account.as_ref().is_none_or(|account| fold_value(&entry.account) == *account)
            && text.as_ref().is_none_or(|text| fold_value(&entry.detail).contains(text.as_str()))
    };
    let (mut found, mut after) = (Vec::new(), after);
    while (found.len() as u64) < limit {
        let read = select(sql, filter, is_newest_first, after, ENTRIES_PER_READ)?;
        let Some(last) = read.last() else { break };
        after = Some(last.number);
        found.extend(read.into_iter().filter(is_wanted));
    }
    found.truncate(limit as usize);
    Ok(found)
}

/// By case, action and time.
fn select(
    sql: &Sql,
    filter: &Filter,
    is_newest_first: bool,
    after: Option<u64>,
    limit: u64,
) -> Result<Vec<Entry>, DatabaseError> {
    let (beyond, order) = if is_newest_first { ("<", "DESC") } else { (">", "ASC") };
    let literal = |text: &str| text.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    let texts = [
        ("case_id = $", filter.case.map(String::from)),
        ("action || '.' LIKE $ ESCAPE '!'", filter.action.as_deref().map(|it| literal(it) + ".%")),
        ("time >= $", filter.from.map(spell_time)),
        ("time < $", filter.before.map(spell_time)),
    ];
    let after = after.unwrap_or(if is_newest_first { u64::MAX } else { 0 });
    let mut query = format!("{SELECT} WHERE number {beyond} $1");
    let mut parameters: Vec<&dyn ToValue> = vec![&after, &limit];
    for (condition, text) in &texts {
        let Some(text) = text else { continue };
        parameters.push(text);
        query += &format!(" AND {}", condition.replace('$', &format!("${}", parameters.len())));
    }
    sql.query(&format!("{query} ORDER BY number {order} LIMIT $2"), &parameters, Entry::read)
}

/// The number and hash of an entry, as `NUMBER:HASH`. Kept elsewhere, it proves all up to there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Anchor {
    number: u64,
    hash: String,
}

impl FromStr for Anchor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (number, hash) = text.trim().split_once(':')?;
            let is_hash = hash.len() == 64 && hash.bytes().all(|it| it.is_ascii_hexdigit());
            let number = number.parse().ok().filter(|number| is_hash && *number > 0)?;
            Some(Self { number, hash: hash.to_lowercase() })
        };
        read().ok_or("expected NUMBER:HASH, as an earlier check gave it")
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Verdict {
    pub intact: bool,
    /// How many entries were found to be in order, from the first.
    pub entries: u64,
    /// `NUMBER:HASH` of the last of those. Keep it elsewhere, and give it to a later check.
    pub anchor: Option<String>,
    pub fault: Option<String>,
}

pub fn verify(sql: &Sql, anchor: Option<&Anchor>) -> Result<Verdict, DatabaseError> {
    let (mut number, mut hash) = (0, String::new());
    let fault = 'chain: loop {
        let read = entries(sql, &Filter::default(), false, Some(number), ENTRIES_PER_READ)?;
        if read.is_empty() {
            let beyond = anchor.filter(|anchor| anchor.number > number);
            break beyond
                .map(|it| format!("The trail ends before the anchor's entry {}.", it.number));
        }
        for entry in read {
            let due = number + 1;
            if entry.number != due {
                break 'chain Some(format!("Entry {due} is missing."));
            }
            if entry.hash != entry.due_hash() {
                break 'chain Some(format!("Entry {due} has been changed."));
            }
            if entry.previous != hash {
                break 'chain Some(format!("Entry {due} does not follow from the one before."));
            }
            if anchor.is_some_and(|anchor| anchor.number == due && anchor.hash != entry.hash) {
                break 'chain Some(format!(
                    "Entry {due} does not have the anchor's hash: the trail has been rewritten."
                ));
            }
            (number, hash) = (due, entry.hash);
        }
    };
    let anchor = (number > 0).then(|| format!("{number}:{hash}"));
    Ok(Verdict { intact: fault.is_none(), entries: number, anchor, fault })
}
