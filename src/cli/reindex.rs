use std::io::{self, Write};
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use indicatif::DecimalBytes;
use serde_json::json;

use super::criteria::CriteriaFlags;
use super::failure::{Failure, Outcome};
use super::intake::{Finished, read_text_file, with_watched_progress, write_index_summary};
use super::output::{self, one_line, tell};
use super::spark::SparkFlags;
use crate::export::{Cell, Table};
use crate::maintain::spark::Spark;
use crate::maintain::{Goal, ReindexPlan, Rereading, Work};
use crate::model::{DocumentId, counted, grouped};
use crate::service::{Comparison, Reindexed, Service, Site, Switching, goal_for_schema};

/// Of each list of ids. `--json` has them all.
const IDS_SHOWN: usize = 10;

#[derive(Args)]
#[command(group(ArgGroup::new("instead").args(["period", "rollback", "abandon"]).conflicts_with_all(["schema", "no_switch", "compare", "dry_run", "spark"])))]
pub struct Arguments {
    /// The new schema [default: that of an unfinished reindex, else the live one]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Only say what would change and what that would cost
    #[arg(long)]
    dry_run: bool,
    /// Build the new generation and leave the old one live; a later `reindex` switches
    #[arg(long)]
    no_switch: bool,
    /// Show each term's hits under the old generation and the new, without switching
    #[arg(long, value_name = "TERMS_FILE")]
    compare: Option<PathBuf>,
    /// Build only this year, month or day again, or `undated`
    #[arg(long, value_name = "PERIOD", value_delimiter = ',')]
    period: Vec<String>,
    /// Return to the previous generation
    #[arg(long)]
    rollback: bool,
    /// Give up an unfinished reindex
    #[arg(long)]
    abandon: bool,
    /// Switch even if damaged shards leave mail pending that can be searched now
    #[arg(long, conflicts_with_all = ["no_switch", "compare"])]
    accept_gaps: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    criteria: CriteriaFlags,
    #[command(flatten)]
    spark: SparkFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let (service, json) = (Service::open(site)?, self.json);
        let switching = match (self.no_switch || self.compare.is_some(), self.accept_gaps) {
            (true, _) => Switching::No,
            (false, true) => Switching::AcceptingGaps,
            (false, false) => Switching::IfWhole,
        };
        if self.abandon {
            let number = service.abandon_reindex()?;
            return output::print_either(json, &json!({ "abandoned": number }), |out| {
                writeln!(out, "Generation {number} was given up.")
            });
        }
        if self.rollback {
            let finished = with_watched_progress(&service, "Roll the index back", |it| {
                service.roll_back(switching, it)
            })?;
            output::print_either(json, &finished, |out| {
                write_outcome(out, &finished.report, finished.seconds)
            })?;
            return Ok(Outcome::unless(finished.report.index.unreadable));
        }
        if !self.period.is_empty() {
            let finished = with_watched_progress(&service, "Reindex some periods", |it| {
                service.reindex_periods(&self.period, it)
            })?;
            return output::print_either(json, &finished, |out| {
                write_index_summary(out, &finished.report, finished.seconds)
            });
        }
        let goal = goal_for_schema(self.schema.as_deref().map(read_text_file).transpose()?)?;
        let plan = service.plan_reindex(&goal)?;
        if self.dry_run {
            return output::print_either(json, &plan, |out| writeln!(out, "{}", describe(&plan)));
        }
        let spark = self.spark.chosen();
        let Some(terms) = self.compare else {
            return rebuild(&service, "Reindex", &goal, switching, spark.as_ref(), json);
        };
        let terms = read_text_file(&terms)?;
        if plan.work == Work::Nothing {
            return Err(Failure::Usage(
                "that is the live schema; leave --schema out to compare with another generation"
                    .into(),
            ));
        }
        let mut unreadable = 0;
        if goal.schema.is_some() || plan.work == Work::Resume {
            let finished = build(&service, "Reindex", &goal, switching, spark.as_ref())?;
            unreadable = finished.report.index.unreadable;
        }
        let comparison = service.compare(&terms, &self.criteria.into())?;
        output::warn(&comparison.warnings);
        output::print_either(json, &comparison, |out| write_comparison(out, &comparison))?;
        Ok(Outcome::unless(unreadable))
    }
}

