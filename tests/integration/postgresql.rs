//! Review state in a real PostgreSQL.

mod connecting;
mod moving;
mod two_servers;

use crate::postgres_server::Postgres;
use crate::program::{EXAMPLES, Mailquarry};

/// The example mail, with its review state at `url`.
fn examples_with(url: &str) -> Mailquarry {
    let mut program = Mailquarry::new();
    program.database = Some(url.to_owned());
    program.run(&["import", EXAMPLES, "--custodians-from-folders"]);
    program
}

/// The other tests have little to do with the database.
#[test]
#[ignore = "needs PostgreSQL"]
fn the_tests_of_review_state_pass_on_postgresql() {
    Postgres::start().run_tests(&[
        "accounts::",
        "audit::",
        "casework::",
        "exports::jobs::nothing_is_overwritten",
        "exports::productions::",
        "exports::serving::",
        "imap::gmail::labels_flags_and_dates_go_back",
        "scopes::",
        "uploads::a_job_is_cancelled",
        "uploads::every_failed_or_skipped_input",
    ]);
}
