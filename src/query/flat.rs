//! A query as it travels between processes, for `#[serde(with)]`: a list with each node after its
//! parts, since a JSON reader refuses deep nesting. Unlike the tree's own form, it has the ids of
//! its lists.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{IdSet, Pattern, Proximity, Query, TextField};
use crate::model::DocumentId;

/// A number is that of the node's parts.
#[derive(Serialize, Deserialize)]
enum Node {
    Leaf(Query),
    Ids(String),
    And(usize),
    Or(usize),
    AtLeast { least: usize, of: usize },
    Not,
    Preferring { optional: usize },
    Boost { bits: u32 },
    Text(TextField),
    Words(Pattern),
    AnyOf(usize),
    AllOf(usize),
    Near { distance: u32, ordered: bool, is_negated: bool },
}

pub fn serialize<S: Serializer>(query: &Query, serializer: S) -> Result<S::Ok, S::Error> {
    let mut nodes = Vec::new();
    add_query(query, &mut nodes);
    nodes.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Query, D::Error> {
    tree(Vec::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("it is not one query"))
}

fn add_query(query: &Query, nodes: &mut Vec<Node>) {
    let mut add = |parts: &[Query]| {
        parts.iter().for_each(|part| add_query(part, nodes));
        parts.len()
    };
    let node = match query {
        Query::And(parts) => Node::And(add(parts)),
        Query::Or(parts) => Node::Or(add(parts)),
        Query::AtLeast { least, of } => Node::AtLeast { least: *least, of: add(of) },
        Query::Preferring { required, optional } => {
            add(std::slice::from_ref(&**required));
            Node::Preferring { optional: add(optional) }
        }
        Query::Not(part) => {
            add_query(part, nodes);
            Node::Not
        }
        Query::Boost(part, boost) => {
            add_query(part, nodes);
            Node::Boost { bits: boost.to_bits() }
        }
        Query::Text(field, pattern) => {
            add_pattern(pattern, nodes);
            Node::Text(field.clone())
        }
        Query::Ids(ids) => {
            Node::Ids(STANDARD.encode(ids.ids().iter().flat_map(|id| id.0).collect::<Vec<u8>>()))
        }
        leaf => Node::Leaf(leaf.clone()),
    };
    nodes.push(node);
}

fn add_pattern(pattern: &Pattern, nodes: &mut Vec<Node>) {
    let mut add = |parts: &[Pattern]| {
        parts.iter().for_each(|part| add_pattern(part, nodes));
        parts.len()
    };
    let node = match pattern {
        Pattern::Or(parts) => Node::AnyOf(add(parts)),
        Pattern::AllOf(parts) => Node::AllOf(add(parts)),
        Pattern::Near(near) | Pattern::NotNear(near) => {
            add_pattern(&near.left, nodes);
            add_pattern(&near.right, nodes);
            let is_negated = matches!(pattern, Pattern::NotNear(_));
            Node::Near { distance: near.distance, ordered: near.ordered, is_negated }
        }
        leaf => Node::Words(leaf.clone()),
    };
    nodes.push(node);
}

fn tree(nodes: Vec<Node>) -> Option<Query> {
    let (mut queries, mut patterns) = (Vec::new(), Vec::new());
    for node in nodes {
        let query = match node {
            Node::Leaf(leaf) => leaf,
            Node::Ids(text) => {
                let bytes = STANDARD.decode(text).ok()?;
                let (ids, []) = bytes.as_chunks::<16>() else { return None };
                Query::Ids(IdSet::new(ids.iter().copied().map(DocumentId).collect()))
            }
            Node::And(count) => Query::And(last(&mut queries, count)?),
            Node::Or(count) => Query::Or(last(&mut queries, count)?),
            Node::AtLeast { least, of } => Query::AtLeast { least, of: last(&mut queries, of)? },
            Node::Not => Query::Not(Box::new(queries.pop()?)),
            Node::Preferring { optional } => {
                let optional = last(&mut queries, optional)?;
                Query::Preferring { required: Box::new(queries.pop()?), optional }
            }
            Node::Boost { bits } => Query::Boost(Box::new(queries.pop()?), f32::from_bits(bits)),
            Node::Text(field) => Query::Text(field, patterns.pop()?),
            other => {
                let pattern = pattern(other, &mut patterns)?;
                patterns.push(pattern);
                continue;
            }
        };
        queries.push(query);
    }
    queries.pop().filter(|_| queries.is_empty() && patterns.is_empty())
}

fn pattern(node: Node, earlier: &mut Vec<Pattern>) -> Option<Pattern> {
    Some(match node {
        Node::Words(leaf) => leaf,
        Node::AnyOf(count) => Pattern::Or(last(earlier, count)?),
        Node::AllOf(count) => Pattern::AllOf(last(earlier, count)?),
        Node::Near { distance, ordered, is_negated } => {
            let (right, left) = (earlier.pop()?, earlier.pop()?);
            let near = Box::new(Proximity { left, right, distance, ordered });
            if is_negated { Pattern::NotNear(near) } else { Pattern::Near(near) }
        }
        _ => return None,
    })
}

fn last<T>(stack: &mut Vec<T>, count: usize) -> Option<Vec<T>> {
    let start = stack.len().checked_sub(count)?;
    Some(stack.split_off(start))
}
