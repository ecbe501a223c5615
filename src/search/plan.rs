//! Turns a query tree into what is looked up in each segment.

use std::collections::HashMap;
use std::ops::{Bound, Range};
use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::related::{Answer, Question};
use super::sieve::Sieve;
use super::spans::{Proximity, Shape};
use super::{Scope, Stop};
use crate::index::{Contents, Mark, ValueKind, custom_prefix, header_prefix};
use crate::query::{
    self, Flag, IdSet, Pattern, Query, Role, Term, TermMatcher, TextField, ValueField,
};
use crate::schema::{CustomField, Decimal, FieldKind, FieldName, Language, Schema, WordField};

pub struct Plan {
    pub root: Node,
    pub scope: Scope,
    pub clauses: Vec<TextClause>,
    /// How many lookups all clauses need together; see [`TextClause::slot`].
    pub slots: usize,
    pub questions: Vec<Question>,
    /// One for each question, if the plan was made by [`super::View::plan`].
    pub answers: Vec<Answer>,
}

pub enum Node {
    All,
    And(Vec<Node>),
    Or(Vec<Node>),
    AtLeast(usize, Vec<Node>),
    Not(Box<Node>),
    Preferring {
        required: Box<Node>,
        optional: Vec<Node>,
    },
    /// An index into the plan's clauses.
    Text(usize),
    Values {
        prefix: String,
        terms: TermSet,
        is_inherited: bool,
    },
    Folder(Vec<TermSet>),
    Sent(Range<i64>),
    Undated,
    AnyProblem,
    Size(Range<u64>),
    Ids(IdSet),
    /// Ids by a wildcard or the like.
    IdsLike(TermSet),
    Content(Contents),
    /// An index into the plan's questions.
    Related(usize),
}

pub struct TextClause {
    pub targets: Vec<Target>,
    pub shape: Shape,
    /// The shape's words are indexes into these.
    pub leaves: Vec<TermSet>,
    pub sieve: Sieve,
    /// False under a NOT, where a match is neither ranked nor highlighted.
    pub is_wanted: bool,
    first_slot: usize,
}

impl TextClause {
    /// Numbers the lookup of one leaf in one target, across the plan.
    pub fn slot(&self, target: usize, leaf: usize) -> usize {
        self.first_slot + target * self.leaves.len() + leaf
    }
}

pub struct Target {
    pub field: WordField,
    pub prefix: String,
    pub weight: f32,
    /// Whether a match in the message holds for its attachments in document scope.
    pub is_inherited: bool,
}

/// The union of some terms.
#[derive(Default)]
pub struct TermSet {
    pub exact: FxHashSet<String>,
    pub inexact: Vec<(Term, TermMatcher)>,
}

impl TermSet {
    fn of<'a>(terms: impl IntoIterator<Item = &'a Term>, stemming: Language) -> Result<Self, Stop> {
        let mut set = Self::default();
        for term in terms {
            match term {
                Term::Exact(word) => set.exact.extend([word.clone()]),
                _ => set
                    .inexact
                    .push((term.clone(), TermMatcher::new(term, stemming).map_err(Stop::Invalid)?)),
            }
        }
        Ok(set)
    }

    pub fn matches(&self, word: &str) -> bool {
        self.exact.contains(word) || self.inexact.iter().any(|(_, matcher)| matcher.matches(word))
    }
}

impl Plan {
    pub const NEEDS_OTHER_MAIL: &str = "`thread:`, `copies:` and `is:inclusive` depend on what \
        other mail can be seen, so they cannot be used here";

    pub fn new(query: &Query, scope: Scope, schema: &Schema) -> Result<Self, Stop> {
        let mut planner = Planner { schema, clauses: Vec::new(), slots: 0, questions: Vec::new() };
        let root = planner.node(query, Context { boost: 1.0, is_wanted: true })?;
        let Planner { clauses, slots, questions, .. } = planner;
        Ok(Self { root, scope, clauses, slots, questions, answers: Vec::new() })
    }
}

struct Planner<'a> {
    schema: &'a Schema,
    clauses: Vec<TextClause>,
    slots: usize,
    questions: Vec<Question>,
}

#[derive(Clone, Copy)]
struct Context {
    boost: f32,
    is_wanted: bool,
}

