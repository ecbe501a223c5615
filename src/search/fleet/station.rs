//! A searcher: it runs the tasks that it is sent, and keeps nothing but caches.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rayon::prelude::*;

use super::SearcherUrl;
use super::wire::{self, Lines, Reply, Scene};
use crate::archive::{Archive, ArchiveError, Catalog, SegmentFile};
use crate::model::{FileId, Period};
use crate::query::Query;
use crate::schema::WordField;
use crate::search::task::Task;
use crate::search::{
    Boundary, Budget, Cancel, SearchError, Searcher, View, Visibility, copies, coverage, expand,
    families, hit, identify, places, rank, report, scoring, select, threads,
};

/// Requests that began before a commit still name the version before it.
const CATALOGS_KEPT: usize = 4;
const CASES_KEPT: usize = 64;

type Runner = fn(&View, &Visibility, Lines) -> Result<Vec<u8>, Refusal>;

const TASKS: &[(&str, Runner)] = &[
    entry::<scoring::Weigh>(),
    entry::<rank::Rank>(),
    entry::<hit::LoadHits>(),
    entry::<hit::Locate>(),
    entry::<places::Find>(),
    entry::<places::ReadStored>(),
    entry::<copies::Describe>(),
    entry::<copies::FindCopies>(),
    entry::<threads::Gather>(),
    entry::<identify::ListIds>(),
    entry::<families::FindPeriods>(),
    entry::<coverage::Cover>(),
    entry::<expand::Expand>(),
    entry::<report::CountTerms>(),
    entry::<select::CountMatches>(),
    entry::<select::CountColumn>(),
    entry::<select::CountValues>(),
    entry::<select::CountIntervals>(),
    entry::<select::PickFirst>(),
    entry::<select::ReadRows>(),
];

const fn entry<T: Task>() -> (&'static str, Runner) {
    (T::NAME, run::<T>)
}

