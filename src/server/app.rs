//! What every handler shares, and the way from async code to the blocking service.

use std::sync::Arc;

use super::access::{Access, Credential};
use super::error::HttpError;
use super::metrics::Metrics;
use super::turns::Turns;
use crate::service::{Caller, Criteria, Service, ServiceError};

pub struct App {
    pub access: Access,
    pub metrics: Arc<Metrics>,
    /// In bytes.
    pub largest_upload: u64,
    service: Arc<Service>,
    turns: Turns,
}

impl App {
    pub fn new(
        service: Arc<Service>,
        access: Access,
        max_searches: usize,
        largest_upload: u64,
    ) -> Self {
        let turns = Turns::new(max_searches);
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

    /// Runs `work` when its turn comes, and cancels it if the client goes.
    pub async fn run<T: Send + 'static>(
        &self,
        criteria: Criteria,
        work: impl FnOnce(&Service, Criteria) -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let (service, cancel) = (self.service.clone(), criteria.cancel.clone());
        self.turns.run(&cancel, move || work(&service, criteria)).await
    }
}
