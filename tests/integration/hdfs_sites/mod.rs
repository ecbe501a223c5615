//! HDFS as sites run it. These tests are slow, so only `scripts/test-hdfs-sites` runs them.

mod failover;
mod kerberos;
mod realm;
mod site;

use std::net::TcpListener;

/// Whether the program uses Hadoop's Java client, whose errors are in its own words.
const USES_JAVA: bool = cfg!(feature = "libhdfs");

/// Held all at once, so that they differ.
fn free_ports<const COUNT: usize>() -> [u16; COUNT] {
    let listeners = [(); COUNT].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.each_ref().map(|listener| listener.local_addr().unwrap().port())
}

#[track_caller]
fn assert_says(message: &str, phrases: &[&str]) {
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
    assert_eq!(message.trim().lines().count(), 1, "{message}");
}
