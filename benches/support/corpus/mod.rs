//! Invented mail: ten years of it, the same for the same size.

mod documents;
mod language;

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Outcome;
use language::{Dice, Topic, word};

/// 1 January 2011.
const FIRST_SECOND: u64 = 1_293_840_000;
const TEN_YEARS: u64 = 315_619_200;
const CUSTODIANS: u64 = 50;
const PEOPLE: u64 = 20_000;
const DOMAINS: u64 = 500;
const REPLY_SHARE: f64 = 0.45;
/// A reply quotes this many messages before it.
const QUOTED: usize = 3;

#[derive(Clone, Copy)]
pub struct Corpus {
    pub messages: u64,
    /// Whether each message has one to three documents attached, all different.
    pub has_attachments: bool,
}

impl Corpus {
    /// One file for each of these messages, under a folder for each custodian.
    pub fn write(self, numbers: Range<u64>, folder: &Path) -> Outcome<()> {
        let write = |number| {
            let (path, message) = self.message(number)?;
            let file = folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            Ok(fs::write(file, message)?)
        };
        numbers.into_par_iter().try_for_each(write)
    }

    fn message(self, number: u64) -> Outcome<(String, String)> {
        let thread: Vec<u64> = std::iter::successors(Some(number), |it| parent(*it)).collect();
        let (topic, mut dice) =
            (Topic::new(thread[thread.len() - 1]), Dice::new("message", number));
        let second = FIRST_SECOND + number * TEN_YEARS / self.messages + dice.below(300);
        let sent = Timestamp::from_second(second as i64)?;
        let date = sent.strftime("%a, %d %b %Y %H:%M:%S +0000");
        let (custodian, is_sent) = (dice.ranked(CUSTODIANS), dice.chance(0.3));
        let (own, other) = (person(custodian), person(dice.ranked(PEOPLE)));
        let (from, to) = if is_sent { (own, other) } else { (other, own) };

        let mut text = String::new();
        for hop in 0..dice.below(4) {
            let (relay, id) = (dice.ranked(40), dice.below(1 << 40));
            writeln!(
                text,
                "Received: from relay{relay}.example by mx{hop}.example id {id:X}; {date}"
            )?;
        }
        writeln!(
            text,
            "Message-ID: <{number}@mail.example>\nDate: {date}\nFrom: {from}\nTo: {to}"
        )?;
        let copied: Vec<_> = (1..dice.ranked(8)).map(|_| person(dice.ranked(PEOPLE))).collect();
        if !copied.is_empty() {
            writeln!(text, "Cc: {}", copied.join(",\n "))?;
        }
        if let Some(parent) = thread.get(1) {
            writeln!(text, "In-Reply-To: <{parent}@mail.example>")?;
        }
        let reply = if thread.len() > 1 { "Re: " } else { "" };
        writeln!(text, "Subject: {reply}{}\nMIME-Version: 1.0", topic.title())?;

        let mut body = String::from("Content-Type: text/plain; charset=utf-8\n\n");
        for (depth, quoted) in thread.iter().take(QUOTED + 1).enumerate() {
            let mut dice = Dice::new("body", *quoted);
            let words = (10.0 * 50f64.powf(dice.fraction())) as usize;
            for line in topic.lines(words, &mut dice) {
                writeln!(body, "{}{line}", "> ".repeat(depth))?;
            }
            body.push('\n');
        }
        match self.has_attachments {
            true => text += &with_attachments(&body, &topic, &mut dice)?,
            false => text += &body,
        }
        let folder = if is_sent { "Sent" } else { "Inbox" };
        let (name, year) = (word(custodian + 100), sent.strftime("%Y"));
        Ok((format!("{name}/{folder}/{year}/{number}.eml"), text))
    }
}

fn parent(number: u64) -> Option<u64> {
    let mut dice = Dice::new("parent", number);
    number.checked_sub(1 + dice.ranked(500)).filter(|_| dice.chance(REPLY_SHARE))
}

/// The custodians come first, and share a domain.
fn person(rank: u64) -> String {
    let mut dice = Dice::new("person", rank);
    let domain = word(if rank < CUSTODIANS { 5000 } else { 5000 + dice.ranked(DOMAINS) });
    let (first, last) = (word(6000 + dice.ranked(800)), word(50_000 + rank));
    format!("{first} {last} <{first}.{last}@{domain}.example>")
}

fn with_attachments(body: &str, topic: &Topic, dice: &mut Dice) -> Outcome<String> {
    let mut text =
        format!("Content-Type: multipart/mixed; boundary=\"=_part\"\n\n--=_part\n{body}");
    for _ in 0..=dice.ranked(3) {
        let words = (200.0 * 25f64.powf(dice.fraction())) as usize;
        let (extension, content) = documents::any(&topic.lines(words, dice), dice)?;
        let name = word(dice.ranked(5000));
        writeln!(
            text,
            "--=_part\nContent-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\
             Content-Disposition: attachment; filename=\"{name}.{extension}\"\n"
        )?;
        for line in content.chunks(57) {
            writeln!(text, "{}", STANDARD.encode(line))?;
        }
    }
    Ok(text + "--=_part--\n")
}
