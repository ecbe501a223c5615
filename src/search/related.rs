//! The parts of a query that no segment can answer alone, as they depend on other visible mail.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::task::Spot;
use super::threads::Threads;
use super::{Scope, SearchError, Stop, View, Visibility};
use crate::model::{DocumentId, FileId};
use crate::query::Query;
use crate::schema::Schema;

#[derive(Clone, Copy)]
pub enum Question {
    Thread(DocumentId),
    Copies(DocumentId),
    Inclusive,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    Documents {
        by_segment: Arc<HashMap<FileId, Vec<u32>>>,
        is_inherited: bool,
    },
    /// Text is compared only for the messages that the rest of the query leaves.
    #[serde(skip)]
    Inclusive(Arc<Threads>),
}

/// A plan in the form in which a task carries it.
#[derive(Serialize, Deserialize)]
pub struct Sought {
    #[serde(with = "crate::query::flat")]
    query: Query,
    pub scope: Scope,
    answers: Vec<Answer>,
    /// A searcher makes it again.
    #[serde(skip)]
    plan: OnceLock<Plan>,
}

impl Sought {
    /// For a query of which only the words are wanted.
    pub fn words(query: &Query, scope: Scope, schema: &Schema) -> Result<Arc<Self>, Stop> {
        Ok(Self::of(query, Plan::new(query, scope, schema)?))
    }

    fn of(query: &Query, plan: Plan) -> Arc<Self> {
        let (query, scope, answers) = (query.clone(), plan.scope, plan.answers.clone());
        Arc::new(Self { query, scope, answers, plan: plan.into() })
    }

    pub fn plan(&self, schema: &Schema) -> Result<&Plan, Stop> {
        if let Some(plan) = self.plan.get() {
            return Ok(plan);
        }
        let mut plan = Plan::new(&self.query, self.scope, schema)?;
        plan.answers.clone_from(&self.answers);
        Ok(self.plan.get_or_init(|| plan))
    }

    pub fn is_portable(&self) -> bool {
        !self.answers.iter().any(|answer| matches!(answer, Answer::Inclusive(_)))
    }
}

impl View<'_> {
    /// A plan with its questions answered.
    pub(super) fn plan(
        &self,
        query: &Query,
        scope: Scope,
        visibility: &Visibility,
    ) -> Result<Plan, SearchError> {
        let mut plan = Plan::new(query, scope, self.schema())?;
        let answers = plan.questions.iter().map(|question| self.answer(*question, visibility));
        plan.answers = answers.collect::<Result<_, _>>()?;
        Ok(plan)
    }

    /// The same, for a task.
    pub(super) fn seek(
        &self,
        query: &Query,
        scope: Scope,
        visibility: &Visibility,
    ) -> Result<Arc<Sought>, SearchError> {
        Ok(Sought::of(query, self.plan(query, scope, visibility)?))
    }

    fn answer(&self, question: Question, visibility: &Visibility) -> Result<Answer, SearchError> {
        let spots: Vec<Spot> = match question {
            Question::Inclusive => return Ok(Answer::Inclusive(self.threads(visibility)?)),
            Question::Copies(id) => {
                self.occurrences(visibility, id)?.iter().map(|it| it.spot).collect()
            }
            Question::Thread(id) => self.thread_copies(visibility, id)?,
        };
        let mut by_segment: HashMap<FileId, Vec<u32>> = HashMap::new();
        spots.iter().for_each(|spot| by_segment.entry(spot.segment).or_default().push(spot.doc));
        let is_inherited = matches!(question, Question::Thread(_));
        Ok(Answer::Documents { by_segment: by_segment.into(), is_inherited })
    }
}