impl Planner<'_> {
    fn node(&mut self, query: &Query, context: Context) -> Result<Node, Stop> {
        let exact = |value: &str| Term::Exact(value.to_owned());
        let stemming = self.schema.stemming;
        let values = |kinds: &[ValueKind], term: &Term| values(kinds, term, stemming);
        Ok(match query {
            Query::All => Node::All,
            Query::And(queries) => {
                let mut nodes = self.nodes(queries, context)?;
                // Each narrows the documents in which the next is tried.
                nodes.sort_by_cached_key(|node| self.cost(node));
                Node::And(nodes)
            }
            Query::Or(queries) => Node::Or(self.nodes(queries, context)?),
            Query::AtLeast { least, of } => Node::AtLeast(*least, self.nodes(of, context)?),
            Query::Not(query) => {
                Node::Not(Box::new(self.node(query, Context { is_wanted: false, ..context })?))
            }
            Query::Preferring { required, optional } => Node::Preferring {
                required: Box::new(self.node(required, context)?),
                optional: self.nodes(optional, context)?,
            },
            Query::Boost(query, boost) => {
                self.node(query, Context { boost: context.boost * boost, ..context })?
            }
            Query::Text(field, pattern) => self.text(field, pattern, context)?,
            Query::Value(ValueField::Custom(name), term) => {
                self.custom_values(*name, FieldKind::Value, term)?
            }
            Query::Number { field, low, high } => {
                self.custom_values(*field, FieldKind::Number, &keys_between(*low, *high))?
            }
            Query::Time { field, from, before } => {
                let low = from.map_or(Bound::Unbounded, |second| Bound::Included(second.into()));
                let high = before.map_or(Bound::Unbounded, |second| Bound::Excluded(second.into()));
                self.custom_values(*field, FieldKind::Date, &keys_between(low, high))?
            }
            Query::Value(ValueField::Id, Term::Exact(id)) => {
                Node::Ids(IdSet::new(id.parse().into_iter().collect()))
            }
            Query::Value(ValueField::Id, term) => Node::IdsLike(TermSet::of([term], stemming)?),
            Query::Value(ValueField::Sha256, term) => Node::Content(Contents::new([digits(term)?])),
            Query::Value(ValueField::Thread, term) => self.ask(Question::Thread(digits(term)?)),
            Query::Value(ValueField::Copies, term) => self.ask(Question::Copies(digits(term)?)),
            Query::Flag(Flag::Inclusive) => self.ask(Question::Inclusive),
            Query::Value(field, term) => values(&kinds_of(field), term)?,
            Query::Folder(terms) => Node::Folder(
                terms.iter().map(|term| TermSet::of([term], stemming)).collect::<Result<_, _>>()?,
            ),
            Query::Sent { from, before } => {
                Node::Sent(from.unwrap_or(i64::MIN)..before.unwrap_or(i64::MAX))
            }
            Query::Larger(size) => Node::Size(size.saturating_add(1)..u64::MAX),
            Query::Smaller(size) => Node::Size(0..*size),
            Query::Ids(ids) => Node::Ids(ids.clone()),
            Query::Listed(list, _) => {
                let reason = format!("`{}` works only in a search of a case", list.spelling());
                return Err(Stop::Invalid(reason));
            }
            Query::Flag(Flag::Undated) => Node::Undated,
            Query::Flag(Flag::HasAttachment) => {
                values(&[ValueKind::Has], &exact(Mark::ATTACHMENT))?
            }
            Query::Flag(Flag::HasInlinePicture) => {
                values(&[ValueKind::Has], &exact(Mark::INLINE_PICTURE))?
            }
            Query::Problem(Some(kind)) => values(&[ValueKind::Problem], &exact(kind.name()))?,
            Query::Problem(None) => Node::AnyProblem,
        })
    }

    fn ask(&mut self, question: Question) -> Node {
        self.questions.push(question);
        Node::Related(self.questions.len() - 1)
    }

    fn nodes(&mut self, queries: &[Query], context: Context) -> Result<Vec<Node>, Stop> {
        queries.iter().map(|query| self.node(query, context)).collect()
    }

    /// A query that was parsed under another schema may name a field that has gone or changed.
    fn custom_field(&self, name: FieldName, kind: FieldKind) -> Result<&CustomField, Stop> {
        let field = self.schema.custom.get(&name).filter(|field| field.kind == kind);
        field
            .ok_or_else(|| Stop::Invalid(format!("the schema has no {} field {name}", kind.name())))
    }

    fn custom_values(&self, name: FieldName, kind: FieldKind, term: &Term) -> Result<Node, Stop> {
        self.custom_field(name, kind)?;
        let terms = TermSet::of([term], self.schema.stemming)?;
        Ok(Node::Values { prefix: custom_prefix(name), terms, is_inherited: true })
    }

    /// Depends on the query alone, so that scores add up in the same order in every segment.
    fn cost(&self, node: &Node) -> u8 {
        match node {
            Node::And(nodes) | Node::Or(nodes) | Node::AtLeast(_, nodes) => {
                nodes.iter().map(|it| self.cost(it)).max().unwrap_or(0)
            }
            Node::Not(node) | Node::Preferring { required: node, .. } => self.cost(node),
            Node::Text(clause) => {
                let clause = &self.clauses[*clause];
                let scans = clause.leaves.iter().any(|leaf| !leaf.inexact.is_empty());
                1 + u8::from(scans) + 2 * u8::from(!matches!(clause.shape, Shape::Word(_)))
            }
            Node::Related(number) if matches!(self.questions[*number], Question::Inclusive) => 5,
            _ => 0,
        }
    }

    fn text(
        &mut self,
        field: &TextField,
        pattern: &Pattern,
        context: Context,
    ) -> Result<Node, Stop> {
        let mut leaves =
            Leaves { sets: Vec::new(), numbers: HashMap::new(), stemming: self.schema.stemming };
        let shape = leaves.shape(pattern)?;
        let targets = self.targets(field, context.boost)?;
        // All headers share one field, so only a word tells whose value a place is in.
        if !shape.needs_a_word() && targets.iter().any(|it| it.field == WordField::Header) {
            let reason = "in a header, xfirstword and xlastword must be near a word";
            return Err(Stop::Invalid(reason.into()));
        }
        let (first_slot, is_wanted) = (self.slots, context.is_wanted);
        self.slots += targets.len() * leaves.sets.len();
        self.clauses.push(TextClause {
            targets,
            shape,
            sieve: Sieve::of(&leaves.sets),
            leaves: leaves.sets,
            is_wanted,
            first_slot,
        });
        Ok(Node::Text(self.clauses.len() - 1))
    }

    fn targets(&self, field: &TextField, boost: f32) -> Result<Vec<Target>, Stop> {
        let is_explicit =
            matches!(field, TextField::People(_) | TextField::Header(_) | TextField::Custom(_));
        let built_in = |field: WordField| Target {
            field,
            prefix: String::new(),
            weight: self.schema.weight(field) * boost,
            is_inherited: is_explicit && field != WordField::Enclosed,
        };
        let header =
            |name: &str| Target { prefix: header_prefix(name), ..built_in(WordField::Header) };
        let custom = |field: &CustomField| Target {
            weight: field.relevance.weight * boost,
            ..header(&field.header)
        };
        Ok(match field {
            TextField::Default => {
                let bare = self.schema.custom.values().filter(|field| field.relevance.bare);
                self.schema.bare_fields().map(built_in).chain(bare.map(custom)).collect()
            }
            TextField::Subject => vec![built_in(WordField::Subject)],
            TextField::Body => vec![built_in(WordField::Body)],
            TextField::Attachment => vec![built_in(WordField::Attachment)],
            TextField::Filename => vec![built_in(WordField::Filename)],
            TextField::People(role) => fields_of(*role).iter().copied().map(built_in).collect(),
            TextField::Header(name) => vec![header(name)],
            TextField::Custom(name) => vec![custom(self.custom_field(*name, FieldKind::Words)?)],
        })
    }
}

