//! Makes a client from the `AWS_` variables that other S3 tools read too.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, S3ConditionalPut};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{BackoffConfig, ClientOptions, RetryConfig};
use url::Url;

use super::Bucket;

const TIMEOUT_VARIABLE: &str = "MAILQUARRY_S3_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// With pauses that grow from 0.1 s, they span some seconds.
const RETRIES: usize = 10;

const NO_KEYS: &str = "S3 needs keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY \
    (`aws configure export-credentials --format env` prints a profile's), or \
    AWS_EC2_METADATA_DISABLED=false for the role of an EC2 instance";

pub type Variables = BTreeMap<String, String>;

/// A variable that is empty counts as not set.
#[cfg(not(test))]
pub fn variables() -> Variables {
    let readable = std::env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?, value.to_str()?.trim().to_owned()))
    });
    readable.filter(|(_, value)| !value.is_empty()).collect()
}

/// Unit tests share one environment, and must not reach the store that it may name.
#[cfg(test)]
pub static TEST_VARIABLES: std::sync::OnceLock<Variables> = std::sync::OnceLock::new();

#[cfg(test)]
pub fn variables() -> Variables {
    TEST_VARIABLES.get().cloned().unwrap_or_default()
}

pub(super) fn connect(bucket: &str, variables: Variables) -> io::Result<Bucket> {
    check_credentials(&variables)?;
    let (server, timeout) = (server(&variables)?, timeout(&variables)?);
    let authorities = variables.get("AWS_CA_BUNDLE").map(Path::new);
    let http = crate::net::http_client(authorities)
        .map_err(invalid)?
        .connect_timeout(CONNECT_TIMEOUT.min(timeout))
        .read_timeout(timeout)
        // A signature holds for one host, and a redirect means that the region is wrong.
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .map_err(io::Error::other)?;
    let mut builder = AmazonS3Builder::new();
    for (name, value) in variables.iter().filter(|(name, _)| name.starts_with("AWS_")) {
        if let Ok(key) = name.to_ascii_lowercase().parse() {
            builder = builder.with_config(key, value);
        }
    }
    let backoff = BackoffConfig { max_backoff: timeout / 20, ..BackoffConfig::default() };
    let store = builder
        .with_bucket_name(bucket)
        .with_http_connector(Connector(http.clone()))
        .with_retry(RetryConfig { backoff, max_retries: RETRIES, retry_timeout: timeout })
        .with_conditional_put(S3ConditionalPut::ETagMatch)
        .with_disable_bulk_delete(true)
        .build()
        .map_err(|error| invalid(format!("an AWS_ variable is wrong: {error}")))?;
    Ok(Bucket { store, http, server, has_conditional_writes: Default::default() })
}

/// Without any of these, `object_store` would wait on the address of EC2's metadata service.
fn check_credentials(variables: &Variables) -> io::Result<()> {
    let has = |name: &str| variables.contains_key(name);
    // These become headers.
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"] {
        let is_plain = |byte: u8| match name.ends_with("REGION") {
            true => byte.is_ascii_alphanumeric() || b"-_".contains(&byte),
            false => byte.is_ascii_graphic(),
        };
        if variables.get(name).is_some_and(|value| !value.bytes().all(is_plain)) {
            return Err(invalid(format!("{name} has a character that cannot be part of it")));
        }
    }
    let has_role = (has("AWS_WEB_IDENTITY_TOKEN_FILE") && has("AWS_ROLE_ARN"))
        || has("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
        || (has("AWS_CONTAINER_CREDENTIALS_FULL_URI")
            && has("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"))
        || variables
            .get("AWS_EC2_METADATA_DISABLED")
            .is_some_and(|it| it.eq_ignore_ascii_case("false"));
    match (has("AWS_ACCESS_KEY_ID"), has("AWS_SECRET_ACCESS_KEY")) {
        (true, false) => Err(invalid("AWS_ACCESS_KEY_ID is set, but not AWS_SECRET_ACCESS_KEY")),
        (false, true) => Err(invalid("AWS_SECRET_ACCESS_KEY is set, but not AWS_ACCESS_KEY_ID")),
        (false, false) if !has_role => Err(invalid(NO_KEYS)),
        _ => Ok(()),
    }
}

/// What errors call the store.
fn server(variables: &Variables) -> io::Result<String> {
    let names = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
    let Some((name, endpoint)) = names.iter().find_map(|it| variables.get_key_value(*it)) else {
        return Ok("Amazon S3".to_owned());
    };
    let is_usable = Url::parse(endpoint).is_ok_and(|url| {
        matches!(url.scheme(), "http" | "https")
            && endpoint.contains("://")
            && endpoint
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b":/.-_[]".contains(&byte))
    });
    if !is_usable {
        // It is not quoted, as it may hold a password.
        return Err(invalid(format!("{name} should be like https://s3.example.com:9000")));
    }
    Ok(endpoint.clone())
}

fn timeout(variables: &Variables) -> io::Result<Duration> {
    let Some(text) = variables.get(TIMEOUT_VARIABLE) else { return Ok(DEFAULT_TIMEOUT) };
    match text.parse::<u32>() {
        Ok(seconds @ 3..) => Ok(Duration::from_secs(seconds.into())),
        _ => Err(invalid(format!("{TIMEOUT_VARIABLE} should be 3 or more whole seconds"))),
    }
}

fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, reason.into())
}

#[derive(Debug)]
struct Connector(reqwest::Client);

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}
