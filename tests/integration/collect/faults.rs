use std::fs;
use std::path::PathBuf;
use std::process::Command;

use memchr::memmem;

use crate::collecting::{HOLDING, append, command, log_files, rotate, start, status, stop};
use crate::program::{Mailquarry, eml, numbered};
use crate::serving::Server;
use crate::waiting::wait_until;

const DRAIN: &[&str] = &["collect", "--wal", "wal", "--drain"];

/// The log file of a collector that was killed after acknowledging this many messages.
fn killed_with(program: &Mailquarry, count: usize) -> PathBuf {
    let collector = start(program, HOLDING);
    wait_until("the archive is made", || program.path("wal/reached").exists());
    (0..count).for_each(|number| drop(append(&collector, "shop", &numbered(number)).json()));
    drop(collector);
    assert_eq!(program.json(&["status"])["messages"], 0);
    log_files(program).remove(0)
}

/// `wrapper` is a command that ends by becoming the collector.
fn start_under(program: &Mailquarry, wrapper: &[&str]) -> Server {
    let plain = command(program, &[HOLDING, &["--no-index"]].concat());
    let mut wrapped = Command::new(wrapper[0]);
    wrapped.args(&wrapper[1..]).arg(plain.get_program()).args(plain.get_args());
    wrapped.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped.current_dir(program.path("")).env_remove("MAILQUARRY_TOKEN");
    Server::spawn(program, wrapped)
}

fn bulky(number: usize) -> String {
    eml(&format!("note {number}"), "2020-01-15T10:00:00Z", &"word\n".repeat(20_000))
}

#[test]
fn a_start_replays_the_log_past_a_torn_tail_and_a_second_replay_adds_nothing() {
    let program = Mailquarry::new();
    let file = killed_with(&program, 4);
    let bytes = fs::read(&file).unwrap();
    // As if the last append had never been synced.
    fs::write(&file, &bytes[..bytes.len() - 100]).unwrap();
    let mut collector = start(&program, HOLDING);
    wait_until("the log is replayed", || program.count("*", &[]) == 3);
    assert_eq!(stop(&mut collector), 0);
    assert!(collector.log().contains("torn tail"));
    program.assert_numbered_once(3);

    // As if the collector had died between a commit and deleting the file.
    fs::write(&file, [bytes, vec![0; 4096]].concat()).unwrap();
    program.run(DRAIN);
    program.assert_numbered_once(4);
    assert!(log_files(&program).is_empty() && !program.path("wal/damaged").exists());
}

#[test]
fn damage_in_the_middle_costs_one_append_and_is_kept_and_reported_until_it_is_removed() {
    let program = Mailquarry::new();
    let file = killed_with(&program, 5);
    let mut bytes = fs::read(&file).unwrap();
    let place = memmem::find(&bytes, b"Subject: note 2").unwrap();
    bytes[place] ^= 1;
    fs::write(&file, &bytes).unwrap();

    let mut collector = start(&program, HOLDING);
    wait_until("the damage is found", || status(&collector)["damaged_files"] == 1);
    assert_eq!(stop(&mut collector), 3);
    assert!(collector.log().contains("ERROR A file of the log is damaged"), "{}", collector.log());
    assert_eq!([program.count("*", &[]), program.count("subject:2", &[])], [4, 0]);
    let kept = program.path("wal/damaged").join(file.file_name().unwrap());
    assert_eq!(fs::read(&kept).unwrap(), bytes);
    assert!(program.run(&["status"]).contains("may have held acknowledged mail"));
    program.complaint(3, DRAIN);

    // Mended by hand, it can go back.
    bytes[place] ^= 1;
    fs::write(&file, &bytes).unwrap();
    fs::remove_file(kept).unwrap();
    program.run(DRAIN);
    program.assert_numbered_once(5);
    assert!(!program.run(&["status"]).contains("acknowledged"));
}

#[test]
fn a_log_file_that_is_deleted_or_emptied_is_reported() {
    let program = Mailquarry::new();
    let collector = start(&program, HOLDING);
    append(&collector, "shop", &numbered(0)).json();
    fs::remove_file(&log_files(&program)[0]).unwrap();
    rotate(&collector);
    append(&collector, "shop", &numbered(1)).json();
    fs::write(&log_files(&program)[0], "").unwrap();
    rotate(&collector);
    assert_eq!(status(&collector)["damaged_files"], 2);
    assert_eq!(program.json(&["status"])["failed_inputs"].as_object().unwrap().len(), 2);
}

#[test]
fn a_log_is_refused_to_a_second_collector_another_archive_and_an_older_program() {
    let program = Mailquarry::new();
    let file = killed_with(&program, 1);
    let elsewhere = [DRAIN, &["--archive", "arhcive"]].concat();
    assert!(program.complaint(1, &elsewhere).contains("it holds mail for"));
    assert!(!program.path("arhcive").exists());

    let bytes = fs::read(&file).unwrap();
    fs::write(&file, [&b"MQWL\0\0\0\x02\xff\xff\xff\xfd"[..], &bytes[12..]].concat()).unwrap();
    assert!(program.complaint(1, DRAIN).contains("it has format 2"));
    fs::write(&file, bytes).unwrap();

    let mut collector = start(&program, HOLDING);
    assert!(program.complaint(1, DRAIN).contains("another collector is using it"));
    append(&collector, "shop", &numbered(1)).json();
    assert_eq!(stop(&mut collector), 0);
    program.assert_numbered_once(2);
}

