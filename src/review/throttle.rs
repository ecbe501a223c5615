//! Limits how fast passwords can be guessed. An attempt counts from before its password is
//! checked, so many at once gain nothing, and it is struck out if the password was right.

use std::net::IpAddr;

use ipnet::Ipv6Net;
use jiff::{SignedDuration, Timestamp};

use super::logins::hashed;
use super::{DatabaseError, Key, Sql};
use crate::text::fold_value;

const WINDOW: SignedDuration = SignedDuration::from_mins(15);
const OF_NAME_AT_ADDRESS: usize = 5;
/// Higher, so that neither a stranger nor a colleague behind the same address locks a user out.
const OF_NAME_OR_ADDRESS: usize = 50;

pub struct Attempt {
    /// Hashed, since people type their password in the wrong box.
    name: Vec<u8>,
    address: String,
}

impl Attempt {
    pub fn new(name: &str, address: Option<IpAddr>) -> Self {
        let address = match address.map(|address| address.to_canonical()) {
            None => String::new(),
            Some(IpAddr::V4(address)) => address.to_string(),
            // One computer may use every address of its network.
            Some(IpAddr::V6(address)) => Ipv6Net::new_assert(address, 64).trunc().to_string(),
        };
        Self { name: hashed(&fold_value(name)), address }
    }

    /// Counts the attempt, or says how long it must wait.
    pub fn begin(
        &self,
        sql: &Sql,
        now: Timestamp,
    ) -> Result<Option<SignedDuration>, DatabaseError> {
        sql.execute("DELETE FROM login_attempts WHERE time <= $1", &[&(now - WINDOW)])?;
        let recent: Vec<(Vec<u8>, String, Timestamp)> = sql.query(
            "SELECT name, address, time FROM login_attempts WHERE name = $1 OR address = $2 \
             ORDER BY time DESC",
            &[&self.name, &self.address],
            |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
        )?;
        let wait = |by_name: bool, by_address: bool, allowed: usize| {
            let mut counted = recent.iter().filter(|(name, address, _)| {
                (!by_name || *name == self.name) && (!by_address || *address == self.address)
            });
            counted.nth(allowed - 1).map(|(.., time)| (*time + WINDOW).duration_since(now))
        };
        let longest = wait(true, true, OF_NAME_AT_ADDRESS)
            .max(wait(true, false, OF_NAME_OR_ADDRESS))
            .max(wait(false, true, OF_NAME_OR_ADDRESS));
        if longest.is_none() {
            sql.execute(
                "INSERT INTO login_attempts VALUES ($1, $2, $3, $4)",
                &[&Key::random(), &self.name, &self.address, &now],
            )?;
        }
        Ok(longest)
    }

    pub fn succeed(&self, sql: &Sql) -> Result<(), DatabaseError> {
        let statement = "DELETE FROM login_attempts WHERE name = $1 AND address = $2";
        sql.execute(statement, &[&self.name, &self.address]).map(drop)
    }
}

/// For when the account has a new password.
pub fn forgive(sql: &Sql, name: &str) -> Result<(), DatabaseError> {
    let name = hashed(&fold_value(name));
    sql.execute("DELETE FROM login_attempts WHERE name = $1", &[&name]).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::{Database, DatabaseUrl};

    #[test]
    fn guesses_are_limited_by_name_and_by_address_until_the_window_has_passed() {
        let folder = tempfile::TempDir::new().unwrap();
        let database = Database::open(&DatabaseUrl::for_test(folder.path(), "db")).unwrap();
        let start = Timestamp::from_second(1_700_000_000).unwrap();
        let wait = |name: &str, address: &str, minute: i64| {
            let attempt = Attempt::new(name, address.parse().ok());
            let now = start + SignedDuration::from_mins(minute);
            database.write(|sql| attempt.begin(sql, now)).unwrap().map(|it| it.as_mins())
        };
        (0..5).for_each(|n| assert_eq!(wait("ada", &format!("2001:db8::{n}"), n), None));
        assert_eq!(wait("ADA", "2001:db8::99", 5), Some(10));
        assert_eq!(wait("ada", "192.0.2.1", 5), None);
        assert_eq!(wait("ada", "2001:db8::99", 15), None);

        (0..50).for_each(|n| assert_eq!(wait("ben", &format!("192.0.2.{n}"), 60), None));
        assert_eq!(wait("ben", "198.51.100.1", 61), Some(14));
        (0..50).for_each(|n| assert_eq!(wait(&format!("user{n}"), "198.51.100.2", 60), None));
        assert_eq!(wait("cy", "198.51.100.2", 61), Some(14));
    }
}
