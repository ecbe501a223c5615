//! One searcher, as a front server knows it.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde::Deserialize;
use tokio::time::sleep;

use super::SearcherUrl;
use crate::net::{self, Secret};

pub struct Member {
    pub url: SearcherUrl,
    client: Client,
    patience: Duration,
    is_down: AtomicBool,
}

/// Why a searcher gave no answer.
pub struct Lapse {
    pub reason: String,
    /// False if it may be about these periods only, as when a segment is damaged.
    pub is_general: bool,
}

impl From<String> for Lapse {
    fn from(reason: String) -> Self {
        Self { reason, is_general: true }
    }
}

#[derive(Deserialize)]
struct ProblemDetails {
    detail: String,
}

impl Member {
    pub fn new(url: SearcherUrl, client: Client, patience: Duration) -> Arc<Self> {
        Arc::new(Self { url, client, patience, is_down: AtomicBool::new(false) })
    }

    pub fn is_down(&self) -> bool {
        self.is_down.load(Ordering::Relaxed)
    }

    /// A task may take long, so it is given up only once the searcher shows no sign of life.
    pub async fn send(&self, token: &Secret, request: Vec<u8>) -> Result<Bytes, Lapse> {
        let call = self.client.post(format!("{}/searcher/task", self.url));
        let silence = async {
            loop {
                sleep(self.patience / 4).await;
                if let Err(lapse) = self.probe().await {
                    return lapse;
                }
            }
        };
        tokio::select! {
            biased;
            reply = self.call(call.bearer_auth(token.reveal()).body(request)) => reply,
            lapse = silence => Err(lapse),
        }
    }

    /// From now on it is asked only if no other can be, until it has rested and says it is ready.
    pub fn set_aside(self: &Arc<Self>, reason: &str) {
        if self.is_down.swap(true, Ordering::Relaxed) {
            return;
        }
        tracing::warn!(searcher = %self.url, reason, "A searcher's periods go to the others");
        let member = self.clone();
        net::runtime().spawn(async move {
            sleep(member.patience * 2).await;
            while member.probe().await.is_err() {
                sleep(member.patience / 4).await;
            }
            member.is_down.store(false, Ordering::Relaxed);
            tracing::info!(searcher = %member.url, "A searcher is asked again");
        });
    }

    async fn probe(&self) -> Result<Bytes, Lapse> {
        self.call(self.client.get(format!("{}/healthz", self.url)).timeout(self.patience)).await
    }

    async fn call(&self, request: RequestBuilder) -> Result<Bytes, Lapse> {
        let unreachable = |error: reqwest::Error| match error.is_timeout() {
            true => format!("it was silent for {:?}", self.patience),
            false => root_cause(&error),
        };
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let body = response.bytes().await.map_err(unreachable)?;
        if status == StatusCode::OK {
            return Ok(body);
        }
        let problem = serde_json::from_slice::<ProblemDetails>(&body);
        let detail = problem.map(|it| it.detail.trim_end_matches('.').to_owned());
        Err(Lapse {
            reason: detail.unwrap_or_else(|_| format!("it answered {status}")),
            is_general: status != StatusCode::INTERNAL_SERVER_ERROR,
        })
    }
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
