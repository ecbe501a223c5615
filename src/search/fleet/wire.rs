//! What a front server and a searcher send each other.
//!
//! A request is four lines: [`build`], then as JSON a [`Scene`], the task and the periods. A reply
//! is two: [`build`], and a [`Reply`]. Both ends refuse any first line but their own, since another
//! release may match or rank otherwise.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{ContentHash, Period, Version};
use crate::query::Query;
use crate::search::Stop;
use crate::search::budget::Allowance;

const PROTOCOL: u32 = 1;
const LONGEST_BUILD: usize = 80;

fn build() -> String {
    format!("mailquarry {}, protocol {PROTOCOL}", env!("CARGO_PKG_VERSION"))
}

/// All that a task's answer depends on, besides the task and the periods.
#[derive(Serialize, Deserialize)]
pub struct Scene {
    pub task: String,
    pub version: Version,
    /// Commits are chained and hold random ids, so no other archive or history has this hash.
    pub catalog: Option<ContentHash>,
    pub generation: u32,
    pub allowance: Allowance,
    pub as_of: Option<Version>,
    pub since: Option<Version>,
    pub case: Option<CaseScope>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseScope(#[serde(with = "crate::query::flat")] pub Query);

/// It repeats what it is for, so that no answer to anything else can be taken for it.
#[derive(Serialize, Deserialize)]
pub struct Reply<A> {
    pub catalog: Option<ContentHash>,
    pub periods: Vec<Period>,
    pub outcome: Result<A, Stop>,
}

pub fn begin() -> Vec<u8> {
    build().into_bytes()
}

pub fn add_line(message: &mut Vec<u8>, content: &impl Serialize) -> Result<(), String> {
    message.push(b'\n');
    serde_json::to_writer(message, content).map_err(|error| error.to_string())
}

pub struct Lines<'a>(&'a [u8]);

impl<'a> Lines<'a> {
    /// `sender` and `receiver` are for the error.
    pub fn of(message: &'a [u8], sender: &str, receiver: &str) -> Result<Self, String> {
        let (mut lines, own) = (Self(message), build());
        match str::from_utf8(lines.next_line()) {
            Ok(theirs) if theirs == own => Ok(lines),
            Ok(theirs) if theirs.starts_with("mailquarry ") && theirs.len() < LONGEST_BUILD => {
                Err(format!("{sender} runs {theirs}, and {receiver} runs {own}"))
            }
            _ => Err(format!("{sender} does not speak mailquarry's protocol")),
        }
    }

    /// The error quotes nothing of the line, which may hold mail.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        serde_json::from_slice(self.next_line())
            .map_err(|error| format!("a message cannot be read at byte {}", error.column()))
    }

    fn next_line(&mut self) -> &'a [u8] {
        let (line, rest) = self.0.split_at(memchr::memchr(b'\n', self.0).unwrap_or(self.0.len()));
        self.0 = rest.get(1..).unwrap_or_default();
        line
    }
}
