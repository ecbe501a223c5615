//! One message or attachment, beside the list or on a page of its own.

use std::collections::HashMap;
use std::mem::take;

use askama::Template;
use jiff::tz::TimeZone;

use super::coding::CodingPanel;
use super::link::{SearchLink, url};
use super::marked::Marked;
use super::related::Related;
use super::texts::{self, Text};
use super::wording;
use crate::model::{Address, DocumentId};
use crate::service::{AttachmentView, Coding, Criteria, DocumentView, Service, ServiceError};
use crate::text::is_showable_picture;

/// Each is unpacked and sent in full, so only a few small ones are shown unasked.
const MOST_THUMBNAILS: usize = 8;
const LARGEST_THUMBNAIL: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    BesideList,
    Alone,
    AloneAndUncut,
}

#[derive(Template)]
#[template(path = "reader.html")]
pub struct Reader {
    view: DocumentView,
    link: SearchLink,
    setting: Setting,
    zone: TimeZone,
    subject: Marked,
    texts: Vec<Text>,
    hits: usize,
    coding: Option<CodingPanel>,
    attachment_tags: HashMap<DocumentId, Vec<String>>,
    related: Option<Related>,
}

impl Reader {
    pub fn load(
        service: &Service,
        id: DocumentId,
        link: SearchLink,
        criteria: &Criteria,
        setting: Setting,
    ) -> Result<Self, ServiceError> {
        let mut view = service.document(id, Some(&link.place.q), criteria)?;
        let mut hits = 0;
        let subject = Marked::text(&view.subject_parts, &mut hits);
        let texts = texts::arrange(&mut view, setting == Setting::AloneAndUncut, &mut hits);
        let case = service.case_of(criteria)?;
        let zone = service.zone(criteria)?;
        let coding = Coding { id, tags: take(&mut view.tags), notes: take(&mut view.notes) };
        let panel = |case| CodingPanel::load(service, &case, coding, link.clone(), criteria);
        let coding = case.map(panel).transpose()?;
        let mut attachment_tags = HashMap::new();
        if coding.is_some() && !view.attachments.is_empty() {
            let ids: Vec<_> = view.attachments.iter().map(|attachment| attachment.id).collect();
            let codings = service.codings(criteria, &ids)?;
            attachment_tags.extend(codings.into_iter().map(|it| (it.id, it.tags)));
        }
        let related = service.surroundings(id, criteria)?.map(|surroundings| Related {
            surroundings,
            link: link.clone(),
            setting,
            zone: zone.clone(),
        });
        Ok(Self {
            view,
            link,
            setting,
            zone,
            subject,
            texts,
            hits,
            coding,
            attachment_tags,
            related,
        })
    }

    pub fn family(&self) -> DocumentId {
        self.view.family
    }

    pub fn title(&self) -> String {
        match &self.view.attachment {
            Some(attachment) => wording::file_name(&attachment.name),
            None if self.view.subject.trim().is_empty() => "(no subject)".to_owned(),
            None => self.view.subject.clone(),
        }
    }

    fn to_document(&self, id: &DocumentId) -> String {
        self.setting.url_of(*id, &self.link)
    }

    /// `form` is `raw`, `eml` or `picture`.
    fn to_file(&self, id: &DocumentId, form: &str) -> String {
        self.link.in_case(&format!("/api/v1/messages/{id}/{form}"))
    }

    fn to_html(&self, part: &usize) -> String {
        let own = [("part", &part.to_string()), ("q", &self.link.place.q)];
        url(&format!("/api/v1/messages/{}/html", self.view.id), &own, &self.link.criteria)
    }

    fn is_picture(attachment: &AttachmentView) -> bool {
        is_showable_picture(&attachment.media_type) && attachment.size > 0
    }

    fn shows_picture(&self) -> bool {
        self.view.attachment.as_ref().is_some_and(Self::is_picture)
    }

    fn thumbnails(&self) -> Vec<&AttachmentView> {
        let own = self.view.attachments.iter().filter(|it| it.parent == self.view.id);
        let pictures = own.filter(|it| Self::is_picture(it) && it.size <= LARGEST_THUMBNAIL);
        pictures.take(MOST_THUMBNAILS).collect()
    }

    /// The values of the schema's own fields.
    fn fields(&self) -> Vec<(&str, String)> {
        let fields = self.view.fields.iter();
        fields.map(|(name, values)| (name.as_str(), crate::index::listed_values(values))).collect()
    }

    fn to_own_page(&self) -> String {
        self.link.to(&format!("/messages/{}", self.view.id))
    }

    fn recipients(&self) -> impl Iterator<Item = (&str, &[Address])> {
        let DocumentView { to, cc, bcc, .. } = &self.view;
        [("To", &to[..]), ("Cc", cc), ("Bcc", bcc)].into_iter().filter(|it| !it.1.is_empty())
    }

    fn properties(&self) -> Vec<(&str, &str)> {
        let Some(file) = self.view.attachment.as_ref().map(|it| &it.properties) else {
            return Vec::new();
        };
        let names = ["Title", "Author", "Created", "Modified"].into_iter();
        let named = names.zip([&file.title, &file.author, &file.created, &file.modified]);
        named.filter_map(|(name, value)| Some((name, value.as_deref()?))).collect()
    }

    fn initial(&self) -> String {
        wording::initial(wording::sender(&self.view.from))
    }

    fn sent(&self) -> String {
        wording::moment(self.view.date, &self.zone)
    }

    fn received(&self) -> String {
        wording::moment(self.view.received, &self.zone)
    }

    fn imported(&self) -> String {
        wording::moment(Some(self.view.imported), &self.zone)
    }

    /// The style sheet indents by this.
    fn depth(attachment: &AttachmentView) -> u32 {
        attachment.depth.min(5)
    }
}

impl Setting {
    /// Where another document is read in the same way.
    pub fn url_of(self, id: DocumentId, link: &SearchLink) -> String {
        match self {
            Self::BesideList => link.opening(Some(id)),
            Self::Alone | Self::AloneAndUncut => link.to(&format!("/messages/{id}")),
        }
    }
}