/// Says what will happen, does it, and says what came of it.
pub fn rebuild(
    service: &Service,
    title: &str,
    goal: &Goal,
    switching: Switching,
    spark: Option<&Spark>,
    json: bool,
) -> Result<Outcome, Failure> {
    let finished = build(service, title, goal, switching, spark)?;
    output::print_either(json, &finished, |out| {
        write_outcome(out, &finished.report, finished.seconds)
    })?;
    Ok(Outcome::unless(finished.report.index.unreadable))
}

fn build(
    service: &Service,
    title: &str,
    goal: &Goal,
    switching: Switching,
    spark: Option<&Spark>,
) -> Result<Finished<Reindexed>, Failure> {
    tell(describe(&service.plan_reindex(goal)?));
    with_watched_progress(service, title, |it| match spark {
        Some(spark) => service.reindex_on_spark(goal, switching, spark, it),
        None => service.reindex(goal, switching, it),
    })
}

fn describe(plan: &ReindexPlan) -> String {
    let mut lines: Vec<String> =
        plan.changes.iter().map(|change| format!("Change: {}", one_line(change))).collect();
    lines.extend(
        plan.gives_up.map(|number| format!("The unfinished generation {number} is given up.")),
    );
    let attachments = match plan.attachments {
        Rereading::Outdated => "Attachments keep their text, unless an older version read them.",
        Rereading::Pictures => {
            "Only attachments with pictures, or that an older version read, are read again."
        }
        Rereading::All => {
            "Every attachment is read again, because the limits for that have changed."
        }
    };
    let (messages, read, room) = (
        counted(plan.messages, "message"),
        DecimalBytes(plan.shard_bytes),
        DecimalBytes(plan.segment_bytes),
    );
    let cost = format!(
        "{messages} to index, from {read} of shards into about {room} of new segments. {attachments}"
    );
    lines.push(match plan.work {
        Work::Nothing => "This is the live schema already.".to_owned(),
        Work::SwitchOnly => "Nothing needs to be rebuilt.".to_owned(),
        Work::Rebuild => format!("Generation {}: {cost}", plan.generation),
        Work::Resume => format!("Generation {} was begun before: {cost}", plan.generation),
    });
    lines.join("\n")
}

fn write_outcome(out: &mut dyn Write, outcome: &Reindexed, seconds: f64) -> io::Result<()> {
    write_index_summary(out, &outcome.index, seconds)?;
    if outcome.index.reused > 0 {
        writeln!(out, "Kept the text of {}.", counted(outcome.index.reused, "attachment"))?;
    }
    match &outcome.gone {
        None => writeln!(out, "The old generation cannot be read, so its ids were not compared.")?,
        Some(gone) if gone.is_empty() => writeln!(out, "No document id has gone.")?,
        Some(gone) => write_ids(out, "Ids that have gone", gone)?,
    }
    let state = if outcome.live {
        "is live"
    } else {
        "is not live yet; `reindex --compare TERMS_FILE` shows its effect, and `reindex` switches to it"
    };
    writeln!(out, "Generation {} {state}.", outcome.generation)
}

fn write_ids(out: &mut dyn Write, title: &str, ids: &[DocumentId]) -> io::Result<()> {
    if !ids.is_empty() {
        writeln!(out, "{title}: {}", grouped(ids.len() as u64))?;
    }
    ids.iter().take(IDS_SHOWN).try_for_each(|id| writeln!(out, "  {id}"))?;
    if ids.len() > IDS_SHOWN { writeln!(out, "  … (--json lists them all)") } else { Ok(()) }
}

fn write_comparison(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let count = |count: Option<u64>| count.map_or(Cell::text("error"), Cell::Number);
    let rows = comparison.terms.iter().map(|it| {
        vec![
            Cell::text(&it.term),
            count(it.old),
            count(it.new),
            Cell::Number(it.gained.len() as u64),
            Cell::Number(it.lost.len() as u64),
        ]
    });
    output::write_table(
        out,
        &Table {
            name: "Comparison",
            header: vec!["Term", "Old", "New", "Gained", "Lost"],
            rows: rows.collect(),
        },
        5,
    )?;
    for row in
        comparison.terms.iter().filter(|it| it.gained.len() + it.lost.len() + it.errors.len() > 0)
    {
        writeln!(out, "\n{}", one_line(&row.term))?;
        row.errors.iter().try_for_each(|error| writeln!(out, "{}", one_line(error)))?;
        write_ids(out, "Gained", &row.gained)?;
        write_ids(out, "Lost", &row.lost)?;
    }
    let Comparison { old_generation: old, new_generation: new, version, .. } = comparison;
    writeln!(
        out,
        "\nOld is generation {old} and new is generation {new}, both as of catalog version {version}."
    )
}
