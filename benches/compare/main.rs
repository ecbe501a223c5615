//! mailquarry beside Solr with Tika, Lucene and notmuch, on the same cores and the same mail.

mod chart;
mod importing;
mod java;
mod searching;
#[path = "../support/mod.rs"]
pub mod support;

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use support::{Corpus, Outcome, scratch};

/// Of the queries on real mail. Fewer than a class has, so that each is still timed.
const MOST_LEFT_OUT: usize = 32;

/// Compares importing, searching, memory and disk. scripts/compare installs the other programs.
#[derive(Parser)]
struct Arguments {
    /// A folder with a folder for each custodian, and one message to a file
    #[arg(required_unless_present = "generate", conflicts_with = "generate")]
    mail: Option<PathBuf>,
    /// Invent this many messages over ten years
    #[arg(long, value_name = "MESSAGES")]
    generate: Option<u64>,
    /// Attach documents to each invented message
    #[arg(long, requires = "generate")]
    attachments: bool,
    /// notmuch needs hours for a million messages
    #[arg(long)]
    without_notmuch: bool,
    /// How long each class of query is timed, after as long again to warm up
    #[arg(long, default_value_t = 5.0)]
    seconds: f64,
    /// Draw the ratios in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// The folder that paths start from
    #[arg(long, hide = true, default_value = ".")]
    from: PathBuf,
    #[arg(long, hide = true)]
    bench: bool,
}

/// How many times as good mailquarry is at one piece of work.
struct Ratio {
    work: String,
    times: f64,
}

fn main() -> Outcome<()> {
    let arguments = Arguments::parse();
    std::env::set_current_dir(&arguments.from)?;
    let (java, scratch) = (java::Java::build()?, scratch()?);
    let mail = arguments.mail.map_or(Ok(scratch.path().join("mail")), fs::canonicalize)?;
    if let Some(messages) = arguments.generate {
        Corpus { messages, has_attachments: arguments.attachments }.write(0..messages, &mail)?;
    }
    let folder = scratch.path();
    let mut ratios = importing::compare(&java, &mail, folder, !arguments.without_notmuch)?;
    let most_left_out = if arguments.generate.is_some() { 0 } else { MOST_LEFT_OUT };
    ratios.extend(searching::compare(&java, folder, arguments.seconds, most_left_out)?);
    println!("\n| Work | Times as good |\n|---|---|");
    for Ratio { work, times } in &ratios {
        println!("| {work} | {times:.1} |");
    }
    if let Some(file) = arguments.chart {
        fs::write(file, chart::draw(&ratios))?;
    }
    Ok(())
}
