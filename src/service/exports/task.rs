//! What all tasks of an export start from.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::request::Order;
use crate::export::{Bates, ExportError, Folder, Item, Part, Settings};
use crate::review::exports::{self, PartData};
use crate::review::jobs::{Job, NewTask, Task};
use crate::review::{DatabaseError, Key, productions};
use crate::service::criteria::Session;
use crate::service::jobs::{TaskEnd, TaskError, Work};
use crate::service::{Service, ServiceError};

pub const ALL_PARTS: (u64, u64) = (0, u64::MAX);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    Freeze,
    Privilege,
    Bates,
    /// The numbers of a custodian's first and last part.
    Custodian {
        first: u64,
        last: u64,
        messages: u64,
    },
    Manifest,
}

impl Step {
    pub fn task(self, name: &str) -> NewTask {
        let step = match self {
            Self::Freeze => 0,
            Self::Privilege => 1,
            Self::Bates => 2,
            Self::Custodian { .. } => 3,
            Self::Manifest => 4,
        };
        NewTask { step, name: name.to_owned(), input: json!(self) }
    }

    pub fn of(task: &Task) -> Option<Self> {
        Self::deserialize(&task.input).ok()
    }

    pub fn find(self, job: &Job) -> Option<&Task> {
        job.tasks.iter().find(|task| Self::of(task) == Some(self))
    }

    pub fn output<T: DeserializeOwned>(self, job: &Job) -> Option<T> {
        T::deserialize(self.find(job)?.output.as_ref()?).ok()
    }
}

pub fn pin_name(job: Key) -> String {
    format!("export-{job}")
}

impl From<ExportError> for ServiceError {
    fn from(error: ExportError) -> Self {
        match error {
            ExportError::Archive(error) => error.into(),
            ExportError::Search(error) => error.into(),
            ExportError::Extract(error) => error.into(),
            // The queue knows whether it halted a task.
            ExportError::Refused(_) | ExportError::Halted => Self::Refused(error.to_string()),
        }
    }
}

pub struct ExportTask<'a> {
    pub service: &'a Service,
    pub work: &'a Work<'a>,
    pub id: Key,
    pub order: Order,
    pub folder: Folder<'a>,
}

impl Service {
    pub(in crate::service) fn run_export_task(&self, work: &Work) -> Result<TaskEnd, TaskError> {
        let (id, order): (Key, Order) = (work.job.id, work.request()?);
        let task =
            ExportTask { service: self, work, id, folder: self.export_folder(id, &order), order };
        match work.input()? {
            Step::Freeze => task.freeze(),
            Step::Privilege => task.check_privilege(),
            Step::Bates => task.reserve_numbers(),
            Step::Custodian { first, last, .. } => task.write_parts((first, last)),
            Step::Manifest => task.write_manifest(),
        }
    }
}

impl<'a> ExportTask<'a> {
    /// For the steps that follow the freezing.
    pub fn session(&self) -> Result<Session<'a>, ServiceError> {
        let give_up = |why: &str| {
            ServiceError::Refused(format!("{why}; delete the export and start it anew"))
        };
        if !self.folder.is_claimed_by(&self.id.to_string())? {
            return Err(give_up("its folder has been emptied or moved"));
        }
        let catalog = self.service.archive.catalog()?;
        let pin = catalog.pins.get(&pin_name(self.id));
        let pin =
            pin.ok_or_else(|| give_up("its pin has been released, so its mail may be gone"))?;
        self.service.working_session(&self.work.job, &self.order.criteria, pin.version)
    }

    pub fn settings(&self, session: &Session) -> Result<Settings, ServiceError> {
        let production = self.service.review()?.read(|sql| productions::of_job(sql, self.id))?;
        Ok(Settings {
            format: self.order.asked.format,
            scope: self.order.criteria.scope,
            zone: session.zone.clone(),
            zone_name: self.order.criteria.tz.clone(),
            template: self.order.asked.parse_template(session)?,
            bates: production.map(|it| Bates {
                prefix: it.prefix,
                digits: it.digits,
                number: it.first,
            }),
            withholds: !self.order.tags.is_empty(),
        })
    }

    pub fn parts(&self, numbers: (u64, u64)) -> Result<Vec<Part>, ServiceError> {
        Ok(self.service.review()?.read(|sql| exports::parts(sql, self.id, numbers))?)
    }

    pub fn items(&self, part: &Part) -> Result<Vec<Item>, ServiceError> {
        let database = self.service.review()?;
        let list =
            database.read(|sql| exports::load(sql, (self.id, part.number), PartData::Items))?;
        let items = list.and_then(|list| Item::decode_all(&list));
        let damaged =
            || DatabaseError::Failed(format!("the list of part {} is damaged", part.number));
        Ok(items.filter(|items| items.len() as u64 == part.messages).ok_or_else(damaged)?)
    }

    pub fn go_on(&self) -> Result<(), ExportError> {
        self.work.check().map_err(|_| ExportError::Halted)
    }
}
