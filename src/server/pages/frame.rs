//! What surrounds every page: the case, the sections that the caller may use, and the account.

use super::link::url;
use crate::review::{Case, Role};
use crate::server::error::HttpError;
use crate::server::input::CriteriaParameters;
use crate::server::visit::Visit;
use crate::service::{Caller, Service, ServiceError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Mail,
    Report,
    Case,
    Exports,
    Sql,
    Settings,
    Cases,
    Holds,
    Archive,
    Audit,
    Accounts,
    Account,
}

/// Each section's name, its icon, and the least role that has it.
type Listing = (Section, &'static str, &'static str, Role);

const WITHIN_A_CASE: [Listing; 6] = [
    (Section::Case, "Overview", "home", Role::Reviewer),
    (Section::Mail, "Mail", "mail", Role::Reviewer),
    (Section::Report, "Term report", "table", Role::Reviewer),
    (Section::Exports, "Exports", "download", Role::Manager),
    (Section::Sql, "SQL", "code", Role::Reviewer),
    (Section::Settings, "Settings", "filter", Role::Manager),
];

const ACROSS_CASES: [Listing; 5] = [
    (Section::Cases, "Cases", "case", Role::Reviewer),
    (Section::Holds, "Holds", "lock", Role::Administrator),
    (Section::Archive, "Archive", "archive", Role::Reviewer),
    (Section::Audit, "Audit", "history", Role::Manager),
    (Section::Accounts, "Accounts", "people", Role::Administrator),
];

#[derive(Clone)]
pub struct Frame {
    pub caller: Caller,
    pub case: Option<Case>,
    cases: Vec<Case>,
    section: Section,
}

pub struct Destination {
    pub name: String,
    pub icon: &'static str,
    pub url: String,
    pub is_current: bool,
}

impl Frame {
    /// With no case named, a member who has only one is in that one.
    pub fn load(
        service: &Service,
        caller: &Caller,
        case: Option<&str>,
        section: Section,
    ) -> Result<Self, ServiceError> {
        // First, so that the rest of the request finds its case among them.
        let cases = service.cases(caller)?;
        let case = match case.filter(|name| !name.is_empty()) {
            Some(name) => Some(service.case_for(caller, name, Role::Reviewer)?),
            None if cases.len() == 1 && !caller.has_whole_archive() => cases.first().cloned(),
            None => None,
        };
        Ok(Self { caller: caller.clone(), case, cases, section })
    }

    /// Also names the case and its time zone in the criteria, so that every link keeps them.
    pub async fn settle(
        visit: &Visit,
        criteria: &mut CriteriaParameters,
        section: Section,
    ) -> Result<Self, HttpError> {
        let name = criteria.case.take();
        let frame =
            visit.call(move |service, it| Self::load(service, it, name.as_deref(), section));
        let frame = frame.await?;
        if let Some(case) = &frame.case {
            criteria.case = Some(case.id.to_string());
            criteria.tz = criteria.tz.take().filter(|it| !it.is_empty()).or(Some(case.tz.clone()));
        }
        Ok(frame)
    }

    /// A page that takes the case as a parameter.
    pub fn url(&self, path: &str) -> String {
        with_case(path, self.case.as_ref())
    }

    pub fn search_url(&self, query: &str) -> String {
        let case = self.case.as_ref().map(|case| case.id.to_string());
        url("/", &[("q", query)], &CriteriaParameters::in_case(case))
    }

    /// Whether there is any mail to show before a case is chosen.
    pub fn has_mail(&self) -> bool {
        self.case.is_some() || self.has_whole_archive()
    }

    pub fn place(&self) -> &str {
        match &self.case {
            Some(case) => &case.name,
            None if self.has_whole_archive() => "Whole archive",
            None => "Choose a case",
        }
    }

    pub fn groups(&self) -> Vec<Vec<Destination>> {
        let destination = |&(section, name, icon, role): &Listing| {
            let url = self.url_of(section, self.case.as_ref()).filter(|_| self.caller.has(role))?;
            let is_current = section == self.section;
            Some(Destination { name: name.to_owned(), icon, url, is_current })
        };
        let groups = [&WITHIN_A_CASE[..], &ACROSS_CASES].into_iter();
        let groups = groups.map(|group| group.iter().filter_map(destination).collect::<Vec<_>>());
        groups.filter(|group| !group.is_empty()).collect()
    }

    /// The same section in each open case, or else that case's mail.
    pub fn switches(&self) -> Vec<Destination> {
        let stays = WITHIN_A_CASE.iter().any(|(section, ..)| *section == self.section);
        let current = self.case.as_ref().map(|case| case.id);
        let open = self.cases.iter().filter(|case| !case.closed || Some(case.id) == current);
        let switch = |case: Option<&Case>| Destination {
            name: case.map_or("Whole archive", |case| &case.name).to_owned(),
            icon: if case.is_some() { "case" } else { "archive" },
            url: (self.url_of(self.section, case).filter(|_| stays))
                .unwrap_or_else(|| with_case("/", case)),
            is_current: case.map(|case| case.id) == current,
        };
        open.map(Some).chain(self.has_whole_archive().then_some(None)).map(switch).collect()
    }

    pub fn initial(&self) -> String {
        super::wording::initial(self.caller.name())
    }

    fn has_whole_archive(&self) -> bool {
        self.caller.has_whole_archive()
    }

    fn url_of(&self, section: Section, case: Option<&Case>) -> Option<String> {
        let of_mail =
            |path| (case.is_some() || self.has_whole_archive()).then(|| with_case(path, case));
        match section {
            Section::Mail => of_mail("/"),
            Section::Report => of_mail("/report"),
            Section::Exports => of_mail("/exports"),
            Section::Sql => of_mail("/sql"),
            Section::Audit => of_mail("/audit"),
            Section::Case => case.map(|case| format!("/cases/{}", case.id)),
            Section::Settings => case.map(|case| format!("/cases/{}/settings", case.id)),
            Section::Cases => Some("/cases".to_owned()),
            Section::Holds => Some("/holds".to_owned()),
            Section::Archive => of_mail("/archive"),
            Section::Accounts => Some("/accounts".to_owned()),
            Section::Account => Some("/account".to_owned()),
        }
    }
}

fn with_case(path: &str, case: Option<&Case>) -> String {
    let separator = if path.contains('?') { '&' } else { '?' };
    case.map_or_else(|| path.to_owned(), |case| format!("{path}{separator}case={}", case.id))
}