fn run<T: Task>(view: &View, visibility: &Visibility, mut rest: Lines) -> Result<Vec<u8>, Refusal> {
    let task: T = rest.read().map_err(Refusal::Mismatch)?;
    let periods: Vec<Period> = rest.read().map_err(Refusal::Mismatch)?;
    let outcome = match view.run_here(&task, visibility, &periods) {
        Ok(answer) => Ok(answer),
        Err(SearchError::Stopped(stop)) => Err(stop),
        Err(error) => return Err(error.into()),
    };
    let mut reply = wire::begin();
    let added = wire::add_line(&mut reply, &Reply { catalog: view.catalog.hash, periods, outcome });
    added.map(|()| reply).map_err(Refusal::Mismatch)
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The caller has another build or another archive.
    #[error("{0}")]
    Mismatch(String),
    #[error(transparent)]
    Failed(#[from] SearchError),
}

pub struct Station {
    archive: Archive,
    searcher: Searcher,
    catalogs: Recent<Catalog>,
    cases: Recent<Boundary>,
    /// The segments that were chosen at the last warming.
    warmed: Mutex<HashSet<FileId>>,
}

impl Station {
    pub fn new(archive: Archive) -> Self {
        Self {
            archive,
            searcher: Searcher::bounded(),
            catalogs: Recent(Mutex::default(), CATALOGS_KEPT),
            cases: Recent(Mutex::default(), CASES_KEPT),
            warmed: Mutex::default(),
        }
    }

    /// How many segments are open, and the size of their files.
    pub fn open_segments(&self) -> (u64, u64) {
        self.searcher.open_segments()
    }

    pub fn answer(&self, request: &[u8], cancel: Cancel) -> Result<Vec<u8>, Refusal> {
        let mut lines = Lines::of(request, "the caller", "it").map_err(Refusal::Mismatch)?;
        let scene: Scene = lines.read().map_err(Refusal::Mismatch)?;
        let unknown = || Refusal::Mismatch("it does not know this task".into());
        let (_, run) = TASKS.iter().find(|(name, _)| *name == scene.task).ok_or_else(unknown)?;
        let budget = Budget::of(scene.allowance, cancel);
        let view = self.view(self.catalog(&scene)?, scene.generation, budget);
        let case = scene.case.map(|scope| self.boundary(&view, scope.0)).transpose()?;
        run(&view, &Visibility { as_of: scene.as_of, since: scene.since, case }, lines)
    }

    /// Opens the segments of its own periods, the newest first and as far as they fit, unless it
    /// has done so before. It also lets go of what was replaced or purged.
    pub fn warm(&self, own: &SearcherUrl, among: &[SearcherUrl]) -> Result<(), SearchError> {
        let catalog = self.archive.catalog()?;
        let (generation, budget) =
            (catalog.generation.number, Budget::new(Duration::MAX, 0, Cancel::default()));
        let view = self.view(catalog, generation, budget);
        view.close_replaced();
        let mut files: Vec<&SegmentFile> =
            view.generation().segments.iter().filter(|it| own.has(it.period, among)).collect();
        files.sort_by_key(|file| Reverse(file.period));
        let mut room = self.archive.cache().max_bytes;
        files.retain(|file| room.checked_sub(file.bytes).map(|left| room = left).is_some());
        let mut warmed = self.warmed.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh: Vec<_> = files.iter().filter(|file| !warmed.contains(&file.id)).collect();
        fresh.into_par_iter().try_for_each(|file| match prepare(&view, file) {
            // Only the searches that need it must fail.
            Err(SearchError::Archive(error @ ArchiveError::Damaged { .. })) => {
                tracing::warn!(%error, "A segment cannot be opened");
                Ok(())
            }
            outcome => outcome,
        })?;
        *warmed = files.iter().map(|file| file.id).collect();
        Ok(())
    }

    fn view(&self, catalog: Arc<Catalog>, generation: u32, budget: Budget) -> View<'_> {
        let Self { archive, searcher, .. } = self;
        View { archive, searcher, catalog, generation, budget, case: None }
    }

    fn catalog(&self, scene: &Scene) -> Result<Arc<Catalog>, Refusal> {
        let is_meant = |it: &Catalog| {
            (it.version, it.hash) == (scene.version, scene.catalog)
                && it.generation_numbered(scene.generation).is_some()
        };
        self.catalogs.get_or_make(is_meant, || match self.archive.catalog_at(scene.version) {
            Ok(catalog) if is_meant(&catalog) => Ok(catalog),
            Ok(_) | Err(ArchiveError::NoSuchVersion { .. }) => Err(Refusal::Mismatch(format!(
                "it has another archive, or a copy without catalog version {}",
                scene.version
            ))),
            Err(error) => Err(Refusal::Failed(error.into())),
        })
    }

    fn boundary(&self, view: &View, scope: Query) -> Result<Arc<Boundary>, SearchError> {
        let schema = &view.generation().schema.parsed;
        self.cases.get_or_make(
            |known| known.is_for(&scope, schema),
            || Boundary::new(scope.clone(), schema.clone()).map(Arc::new),
        )
    }
}

/// Does what the first search of a segment would have to.
fn prepare(view: &View, file: &SegmentFile) -> Result<(), SearchError> {
    let segment = view.open(&[file])?.remove(0);
    let opened = WordField::ALL.into_iter().try_for_each(|field| segment.words(field).map(drop));
    Ok(opened.and_then(|()| segment.values().map(drop)).map_err(|error| segment.damaged(error))?)
}

/// The few things that were used last, and how many are kept.
struct Recent<T>(Mutex<VecDeque<Arc<T>>>, usize);

impl<T> Recent<T> {
    /// It is made without the lock, so that other requests need not wait for storage.
    fn get_or_make<E>(
        &self,
        is_meant: impl Fn(&T) -> bool,
        make: impl FnOnce() -> Result<Arc<T>, E>,
    ) -> Result<Arc<T>, E> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().iter().find(|it| is_meant(it)).cloned();
        let found = known.map_or_else(make, Ok)?;
        let mut kept = kept();
        kept.retain(|it| !is_meant(it));
        kept.push_front(found.clone());
        kept.truncate(self.1);
        Ok(found)
    }
}
