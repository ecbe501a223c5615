use std::fs;

use super::{PATIENT, archive, broad_search, fill, one_process, same, search, server_figure};
use crate::fleet::Fleet;
use crate::hadoop::new_hdfs_folder;
use crate::program::{Mailquarry, eml, mbox, numbered};
use crate::purge::{OLD, SECRET, files_with, import_old_and_new, purge};
use crate::s3::client_of;
use crate::seaweed::Seaweed;
use crate::waiting::wait_until;

const MIB: u64 = 1 << 20;

#[test]
fn each_searcher_warms_its_own_periods_before_it_is_ready_and_new_ones_later() {
    let program = archive(10);
    let (alone, fleet) = (one_process(&program), Fleet::start(&program, 2));
    let open = || [0, 1].map(|number| fleet.figure(number, "open_segments"));
    let (warm, segments) = (open(), server_figure(&alone, "segments"));
    assert!(warm[0] > 0 && warm[1] > 0 && warm[0] + warm[1] == segments, "{warm:?}");
    // The server agrees on whose they are, though its list is in another order and spelling.
    let urls = [format!("{}/", fleet.urls[1]), fleet.urls[0].replace("http://", "")];
    let command = crate::fleet::front_command(&program, &urls, &PATIENT);
    same(&alone, &crate::serving::Server::spawn(&program, command), &broad_search());
    assert_eq!(open(), warm);

    program.write("new.eml", eml("new", "2025-02-02T10:00:00Z", "gas"));
    program.run(&["import", "new.eml"]);
    wait_until("warming", || open().iter().sum::<u64>() == segments + 1);
}

fn search_with_a_small_cache(program: &Mailquarry) {
    fill(program, 11);
    let spread = |number| numbered(number).replace("2020-", &format!("{}-", 2010 + number / 6 % 5));
    program.write("bulk.mbox", mbox((0..1500).map(spread)));
    program.run(&["import", "bulk.mbox"]);
    let fleet = Fleet::start_with(program, 1, |_, command| {
        command.args(["--cache-size", "1"]);
    });
    let (alone, front) = (one_process(program), fleet.front(program, &PATIENT));
    assert!(server_figure(&alone, "segment_bytes") > 2 * MIB);
    for _ in 0..2 {
        assert!((MIB / 2..=MIB).contains(&fleet.figure(0, "open_segment_bytes")));
        same(&alone, &front, &broad_search());
    }
    assert!(fleet.figure(0, "open_segment_bytes") <= MIB);
}

#[test]
fn open_segments_stay_within_the_cache_size() {
    search_with_a_small_cache(&Mailquarry::new());
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn copies_of_remote_segments_stay_within_the_cache_size() {
    let program = Mailquarry::at(&format!("{}/archive", new_hdfs_folder()));
    search_with_a_small_cache(&program);
    let copies = fs::read_dir(program.path("cache-0")).unwrap();
    let bytes: u64 = copies.map(|copy| copy.unwrap().metadata().unwrap().len()).sum();
    assert!((1..=MIB).contains(&bytes), "{bytes}");
}

/// `check_copies` is told whether the purged mail is still in the archive.
fn purge_under_a_searcher(program: &Mailquarry, check_copies: impl Fn(bool)) {
    import_old_and_new(program);
    let fleet = Fleet::start(program, 1);
    let front = fleet.front(program, &PATIENT);
    let total = |query: &str| front.get(&search(&[("q", query)])).json()["total"].clone();
    // The second makes the server open the segments too.
    assert!(total(SECRET) == 3 && total("is:inclusive") != 0);
    let before = fleet.figure(0, "open_segment_bytes");
    assert_eq!(server_figure(&front, "open_segment_bytes"), before);
    check_copies(true);

    assert_eq!(purge(program, &OLD)["removed"], 3);
    // The searcher needs no request for it.
    wait_until("closing", || fleet.figure(0, "open_segment_bytes") < before);
    assert!(total(SECRET) == 0 && total("*") == 3);
    assert_eq!(server_figure(&front, "open_segments"), 0);
    check_copies(false);
}

#[test]
fn a_searcher_and_its_server_close_purged_segments() {
    purge_under_a_searcher(&Mailquarry::new(), |_| {});
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn a_searcher_deletes_its_copies_of_purged_segments() {
    let server = Seaweed::start();
    let program = client_of(&server, &server.url("archive"));
    purge_under_a_searcher(&program, |is_archived| {
        assert_eq!(!files_with(&program.path("cache-0"), SECRET).is_empty(), is_archived);
    });
}
