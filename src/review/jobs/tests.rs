use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::leases::{self, Lease, MOST_TRIES};
use super::*;
use crate::review::{Database, DatabaseError, DatabaseUrl, Key, Sql};

const AT_ONCE: Option<SignedDuration> = Some(SignedDuration::ZERO);

struct Queue {
    folder: TempDir,
    database: Database,
}

fn open(folder: &TempDir) -> Database {
    Database::open(&DatabaseUrl::for_test(folder.path(), "review.sqlite")).unwrap()
}

fn tasks(steps: &[u64]) -> Vec<NewTask> {
    steps.iter().map(|&step| NewTask { step, name: String::new(), input: Value::Null }).collect()
}

impl Queue {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { database: open(&folder), folder }
    }

    fn run<T>(&self, work: impl FnOnce(&Sql) -> Result<T, DatabaseError>) -> T {
        self.database.write(work).unwrap()
    }

    fn submit(&self, attended: bool, steps: &[u64]) -> Key {
        let (id, kind, title) = (Key::random(), JobKind::Export, String::new());
        let job =
            NewJob { kind, title, case: None, request: json!({}), attended, tasks: tasks(steps) };
        self.run(|sql| insert(sql, id, &job, None, "ada"));
        id
    }

    fn claim(&self) -> Option<Lease> {
        self.run(|sql| leases::claim(sql, None, Key::random()))
    }

    fn finish(&self, lease: Lease, then: &[u64]) {
        self.run(|sql| lease.finish(sql, &json!(lease.task), &tasks(then)));
    }

    fn job(&self, id: Key) -> Job {
        self.run(|sql| get(sql, id)).unwrap()
    }
}

#[test]
fn a_step_waits_for_all_earlier_ones_and_the_last_gives_the_result() {
    let queue = Queue::new();
    let id = queue.submit(false, &[0, 2]);
    let first = queue.claim().unwrap();
    assert!(queue.claim().is_none());
    queue.finish(first, &[1, 1]);
    let (one, other) = (queue.claim().unwrap(), queue.claim().unwrap());
    queue.finish(one, &[]);
    assert!(queue.claim().is_none());
    queue.finish(other, &[]);
    assert_eq!(queue.job(id).state, JobState::Queued);
    queue.finish(queue.claim().unwrap(), &[]);
    let job = queue.job(id);
    assert_eq!((job.state, &job.tasks.last().unwrap().output), (JobState::Done, &Some(json!(1))));
}

#[test]
fn a_worker_that_lost_its_lease_changes_nothing() {
    let queue = Queue::new();
    let id = queue.submit(false, &[0]);
    let stale = queue.claim().unwrap();
    queue.run(|sql| stale.save(sql, &json!("kept")));
    queue.run(|sql| sql.execute("UPDATE tasks SET due = 1", &[]));
    assert!(queue.run(leases::held)[0].has_run_out);
    queue.run(|sql| stale.fail(sql, "gone", AT_ONCE));
    queue.claim().unwrap();
    assert!(!queue.run(|sql| stale.renew(sql, &TaskProgress::default())));
    queue.run(|sql| stale.save(sql, &json!("late")));
    queue.run(|sql| stale.ask(sql, "late", &json!({})));
    queue.run(|sql| stale.fail(sql, "late", None));
    queue.finish(stale, &[1]);
    let job = queue.job(id);
    assert_eq!((job.state, job.tasks.len()), (JobState::Running, 1));
    assert_eq!((job.tasks[0].attempt, &job.tasks[0].checkpoint), (2, &Some(json!("kept"))));
}

#[test]
fn tries_are_bounded_unless_they_reach_a_checkpoint() {
    let queue = Queue::new();
    let id = queue.submit(false, &[0]);
    for number in 0..MOST_TRIES + 3 {
        let lease = queue.claim().unwrap();
        if number == 3 {
            queue.run(|sql| lease.save(sql, &json!(1)));
        }
        queue.run(|sql| lease.fail(sql, "the disk is full", AT_ONCE));
    }
    let job = queue.job(id);
    assert_eq!((job.state, job.message.as_deref()), (JobState::Failed, Some("the disk is full")));
    assert!(queue.claim().is_none() && queue.run(|sql| retry(sql, id)));
    let lease = queue.claim().unwrap();
    queue.run(|sql| lease.fail(sql, "again", Some(SignedDuration::from_hours(1))));
    assert!(queue.claim().is_none() && queue.job(id).state == JobState::Queued);
}

#[test]
fn a_question_stops_the_job_and_its_answer_reaches_the_task_that_asked() {
    let queue = Queue::new();
    let id = queue.submit(false, &[0, 0]);
    let (other, asking) = (queue.claim().unwrap(), queue.claim().unwrap());
    assert!(!queue.run(|sql| answer(sql, id, &json!("early"))));
    queue.run(|sql| asking.ask(sql, "which?", &json!([1, 2])));
    assert!(!queue.run(|sql| other.is_wanted(sql)) && queue.claim().is_none());
    assert_eq!(queue.job(id).question, Some(json!([1, 2])));
    assert!(queue.run(|sql| answer(sql, id, &json!(2))));
    let answers: Vec<_> = queue.job(id).tasks.into_iter().map(|task| task.answer).collect();
    assert_eq!(answers, [None, Some(json!(2))]);
    assert_eq!(queue.claim().unwrap().task, asking.task);
}

#[test]
fn workers_spread_over_jobs_and_leave_attended_and_cancelled_ones() {
    let queue = Queue::new();
    let [attended, cancelled, large, small] =
        [true, false, false, false].map(|attended| queue.submit(attended, &[0, 0]));
    assert!(queue.run(|sql| cancel(sql, cancelled)));
    let order: Vec<Key> = std::iter::from_fn(|| queue.claim()).map(|lease| lease.job).collect();
    assert_eq!(order, [large, small, large, small]);
    let counts: Vec<_> = queue.run(count_by_state).into_iter().filter(|it| it.2 > 0).collect();
    let wanted = [(JobState::Running, 2), (JobState::Interrupted, 1), (JobState::Cancelled, 1)];
    assert_eq!(counts, wanted.map(|(state, count)| (JobKind::Export, state, count)));
    assert!(queue.run(|sql| leases::claim(sql, Some(attended), Key::random())).is_some());
}

#[test]
fn connections_that_race_never_get_the_same_task() {
    let queue = Queue::new();
    queue.submit(false, &[0; 40]);
    let claim_all = || {
        let database = open(&queue.folder);
        let claim = || database.write(|sql| leases::claim(sql, None, Key::random())).unwrap();
        std::iter::from_fn(claim).map(|lease| lease.task).collect::<Vec<_>>()
    };
    let claimed = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(claim_all)).map(|thread| thread.join().unwrap()).concat()
    });
    assert_eq!((claimed.len(), BTreeSet::from_iter(&claimed).len()), (40, 40));
}
