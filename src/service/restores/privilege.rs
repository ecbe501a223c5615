//! What a restore keeps back. A message cannot go in part, and cannot be fetched back.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::export::{self, ExportError, Format, Item, Screen, Treatment};
use crate::query::IdSet;
use crate::review::Key;
use crate::search::{Families, View};
use crate::service::ServiceError;
use crate::service::criteria::Session;

/// What becomes of mail under a tag that sounds like privilege and was not named in `withhold`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnPrivileged {
    Withhold,
    Restore,
}

#[derive(Default)]
pub struct Tags {
    pub withheld: Vec<(String, IdSet)>,
    /// Those that stop the restore if they touch its mail.
    pub undecided: Vec<(String, IdSet)>,
}

impl Tags {
    pub fn read(
        session: &Session,
        named: &[Key],
        decision: Option<OnPrivileged>,
    ) -> Result<Self, ServiceError> {
        let mut tags = Self::default();
        let Some(case) = &session.case else { return Ok(tags) };
        for id in named {
            session.find_tag(&id.to_string())?;
        }
        for tag in session.service.case_tags(&session.caller, &case.id.to_string())? {
            let list = match decision {
                _ if named.contains(&tag.id) => &mut tags.withheld,
                _ if !export::sounds_privileged(&tag.name) => continue,
                Some(OnPrivileged::Withhold) => &mut tags.withheld,
                Some(OnPrivileged::Restore) => continue,
                None => &mut tags.undecided,
            };
            let documents = session.tagged(&tag.id.to_string())?;
            list.extend((!documents.is_empty()).then_some((tag.name, documents)));
        }
        Ok(tags)
    }
}

/// Finds the messages that have, contain or copy a tagged document, as an export does.
pub struct Sieve<'a> {
    families: &'a Families<'a>,
    screen: Option<Screen<'a>>,
}

impl<'a> Sieve<'a> {
    pub fn new(
        view: &View,
        families: &'a Families<'a>,
        tags: &'a [(String, IdSet)],
    ) -> Result<Self, ExportError> {
        let screen = || Screen::new(view, families, tags, Format::Mbox, false);
        Ok(Self { families, screen: (!tags.is_empty()).then(screen).transpose()? })
    }

    /// The names of the tags that the message would give away.
    pub fn claim(&self, item: &Item) -> Result<Option<String>, ExportError> {
        let Some(screen) = &self.screen else { return Ok(None) };
        let family = self.families.open(item.family)?;
        let (treatments, _) = screen.judge(&family, Some(export::Resolution::WithholdFamily))?;
        Ok(treatments.into_values().find_map(|treatment| match treatment {
            Treatment::Withheld { claim, .. } => Some(claim),
            Treatment::TextOnly => None,
        }))
    }
}
