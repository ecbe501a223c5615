use std::io::{self, Write};

use clap::Args;
use console::style;
use jiff::tz::TimeZone;

use super::arguments::choice;
use super::criteria::{CriteriaFlags, describe};
use super::failure::{Failure, Outcome};
use super::output::{self, marked, one_line};
use crate::export::{Cell, Table};
use crate::index::Facet;
use crate::model::{PeriodLength, counted, grouped};
use crate::search::{AttachmentRef, Facets, Hit, Sort};
use crate::service::{HitStream, SearchRequest, SearchResponse, Service, Site};

const EXAMPLES: &str = "Examples:
  mailquarry search '\"price cap\" from:@acme.example after:2023-01-01'
  mailquarry search --syntax dtsearch '(delet! or destroy!) w/5 ledger' --dedupe
  mailquarry search '*' --limit 0 --facet custodian --histogram month
  mailquarry search -- '-custodian:ada invoice'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Words, "phrases", AND, OR, NOT, W/5, wild*cards and fields such as from: and after:
    query: String,
    #[arg(hide = true)]
    further_words: Vec<String>,
    /// relevance, newest, oldest, or a custom field as NAME or NAME:desc
    #[arg(long, default_value = "relevance", value_parser = choice::<Sort>)]
    sort: Sort,
    /// How many hits to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
    /// List every hit
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Go on from the next_cursor of an earlier --json answer
    #[arg(long)]
    cursor: Option<String>,
    /// Print only the total
    #[arg(long, conflicts_with_all = ["facets", "histogram"])]
    count: bool,
    /// Count the hits by custodian, sender, recipient, domain, folder, label, bucket, filetype,
    /// problem or a custom field
    #[arg(long = "facet", value_name = "NAME", value_delimiter = ',', value_parser = choice::<Facet>)]
    facets: Vec<Facet>,
    /// How many values of each facet to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    facet_limit: usize,
    /// Count the hits by day, week, month or year, in the time zone
    #[arg(long, value_name = "INTERVAL", value_parser = choice::<PeriodLength>)]
    histogram: Option<PeriodLength>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    criteria: CriteriaFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        if !self.further_words.is_empty() {
            return Err(Failure::Usage(format!(
                "put the whole query in quotes: '{} {}'",
                self.query,
                self.further_words.join(" ")
            )));
        }
        let Self { query, sort, cursor, facets, facet_limit, histogram, .. } = self;
        let limit = if self.count {
            0
        } else if self.all {
            usize::MAX
        } else {
            self.limit
        };
        let request = SearchRequest {
            query,
            criteria: self.criteria.into(),
            sort,
            limit,
            cursor,
            facets,
            facet_limit,
            histogram,
        };
        let service = Service::open(site)?;
        let (response, stream) = service.stream(&request)?;
        output::warn(&response.warnings);
        if self.count {
            output::warn(unsearchable_note(&response).as_slice());
            return output::print(|out| Ok(writeln!(out, "{}", response.total)?));
        }
        output::print(|out| {
            if self.json {
                write_json(out, &response, stream)
            } else {
                write_results(out, &response, stream)
            }
        })
    }
}

fn unsearchable_note(response: &SearchResponse) -> Option<String> {
    let count = counted(response.unsearchable, response.stamp.scope.noun());
    (response.unsearchable > 0).then(|| {
        format!("Not fully searchable: {count} within these custodians and dates. See problem:*.")
    })
}

/// Hits are written as they are loaded, so that `--all` needs no more memory than a page.
fn write_json(
    out: &mut dyn Write,
    response: &SearchResponse,
    mut stream: HitStream,
) -> Result<(), Failure> {
    let head = serde_json::to_value(response).map_err(io::Error::from)?;
    writeln!(out, "{{")?;
    for (key, value) in head.as_object().into_iter().flatten() {
        if key != "hits" && key != "next_cursor" {
            writeln!(out, "  \"{key}\": {value},")?;
        }
    }
    write!(out, "  \"hits\": [")?;
    let mut separator = "";
    while let Some(hits) = stream.next_hits()? {
        for hit in hits {
            write!(out, "{}\n    ", std::mem::replace(&mut separator, ","))?;
            out.write_all(&serde_json::to_vec(&hit).map_err(io::Error::from)?)?;
        }
    }
    Ok(writeln!(
        out,
        "\n  ],\n  \"next_cursor\": {}\n}}",
        serde_json::Value::from(stream.cursor())
    )?)
}

