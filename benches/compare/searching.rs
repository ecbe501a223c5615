//! The same queries to each engine: over HTTP from several clients, and proximity in the process.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Ratio;
use crate::java::Java;
use crate::support::workload::{CLASSES, Query, queries, url};
use crate::support::{Outcome, Server, Timing, drive, get, measure, percentile};

const ROUNDS: usize = 9;

/// In real mail Tika and mailquarry may read some text differently, so the totals of up to
/// `most_left_out` queries may differ.
pub fn compare(
    java: &Java,
    folder: &Path,
    seconds: f64,
    most_left_out: usize,
) -> Outcome<Vec<Ratio>> {
    let ours = Server::serving(&folder.join("ours"), &[])?;
    // Another server makes the queries, so that the work of making them is in no figure.
    let all = queries(&Server::serving(&folder.join("ours"), &[])?)?;
    let solr = Server::start(java.solr_server(&folder.join("solr")))?;
    let solr_url = |query: &Query| url(&solr, "solr/mail/select", &query.solr);

    let mut agreed = Vec::new();
    for query in &all {
        let (our_answer, answer) = (get(&query.url(&ours))?, get(&solr_url(query))?);
        let our_total = our_answer["total"].as_u64().ok_or("no total")?;
        let total = answer["response"]["numFound"].as_u64().ok_or("no total")?;
        if total != our_total {
            println!("Left out: {} has {our_total} hits, and {total} in Solr", query.text());
        } else if !have_same_facets(&our_answer, &answer) {
            println!("Left out: {} has other facet counts in Solr", query.text());
        } else {
            agreed.push((query, total));
        }
    }
    println!("\nThe totals of {} queries agree, of {}.\n", agreed.len(), all.len());
    if all.len() - agreed.len() > most_left_out {
        return Err("too many totals differ".into());
    }
    println!(
        "| A second, and p99 | mailquarry | Solr | Solr without snippets |\n|---|---|---|---|"
    );
    let (mut ratios, mut without_snippets) = (Vec::new(), Vec::new());
    let [mut our_memory, mut solr_memory] = [0.0_f64; 2];
    for class in CLASSES {
        let of_class = || agreed.iter().map(|(query, _)| *query).filter(|it| it.class == class);
        let time = |url: &dyn Fn(&Query) -> String| -> Outcome<Timing> {
            let urls: Vec<String> = of_class().map(url).collect();
            drive(&urls, seconds)?;
            drive(&urls, seconds)
        };
        let our_timing = time(&|query| query.url(&ours))?;
        our_memory = our_memory.max(ours.own_megabytes()?);
        let timings = [our_timing, time(&|query| solr_url(query) + "&hl=true")?, time(&solr_url)?];
        solr_memory = solr_memory.max(solr.own_megabytes()?);
        let cells = timings.each_ref().map(|it| format!("{:.0}, {:.0} ms", it.per_second, it.p99));
        println!("| {class} | {} |", cells.join(" | "));
        let ratio = |peer: &str, timing: &Timing| Ratio {
            work: format!("Search, {class}, to {peer}"),
            times: timings[0].per_second / timing.per_second,
        };
        ratios.push(ratio("Solr", &timings[1]));
        without_snippets.push(ratio("Solr, no snippets", &timings[2]));
    }
    ratios.append(&mut without_snippets);
    println!(
        "\nMemory, mapped files aside: mailquarry {our_memory:.0} MB, Solr {solr_memory:.0} MB"
    );
    drop(solr);
    ratios.push(proximity(java, folder, &ours, &agreed)?);
    ratios.push(Ratio { work: "Memory, to Solr".into(), times: solr_memory / our_memory });
    Ok(ratios)
}

/// The counts of each facet's ten commonest values, whose order among equals may differ.
fn have_same_facets(ours: &Value, solr: &Value) -> bool {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
    solr["facet_counts"]["facet_fields"].as_object().into_iter().flatten().all(|(name, pairs)| {
        let our_counts = list(&ours["facets"][name]["values"]).map(|it| it["count"].clone());
        our_counts.take(10).eq(list(pairs).skip(1).step_by(2).take(10))
    })
}

fn proximity(
    java: &Java,
    folder: &Path,
    ours: &Server,
    agreed: &[(&Query, u64)],
) -> Outcome<Ratio> {
    let near: Vec<_> = agreed.iter().filter(|(query, _)| query.interval.is_some()).collect();
    let lines: Vec<&str> = near.iter().filter_map(|(query, _)| query.interval.as_deref()).collect();
    let [index, list] = ["lucene", "intervals"].map(|it| folder.join(it).display().to_string());
    fs::write(&list, lines.join("\n"))?;
    let arguments = java.batch(&["IntervalRounds", &index, &list, &ROUNDS.to_string()]);
    let output = measure("java", &arguments.iter().map(|it| it as _).collect::<Vec<_>>())?.output;
    let (mut our_sum, mut lucene_sum) = (0.0, 0.0);
    for ((query, total), line) in near.iter().zip(output.lines()) {
        let (lucene_total, milliseconds) = line.split_once(' ').ok_or("Lucene gave no time")?;
        if lucene_total.parse::<u64>()? != *total {
            let text = query.text();
            return Err(format!("{text} has {total} hits, and {lucene_total} in Lucene").into());
        }
        let time = |_| Ok(get(&query.url(ours))?["search_ms"].as_f64().ok_or("no time")?);
        our_sum += percentile(&mut (0..ROUNDS).map(time).collect::<Outcome<Vec<f64>>>()?, 50);
        lucene_sum += milliseconds.parse::<f64>()?;
    }
    let [our_mean, lucene_mean] = [our_sum, lucene_sum].map(|sum| sum / near.len() as f64);
    println!("Proximity in the process: mailquarry {our_mean:.2} ms, Lucene {lucene_mean:.2} ms");
    Ok(Ratio { work: "Proximity in the process, to Lucene".into(), times: lucene_sum / our_sum })
}