/// The distinct term sets of a pattern, so that each one's positions are read once.
struct Leaves<'q> {
    stemming: Language,
    sets: Vec<TermSet>,
    numbers: HashMap<Vec<&'q Term>, usize>,
}

impl<'q> Leaves<'q> {
    fn shape(&mut self, pattern: &'q Pattern) -> Result<Shape, Stop> {
        Ok(match pattern {
            Pattern::Word(term) => Shape::Word(self.leaf(vec![term])?),
            Pattern::Phrase(terms) => Shape::Phrase(self.each(terms)?),
            Pattern::Sloppy { words, slop } => Shape::Sloppy(self.each(words)?, *slop),
            Pattern::Or(patterns) => self.alternatives(patterns)?,
            Pattern::Near(proximity) => Shape::near(self.proximity(proximity)?),
            Pattern::NotNear(proximity) => Shape::not_near(self.proximity(proximity)?),
            Pattern::AllOf(patterns) => {
                Shape::AllOf(patterns.iter().map(|it| self.shape(it)).collect::<Result<_, _>>()?)
            }
            Pattern::Start => Shape::Start,
            Pattern::End => Shape::End,
        })
    }

    fn proximity(&mut self, proximity: &'q query::Proximity) -> Result<Proximity, Stop> {
        let query::Proximity { left, right, distance, ordered } = proximity;
        Ok(Proximity {
            left: self.shape(left)?,
            right: self.shape(right)?,
            distance: *distance,
            ordered: *ordered,
        })
    }

