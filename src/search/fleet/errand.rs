//! Gets one task answered for each of its periods exactly once, whichever searchers fail.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, try_join_all};
use reqwest::ClientBuilder;
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use super::SearcherUrl;
use super::member::{Lapse, Member};
use super::wire::{self, CaseScope, Lines, Reply, Scene};
use crate::model::{ContentHash, Period};
use crate::net::{self, Secret};
use crate::search::task::Task;
use crate::search::{SearchError, Stop, View, Visibility};

/// How often a waiting request looks whether its client has gone, or a searcher lags.
const TICK: Duration = Duration::from_millis(50);

/// The searchers of a front server.
pub struct Fleet {
    members: Vec<Arc<Member>>,
    token: Secret,
    /// How long a searcher may be silent, or lag behind the others.
    patience: Duration,
}

impl Fleet {
    pub fn new(
        mut urls: Vec<SearcherUrl>,
        token: Secret,
        client: ClientBuilder,
        patience: Duration,
    ) -> Result<Self, String> {
        urls.sort();
        urls.dedup();
        // The token and the mail go to the addresses that were named, and nowhere else.
        let client = client.no_proxy().redirect(reqwest::redirect::Policy::none()).build();
        let client = client.map_err(|error| format!("cannot call searchers: {error}"))?;
        let members = urls.into_iter().map(|url| Member::new(url, client.clone(), patience));
        Ok(Self { members: members.collect(), token, patience })
    }

    /// Each searcher, and whether it is given its periods.
    pub fn states(&self) -> Vec<(String, bool)> {
        self.members.iter().map(|it| (it.url.to_string(), !it.is_down())).collect()
    }

    /// Answers that together cover each of the periods once.
    pub(in crate::search) fn ask<T: Task>(
        &self,
        view: &View,
        task: &T,
        visibility: &Visibility,
        periods: &[Period],
    ) -> Result<Vec<T::Answer>, SearchError> {
        if periods.is_empty() {
            return Ok(Vec::new());
        }
        let scene = Scene {
            task: T::NAME.to_owned(),
            version: view.catalog.version,
            catalog: view.catalog.hash,
            generation: view.generation().number,
            allowance: view.budget.allowance(),
            as_of: visibility.as_of,
            since: visibility.since,
            case: visibility.case.as_ref().map(|case| CaseScope(case.query().clone())),
        };
        let mut request = wire::begin();
        wire::add_line(&mut request, &scene).map_err(SearchError::NoSearcher)?;
        wire::add_line(&mut request, task).map_err(SearchError::NoSearcher)?;
        let (lapses, waiting, slowest) = Default::default();
        let errand =
            Errand { fleet: self, request, catalog: scene.catalog, lapses, waiting, slowest };
        let cancellation = async {
            while !view.budget.is_cancelled() {
                sleep(TICK).await;
            }
        };
        net::block_on(async {
            tokio::select! {
                answers = errand.gather::<T::Answer>(periods, None) => answers,
                () = cancellation => Err(Stop::Cancelled.into()),
            }
        })
    }
}

struct Errand<'a> {
    fleet: &'a Fleet,
    /// All but its last line, the periods.
    request: Vec<u8>,
    catalog: Option<ContentHash>,
    /// By the member's number. One that has failed is not asked again.
    lapses: RefCell<BTreeMap<usize, String>>,
    /// How many calls are under way.
    waiting: Cell<usize>,
    /// The longest that an answer has taken.
    slowest: Cell<Duration>,
}

struct Waiting<'a>(&'a Cell<usize>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.update(|count| count - 1);
    }
}

type Answers<A> = Result<Vec<A>, SearchError>;

