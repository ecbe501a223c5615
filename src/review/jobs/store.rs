//! Making, reading and steering jobs.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use super::{Job, JobKind, JobState, NewJob, NewTask, Task, TaskState};
use crate::review::database::row;
use crate::review::{DatabaseError, Json, Key, Row, Sql};

/// Commands run from cron would otherwise fill the list.
const COMMANDS_KEPT: u64 = 50;

const SELECT: &str = "SELECT id, kind, title, account, owner, case_id, request, attended, state, \
    message, question, created, ended FROM jobs";

fn read_job(row: &Row) -> Result<Job, DatabaseError> {
    Ok(Job {
        id: row.get(0)?,
        kind: row.get(1)?,
        title: row.get(2)?,
        account: row.get(3)?,
        owner: row.get(4)?,
        case_id: row.get(5)?,
        request: row.json(6)?,
        attended: row.get(7)?,
        state: row.get(8)?,
        message: row.get(9)?,
        question: optional_json(row, 10)?,
        created: row.get(11)?,
        ended: row.get(12)?,
        tasks: Vec::new(),
    })
}

fn read_task(row: &Row) -> Result<Task, DatabaseError> {
    let (state, due): (TaskState, Timestamp) = (row.get(3)?, row.get(4)?);
    let is_abandoned = state == TaskState::Running && due < Timestamp::now();
    Ok(Task {
        number: row.get(0)?,
        step: row.get(1)?,
        name: row.get(2)?,
        state: if is_abandoned { TaskState::Waiting } else { state },
        attempt: row.get(5)?,
        activity: row.get(6)?,
        done: row.get(7)?,
        total: row.get(8)?,
        error: row.get(9)?,
        input: row.json(10)?,
        checkpoint: optional_json(row, 11)?,
        answer: optional_json(row, 12)?,
        output: optional_json(row, 13)?,
    })
}

fn optional_json(row: &Row, column: usize) -> Result<Option<Value>, DatabaseError> {
    row.get::<Option<String>>(column)?.map(|_| row.json(column)).transpose()
}

fn with_tasks(sql: &Sql, mut jobs: Vec<Job>) -> Result<Vec<Job>, DatabaseError> {
    let query = "SELECT number, step, name, state, due, attempt, activity, done, total, error, \
        input, checkpoint, answer, output, job FROM tasks WHERE job IN ({rows}) \
        ORDER BY step, number";
    let mut tasks: HashMap<Key, Vec<Task>> = HashMap::new();
    sql.query_rows(query, &[], jobs.iter().map(|job| row([&job.id])), |row| {
        tasks.entry(row.get(14)?).or_default().push(read_task(row)?);
        Ok(())
    })?;
    for job in &mut jobs {
        job.tasks = tasks.remove(&job.id).unwrap_or_default();
        if job.state.is_active() && job.tasks.iter().any(|task| task.state == TaskState::Running) {
            job.state = JobState::Running;
        } else if job.state.is_active() && job.attended {
            job.state = JobState::Interrupted;
        }
    }
    Ok(jobs)
}

pub fn get(sql: &Sql, id: Key) -> Result<Option<Job>, DatabaseError> {
    let found = sql.query(&format!("{SELECT} WHERE id = $1"), &[&id], read_job)?;
    Ok(with_tasks(sql, found)?.pop())
}

/// Newest first. What is `None` does not narrow the list.
pub fn list(
    sql: &Sql,
    kind: Option<JobKind>,
    case: Option<Key>,
) -> Result<Vec<Job>, DatabaseError> {
    let query = format!(
        "{SELECT} WHERE kind = COALESCE($1, kind) \
         AND COALESCE(case_id, '') = COALESCE($2, case_id, '') ORDER BY created DESC, id"
    );
    with_tasks(sql, sql.query(&query, &[&kind, &case], read_job)?)
}