    /// The single words among the alternatives become one leaf.
    fn alternatives(&mut self, patterns: &'q [Pattern]) -> Result<Shape, Stop> {
        let (mut words, mut shapes) = (Vec::new(), Vec::new());
        for pattern in patterns {
            match pattern {
                Pattern::Word(term) => words.push(term),
                other => shapes.push(self.shape(other)?),
            }
        }
        if !words.is_empty() {
            shapes.push(Shape::Word(self.leaf(words)?));
        }
        Ok(if shapes.len() == 1 { shapes.remove(0) } else { Shape::Or(shapes) })
    }

    fn each(&mut self, terms: &'q [Term]) -> Result<Vec<usize>, Stop> {
        terms.iter().map(|term| self.leaf(vec![term])).collect()
    }

    fn leaf(&mut self, terms: Vec<&'q Term>) -> Result<usize, Stop> {
        if let Some(number) = self.numbers.get(&terms) {
            return Ok(*number);
        }
        self.sets.push(TermSet::of(terms.iter().copied(), self.stemming)?);
        self.numbers.insert(terms, self.sets.len() - 1);
        Ok(self.sets.len() - 1)
    }
}

fn fields_of(role: Role) -> &'static [WordField] {
    use WordField::{Bcc, Cc, Enclosed, From, To};
    match role {
        Role::From => &[From],
        Role::To => &[To],
        Role::Cc => &[Cc],
        Role::Bcc => &[Bcc],
        Role::Recipient => &[To, Cc, Bcc],
        Role::Participant => &[From, To, Cc, Bcc, Enclosed],
    }
}

pub fn kinds_of(field: &ValueField) -> Vec<ValueKind> {
    match field {
        ValueField::Address(role) => {
            fields_of(*role).iter().copied().map(ValueKind::Address).collect()
        }
        ValueField::Domain(role) => {
            fields_of(*role).iter().copied().map(ValueKind::Domain).collect()
        }
        ValueField::Custodian => vec![ValueKind::Custodian],
        ValueField::Label => vec![ValueKind::Label],
        ValueField::Bucket => vec![ValueKind::Bucket],
        ValueField::MessageId => vec![ValueKind::MessageId],
        ValueField::FileType => vec![ValueKind::FileType],
        ValueField::Id
        | ValueField::Sha256
        | ValueField::Thread
        | ValueField::Copies
        | ValueField::Custom(_) => Vec::new(),
    }
}

/// An id or a hash.
fn digits<T: FromStr<Err = String>>(term: &Term) -> Result<T, Stop> {
    let text = if let Term::Exact(text) = term { text.as_str() } else { "" };
    text.parse().map_err(Stop::Invalid)
}

fn keys_between(low: Bound<Decimal>, high: Bound<Decimal>) -> Term {
    Term::Range { low: low.map(Decimal::key), high: high.map(Decimal::key) }
}

fn values(kinds: &[ValueKind], term: &Term, stemming: Language) -> Result<Node, Stop> {
    let node = |kind: &ValueKind| {
        let is_inherited = match kind {
            ValueKind::Address(field) | ValueKind::Domain(field) => *field != WordField::Enclosed,
            ValueKind::Custodian
            | ValueKind::Folder
            | ValueKind::Label
            | ValueKind::Bucket
            | ValueKind::MessageId => true,
            ValueKind::Id | ValueKind::FileType | ValueKind::Problem | ValueKind::Has => false,
        };
        Ok(Node::Values {
            prefix: kind.prefix(),
            terms: TermSet::of([term], stemming)?,
            is_inherited,
        })
    };
    kinds.iter().map(node).collect::<Result<_, _>>().map(Node::Or)
}
