use std::time::Duration;

use clap::Args;

use super::compact::{DEFAULT_GRACE_SECONDS, write_merges};
use super::criteria::seconds;
use super::failure::{Failure, Outcome};
use super::intake::{with_progress, with_watched_progress, write_index_summary};
use super::output::{self, tell};
use super::spark::SparkFlags;
use crate::maintain::CompactOptions;
use crate::model::counted;
use crate::service::{Service, Site, Watcher};

#[derive(Args)]
pub struct Arguments {
    /// Keep running: attach new files in attached folders, index new mail, and compact
    #[arg(long, conflicts_with_all = ["json", "spark"])]
    watch: bool,
    /// The pause between two looks
    #[arg(long, requires = "watch", value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    interval: Duration,
    /// As for `compact`
    #[arg(long, requires = "watch", value_name = "SECONDS", default_value_t = DEFAULT_GRACE_SECONDS)]
    grace: u64,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    spark: SparkFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let service = Service::open(site)?;
        if self.watch {
            return self.watch(&service);
        }
        let finished = with_watched_progress(&service, "Index", |it| match self.spark.chosen() {
            Some(spark) => service.index_on_spark(&spark, it),
            None => service.index(it),
        })?;
        output::print_either(self.json, &finished, |out| {
            write_index_summary(out, &finished.report, finished.seconds)
        })?;
        Ok(Outcome::unless(finished.report.unreadable))
    }

    /// It may be killed at any moment, like every other command.
    fn watch(&self, service: &Service) -> Result<Outcome, Failure> {
        let options = CompactOptions {
            grace: Duration::from_secs(self.grace),
            is_thrifty: true,
            drops_previous: false,
        };
        let (mut watcher, mut last_error) = (Watcher::default(), String::new());
        tell("Watching for new mail. Ctrl+C stops.");
        loop {
            match with_progress(|progress| {
                Ok(service.watch_once(&mut watcher, options, progress)?)
            }) {
                Ok(finished) => {
                    last_error.clear();
                    let round = finished.report;
                    output::print(|out| {
                        if round.attached > 0 {
                            writeln!(out, "Attached {}.", counted(round.attached, "message"))?;
                        }
                        if round.index.indexed > 0 {
                            write_index_summary(out, &round.index, finished.seconds)?;
                        }
                        Ok(write_merges(out, &round.compaction)?)
                    })?;
                }
                // A store that is away may come back, so say it once and go on.
                Err(error) if error.to_string() != last_error => {
                    last_error = error.to_string();
                    output::warn(&[format!("{last_error}; trying again")]);
                }
                Err(_) => {}
            }
            std::thread::sleep(self.interval);
        }
    }
}
