//! Folders, in a store that has only keys with slashes in them.

use std::io::{self, ErrorKind};
use std::time::SystemTime;

use object_store::ObjectMeta;
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::path::Path;

use super::{Bucket, key};
use crate::storage::{Entry, EntryKind, Location};

impl Bucket {
    pub async fn look_up(&self, location: &Location) -> io::Result<Option<Entry>> {
        let key = key(location)?;
        let prefix = prefix_of(&key);
        let object = async { if key.is_root() { Ok(None) } else { self.head(&key).await } };
        let (below, object) = tokio::join!(self.has_keys(&prefix), object);
        // The listing's error comes first, as only it has a body that says what is wrong.
        if !below? && !key.is_root() {
            return Ok(object?.map(|object| file_entry(location.clone(), &object.meta)));
        }
        // A key may be allowed below a folder and not at its name. An empty object only marks it.
        if object.is_ok_and(|object| object.is_some_and(|object| object.meta.size > 0)) {
            return Err(io::Error::other(
                "it is both an object and a folder; name the folder above",
            ));
        }
        Ok(Some(folder_entry(location.clone())))
    }

    /// Where many objects were deleted, S3 may send empty pages before the first key.
    async fn has_keys(&self, prefix: &str) -> io::Result<bool> {
        let mut token = None;
        loop {
            let page = self.page(prefix, Some(1), token).await?;
            if !page.result.objects.is_empty() || !page.result.common_prefixes.is_empty() {
                return Ok(true);
            }
            token = page.page_token.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(false);
            }
        }
    }

    pub async fn list(&self, folder: &Location) -> io::Result<Vec<Entry>> {
        let key = key(folder)?;
        let prefix = prefix_of(&key);
        let child = |path: &Path| match path.as_ref().strip_prefix(&prefix) {
            Some(name) if !name.is_empty() && !name.contains('/') => Ok(folder.join(name)),
            _ => Err(io::Error::other(format!(
                "{} lists the key {:?} in it, which is no name of a file there",
                self.server,
                path.as_ref()
            ))),
        };
        let (mut entries, mut is_there, mut token) = (Vec::new(), key.is_root(), None);
        loop {
            let page = self.page(&prefix, None, token).await?;
            for path in &page.result.common_prefixes {
                entries.push(folder_entry(child(path)?));
            }
            for object in &page.result.objects {
                // Consoles make a folder as an empty object whose key ends with the slash.
                if object.location == key && object.size == 0 {
                    is_there = true;
                } else {
                    entries.push(file_entry(child(&object.location)?, object));
                }
            }
            token = page.page_token.filter(|token| !token.is_empty());
            if token.is_none() {
                break;
            }
        }
        if entries.is_empty() && !is_there {
            self.require_empty_folder(&key).await?;
        }
        entries.sort_by(|left, right| left.location.cmp(&right.location));
        Ok(entries)
    }

    /// Some stores go on listing a folder after its last object has gone.
    async fn require_empty_folder(&self, key: &Path) -> io::Result<()> {
        // A key that may not list outside the folder learns no more.
        let namesakes = self.page(key.as_ref(), None, None).await.map(|page| page.result);
        match namesakes {
            Ok(found) if found.common_prefixes.contains(key) => Ok(()),
            Ok(found) if found.objects.iter().any(|it| it.location == *key) => {
                Err(ErrorKind::NotADirectory.into())
            }
            _ => Err(io::Error::new(ErrorKind::NotFound, "there is no such folder")),
        }
    }

    async fn page(
        &self,
        prefix: &str,
        max_keys: Option<usize>,
        page_token: Option<String>,
    ) -> io::Result<PaginatedListResult> {
        let delimiter = Some("/".into());
        let options =
            PaginatedListOptions { delimiter, max_keys, page_token, ..Default::default() };
        let page =
            self.store.list_paginated(Some(prefix).filter(|it| !it.is_empty()), options).await;
        page.map_err(|error| match self.explain(&error) {
            // A store lists even a folder that it does not have.
            error if error.kind() == ErrorKind::NotFound => io::Error::other(format!(
                "{} has no such bucket, or is not an S3 store; check AWS_ENDPOINT_URL",
                self.server
            )),
            error => error,
        })
    }
}

pub fn prefix_of(folder: &Path) -> String {
    if folder.is_root() { String::new() } else { format!("{folder}/") }
}

fn file_entry(location: Location, object: &ObjectMeta) -> Entry {
    // A listing gives fractions of a second, and a look-up does not.
    let seconds = u64::try_from(object.last_modified.timestamp()).unwrap_or_default();
    let modified = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
    Entry { location, kind: EntryKind::File, size: object.size, is_link: false, modified }
}

fn folder_entry(location: Location) -> Entry {
    let modified = SystemTime::UNIX_EPOCH;
    Entry { location, kind: EntryKind::Folder, size: 0, is_link: false, modified }
}
