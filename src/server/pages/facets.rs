//! The values by which results can be narrowed.

use askama::Template;

use super::link::SearchLink;
use super::wording;
use crate::index::Facet;
use crate::model::ProblemKind;
use crate::query::Flag;
use crate::review::tags::Tag;
use crate::service::{Filter, Refiner, SearchResponse};

pub const FACETS: [(Facet, &str); 8] = [
    (Facet::Custodian, "Custodian"),
    (Facet::Sender, "Sender"),
    (Facet::Domain, "Domain"),
    (Facet::Folder, "Folder"),
    (Facet::Label, "Label"),
    (Facet::Bucket, "Bucket"),
    (Facet::Filetype, "File type"),
    (Facet::Problem, "Not searchable"),
];
pub const VALUES_LISTED: usize = 25;
const VALUES_UNFOLDED: usize = 5;

#[derive(Template)]
#[template(path = "facets.html")]
pub struct FacetList {
    groups: Vec<Group>,
    dedupe: bool,
}

struct Group {
    title: &'static str,
    values: Vec<Value>,
    folded: Vec<Value>,
    unlisted: u64,
}

struct Value {
    name: String,
    count: Option<u64>,
    is_applied: bool,
    link: Option<String>,
}

impl FacetList {
    pub fn new(
        response: &SearchResponse,
        tags: &[Tag],
        refiner: &Refiner,
        link: &SearchLink,
    ) -> Self {
        // Choosing an applied value again takes it out.
        let value = |name: &str, filter, count| Value {
            name: name.to_owned(),
            count,
            is_applied: refiner.has(filter),
            link: refiner.toggled(filter).map(|query| link.to_query(&query)),
        };
        let mut only = vec![
            value("Inclusive messages", Filter::Flag(Flag::Inclusive), None),
            value("With attachments", Filter::Flag(Flag::HasAttachment), None),
        ];
        only.extend((!tags.is_empty()).then(|| value("Not tagged yet", Filter::Tag(None), None)));
        let tags = tags.iter().map(|tag| value(&tag.name, Filter::Tag(Some(&tag.name)), None));
        let mut groups =
            vec![Group::new("Show only", only, 0), Group::new("Tag", tags.collect(), 0)];
        for (facet, title) in FACETS {
            let Some(counted) = response.facets.facets.get(&facet) else { continue };
            let values = counted.values.iter().map(|it| {
                value(name_of(facet, &it.value), Filter::Value(facet, &it.value), Some(it.count))
            });
            let unlisted = counted.distinct - counted.values.len() as u64;
            groups.push(Group::new(title, values.collect(), unlisted));
        }
        groups.retain(|group| !group.values.is_empty());
        Self { groups, dedupe: response.stamp.dedupe }
    }
}

impl Group {
    fn new(title: &'static str, mut values: Vec<Value>, unlisted: u64) -> Self {
        // A line that says "1 more" saves no room.
        let shown = if values.len() > VALUES_UNFOLDED + 1 { VALUES_UNFOLDED } else { values.len() };
        Self { title, folded: values.split_off(shown), values, unlisted }
    }
}

fn name_of(facet: Facet, value: &str) -> &str {
    match ProblemKind::ALL.iter().find(|kind| facet == Facet::Problem && kind.name() == value) {
        Some(kind) => wording::problem(kind),
        None if value.is_empty() => "(none)",
        None => value,
    }
}
