//! HDFS, Spark and two searchers together, with a failure in each.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::fleet::{Fleet, comparable};
use crate::hadoop::{Cluster, write_sequence_file};
use crate::program::{EXAMPLES, Mailquarry, numbered};
use crate::serving::{JSON, Server, form};
use crate::spark_cluster::SparkCluster;
use crate::waiting::wait_for;

const ATTACHED: usize = 900;
const ALL: u64 = ATTACHED as u64 + 69;

/// Totals, order, scores, snippets and facets of searches of several kinds, and a term report.
fn answers(server: &Server) -> Vec<Value> {
    let searches: [&[(&str, &str)]; 7] = [
        &[("q", "*"), ("sort", "oldest"), ("limit", "100")],
        &[("q", "note OR eskbridge OR ledger"), ("limit", "50")],
        &[("q", "\"price cap\""), ("dedupe", "true")],
        &[("q", "attachment:lantern"), ("scope", "document")],
        &[("q", "ab* custodian:ben"), ("sort", "newest")],
        &[("q", "(delet! or destroy!) w/10 (ledger or backup)"), ("syntax", "dtsearch")],
        &[("q", "a*"), ("facets", "custodian")],
    ];
    let search = |pairs| server.get(&format!("/api/v1/search?{}", form(pairs)));
    let terms = r#"{"terms": "note\nledger\nab*\nprice w/3 cap"}"#;
    let answers = searches.map(search).into_iter();
    let answers = answers.chain([server.post("/api/v1/report", JSON, terms)]);
    answers.map(|answer| without_versions(comparable(answer.json()))).collect()
}

/// The two archives get their mail in different numbers of commits.
fn without_versions(mut answer: Value) -> Value {
    for key in ["version", "next_cursor"] {
        answer.as_object_mut().unwrap().remove(key);
    }
    answer
}

fn originals(server: &Server, ids: &[&str]) -> Vec<Vec<u8>> {
    let fetch = |id| server.get(&format!("/api/v1/messages/{id}/raw"));
    ids.iter().map(fetch).inspect(|it| assert_eq!(it.status, 200)).map(|it| it.body).collect()
}

#[test]
#[ignore = "needs HDFS and Spark: run scripts/test"]
fn a_cluster_that_loses_an_executor_a_searcher_and_a_datanode_answers_as_one_process_does() {
    let (spark, mut hdfs) = (SparkCluster::start(), Cluster::with(3, 2));
    let (program, local) = (Mailquarry::at(&format!("{}/archive", hdfs.url)), Mailquarry::new());
    for number in 0..ATTACHED {
        let custodian = ["ada", "ben", "cy"][number % 3];
        local.write(&format!("mail/{custodian}_{number}.eml"), numbered(number));
    }
    let old = format!("{}/old", hdfs.url);
    write_sequence_file(&local.path("mail"), &format!("{old}/part-0"), "BLOCK", "deflate");
    for archive in [&program, &local] {
        archive.run(&["attach", &old, "--key-pattern", "{custodian}_*", "--no-index"]);
        archive.run(&["import", EXAMPLES, "--custodians-from-folders", "--no-index"]);
    }
    local.run(&["index"]);
    let alone = Server::start(&local, &[]);
    let everything = local.hits("*", &[]);
    let ids = everything.iter().enumerate().filter(|(number, _)| number % 7 == 0);
    let ids: Vec<&str> = ids.map(|(_, hit)| hit["id"].as_str().unwrap()).collect();
    let (expected, expected_originals) = (answers(&alone), originals(&alone, &ids));
    assert_eq!(expected[0]["total"], ALL);
    assert!(expected[..7].iter().all(|answer| answer["total"] != 0));

    let mut job = spark.submit(&program, &["index"], &["spark.default.parallelism=8"]);
    let held = spark.hold_a_task(&mut job);
    wait_for("the other executor's results are committed", || {
        job.assert_running();
        (program.json(&["status"])["pending"] != ALL).then_some(())
    });
    held.kill_executor();
    assert_eq!(job.finish()["indexed"], ALL);
    assert!(job.log().contains("Lost task"), "{}", job.log());
    drop((held, spark));
    assert_eq!(program.json(&["verify"])["intact"], ALL);

    let mut fleet = Fleet::start(&program, 2);
    let front = fleet.front(&program, &[]);
    assert_eq!(answers(&front), expected);
    let (rounds, last_round) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    std::thread::scope(|scope| {
        let clients = [(); 3].map(|()| {
            scope.spawn(|| {
                while rounds.fetch_add(1, Ordering::SeqCst) < last_round.load(Ordering::SeqCst) {
                    assert_eq!(answers(&front), expected);
                }
            })
        });
        wait_for("the load is on", || {
            let has_failed = clients.iter().any(|client| client.is_finished());
            (has_failed || rounds.load(Ordering::SeqCst) > 3).then_some(())
        });
        fleet.kill(0);
        last_round.store(rounds.load(Ordering::SeqCst) + 6, Ordering::SeqCst);
    });

    hdfs.stop_data_node(0);
    assert!(originals(&front, &ids) == expected_originals);
    assert_eq!(answers(&front), expected);
    // This reads every block of the archive, so also those that the DataNode had.
    assert_eq!(program.json(&["verify"])["intact"], ALL);
    assert_eq!(program.hits("*", &[]), everything);
}
