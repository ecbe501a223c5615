//! The commit log over many versions, and the cache of remote segments.

use std::fs;

use super::{Workplace, import_options, note, request, take_in};
use crate::archive::{Arrival, Cache, Change};
use crate::model::{BatchId, ContentHash, Version};
use crate::service::{SearchRequest, Service};

fn with_commits(commits: u64) -> (Workplace, Service) {
    let workplace = Workplace::new();
    let service = Service::open_or_create(&workplace.site(), None).unwrap();
    for _ in 1..commits {
        let (catalog, change) =
            (service.archive.catalog().unwrap(), Change::Archive(Arrival::default()));
        assert!(service.archive.try_commit(&catalog, BatchId::random(), change).unwrap());
    }
    (workplace, service)
}

fn commit_name(version: u64) -> String {
    format!("archive/catalog/commits/000000000/{version:012}.json")
}

fn open_error(workplace: &Workplace) -> String {
    Service::open(&workplace.site()).err().expect("the archive opened").to_string()
}

#[test]
fn snapshots_stand_in_for_commits_and_commits_for_snapshots() {
    let (workplace, service) = with_commits(305);
    let hash = service.archive.catalog().unwrap().hash;
    drop(service);
    let batches = |version| {
        Service::open(&workplace.site())
            .unwrap()
            .archive
            .catalog_at(Version(version))
            .unwrap()
            .batches
            .len()
    };
    assert_eq!([batches(305), batches(250), batches(7)], [304, 249, 6]);
    let snapshots = workplace.0.path().join("archive/catalog/snapshots");
    assert_eq!(fs::read_dir(&snapshots).unwrap().count(), 2);
    fs::write(snapshots.join("000000000300.snapshot"), "torn").unwrap();
    fs::write(workplace.0.path().join(commit_name(150)), "never read").unwrap();
    let reopened = Service::open(&workplace.site()).unwrap();
    assert_eq!(reopened.archive.catalog().unwrap().hash, hash);
}

#[test]
fn a_lost_commit_is_not_taken_for_the_end_of_the_log() {
    let (workplace, _) = with_commits(4);
    fs::remove_file(workplace.0.path().join(commit_name(3))).unwrap();
    assert!(open_error(&workplace).contains("000000000003.json is damaged: it is missing"));
}

#[test]
fn a_rewritten_commit_breaks_the_chain_and_a_newer_format_is_named() {
    for (from, to, wanted) in [
        ("\"time\":\"2", "\"time\":\"1", "does not follow"),
        ("\"format\":1", "\"format\":7", "has format 7"),
    ] {
        let (workplace, _) = with_commits(4);
        let text = fs::read_to_string(workplace.0.path().join(commit_name(2))).unwrap();
        let line = text.lines().next().unwrap().replace(from, to);
        workplace.write(&commit_name(2), format!("{line}\n{}\n", ContentHash::of(line.as_bytes())));
        assert!(open_error(&workplace).contains(wanted), "{}", open_error(&workplace));
    }
}

#[test]
fn shards_without_a_catalog_are_not_buried_under_a_new_one() {
    let workplace = Workplace::new();
    workplace.write("archive/shards/old.seq", "SEQ");
    let error = Service::open_or_create(&workplace.site(), None).err().unwrap();
    assert!(error.to_string().contains("has shards but no catalog"));
}

#[test]
fn a_stream_and_a_cursor_keep_to_the_version_they_began_with() {
    let workplace = Workplace::new();
    (0..40).for_each(|it| workplace.write(&format!("{}/ada/{it}.eml", it / 20), note(it)));
    let import = |name| {
        take_in(&workplace.site(), workplace.location(name), &import_options(1 << 20)).unwrap()
    };
    import("0");
    let service = Service::open(&workplace.site()).unwrap();
    let first = service.search(&SearchRequest { limit: 9, ..request("number") }).unwrap();
    import("1");
    let rest = service
        .search(&SearchRequest { cursor: first.next_cursor.clone(), ..request("number") })
        .unwrap();
    let ids: std::collections::HashSet<_> =
        first.hits.iter().chain(&rest.hits).map(|hit| hit.id).collect();
    assert_eq!(
        (first.hits.len(), rest.hits.len(), ids.len(), rest.total, rest.next_cursor),
        (9, 11, 20, 20, None)
    );
    assert!(
        service.search(&SearchRequest { cursor: first.next_cursor, ..request("other") }).is_err()
    );
    assert_eq!(service.search(&request("number")).unwrap().total, 40);
}

#[test]
fn the_cache_checks_what_it_downloads_and_stays_within_its_size() {
    let workplace = Workplace::new();
    (0..3).for_each(|it| workplace.write(&format!("mail/ada/{it}.eml"), note(it)));
    take_in(&workplace.site(), workplace.location("mail"), &import_options(1 << 20)).unwrap();
    let archive = Service::open(&workplace.site()).unwrap().archive;
    let segments = archive.catalog().unwrap().generation.segments.clone();
    let cache = Cache { max_bytes: segments[0].bytes * 5 / 2, ..archive.cache().clone() };
    workplace.write("cache/mine.seg", "not a copy");
    assert!(
        cache
            .copy(archive.storage(), &archive.segment_location(&segments[1]), &segments[0])
            .is_err()
    );
    for segment in &segments {
        cache.copy(archive.storage(), &archive.segment_location(segment), segment).unwrap();
    }
    assert_eq!(fs::read_dir(&cache.folder).unwrap().count(), 3, "two copies and the stranger");
}
