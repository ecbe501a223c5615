//! Single requests, and what to believe when their outcome is unclear.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use object_store::aws::AmazonS3;
use object_store::client::HttpErrorKind;
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, Error, GetOptions, GetResult, ObjectStore, ObjectStoreExt, PutMode,
    PutOptions,
};

use super::errors::{status, transport_failure};
use super::file_key;
use crate::model::FileId;
use crate::net::block_on;
use crate::storage::Location;
use crate::storage::contract::UNFINISHED_SUFFIX;
use crate::storage::error::checked_length;

const CONDITIONAL_ATTEMPTS: u32 = 5;

pub struct Bucket {
    pub store: AmazonS3,
    pub http: reqwest::Client,
    /// What errors call the store.
    pub server: String,
    /// Whether that has been proved yet.
    pub has_conditional_writes: Mutex<bool>,
}

/// A random mark that one write puts on its object, to know it again after a lost reply.
pub struct Mark(String);

impl Mark {
    const NAME: Attribute = Attribute::Metadata(std::borrow::Cow::Borrowed("mailquarry-write"));

    pub fn random() -> Self {
        Self(FileId::random().to_string())
    }

    pub fn attributes(&self) -> Attributes {
        [(Self::NAME, self.0.clone())].into_iter().collect()
    }

    pub fn is_on(&self, object: &GetResult) -> bool {
        object.attributes.get(&Self::NAME).is_some_and(|found| **found == *self.0)
    }
}

impl Bucket {
    pub async fn head(&self, key: &Path) -> io::Result<Option<GetResult>> {
        match self.store.get_opts(key, GetOptions { head: true, ..GetOptions::default() }).await {
            Ok(object) => Ok(Some(object)),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.explain(&error)),
        }
    }

    /// Exactly these bytes, of the version with the `tag` if one is given.
    pub async fn read_range(
        &self,
        key: &Path,
        range: Range<u64>,
        tag: Option<String>,
    ) -> io::Result<Bytes> {
        let mut refusal = None;
        if !range.is_empty() {
            let (if_match, wanted) = (tag, Some(range.clone().into()));
            let options = GetOptions { range: wanted, if_match, ..GetOptions::default() };
            match self.store.get_opts(key, options).await {
                Ok(object) => {
                    // A store cuts a range short at the end of the object.
                    checked_length(&range, object.meta.size)?;
                    return self.body(object).await;
                }
                Err(Error::Precondition { .. }) => {
                    return Err(io::Error::other("it changed while being read"));
                }
                Err(error) if is_about_the_range(&error) => refusal = Some(self.explain(&error)),
                Err(error) => return Err(self.explain(&error)),
            }
        }
        let object = self.head(key).await?.ok_or(ErrorKind::NotFound)?;
        checked_length(&range, object.meta.size)?;
        refusal.map_or(Ok(Bytes::new()), Err)
    }

    pub async fn body(&self, object: GetResult) -> io::Result<Bytes> {
        let length = object.range.end - object.range.start;
        let bytes = object.bytes().await.map_err(|error| self.explain(&error))?;
        if bytes.len() as u64 != length {
            let (server, sent) = (&self.server, bytes.len());
            return Err(io::Error::other(format!("{server} sent {sent} bytes of {length}")));
        }
        Ok(bytes)
    }

    pub async fn delete(&self, key: &Path) -> io::Result<()> {
        match self.store.delete(key).await.map_err(|error| self.explain(&error)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    /// "It exists" can be the answer to a repeat of our own request. It is also S3's answer while a
    /// rival's request is under way, which may yet fail.
    pub async fn put_if_absent(&self, key: &Path, content: Bytes) -> io::Result<bool> {
        let (mark, mut attempt) = (Mark::random(), 0);
        loop {
            let error = match self.put_conditionally(key, content.clone(), &mark).await {
                Ok(()) => return Ok(true),
                Err(error) => error,
            };
            let is_unclear =
                transport_failure(&error).is_some_and(|it| it.kind() != HttpErrorKind::Connect);
            if !is_unclear && !matches!(error, Error::AlreadyExists { .. }) {
                return Err(self.explain(&error));
            }
            if let Some(object) = self.head(key).await? {
                return Ok(mark.is_on(&object));
            }
            attempt += 1;
            if attempt == CONDITIONAL_ATTEMPTS {
                return Err(self.explain(&error));
            }
            tokio::time::sleep(Duration::from_millis(50 << attempt)).await;
        }
    }

    async fn put_conditionally(
        &self,
        key: &Path,
        content: Bytes,
        mark: &Mark,
    ) -> Result<(), Error> {
        let (mode, attributes) = (PutMode::Create, mark.attributes());
        let options = PutOptions { mode, attributes, ..PutOptions::default() };
        self.store.put_opts(key, content.into(), options).await.map(drop)
    }

    /// Comes before a process's first write. A store that ignores the condition would let two
    /// writers make the same commit, and the mail of one would be lost without an error.
    pub fn require_conditional_writes(&self, file: &Location) -> io::Result<()> {
        let mut is_proved =
            self.has_conditional_writes.lock().unwrap_or_else(PoisonError::into_inner);
        // Twice, since another process may tidy the trial's object away in the middle of one.
        for _ in 0..2 {
            *is_proved = *is_proved || block_on(self.try_conditional_writes(file))?;
        }
        if *is_proved {
            return Ok(());
        }
        let reason = format!(
            "{} lacks conditional writes (If-None-Match), without which two writers could lose \
             each other's work; nothing was written. Use a store or a release that has them",
            self.server
        );
        Err(io::Error::new(ErrorKind::Unsupported, reason))
    }

    /// Writes an empty object beside `file`, where the key is sure to be allowed to, and again.
    async fn try_conditional_writes(&self, file: &Location) -> io::Result<bool> {
        let key = file_key(&file.join(&format!("../.{}{UNFINISHED_SUFFIX}", FileId::random())))?;
        let outcome = self.refuses_second_write(&key).await?;
        // If it stays, it is an empty file that counts as unfinished.
        let _ = self.delete(&key).await;
        Ok(outcome)
    }

    async fn refuses_second_write(&self, key: &Path) -> io::Result<bool> {
        let (mark, mut is_written) = (Mark::random(), false);
        for attempt in 1..=CONDITIONAL_ATTEMPTS {
            match self.put_conditionally(key, Bytes::new(), &mark).await {
                Ok(()) if is_written => return Ok(false),
                Ok(()) => is_written = true,
                // Status 409 means "busy", unless a store keeps saying it.
                Err(error @ Error::AlreadyExists { .. }) => {
                    let is_final = status(&error) != Some(409) || attempt == CONDITIONAL_ATTEMPTS;
                    if is_final && (is_written || self.head(key).await?.is_some()) {
                        return Ok(true);
                    }
                }
                // What the store lacks may be something else, such as the encryption asked for.
                Err(error) if rejects_the_condition(&error) => {
                    let plain = self.store.put(key, Bytes::new().into()).await;
                    return plain.map(|_| false).map_err(|error| self.explain(&error));
                }
                Err(error) => return Err(self.explain(&error)),
            }
        }
        Ok(false)
    }
}

fn rejects_the_condition(error: &Error) -> bool {
    let text = error.to_string().to_ascii_lowercase();
    status(error) == Some(501) || text.contains("notimplemented") || text.contains("if-none-match")
}

/// Stores answer a range past the end with status 416, or with the whole object.
pub fn is_about_the_range(error: &Error) -> bool {
    transport_failure(error).is_none() && matches!(status(error), None | Some(416))
}
