use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::Target;
use super::target::Found;
use crate::model::{DocumentId, counted};
use crate::query::IdSet;
use crate::review::notes::{self, Note};
use crate::review::{Key, Role};
use crate::search::Scope;
use crate::service::criteria::{SEARCH_DEFAULTS, Session};
use crate::service::{Caller, Criteria, Service, ServiceError};

const MOST_CHARACTERS: usize = 10_000;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct NoteInCase {
    #[serde(flatten)]
    pub note: Note,
    /// One of the documents that it is on.
    #[schema(value_type = String)]
    pub document: DocumentId,
}

/// What reviewers have made of one document.
#[derive(Debug, Clone)]
pub struct Coding {
    pub id: DocumentId,
    pub tags: Vec<String>,
    pub notes: Vec<Note>,
}

impl Service {
    /// For those of the documents that the case can see, in the order given.
    pub fn codings(
        &self,
        criteria: &Criteria,
        ids: &[DocumentId],
    ) -> Result<Vec<Coding>, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let visible = session.in_scope(ids.to_vec())?;
        let ids: Vec<DocumentId> = ids.iter().copied().filter(|id| visible.contains(*id)).collect();
        let coded = session.tags_of(&ids)?.into_iter().zip(session.notes_of_each(&ids)?);
        Ok(ids
            .into_iter()
            .zip(coded)
            .map(|(id, (tags, notes))| Coding { id, tags, notes })
            .collect())
    }

    pub fn add_note(
        &self,
        criteria: &Criteria,
        text: &str,
        target: &Target,
    ) -> Result<Note, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let (case, text) = (session.case()?, checked_text(text)?);
        let Found { documents, mut detail, .. } = session.find_target(target)?;
        self.write_in_case(&session.caller, case, "note.add", |sql, made| {
            let note = Note { id: Key::random(), text, documents: documents.len() as u64, made };
            notes::add(sql, case.id, &note, &documents)?;
            (detail["note"], detail["text"]) = (json!(note.id), json!(note.text));
            Ok((note, detail))
        })
    }

    /// Takes it off all its documents.
    pub fn delete_note(&self, caller: &Caller, case: &str, id: Key) -> Result<(), ServiceError> {
        let case = self.case_for(caller, case, Role::Reviewer)?;
        self.write_in_case(caller, &case, "note.delete", |sql, _| {
            let note = notes::find(sql, case.id, id)?
                .ok_or_else(|| ServiceError::NotFound(format!("this case has no note {id}")))?;
            caller.require_own(&note.made)?;
            notes::delete(sql, id)?;
            Ok(((), json!({"note": id, "author": note.made.author, "documents": note.documents})))
        })
    }

    /// Those on a document that is in scope now, the newest first.
    pub fn notes(
        &self,
        criteria: &Criteria,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<NoteInCase>, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let case = session.case()?.id;
        self.review()?.read(|sql| {
            let (visible, mut found) =
                (session.in_scope(notes::documents(sql, case)?)?, Vec::new());
            for note in notes::all(sql, case)? {
                if found.len() >= offset as usize + limit as usize {
                    break;
                }
                let mut documents = notes::documents_of(sql, note.id)?;
                documents.retain(|id| visible.contains(*id));
                let note = Note { documents: documents.len() as u64, ..note };
                found.extend(
                    documents.into_iter().min().map(|document| NoteInCase { note, document }),
                );
            }
            Ok(found.into_iter().skip(offset as usize).collect())
        })
    }
}

impl Session<'_> {
    /// Of a document that the session can see, the oldest first.
    pub fn notes_of(&self, id: DocumentId) -> Result<Vec<Note>, ServiceError> {
        Ok(self.notes_of_each(&[id])?.concat())
    }

    fn notes_of_each(&self, ids: &[DocumentId]) -> Result<Vec<Vec<Note>>, ServiceError> {
        let Some(case) = &self.case else { return Ok(vec![Vec::new(); ids.len()]) };
        self.service.review()?.read(|sql| {
            let (notes, mut counts) = (notes::on_documents(sql, case.id, ids)?, HashMap::new());
            let mut found: Vec<Vec<Note>> =
                ids.iter().map(|id| notes.get(id).cloned().unwrap_or_default()).collect();
            for note in found.iter_mut().flatten().filter(|note| note.documents > 1) {
                note.documents = match counts.get(&note.id) {
                    Some(count) => *count,
                    None => {
                        let documents = IdSet::new(notes::documents_of(sql, note.id)?);
                        self.count_in_scope(&documents, Scope::Document)?
                    }
                };
                counts.insert(note.id, note.documents);
            }
            Ok(found)
        })
    }
}

fn checked_text(text: &str) -> Result<String, ServiceError> {
    let text = text.trim().replace("\r\n", "\n");
    let reason = match text.chars().count() {
        0 => "the note is empty".to_owned(),
        _ if text.contains('\0') => "a note cannot hold a null character".to_owned(),
        1..=MOST_CHARACTERS => return Ok(text),
        _ => format!("a note holds at most {}", counted(MOST_CHARACTERS as u64, "character")),
    };
    Err(ServiceError::Parameter { name: "text", reason })
}
