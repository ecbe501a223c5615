//! Many clients append while the collector is killed and its archive goes away.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use ureq::Agent;

use crate::collecting::{append, log_files, rotate, start, status, stop};
use crate::hadoop::Cluster;
use crate::program::{Mailquarry, numbered};
use crate::serving::Server;
use crate::waiting::wait_until;

const CLIENTS: usize = 24;

struct Load<'a> {
    program: &'a Mailquarry,
    /// Of the collector that runs now.
    origin: Mutex<String>,
    next: AtomicUsize,
    /// Clients take numbers below this, so that a test's size does not depend on the machine.
    allowed: AtomicUsize,
    /// The id that each number was acknowledged with.
    acknowledged: Mutex<HashMap<usize, String>>,
    /// Sent to a collector that died, and never again.
    given_up: Mutex<Vec<usize>>,
    is_over: AtomicBool,
}

/// Ends the clients, also when a check fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

impl Load<'_> {
    fn start_collector(&self) -> Server {
        let flags = ["--no-auth", "--rotate-interval", "0.1", "--stop-timeout", "180"];
        let collector = start(self.program, &flags);
        *self.origin.lock().unwrap() = collector.origin.clone();
        collector
    }

    /// Lets more mail flow, and returns while some of it is still on its way.
    fn flow(&self, messages: usize) {
        let goal = self.allowed.fetch_add(messages, SeqCst) + messages / 2;
        wait_until("mail flows", || self.settled() >= goal);
    }

    fn settled(&self) -> usize {
        self.acknowledged.lock().unwrap().len() + self.given_up.lock().unwrap().len()
    }

    /// A client that does not retry shows that an acknowledgement alone is enough.
    fn client(&self, retries: bool) {
        let agent = Agent::new_with_config(Agent::config_builder().proxy(None).build());
        let mut unanswered = None;
        while !self.is_over.load(SeqCst) {
            let take = |next| (next < self.allowed.load(SeqCst)).then_some(next + 1);
            let number =
                unanswered.take().or_else(|| self.next.try_update(SeqCst, SeqCst, take).ok());
            let Some(number) = number else {
                thread::sleep(Duration::from_millis(20));
                continue;
            };
            match self.send(&agent, number) {
                Some(id) => drop(self.acknowledged.lock().unwrap().insert(number, id)),
                None => {
                    if retries {
                        unanswered = Some(number);
                    } else {
                        self.given_up.lock().unwrap().push(number);
                    }
                    thread::sleep(Duration::from_millis(if retries { 20 } else { 500 }));
                }
            }
        }
    }

    fn send(&self, agent: &Agent, number: usize) -> Option<String> {
        let origin = self.origin.lock().unwrap().clone();
        let url = format!("{origin}/api/v1/buckets/b{}/messages", number % 2);
        let answer = agent.post(url).send(numbered(number)).ok()?.body_mut().read_to_vec().ok()?;
        Some(serde_json::from_slice::<Value>(&answer).unwrap()["id"].as_str().unwrap().to_owned())
    }
}

/// `trouble` is given the running collector, and gives back one that runs.
fn archives_each_acknowledged_message_once(
    program: &Mailquarry,
    trouble: impl FnOnce(&Load, Server) -> Server,
) {
    let load = Load {
        program,
        origin: Mutex::default(),
        next: AtomicUsize::new(0),
        allowed: AtomicUsize::new(0),
        acknowledged: Mutex::default(),
        given_up: Mutex::default(),
        is_over: AtomicBool::new(false),
    };
    let mut collector = thread::scope(|scope| {
        let (load, _ending) = (&load, Ending(&load.is_over));
        let collector = load.start_collector();
        for number in 0..CLIENTS {
            scope.spawn(move || load.client(number % 6 > 0));
        }
        let collector = trouble(load, collector);
        wait_until("all is sent", || load.settled() == load.allowed.load(SeqCst));
        collector
    });
    rotate(&collector);
    assert_eq!(stop(&mut collector), 0, "{}", collector.log());
    assert!(log_files(program).is_empty());

    let mut archived = HashMap::new();
    for hit in program.hits("bucket:b0 OR bucket:b1", &[]) {
        let number: usize = hit["subject"].as_str().unwrap()["note ".len()..].parse().unwrap();
        let earlier = archived.insert(number, hit["id"].as_str().unwrap().to_owned());
        assert_eq!(earlier, None, "note {number} is there twice");
    }
    assert_eq!(program.json(&["status"])["messages"], archived.len());
    load.given_up.lock().unwrap().iter().for_each(|number| drop(archived.remove(number)));
    let acknowledged = load.acknowledged.into_inner().unwrap();
    assert!(acknowledged.len() > 1000, "only {} were acknowledged", acknowledged.len());
    assert!(archived == acknowledged, "{} of {}", archived.len(), acknowledged.len());
    program.run(&["verify"]);
}

#[test]
fn kills_under_load_lose_and_double_nothing() {
    archives_each_acknowledged_message_once(&Mailquarry::new(), |load, mut collector| {
        for round in 0..8 {
            load.flow(250);
            if round % 2 == 1 {
                wait_until("it is archiving", || status(&collector)["archived"] != 0);
            }
            drop(collector);
            collector = load.start_collector();
        }
        collector
    });
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn kills_and_a_stop_of_hdfs_under_load_lose_and_double_nothing() {
    let mut cluster = Cluster::start();
    let at = |name: &str| {
        let mut program = Mailquarry::at(&format!("{}/{name}", cluster.url));
        program.set("MAILQUARRY_HDFS_TIMEOUT", "10");
        program
    };
    let program = at("archive");
    // It lives through the stop, and so must catch up with the connections that it has.
    let other = at("other");
    let mut survivor = start(&other, &["--rotate-interval", "0.1", "--stop-timeout", "180"]);
    append(&survivor, "b0", &numbered(0)).json();
    rotate(&survivor);
    archives_each_acknowledged_message_once(&program, |load, mut collector| {
        let is_archiving = |collector: &Server| status(collector)["archived"] != 0;
        let is_cut_off = |collector: &Server| status(collector)["archive_error"].is_string();
        load.flow(300);
        wait_until("it is archiving", || is_archiving(&collector));
        load.flow(300);
        drop(collector);
        collector = load.start_collector();
        wait_until("it is archiving", || is_archiving(&collector));
        load.flow(300);
        cluster.kill();
        append(&survivor, "b0", &numbered(1)).json();
        load.flow(300);
        drop(collector);
        collector = load.start_collector();
        load.flow(300);
        wait_until("both miss HDFS", || is_cut_off(&collector) && is_cut_off(&survivor));
        cluster.restart();
        load.flow(300);
        collector
    });
    wait_until("it has caught up", || status(&survivor)["log_bytes"] == 0);
    assert_eq!(stop(&mut survivor), 0, "{}", survivor.log());
    other.assert_numbered_once(2);
}
