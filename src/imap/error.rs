use std::io::{self, ErrorKind};

/// How servers ask for patience: RFC 5530's codes, then Gmail's and Exchange's words.
const SIGNS_OF_LOAD: [&str; 7] = [
    "[unavailable]",
    "[inuse]",
    "throttled",
    "too many simultaneous",
    "bandwidth limits",
    "try again later",
    "server unavailable",
];

#[derive(Debug, Clone, thiserror::Error)]
pub enum ImapError {
    #[error("cannot connect: {0}")]
    Unreachable(String),
    /// Nobody knows whether the command took effect.
    #[error("the connection was lost: {0}")]
    Lost(String),
    #[error("the server is busy: {0}")]
    Busy(String),
    /// The connection can go on with other commands.
    #[error("the server refused: {0}")]
    Refused(String),
    #[error("the server gave the folder's messages new numbers")]
    Renumbered,
    /// Nothing more can be done with this account now.
    #[error("{0}")]
    Fatal(String),
    #[error("the work was stopped")]
    Halted,
}

impl ImapError {
    /// `otherwise` is for words that do not ask for patience.
    pub(super) fn said(words: String, otherwise: fn(String) -> Self) -> Self {
        let lower = words.to_lowercase();
        let is_busy = SIGNS_OF_LOAD.iter().any(|sign| lower.contains(sign));
        if is_busy { Self::Busy(words) } else { otherwise(words) }
    }

    /// Whether it says more of the server than of what was asked.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Lost(_) | Self::Busy(_))
    }

    pub fn given_up(&self) -> Self {
        Self::Fatal(format!("gave up, as {self}"))
    }

    pub fn ends_all_work(&self) -> bool {
        matches!(self, Self::Fatal(_) | Self::Halted)
    }
}

impl From<io::Error> for ImapError {
    fn from(cause: io::Error) -> Self {
        Self::Lost(match cause.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => "the server fell silent".to_owned(),
            ErrorKind::UnexpectedEof => "it ended before the answer did".to_owned(),
            _ => cause.to_string(),
        })
    }
}
