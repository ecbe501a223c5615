//! Indexing on other machines: through Spark, or step by step for any batch system.

use super::{Reindexed, Service, ServiceError, Switching};
use crate::index::IndexSummary;
use crate::maintain::batch::{self, Committed, Scope, Task, TaskResult};
use crate::maintain::spark::{Spark, index_on_spark};
use crate::maintain::{self, Goal, Work};
use crate::model::Progress;

impl Service {
    pub fn index_on_spark(
        &self,
        spark: &Spark,
        progress: &dyn Progress,
    ) -> Result<IndexSummary, ServiceError> {
        Ok(index_on_spark(&self.archive, None, spark, progress)?)
    }

    /// This process indexes only what arrives while the job runs, or what the job could not read.
    pub fn reindex_on_spark(
        &self,
        goal: &Goal,
        switching: Switching,
        spark: &Spark,
        progress: &dyn Progress,
    ) -> Result<Reindexed, ServiceError> {
        let plan = maintain::begin(&self.archive, goal)?;
        if plan.work == Work::Nothing {
            return Ok(Reindexed::needlessly(plan.generation));
        }
        let built = match plan.work {
            Work::SwitchOnly => IndexSummary::default(),
            _ => index_on_spark(&self.archive, Some(plan.generation), spark, progress)?,
        };
        let mut outcome = self.complete(plan.generation, false, switching, progress)?;
        outcome.index.add(&IndexSummary { unreadable: 0, ..built });
        Ok(outcome)
    }

    /// Returns the generation to plan for.
    pub fn begin_reindex(&self, goal: &Goal) -> Result<u32, ServiceError> {
        Ok(maintain::begin(&self.archive, goal)?.generation)
    }

    pub fn plan_tasks(
        &self,
        scope: Scope,
        workers: u64,
        merges: bool,
    ) -> Result<Vec<Task>, ServiceError> {
        Ok(batch::plan(&self.archive, scope, workers, merges)?)
    }

    pub fn run_batch_task(
        &self,
        task: Task,
        progress: &dyn Progress,
    ) -> Result<TaskResult, ServiceError> {
        Ok(batch::run_task(&self.archive, task, progress)?)
    }

    pub fn commit_results(
        &self,
        results: &[TaskResult],
        progress: &dyn Progress,
    ) -> Result<Committed, ServiceError> {
        Ok(batch::commit(&self.archive, results, progress)?)
    }

    pub fn unfinished_tasks(&self, plan: &[Task]) -> Result<Vec<u64>, ServiceError> {
        Ok(batch::unfinished(&self.archive, plan)?)
    }
}
