use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::{Failure, Outcome};
use super::intake::{read_text_file, with_progress, with_watched_progress, write_index_summary};
use super::output::{self, tell};
use crate::maintain::batch::{Committed, Scope, Task, TaskResult, read_line};
use crate::model::{Notice, Progress, Version, counted};
use crate::service::{Service, Site, goal_for_schema};

#[derive(Subcommand)]
pub enum Command {
    /// Print a line of JSON for each task that is needed to index the pending mail
    Plan(PlanArguments),
    /// Do tasks of a plan: write their segments to the archive, and print a result for each
    Task(TaskArguments),
    /// Make the mail of results searchable, unless it is already
    Commit(CommitArguments),
}

#[derive(Args)]
pub struct PlanArguments {
    /// How many tasks can run at a time. There are more of them if the work is large
    #[arg(long, value_name = "N", default_value = "1")]
    workers: NonZeroU32,
    /// Plan to merge each period's small segments instead, as the last round
    #[arg(long)]
    merge: bool,
    /// Begin a new generation, or go on with an unfinished one. `reindex` switches to it later
    #[arg(long, conflicts_with_all = ["generation", "merge"])]
    reindex: bool,
    /// The new generation's schema
    #[arg(long, requires = "reindex", value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Plan for this generation alone [default: the live one, and the same mail in the next]
    #[arg(long, value_name = "NUMBER")]
    generation: Option<u32>,
    /// Leave out mail that was archived after this catalog version
    #[arg(long, value_name = "VERSION")]
    through: Option<u64>,
}

#[derive(Args)]
pub struct TaskArguments {
    /// A file with lines of a plan, or - for standard input
    #[arg(default_value = "-")]
    plan: PathBuf,
    /// Do only the task with this number, counted from 1
    #[arg(long, value_name = "N")]
    number: Option<u64>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU32>,
    /// Read one task from standard input, and give up as soon as that is closed
    #[arg(long, conflicts_with_all = ["plan", "number"])]
    tethered: bool,
}

#[derive(Args)]
pub struct CommitArguments {
    /// Files with what tasks printed, or - for standard input
    #[arg(default_value = "-")]
    results: Vec<PathBuf>,
    /// Afterwards name the tasks of this plan whose mail is still pending, and then exit with 3
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        match self {
            Self::Plan(arguments) => arguments.run(site),
            Self::Task(arguments) => arguments.run(site),
            Self::Commit(arguments) => arguments.run(site),
        }
    }
}

impl PlanArguments {
    fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let (service, mut generation) = (Service::open(site)?, self.generation);
        if self.reindex {
            let goal = goal_for_schema(self.schema.as_deref().map(read_text_file).transpose()?)?;
            let begin = |_: &dyn Progress| service.begin_reindex(&goal);
            let number = with_watched_progress(&service, "Begin a reindex", begin)?.report;
            tell(format_args!("The plan is for generation {number}."));
            generation = Some(number);
        }
        let scope = Scope { generation, through: self.through.map(Version) };
        let tasks = service.plan_tasks(scope, self.workers.get().into(), self.merge)?;
        output::print(|out| tasks.iter().try_for_each(|task| write_line(out, task)))
    }
}

impl TaskArguments {
    fn run(self, site: &Site) -> Result<Outcome, Failure> {
        if let Some(threads) = self.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get() as usize);
            pool.build_global().map_err(|error| Failure::Other(error.to_string()))?;
        }
        let text = if self.tethered { tether()? } else { read_text_file(&self.plan)? };
        let mut tasks = read_plan(&self.plan, &text)?;
        if let Some(number) = self.number {
            tasks.retain(|it| it.heading.task == number);
            if tasks.is_empty() {
                return Err(Failure::Usage(format!("the plan has no task {number}")));
            }
        }
        let service = Service::open(site)?;
        for task in tasks {
            let result = with_progress(|progress| Ok(service.run_batch_task(task, progress)?))?;
            output::print(|out| write_line(out, &result.report))?;
        }
        Ok(Outcome::Done)
    }
}

/// Returns the first line of standard input. Its end means that whoever awaits the result has gone.
fn tether() -> Result<String, Failure> {
    let mut line = String::new();
    let read = io::stdin().read_line(&mut line);
    read.map_err(|cause| Failure::Other(format!("cannot read the task: {cause}")))?;
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        tell("The task was given up, because its input was closed.");
        std::process::exit(1);
    });
    Ok(line)
}

#[derive(Serialize)]
struct CommitReport {
    #[serde(flatten)]
    committed: Committed,
    /// Null without `--plan`.
    unfinished: Option<Vec<u64>>,
}

impl CommitArguments {
    fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let service = Service::open(site)?;
        let plan = self.plan.as_deref().map(|path| read_plan(path, &read_text_file(path)?));
        let plan = plan.transpose()?;
        let finished = with_progress(|progress| {
            let (mut results, mut unreadable) = (Vec::<TaskResult>::new(), 0);
            for path in &self.results {
                // A task that was killed may leave half a line, which must not hold up the others.
                for line in lines(path, &read_text_file(path)?, "result") {
                    match line {
                        Ok(result) => results.push(result),
                        Err(reason) => {
                            unreadable += 1;
                            progress.notice(Notice::Warning(reason));
                        }
                    }
                }
            }
            let mut committed = service.commit_results(&results, progress)?;
            committed.refused += unreadable;
            let unfinished = plan.map(|it| service.unfinished_tasks(&it)).transpose()?;
            Ok(CommitReport { committed, unfinished })
        })?;
        let report = &finished.report;
        output::print_either(self.json, &finished, |out| report.write(out, finished.seconds))?;
        let unfinished = report.unfinished.iter().flatten().count() as u64;
        let Committed { refused, index, .. } = &report.committed;
        Ok(Outcome::unless(refused + index.unreadable + unfinished))
    }
}

impl CommitReport {
    fn write(&self, out: &mut dyn Write, seconds: f64) -> io::Result<()> {
        let Committed { index, merged, repeated, refused, pending } = &self.committed;
        write_index_summary(out, index, seconds)?;
        if merged.from > 0 {
            writeln!(out, "Merged {} into {}.", counted(merged.from, "segment"), merged.into)?;
        }
        for (title, count, noun) in [
            ("Already indexed", repeated, "result"),
            ("Not used", refused, "result"),
            ("Left for other results or another plan", pending, "message"),
        ] {
            if *count > 0 {
                writeln!(out, "{title}: {}.", counted(*count, noun))?;
            }
        }
        let numbers: Vec<String> = self.unfinished.iter().flatten().map(u64::to_string).collect();
        if !numbers.is_empty() {
            writeln!(out, "Unfinished tasks: {}.", numbers.join(", "))?;
        }
        Ok(())
    }
}

fn read_plan(path: &Path, text: &str) -> Result<Vec<Task>, Failure> {
    lines(path, text, "task").into_iter().collect::<Result<_, _>>().map_err(Failure::Usage)
}

fn lines<T: DeserializeOwned>(path: &Path, text: &str, noun: &str) -> Vec<Result<T, String>> {
    let name = if path == Path::new("-") { Path::new("the input") } else { path }.display();
    let read = |(line, number): (&str, u64)| {
        read_line(line).map_err(|why| format!("line {number} of {name} is not a {noun}: {why}"))
    };
    text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).map(read).collect()
}

fn write_line(out: &mut dyn Write, value: &impl Serialize) -> Result<(), Failure> {
    serde_json::to_writer(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}
