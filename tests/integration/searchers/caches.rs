use std::fs;

use super::{archive, broad_search, fill, one_process, same, server_figure};
use crate::fleet::Fleet;
use crate::hadoop::Cluster;
use crate::program::{Mailquarry, eml, mbox, numbered};
use crate::uploads::wait_for;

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
    let command = crate::fleet::front_command(&program, &urls, &["--searcher-timeout", "120"]);
    same(&alone, &crate::serving::Server::spawn(&program, command), &broad_search());
    assert_eq!(open(), warm);

    program.write("new.eml", eml("new", "2025-02-02T10:00:00Z", "gas"));
    program.run(&["import", "new.eml"]);
    wait_for("warming", || (open().iter().sum::<u64>() == segments + 1).then_some(()));
}

fn search_with_a_small_cache(program: &Mailquarry) {
    fill(program, 11);
    let spread = |number| numbered(number).replace("2020-", &format!("{}-", 2010 + number / 6 % 5));
    program.write("bulk.mbox", mbox((0..1500).map(spread)));
    program.run(&["import", "bulk.mbox"]);
    let fleet = Fleet::start_with(program, 1, |_, command| {
        command.args(["--cache-size", "1"]);
    });
    let (alone, front) =
        (one_process(program), fleet.front(program, &["--searcher-timeout", "120"]));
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
    let cluster = Cluster::start();
    let program = Mailquarry::at(&format!("{}/archive", cluster.url));
    search_with_a_small_cache(&program);
    let copies = fs::read_dir(program.path("cache-0")).unwrap();
    let bytes: u64 = copies.map(|copy| copy.unwrap().metadata().unwrap().len()).sum();
    assert!((1..=MIB).contains(&bytes), "{bytes}");
}
