//! What every handler shares, and the way from async code to the blocking service.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::access::{Access, Credential};
use super::error::HttpError;
use super::metrics::Metrics;
use crate::search::{Cancel, Stop};
use crate::service::{Caller, Criteria, Service, ServiceError};

/// How long a request waits for its turn.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct App {
    pub access: Access,
    pub metrics: Arc<Metrics>,
    /// In bytes.
    pub largest_upload: u64,
    service: Arc<Service>,
    turns: Arc<Semaphore>,
}

/// A handler's future is dropped when its client goes.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl App {
    pub fn new(
        service: Arc<Service>,
        access: Access,
        max_searches: usize,
        largest_upload: u64,
    ) -> Self {
        let turns = Arc::new(Semaphore::new(max_searches));
        Self { access, metrics: Arc::default(), largest_upload, service, turns }
    }

    pub async fn caller(&self, credential: Credential) -> Result<Option<Caller>, HttpError> {
        let access = self.access.clone();
        self.call(move |service| access.caller(service, &credential)).await
    }

    /// For work that outlives its request, and that the end of the process may cut short.
    pub fn detach(&self, work: impl FnOnce(&Service) + Send + 'static) {
        let service = self.service.clone();
        std::thread::spawn(move || work(&service));
    }

    /// Runs `work` on a blocking thread at once.
    pub async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Service) -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let service = self.service.clone();
        Ok(tokio::task::spawn_blocking(move || work(&service))
            .await
            .map_err(HttpError::internal)??)
    }

    /// Runs `work` on a blocking thread when its turn comes, and cancels it if the client goes.
    pub async fn run<T: Send + 'static>(
        &self,
        criteria: Criteria,
        work: impl FnOnce(&Service, Criteria) -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let _guard = CancelOnDrop(criteria.cancel.clone());
        let turn = tokio::time::timeout(LONGEST_WAIT, self.turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| HttpError::busy())?.map_err(HttpError::internal)?;
        let service = self.service.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let result = work(&service, criteria);
            if matches!(result, Err(ServiceError::Stopped(Stop::Cancelled))) {
                tracing::info!("Cancelled a query whose client has gone");
            }
            result
        });
        Ok(task.await.map_err(HttpError::internal)??)
    }
}
