//! Where a bucket keeps bytes that no listing shows.

use std::time::Duration;

use object_store::path::Path;
use object_store::signer::{Method, SignedUrlOptions, Signer};

use super::errors::element;
use super::listing::prefix_of;
use super::{Bucket, key};
use crate::storage::Location;

const SIGNATURE_LIFE: Duration = Duration::from_mins(5);

impl Bucket {
    pub async fn leftovers(&self, folder: &Location) -> Vec<String> {
        let prefix = key(folder).map(|key| prefix_of(&key)).unwrap_or_default();
        let versioning = self.ask(&[("versioning", "")], "<VersioningConfiguration").await;
        let uploads =
            self.ask(&[("prefix", &prefix), ("uploads", "")], "<ListMultipartUploadsResult").await;
        let old_versions = match versioning {
            // Suspended versioning keeps the versions that it has.
            Some(answer) => element(&answer, "Status").map(|_| "keeps"),
            None => Some("would not say whether it keeps"),
        };
        let parts = match uploads {
            Some(answer) => answer.contains("<Upload>").then_some("has"),
            None => Some("would not say whether it has"),
        };
        let old_versions = old_versions.map(|verb| {
            format!(
                "the bucket of {folder} {verb} old versions of deleted objects; \
                 a lifecycle rule that expires noncurrent versions removes them"
            )
        });
        let parts = parts.map(|verb| {
            format!(
                "the bucket of {folder} {verb} parts of unfinished uploads; \
                 a lifecycle rule that aborts incomplete multipart uploads removes them"
            )
        });
        old_versions.into_iter().chain(parts).collect()
    }

    /// A question about the bucket, for which `object_store` has no call.
    async fn ask(&self, query: &[(&str, &str)], expected: &str) -> Option<String> {
        let options = SignedUrlOptions::new().with_query(query.iter().copied());
        let url =
            self.store.signed_url_opts(Method::GET, &Path::ROOT, SIGNATURE_LIFE, &options).await;
        let answer = self.http.get(url.ok()?).send().await.ok()?.text().await.ok()?;
        answer.contains(expected).then_some(answer)
    }
}
