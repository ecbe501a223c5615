//! A case's tags, and which documents have them.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::names::{checked_list_name, query_for};
use crate::model::DocumentId;
use crate::query::{IdSet, List};
use crate::review::tags::{self, Tag};
use crate::review::{Key, Role, Sql};
use crate::search::{Hit, Scope};
use crate::service::criteria::{SEARCH_DEFAULTS, Session};
use crate::service::lists::suggest;
use crate::service::{Caller, Criteria, Service, ServiceError};
use crate::text::fold_value;

/// Each is a control in the reader, and a count on the case's page.
const MOST_TAGS: usize = 200;

/// A tag, with how much of the case's present scope has it.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct TagCount {
    pub id: Key,
    pub name: String,
    /// Those that have it, or have an attachment that has it.
    pub messages: u64,
    pub documents: u64,
    /// Finds them, in any syntax.
    pub query: String,
}

impl Service {
    pub fn case_tags(&self, caller: &Caller, case: &str) -> Result<Vec<Tag>, ServiceError> {
        let case = self.case_for(caller, case, Role::Reviewer)?;
        Ok(self.review()?.read(|sql| tags::all(sql, case.id))?)
    }

    pub fn tag_counts(&self, criteria: &Criteria) -> Result<Vec<TagCount>, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let mut counts = Vec::new();
        for (Tag { id, name, .. }, documents) in session.all_tagged()? {
            counts.push(TagCount {
                messages: session.count_in_scope(&documents, Scope::Message)?,
                documents: session.count_in_scope(&documents, Scope::Document)?,
                query: query_for(List::Tag, &name),
                id,
                name,
            });
        }
        Ok(counts)
    }

    pub fn create_tag(&self, caller: &Caller, case: &str, name: &str) -> Result<Tag, ServiceError> {
        let case = self.case_for(caller, case, Role::Manager)?;
        let name = checked_list_name(List::Tag, name)?;
        self.write_in_case(caller, &case, "tag.create", |sql, _| {
            let others = tags::all(sql, case.id)?;
            check_free(&others, &name)?;
            if others.len() >= MOST_TAGS {
                return Err(ServiceError::Conflict(format!("a case has at most {MOST_TAGS} tags")));
            }
            let tag = tags::create(sql, case.id, &name)?;
            let detail = json!({"tag": name, "tag_id": tag.id});
            Ok((tag, detail))
        })
    }

    pub fn rename_tag(
        &self,
        caller: &Caller,
        case: &str,
        tag: &str,
        name: &str,
    ) -> Result<Tag, ServiceError> {
        let case = self.case_for(caller, case, Role::Manager)?;
        let name = checked_list_name(List::Tag, name)?;
        self.write_in_case(caller, &case, "tag.rename", |sql, _| {
            let (old, mut others) = (find_tag(sql, case.id, tag)?, tags::all(sql, case.id)?);
            others.retain(|other| other.id != old.id);
            check_free(&others, &name)?;
            tags::rename(sql, old.id, &name)?;
            let detail = json!({"tag": name, "tag_id": old.id, "was": old.name});
            Ok((Tag { name, ..old }, detail))
        })
    }

    /// This cannot be undone, so a tag that any document has goes only with `force`.
    pub fn delete_tag(
        &self,
        caller: &Caller,
        case: &str,
        tag: &str,
        force: bool,
    ) -> Result<(), ServiceError> {
        let case = self.case_for(caller, case, Role::Manager)?;
        self.write_in_case(caller, &case, "tag.delete", |sql, _| {
            let Tag { id, name, .. } = find_tag(sql, case.id, tag)?;
            let documents = tags::delete(sql, id)?;
            if documents > 0 && !force {
                return Err(ServiceError::Conflict(format!(
                    "the tag {name} is in use, and deleting it cannot be undone; confirm with `force`"
                )));
            }
            Ok(((), json!({"tag": name, "tag_id": id, "documents": documents})))
        })
    }
}

fn check_free(others: &[Tag], name: &str) -> Result<(), ServiceError> {
    match others.iter().find(|other| fold_value(&other.name) == fold_value(name)) {
        Some(other) => {
            Err(ServiceError::Conflict(format!("there is a tag {} already", other.name)))
        }
        None => Ok(()),
    }
}

/// By its id, or by its name in any letter case.
pub(super) fn find_tag(sql: &Sql, case: Key, name: &str) -> Result<Tag, ServiceError> {
    let (all, folded) = (tags::all(sql, case)?, fold_value(name));
    let found = all.iter().find(|it| it.id.to_string() == folded || fold_value(&it.name) == folded);
    found.cloned().ok_or_else(|| {
        let names: Vec<&str> = all.iter().map(|tag| tag.name.as_str()).collect();
        let advice = suggest("tag", name, &names);
        ServiceError::NotFound(format!("this case has no tag {name:?}. {advice}"))
    })
}

impl Session<'_> {
    pub fn find_tag(&self, name: &str) -> Result<Tag, ServiceError> {
        let case = self.case()?.id;
        self.service.review()?.read(|sql| find_tag(sql, case, name))
    }

    /// Some may be out of scope by now; a search leaves those out.
    pub fn tagged(&self, tag: &str) -> Result<IdSet, ServiceError> {
        let (service, case) = (self.service, self.case()?.id);
        service
            .review()?
            .read(|sql| Ok(service.tagged.documents(sql, &find_tag(sql, case, tag)?)?))
    }

    /// The same for every tag, from one state of the database.
    pub(super) fn all_tagged(&self) -> Result<Vec<(Tag, IdSet)>, ServiceError> {
        let case = self.case()?.id;
        self.service.review()?.read(|sql| {
            let with_documents =
                |tag: Tag| Ok((tag.clone(), self.service.tagged.documents(sql, &tag)?));
            tags::all(sql, case)?.into_iter().map(with_documents).collect()
        })
    }

    /// The names of each document's own tags, in the case's order.
    pub fn tags_of(&self, ids: &[DocumentId]) -> Result<Vec<Vec<String>>, ServiceError> {
        self.tags_of_groups(ids.iter().map(std::slice::from_ref))
    }

    pub fn show_tags(&self, hits: &mut [Hit]) -> Result<(), ServiceError> {
        let groups = hits.iter().flat_map(|hit| [std::slice::from_ref(&hit.id), &hit.judged_with]);
        let mut tags = self.tags_of_groups(groups)?.into_iter();
        for hit in hits {
            hit.tags = tags.next().unwrap_or_default();
            hit.attachment_tags = tags.next().unwrap_or_default();
        }
        Ok(())
    }

    fn tags_of_groups<'a>(
        &self,
        groups: impl Iterator<Item = &'a [DocumentId]>,
    ) -> Result<Vec<Vec<String>>, ServiceError> {
        let Some(case) = &self.case else { return Ok(groups.map(|_| Vec::new()).collect()) };
        let groups: Vec<&[DocumentId]> = groups.collect();
        self.service.review()?.read(|sql| {
            let all = tags::all(sql, case.id)?;
            let marks = tags::on_documents(sql, groups.iter().copied().flatten())?;
            let names = |group: &&[DocumentId]| -> Vec<String> {
                let is_on = |tag: &&Tag| group.iter().any(|id| marks.contains(&(*id, tag.id)));
                all.iter().filter(is_on).map(|tag| tag.name.clone()).collect()
            };
            Ok(groups.iter().map(names).collect())
        })
    }
}
