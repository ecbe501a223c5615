use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustix::process::Signal;

use super::{PATIENT, archive, broad_search, one_process, same, search, server_figure};
use crate::fleet::{Fleet, TOKEN, TOKEN_VARIABLE, agent, comparable, front_command};
use crate::program::{Mailquarry, text};
use crate::serving::{FORM, Server, form};
use crate::waiting::wait_until;

fn is_up(front: &Server, url: &str) -> bool {
    server_figure(front, &format!("searcher_up{{searcher=\"{url}\"}}")) == 1
}

#[track_caller]
fn assert_unavailable(front: &Server, reason: &str) {
    let problem = front.get(&broad_search()).problem(503);
    assert!(problem["detail"].as_str().unwrap().contains(reason), "{problem}");
    assert!(!format!("{problem} {}", front.log()).contains(TOKEN));
}

/// Says that it is healthy, and gives every task this reply, or none ever.
fn impostor(reply: Option<&'static str>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            thread::spawn(move || {
                let mut buffer = vec![0; 1 << 16];
                let _ = stream.read(&mut buffer);
                if let Some(body) = if buffer.starts_with(b"GET") { Some("ok") } else { reply } {
                    let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length";
                    let _ = write!(stream, "{head}: {}\r\n\r\n{body}", body.len());
                }
                while stream.read(&mut buffer).is_ok_and(|length| length > 0) {}
            });
        }
    });
    url
}

#[test]
fn a_killed_searcher_changes_no_answer_and_without_any_there_is_none() {
    let program = archive(6);
    let (alone, mut fleet) = (one_process(&program), Fleet::start(&program, 3));
    let front = fleet.front(&program, &["--searcher-timeout", "8"]);
    let (expected, answered) = (same(&alone, &front, &broad_search()), AtomicUsize::new(0));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while answered.fetch_add(1, Ordering::Relaxed) < 40 {
                    assert_eq!(comparable(front.get(&broad_search()).json()), expected);
                }
            });
        }
        for number in 0..2 {
            wait_until("load", || answered.load(Ordering::Relaxed) > 8 + 12 * number);
            fleet.kill(number);
        }
    });
    same(&alone, &front, &broad_search());
    assert!(!is_up(&front, &fleet.urls[0]) && !is_up(&front, &fleet.urls[1]));

    fleet.kill(2);
    assert_unavailable(&front, &fleet.urls[2]);
    front.post("/api/v1/report", FORM, &form(&[("terms", "gas after:2021-01-01")])).problem(503);
    assert_eq!(front.get("/?q=gas").status, 503);
    assert_eq!(front.get("/solr/mail/select?q=gas").status, 503);
    assert_eq!(server_figure(&front, "open_segments"), 0);

    fleet.restart(0);
    same(&alone, &front, &broad_search());
    wait_until("its return", || is_up(&front, &fleet.urls[0]));
}

#[test]
fn the_periods_of_a_stopped_or_stuck_searcher_go_to_the_others() {
    let program = archive(7);
    let (alone, fleet) = (one_process(&program), Fleet::start(&program, 2));
    let flags = ["--searcher-timeout", "6"];
    let front = fleet.front(&program, &flags);
    fleet.signal(0, Signal::STOP);
    same(&alone, &front, &broad_search());
    assert!(!is_up(&front, &fleet.urls[0]));
    fleet.signal(1, Signal::STOP);
    assert_unavailable(&front, "silent for 6s");
    (0..2).for_each(|number| fleet.signal(number, Signal::CONT));
    same(&alone, &front, &broad_search());

    let urls = [fleet.urls[0].clone(), impostor(None)];
    let front = Server::spawn(&program, front_command(&program, &urls, &flags));
    same(&alone, &front, &broad_search());
    assert!(front.log().contains("others answered before it"), "{}", front.log());
}

#[test]
fn a_searcher_answers_nothing_while_it_warms_and_never_leaves_out_a_lost_segment() {
    let program = Mailquarry::with_examples();
    let mut fleet = Fleet::start(&program, 1);
    let (front, everything) = (fleet.front(&program, &PATIENT), search(&[("q", "*")]));
    let expected = comparable(front.get(&everything).json());
    let segment = fs::read_dir(program.path("archive/segments")).unwrap().next();
    let (segment, aside) = (segment.unwrap().unwrap().path(), program.path("aside"));

    // A lost segment fails only the requests that need it.
    fs::rename(&segment, &aside).unwrap();
    fleet.restart(0);
    front.get(&everything).problem(503);
    assert!(is_up(&front, &fleet.urls[0]));

    // A link to itself is a fault of the storage, which may pass.
    symlink(&segment, &segment).unwrap();
    fleet.relaunch(0);
    wait_until("a try at warming", || fleet.log(0).contains("Warming failed"));
    assert_eq!(fleet.health(0), Some(503));
    assert_unavailable(&front, "still warming");

    fs::rename(&aside, &segment).unwrap();
    fleet.wait_until_warm(0);
    assert_eq!(fleet.health(0), Some(200));
    assert_eq!(comparable(front.get(&everything).json()), expected);
}