/// Every kind and state, also those that no job has.
pub fn count_by_state(sql: &Sql) -> Result<Vec<(JobKind, JobState, u64)>, DatabaseError> {
    let counted: Vec<(JobKind, JobState, u64)> = sql.query(
        "SELECT kind, shown, COUNT(*) FROM (SELECT kind, CASE \
           WHEN state <> 'queued' THEN state \
           WHEN id IN (SELECT job FROM tasks WHERE state = 'running' AND due >= $1) THEN 'running' \
           WHEN attended = 1 THEN 'interrupted' ELSE state END AS shown FROM jobs) AS each_job \
         GROUP BY kind, shown",
        &[&Timestamp::now()],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    let count = |kind, state| {
        let found = counted.iter().find(|it| (it.0, it.1) == (kind, state));
        found.copied().unwrap_or((kind, state, 0))
    };
    Ok(JobKind::ALL.into_iter().flat_map(|kind| JobState::ALL.map(|it| count(kind, it))).collect())
}

pub fn insert(
    sql: &Sql,
    id: Key,
    job: &NewJob,
    account: Option<Key>,
    owner: &str,
) -> Result<(), DatabaseError> {
    let NewJob { kind, title, case, request, attended, tasks } = job;
    sql.execute(
        "INSERT INTO jobs (id, kind, title, account, owner, case_id, request, attended, state, \
         created) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'queued', $9)",
        &[&id, kind, title, &account, &owner, case, &Json(request), attended, &Timestamp::now()],
    )?;
    add_tasks(sql, id, tasks)
}

/// Ends the job if no task is left to do.
pub(super) fn add_tasks(sql: &Sql, job: Key, tasks: &[NewTask]) -> Result<(), DatabaseError> {
    let first = sql.number("SELECT MAX(number) + 1 FROM tasks WHERE job = $1", &[&job])?;
    let rows = (first..).zip(tasks).map(|(number, NewTask { step, name, input })| {
        row([&job, &number, step, name, &Json(input), &TaskState::Waiting, &0u64])
    });
    let insert = "INSERT INTO tasks (job, number, step, name, input, state, due) VALUES {rows}";
    sql.execute_rows(insert, rows)?;
    // A cancellation that came too late has stopped nothing, so the job is done all the same.
    sql.execute(
        "UPDATE jobs SET state = 'done', message = NULL, ended = $2 \
         WHERE id = $1 AND state <> 'deleting' AND NOT EXISTS \
         (SELECT 1 FROM tasks WHERE job = $1 AND state IN ('waiting', 'running'))",
        &[&job, &Timestamp::now()],
    )?;
    Ok(())
}

/// False if it has ended already.
pub fn cancel(sql: &Sql, id: Key) -> Result<bool, DatabaseError> {
    let statement = "UPDATE jobs SET state = 'cancelled', message = NULL, question = NULL, \
        ended = $2 WHERE id = $1 AND state IN ('queued', 'needs_decision')";
    Ok(sql.execute(statement, &[&id, &Timestamp::now()])? > 0)
}

/// False unless it failed or was cancelled.
pub fn retry(sql: &Sql, id: Key) -> Result<bool, DatabaseError> {
    let statement = "UPDATE jobs SET state = 'queued', message = NULL, ended = NULL \
        WHERE id = $1 AND state IN ('failed', 'cancelled')";
    if sql.execute(statement, &[&id])? == 0 {
        return Ok(false);
    }
    let afresh = "UPDATE tasks SET failures = 0, due = 0 WHERE job = $1 AND state = 'waiting'";
    sql.execute(afresh, &[&id]).map(|_| true)
}

/// False unless it needs a decision.
pub fn answer(sql: &Sql, id: Key, answer: &Value) -> Result<bool, DatabaseError> {
    let statement = "UPDATE jobs SET state = 'queued', message = NULL, question = NULL \
        WHERE id = $1 AND state = 'needs_decision'";
    if sql.execute(statement, &[&id])? == 0 {
        return Ok(false);
    }
    let hand_over = "UPDATE tasks SET answer = $2 \
        WHERE job = $1 AND number = (SELECT asking_task FROM jobs WHERE id = $1)";
    sql.execute(hand_over, &[&id, &Json(answer)]).map(|_| true)
}

pub fn mark_deleting(sql: &Sql, id: Key) -> Result<(), DatabaseError> {
    sql.execute("UPDATE jobs SET state = 'deleting' WHERE id = $1", &[&id]).map(drop)
}

pub fn remove(sql: &Sql, id: Key) -> Result<(), DatabaseError> {
    sql.execute("DELETE FROM jobs WHERE id = $1", &[&id]).map(drop)
}

pub fn forget_old_commands(sql: &Sql) -> Result<(), DatabaseError> {
    let statement = "DELETE FROM jobs WHERE kind = 'command' \
        AND id NOT IN (SELECT job FROM tasks WHERE state = 'running' AND due >= $2) \
        AND id NOT IN (SELECT id FROM jobs WHERE kind = 'command' ORDER BY created DESC LIMIT $1)";
    sql.execute(statement, &[&COMMANDS_KEPT, &Timestamp::now()]).map(drop)
}