fn write_results(
    out: &mut dyn Write,
    response: &SearchResponse,
    mut stream: HitStream,
) -> Result<(), Failure> {
    let (zone, mut listed) = (stream.zone().clone(), 0);
    while let Some(hits) = stream.next_hits()? {
        listed += hits.len() as u64;
        hits.iter().try_for_each(|hit| write_hit(out, hit, &zone))?;
    }
    write_facets(out, &response.facets)?;
    let total = style(counted(response.total, response.stamp.scope.noun())).bold();
    write!(out, "{total} for {}", one_line(&response.reading))?;
    if 0 < listed && listed < response.total {
        write!(out, " ({} listed; --limit or --all lists more)", grouped(listed))?;
    }
    writeln!(out, "\n{}", style(describe(&response.stamp)).dim())?;
    Ok(unsearchable_note(response)
        .map_or(Ok(()), |note| writeln!(out, "{}", style(note).yellow()))?)
}

fn write_hit(out: &mut dyn Write, hit: &Hit, zone: &TimeZone) -> io::Result<()> {
    let subject = if hit.subject.is_empty() {
        "(no subject)".to_owned()
    } else {
        marked(&hit.subject_parts, one_line)
    };
    match &hit.name {
        Some(name) => writeln!(out, "{} attached to: {subject}", style(one_line(name)).bold())?,
        None => writeln!(out, "{}", style(subject).bold())?,
    }
    let (from, mut to) =
        (one_line(&hit.from.to_string()), output::people(&hit.to[..hit.to.len().min(1)]));
    if hit.to.len() > 1 {
        to += &format!(" and {} more", hit.to.len() - 1);
    }
    let arrow = if to.is_empty() { "" } else { " → " };
    writeln!(out, "  {}  {from}{arrow}{to}", style(output::date(hit.date, zone)).green())?;
    let name = |attachment: &AttachmentRef| {
        if attachment.name.is_empty() { "(no name)".to_owned() } else { one_line(&attachment.name) }
    };
    if !hit.snippet.is_empty() {
        let source =
            hit.snippet_from.as_ref().map(|it| format!("[{}] ", name(it))).unwrap_or_default();
        writeln!(out, "  {}{}", style(source).cyan(), marked(&hit.snippet_parts, one_line))?;
    }
    let matched: Vec<String> =
        hit.matched_attachments.iter().filter(|it| it.id != hit.id).map(name).collect();
    if !matched.is_empty() {
        writeln!(out, "  matched in: {}", style(matched.join(", ")).cyan())?;
    }
    for (name, values) in &hit.fields {
        writeln!(out, "  {} {}", style(format!("{name}:")).dim(), output::field_values(values))?;
    }
    let mut facts = vec![
        hit.id.to_string(),
        one_line([&hit.custodian, "/", &hit.folder].concat().trim_end_matches('/')),
    ];
    facts.extend(
        (!hit.attachments.is_empty()).then(|| counted(hit.attachments.len() as u64, "attachment")),
    );
    facts.extend((hit.duplicates > 0).then(|| {
        format!(
            "{} with {}",
            counted(hit.duplicates, "duplicate"),
            one_line(&hit.duplicate_custodians.join(", "))
        )
    }));
    writeln!(out, "  {}\n", style(facts.join("  ")).dim())
}

fn write_facets(out: &mut dyn Write, facets: &Facets) -> io::Result<()> {
    let row =
        |value: &dyn ToString, count: u64| vec![Cell::Number(count), Cell::Text(value.to_string())];
    for (facet, counted) in &facets.facets {
        let mut rows: Vec<_> = counted.values.iter().map(|it| row(&it.value, it.count)).collect();
        let unlisted = counted.distinct - counted.values.len() as u64;
        rows.extend((unlisted > 0).then(|| {
            vec![
                Cell::text(""),
                Cell::text(format!("({} more; see --facet-limit)", grouped(unlisted))),
            ]
        }));
        rows.extend((counted.missing > 0).then(|| row(&"(none)", counted.missing)));
        output::write_rows(out, &["Hits", facet.name()], &rows, 2)?;
        writeln!(out)?;
    }
    if let Some(histogram) = &facets.histogram {
        let most = histogram.buckets.iter().map(|bucket| bucket.count).max().unwrap_or(1);
        let bar = |count: u64| "▇".repeat((40 * count).div_ceil(most) as usize);
        let mut rows: Vec<_> = histogram
            .buckets
            .iter()
            .map(|it| row(&format!("{}  {}", it.start, bar(it.count)), it.count))
            .collect();
        rows.extend((histogram.undated > 0).then(|| row(&"(undated)", histogram.undated)));
        output::write_table(
            out,
            &Table { name: "Histogram", header: vec!["Hits", "sent from"], rows },
            2,
        )?;
        writeln!(out)?;
    }
    Ok(())
}