impl Errand<'_> {
    /// `laggard` is a member that is still at work on the same periods.
    fn gather<'a, A: DeserializeOwned + 'a>(
        &'a self,
        periods: &'a [Period],
        laggard: Option<usize>,
    ) -> LocalBoxFuture<'a, Answers<A>> {
        Box::pin(async move {
            let shares = self.assign(periods, laggard)?;
            let each = shares.iter().map(|(member, own)| self.share::<A>(*member, own, laggard));
            Ok(try_join_all(each).await?.into_iter().flatten().collect())
        })
    }

    fn assign(
        &self,
        periods: &[Period],
        laggard: Option<usize>,
    ) -> Result<BTreeMap<usize, Vec<Period>>, SearchError> {
        let (members, lapses) = (&self.fleet.members, self.lapses.borrow());
        let able = (0..members.len()).filter(|it| !lapses.contains_key(it) && laggard != Some(*it));
        let able: Vec<(usize, bool)> = able.map(|it| (it, !members[it].is_down())).collect();
        let mut shares = BTreeMap::<usize, Vec<Period>>::new();
        for period in periods {
            let best =
                able.iter().max_by_key(|(it, is_up)| (*is_up, members[*it].url.bid(*period)));
            let Some((member, _)) = best else {
                let each = lapses.iter().map(|(it, why)| format!("{}: {why}", members[*it].url));
                return Err(SearchError::NoSearcher(each.collect::<Vec<_>>().join("; ")));
            };
            shares.entry(*member).or_default().push(*period);
        }
        Ok(shares)
    }

    /// Either the member's answer or those of the others, never some of both.
    async fn share<A: DeserializeOwned>(
        &self,
        member: usize,
        periods: &[Period],
        laggard: Option<usize>,
    ) -> Answers<A> {
        let mut own = pin!(self.call::<A>(member, periods));
        let outcome = tokio::select! {
            biased;
            outcome = &mut own => outcome,
            () = self.lag(), if laggard.is_none() => {
                let mut others = self.gather::<A>(periods, Some(member));
                tokio::select! {
                    biased;
                    outcome = &mut own => match outcome {
                        None => return others.await,
                        answered => answered,
                    },
                    answers = &mut others => match answers {
                        Ok(answers) => {
                            self.fleet.members[member].set_aside("others answered before it");
                            return Ok(answers);
                        }
                        Err(_) => own.await,
                    },
                }
            }
        };
        match outcome {
            Some(answer) => Ok(vec![answer?]),
            None => self.gather(periods, laggard).await,
        }
    }

    /// Ends once a call is far behind the others and half of the searchers are idle. So a query
    /// that is hard for all of them is not run twice.
    async fn lag(&self) {
        let started = Instant::now();
        while started.elapsed() < self.fleet.patience + self.slowest.get() * 2
            || self.waiting.get() * 2 > self.fleet.members.len()
        {
            sleep(TICK).await;
        }
    }

    /// `None` if the searcher is at fault.
    async fn call<A: DeserializeOwned>(
        &self,
        number: usize,
        periods: &[Period],
    ) -> Option<Result<A, Stop>> {
        self.waiting.update(|count| count + 1);
        let (_waiting, started) = (Waiting(&self.waiting), Instant::now());
        let member = &self.fleet.members[number];
        match self.exchange(member, periods).await {
            Ok(outcome) => {
                self.slowest.update(|slowest| slowest.max(started.elapsed()));
                Some(outcome)
            }
            Err(Lapse { reason, is_general }) => {
                if is_general {
                    member.set_aside(&reason);
                } else {
                    tracing::warn!(searcher = %member.url, reason, "A searcher failed at a task");
                }
                self.lapses.borrow_mut().insert(number, reason);
                None
            }
        }
    }

    async fn exchange<A: DeserializeOwned>(
        &self,
        member: &Member,
        periods: &[Period],
    ) -> Result<Result<A, Stop>, Lapse> {
        let mut request = self.request.clone();
        wire::add_line(&mut request, &periods)?;
        let reply = member.send(&self.fleet.token, request).await?;
        let reply: Reply<A> = Lines::of(&reply, "it", "this server")?.read()?;
        if reply.catalog != self.catalog || reply.periods != periods {
            return Err("it answered for other mail than it was asked about".to_owned().into());
        }
        Ok(reply.outcome)
    }
}
