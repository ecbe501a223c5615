//! Imports and searches go on while the active NameNode steps down, dies and hangs.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use super::site::{Site, URL};
use super::{USES_JAVA, assert_says};
use crate::program::{Mailquarry, accounts, mbox, numbered};
use crate::serving::Server;
use crate::waiting::wait_until;

const BATCH: usize = 12;

#[derive(Default)]
struct Load {
    is_over: AtomicBool,
    /// How many messages the importer that is ahead has been told are stored and indexed.
    imported: AtomicUsize,
    /// The server's last total.
    found: AtomicUsize,
}

/// Ends the load when any of its threads ends, even by a panic.
struct Ending<'a>(&'a Load);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
    }
}

impl Load {
    /// Commits each message by itself. Returns how many of them were new.
    fn import(&self, program: &Mailquarry) -> u64 {
        let (_ending, mut added) = (Ending(self), 0);
        for start in (0..).step_by(BATCH).take_while(|_| !self.is_over.load(SeqCst)) {
            program.write("ada.mbox", mbox((start..start + BATCH).map(numbered)));
            let summary = program.json(&["import", "ada.mbox", "--shard-size", "1"]);
            let [read, new, known, ..] = accounts(&summary);
            assert_eq!([read, new + known], [BATCH as u64; 2]);
            self.imported.fetch_max(start + BATCH, SeqCst);
            added += new;
        }
        added
    }

    fn search(&self, server: &Server) {
        let _ending = Ending(self);
        while !self.is_over.load(SeqCst) {
            let answer = server.get("/api/v1/search?q=note&sort=newest").json();
            let total = answer["total"].as_u64().unwrap() as usize;
            assert!(total >= self.found.swap(total, SeqCst), "the total fell to {total}");
            if let Some(id) = answer["hits"][0]["id"].as_str() {
                let subject = answer["hits"][0]["subject"].as_str().unwrap();
                let raw = server.get(&format!("/api/v1/messages/{id}/raw")).text();
                assert_eq!(raw, numbered(subject["note ".len()..].parse().unwrap()));
            }
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Waits until mail that was not yet begun has been imported and found.
    fn await_progress(&self) {
        let before = self.imported.load(SeqCst);
        wait_until("more mail is found", || {
            assert!(!self.is_over.load(SeqCst), "an import or a search failed");
            self.imported.load(SeqCst) > before && self.found.load(SeqCst) > before + BATCH
        });
    }
}

#[test]
#[ignore = "needs a pair of NameNodes: run scripts/test-hdfs-sites"]
fn no_commit_is_lost_or_doubled_and_no_search_fails_as_the_active_name_node_changes() {
    let mut site = Site::start(false);
    let archive = format!("{URL}/archive");
    let mut programs = [(); 3].map(|()| site.client(&archive));
    programs[0].write("ada.mbox", mbox((0..1).map(numbered)));
    programs[0].run(&["import", "ada.mbox"]);
    for program in &mut programs {
        program.set("MAILQUARRY_HDFS_TIMEOUT", "45");
    }
    let [reader, importers @ ..] = &programs;
    let (server, load) = (Server::start(reader, &[]), Load::default());

    let added: u64 = thread::scope(|scope| {
        let (ending, load) = (Ending(&load), &load);
        let importers = importers.each_ref().map(|it| scope.spawn(move || load.import(it)));
        scope.spawn(|| load.search(&server));
        load.await_progress();
        site.fail_over_to(1);
        load.await_progress();
        site.kill(1);
        load.await_progress();
        // Java's client waits for a silent NameNode for as long as its connection is open.
        if !USES_JAVA {
            site.restart(1);
            site.freeze(0);
            load.await_progress();
        }
        drop(ending);
        importers.map(|importer| importer.join().unwrap()).iter().sum()
    });

    let count = load.imported.load(SeqCst);
    assert_eq!(added + 1, count as u64);
    site.kill(if USES_JAVA { 1 } else { 0 });
    reader.assert_numbered_once(count);
    assert_eq!(reader.json(&["verify"])["intact"], count);
    assert_eq!(server.get("/api/v1/search?q=note").json()["total"], count);
    if !USES_JAVA {
        a_missing_active_name_node_is_named_as_the_cause(site);
    }
}

/// The first NameNode is dead, and the second active.
fn a_missing_active_name_node_is_named_as_the_cause(mut site: Site) {
    site.restart(0);
    let standby = site.client(&format!("{}/archive", site.url_of(0)));
    assert_says(&standby.complaint(1, &["status"]), &["no NameNode at localhost", "nameservice"]);

    site.kill(0);
    site.kill(1);
    let mut program = site.client(&format!("{URL}/archive"));
    program.set("MAILQUARRY_HDFS_TIMEOUT", "8");
    assert_says(&program.complaint(1, &["search", "*"]), &["NameNode at prod", "unreachable"]);
}
