use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::review::Key;
use crate::review::database::{self, FromValue, ToValue};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    /// Imports a file that was sent to the server.
    Upload,
    Export,
    /// Puts mail into an IMAP or Gmail mailbox.
    Restore,
    /// Shows the progress of `import`, `attach`, `index` or `reindex`, run from a terminal.
    Command,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Queued,
    Running,
    /// The command that ran it has gone. Running that again goes on with the work.
    Interrupted,
    NeedsDecision,
    Done,
    Failed,
    Cancelled,
    /// A deletion was begun. If it stays so, delete it again.
    Deleting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Waiting,
    Running,
    Done,
}

pub struct NewJob {
    pub kind: JobKind,
    pub title: String,
    pub case: Option<Key>,
    pub request: Value,
    pub attended: bool,
    pub tasks: Vec<NewTask>,
}

#[derive(Debug, Clone)]
pub struct NewTask {
    pub step: u64,
    pub name: String,
    pub input: Value,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Job {
    pub id: Key,
    pub kind: JobKind,
    pub title: String,
    #[serde(skip)]
    pub account: Option<Key>,
    /// Who asked for it.
    pub owner: String,
    #[serde(rename = "case")]
    pub case_id: Option<Key>,
    /// What was asked for. Its form depends on the kind.
    #[schema(value_type = Object)]
    pub request: Value,
    /// Only the process that began it works on it: a command in a terminal, or the server that
    /// has a restore's password.
    pub attended: bool,
    pub state: JobState,
    /// Why it failed, or what it needs to know.
    pub message: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub question: Option<Value>,
    #[schema(value_type = String, format = DateTime)]
    pub created: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub ended: Option<Timestamp>,
    pub tasks: Vec<Task>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Task {
    pub number: u64,
    /// Tasks of one step run at the same time, once all earlier steps are done.
    pub step: u64,
    pub name: String,
    pub state: TaskState,
    /// How often a worker has taken it up.
    pub attempt: u64,
    /// What it is doing now.
    pub activity: String,
    /// Of `total`, in a unit of the task's own.
    pub done: u64,
    pub total: Option<u64>,
    /// Why its last try ended early.
    pub error: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub output: Option<Value>,
    #[serde(skip)]
    pub input: Value,
    #[serde(skip)]
    pub checkpoint: Option<Value>,
    #[serde(skip)]
    pub answer: Option<Value>,
}

#[derive(Debug, Clone, Default)]
pub struct TaskProgress {
    pub activity: String,
    pub done: u64,
    pub total: Option<u64>,
}

impl JobKind {
    pub const ALL: [Self; 4] = [Self::Upload, Self::Export, Self::Restore, Self::Command];

    pub fn name(self) -> &'static str {
        match self {
            Self::Upload => "upload",
            Self::Export => "export",
            Self::Restore => "restore",
            Self::Command => "command",
        }
    }
}

impl JobState {
    pub const ALL: [Self; 8] = [
        Self::Queued,
        Self::Running,
        Self::Interrupted,
        Self::NeedsDecision,
        Self::Done,
        Self::Failed,
        Self::Cancelled,
        Self::Deleting,
    ];

    /// Whether its tasks may be taken up. All such jobs are stored as `Queued`, and their tasks
    /// tell the rest.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Interrupted)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Interrupted => "interrupted",
            Self::NeedsDecision => "needs_decision",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Deleting => "deleting",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Queued => "Waiting",
            Self::Running => "Running",
            Self::Interrupted => "Interrupted",
            Self::NeedsDecision => "Needs a decision",
            Self::Done => "Done",
            Self::Failed => "Failed",
            Self::Cancelled => "Cancelled",
            Self::Deleting => "Being deleted",
        }
    }
}

impl TaskState {
    const ALL: [Self; 3] = [Self::Waiting, Self::Running, Self::Done];

    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Done => "done",
        }
    }
}

macro_rules! stored_by_name {
    ($($choice:ty),*) => {$(
        impl ToValue for $choice {
            fn to_value(&self) -> database::Value {
                self.name().to_value()
            }
        }

        impl FromValue for $choice {
            fn from_value(value: &database::Value) -> Option<Self> {
                Self::ALL.into_iter().find(|choice| choice.to_value() == *value)
            }
        }
    )*};
}

stored_by_name!(JobKind, JobState, TaskState);