#[test]
fn without_its_archive_it_fills_the_log_then_refuses_and_later_catches_up() {
    let program = Mailquarry::at("mount/archive");
    program.write("mount", "nothing can be made below a file");
    let flags = ["--wal-limit", "1", "--rotate-interval", "0.1"];
    let mut collector = start(&program, &flags);
    let taken =
        (0..20).take_while(|it| append(&collector, "shop", &bulky(*it)).status == 200).count();
    assert_eq!(taken, 10);
    let refusal = append(&collector, "shop", &bulky(10));
    assert!(refusal.problem(503)["detail"].as_str().unwrap().contains("full"));
    assert_eq!(refusal.header("retry-after"), "10");
    collector.get("/healthz").problem(503);
    let on_disk: u64 = log_files(&program).iter().map(|it| it.metadata().unwrap().len()).sum();
    let state = status(&collector);
    assert!(state["log_bytes"] == on_disk && on_disk <= 1 << 20, "{state}");
    assert!(state["archive_error"].is_string() && state["waiting_since"].is_string(), "{state}");
    assert_eq!(stop(&mut collector), 3);
    assert!(collector.log().contains("still in the log"));

    let mut collector = start(&program, &flags);
    append(&collector, "shop", &bulky(10)).problem(503);
    fs::remove_file(program.path("mount")).unwrap();
    wait_until("it takes mail again", || append(&collector, "shop", &bulky(10)).status == 200);
    rotate(&collector);
    assert!(status(&collector)["archive_error"].is_null());
    assert_eq!(stop(&mut collector), 0);
    program.assert_numbered_once(11);
}

#[test]
fn an_archive_that_is_moved_away_gets_no_stand_in() {
    let program = Mailquarry::new();
    let mut collector = start(&program, &["--rotate-interval", "0.1", "--no-index"]);
    append(&collector, "shop", &numbered(0)).json();
    rotate(&collector);
    fs::rename(program.path("archive"), program.path("away")).unwrap();
    append(&collector, "shop", &numbered(1)).json();
    wait_until("it is missed", || status(&collector)["archive_error"].is_string());
    assert!(!program.path("archive").exists());

    // Nor is a new archive in its place taken for it.
    program.write("other.eml", numbered(9));
    program.run(&["import", "other.eml"]);
    assert_eq!(stop(&mut collector), 3);
    fs::remove_dir_all(program.path("archive")).unwrap();

    // Nor does a start make one, as it would before the archive's disk is mounted.
    assert!(program.complaint(3, DRAIN).contains("put it back or mount its disk"));
    assert!(!program.path("archive").exists());
    fs::rename(program.path("away"), program.path("archive")).unwrap();
    program.run(DRAIN);
    program.assert_numbered_once(2);
}

#[test]
fn a_new_archive_is_made_when_the_operator_says_so() {
    let program = Mailquarry::new();
    killed_with(&program, 2);
    fs::remove_dir_all(program.path("archive")).unwrap();
    assert!(program.complaint(3, DRAIN).contains("wal/reached to start a new one"));
    fs::remove_file(program.path("wal/reached")).unwrap();
    program.run(DRAIN);
    program.assert_numbered_once(2);
    program.run(&[DRAIN, &["--archive", "second"]].concat());
    assert!(program.path("second").exists());
}

#[test]
fn draining_a_folder_that_never_was_a_log_is_no_success() {
    let program = Mailquarry::new();
    assert!(program.complaint(2, DRAIN).contains("there is no log in wal"));
    assert!(!program.path("wal").exists() && !program.path("archive").exists());
}

/// A limit on the size of files cuts a write short and fails the next, as a full disk does.
#[test]
fn a_write_that_fails_is_refused_and_costs_no_acknowledged_mail() {
    let program = Mailquarry::new();
    let script = r#"trap "" XFSZ; ulimit -f 250; exec "$0" "$@""#;
    let mut collector = start_under(&program, &["bash", "-c", script]);
    append(&collector, "shop", &bulky(0)).json();
    append(&collector, "shop", &bulky(1)).json();
    let refusal = append(&collector, "shop", &bulky(2)).problem(503);
    assert!(refusal["detail"].as_str().unwrap().contains("cannot write its log"), "{refusal}");
    assert!(status(&collector)["disk_error"].is_string());
    append(&collector, "shop", &bulky(9).repeat(3)).problem(503);
    append(&collector, "shop", &bulky(2)).json();
    assert!(status(&collector)["disk_error"].is_null());
    assert_eq!(stop(&mut collector), 0, "{}", collector.log());
    program.run(&["index"]);
    program.assert_numbered_once(3);
}

#[test]
#[ignore = "needs strace: run scripts/test"]
fn no_append_is_acknowledged_unless_its_sync_succeeds() {
    let program = Mailquarry::new();
    let strace = "strace -D -f -o calls -e trace=fdatasync -e inject=fdatasync:error=EIO:when=3+3";
    let mut collector = start_under(&program, &strace.split(' ').collect::<Vec<_>>());
    let answers = [0, 1, 2, 2, 3, 9].map(|it| append(&collector, "shop", &numbered(it)).status);
    assert_eq!(answers, [200, 200, 503, 200, 200, 503]);
    assert_eq!(stop(&mut collector), 0, "{}", collector.log());
    program.run(&["index"]);
    program.assert_numbered_once(4);
}