#[test]
fn a_searcher_of_another_archive_token_or_build_is_never_believed() {
    let (program, other) = (archive(8), archive(9));
    let (alone, right, foreign) =
        (one_process(&program), Fleet::start(&program, 1), Fleet::start(&other, 1));
    let locked = Fleet::start_with(&other, 1, |_, command| {
        command.env(TOKEN_VARIABLE, "some-other-long-token");
    });
    let unasked = concat!(
        "mailquarry ",
        env!("CARGO_PKG_VERSION"),
        ", protocol 1\n",
        r#"{"catalog":null,"periods":[],"outcome":{"Err":"Cancelled"}}"#
    );
    let wrong = [
        (foreign.urls[0].clone(), "another archive"),
        (locked.urls[0].clone(), "another token"),
        (impostor(Some("mailquarry 99.0.0, protocol 7\n{}")), "runs mailquarry 99.0.0, protocol 7"),
        (impostor(Some("<html>")), "does not speak"),
        (impostor(Some(unasked)), "other mail"),
    ];
    let mut urls: Vec<_> = wrong.iter().map(|(url, _)| url.clone()).collect();
    let front = Server::spawn(&program, front_command(&program, &urls, &PATIENT));
    wrong.iter().for_each(|(_, reason)| assert_unavailable(&front, reason));
    urls.push(right.urls[0].clone());
    let front = Server::spawn(&program, front_command(&program, &urls, &PATIENT));
    same(&alone, &front, &broad_search());

    let call = |token: &str| {
        let request = agent().post(format!("{}/searcher/task", right.urls[0]));
        let request = request.header("authorization", format!("Bearer {token}"));
        let mut response = request.send("mailquarry 99.0.0, protocol 7\n{}").unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    };
    assert_eq!(call("").0, 401);
    assert!(matches!(call(TOKEN), (409, reason) if reason.contains("protocol 7")));
}

#[test]
fn searchers_use_tls_and_an_unknown_certificate_is_refused() {
    let program = Mailquarry::with_examples();
    for stem in ["own", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        program.write(&format!("{stem}.crt"), made.cert.pem());
        program.write(&format!("{stem}.key"), made.signing_key.serialize_pem());
    }
    program.write("token", format!("{TOKEN}\r\n"));
    let fleet = Fleet::start_at("https", &program, 2, |_, command| {
        command.env_remove(TOKEN_VARIABLE).args(["--token-file", "token"]);
        command.args(["--tls-certificate", "own.crt", "--tls-key", "own.key"]);
    });
    let (alone, front) =
        (one_process(&program), fleet.front(&program, &["--searcher-ca", "own.crt"]));
    assert_ne!(same(&alone, &front, &search(&[("q", "*")]))["total"], 0);
    assert_unavailable(&fleet.front(&program, &["--searcher-ca", "other.crt"]), "certificate");
}

#[test]
fn flags_that_cannot_work_are_refused_at_the_start() {
    let program = Mailquarry::with_examples();
    let refusal = |mut command: Command, token: &str| {
        let output = command.env(TOKEN_VARIABLE, token).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{}", text(&output.stderr));
        text(&output.stderr)
    };
    let searcher =
        |flags: &[&str]| program.command(&[&["searcher", "--listen", "0"], flags].concat());
    let url = impostor(None);
    let front = |flags: &[&str]| front_command(&program, std::slice::from_ref(&url), flags);
    assert!(refusal(searcher(&[]), "short").contains("at least 16"));
    assert!(refusal(front(&[]), "short").contains("at least 16"));
    assert!(refusal(searcher(&["--searchers", &url]), TOKEN).contains("--url"));
    assert!(refusal(front(&["--searcher-ca", "ca.pem"]), TOKEN).contains("not an https://"));
    let unlisted = front_command(&program, &[], &["--searcher-ca", "ca.pem"]);
    assert!(refusal(unlisted, TOKEN).contains("need a URL in --searchers"));
}

#[test]
fn a_list_of_searchers_may_be_empty_or_end_in_a_comma() {
    let (mut program, everything) = (Mailquarry::with_examples(), search(&[("q", "*")]));
    program.set("MAILQUARRY_SEARCHERS", "");
    let (alone, fleet) = (one_process(&program), Fleet::start(&program, 1));
    let mut command = Server::command(&program, &PATIENT);
    command.env("MAILQUARRY_SEARCHERS", format!("{}, ,", fleet.urls[0])).env(TOKEN_VARIABLE, TOKEN);
    let front = Server::spawn(&program, command);
    assert_ne!(same(&alone, &front, &everything)["total"], 0);
    assert!(is_up(&front, &fleet.urls[0]));
}
