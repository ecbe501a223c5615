//! Queries of every class, drawn by rank from the words of whatever mail is served, each in
//! mailquarry's terms and in Solr's.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::{Outcome, Server};

pub const CLASSES: [&str; 8] =
    ["words", "Boolean", "phrases", "wildcards", "proximity", "filters", "by date", "facets"];
const QUERIES_PER_CLASS: usize = 40;
const WORDS: usize = 5000;
const STRIDE: usize = 17;

pub type Parameters = Vec<(&'static str, String)>;

pub struct Query {
    pub class: &'static str,
    pub ours: Parameters,
    pub solr: Parameters,
    /// For proximity: alternatives, a distance and alternatives, as in `gas,power 10 pric*`.
    pub interval: Option<String>,
}

impl Query {
    pub fn text(&self) -> &str {
        &self.ours[0].1
    }

    pub fn url(&self, server: &Server) -> String {
        url(server, "api/v1/search", &self.ours)
    }
}

pub fn url(server: &Server, route: &str, parameters: &Parameters) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    format!("{}{route}?{}", server.url, query.extend_pairs(parameters).finish())
}

/// What the mail has to ask about.
struct Material {
    /// The commonest first.
    words: Vec<String>,
    custodians: Vec<String>,
    /// Those with at least the mean number of messages.
    months: Vec<Date>,
}

pub fn queries(server: &Server) -> Outcome<Vec<Query>> {
    let material = Material::of(server)?;
    let numbers = |class| (0..QUERIES_PER_CLASS).map(move |number| (class, number));
    let all = CLASSES.into_iter().flat_map(numbers);
    all.map(|(class, number)| material.query(class, number, server)).collect()
}

fn strings(list: &Value, key: &str) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(|item| Some(item[key].as_str()?.to_owned())).collect()
}

impl Material {
    fn of(server: &Server) -> Outcome<Self> {
        let common = json!({ "q": "body:/[a-z]{4,}/", "syntax": "lucene", "limit": WORDS });
        let words = strings(&server.post("expand", &common)?["terms"][0]["words"], "word");
        let all = json!({ "q": "*", "limit": 0, "facets": ["custodian"], "histogram": "month" });
        let all = server.post("search", &all)?;
        let custodians = strings(&all["facets"]["custodian"]["values"], "value");
        let buckets = all["histogram"]["buckets"].as_array().ok_or("the mail has no dates")?;
        let count = |bucket: &Value| bucket["count"].as_u64().unwrap_or(0);
        let mean = buckets.iter().map(count).sum::<u64>() / buckets.len().max(1) as u64;
        let busy = buckets.iter().filter(|bucket| count(bucket) >= mean);
        let months: Vec<Date> = busy.filter_map(|it| it["start"].as_str()?.parse().ok()).collect();
        if words.len() < 100 || months.is_empty() {
            return Err("the mail has too few Latin words or dates to make queries of".into());
        }
        Ok(Self { words, custodians, months })
    }

    /// Spread evenly over the logarithm of the rank, so common, middling and rare words all occur.
    fn word(&self, number: usize, most: usize) -> &str {
        let share = (number % QUERIES_PER_CLASS) as f64 / QUERIES_PER_CLASS as f64;
        let rank = (most.min(self.words.len()) as f64 / 10.0).powf(share) * 10.0;
        &self.words[rank as usize - 10 + number / QUERIES_PER_CLASS % 10]
    }

    fn query(&self, class: &'static str, number: usize, server: &Server) -> Outcome<Query> {
        let a = self.word(number, WORDS);
        let [b, c] = [1, 2].map(|step| self.word(number * (STRIDE + 2 * step) + step * 40, 1000));
        let stem = |word: &str| word[..word.len().clamp(5, 6) - 1].to_owned();
        let both = |text: String| (text.clone(), text);
        let (mut ours, mut solr, mut interval) = (Vec::new(), Vec::new(), None);
        let (our_text, solr_text) = match (class, number % 4) {
            ("Boolean", 0) => (format!("{a} AND {b}"), format!("+{a} +{b}")),
            ("Boolean", 1) => (format!("{a} OR {b} OR {c}"), format!("{a} {b} {c}")),
            ("Boolean", 2) => (format!("({a} OR {b}) AND {c}"), format!("+({a} {b}) +{c}")),
            ("Boolean", _) => (format!("{b} AND NOT {a}"), format!("+{b} -{a}")),
            ("phrases", _) => both(phrase(a, 2 + number % 2, server)?),
            ("wildcards", 0) => both(format!("{}?{}*", &a[..2], &a[3..4])),
            ("wildcards", 1) => both(format!("{}*", &a[..3])),
            ("wildcards", _) => both(format!("{}*", stem(a))),
            ("proximity", form) => {
                // The sides share no word, as the engines differ on a word that is on both.
                let mut others = (0..).map(|step| self.word(number * STRIDE + step, 1000));
                let is_apart = |word: &&str| [a, b].iter().all(|it| it[..3] != word[..3]);
                let c =
                    others.by_ref().take(400).find(is_apart).ok_or("the words are too alike")?;
                let (left, distance, right) = match form {
                    0 => (a.to_owned(), 5, c.to_owned()),
                    1 => (format!("{a},{b}"), 10, format!("{}*", stem(c))),
                    2 => (format!("{}*", stem(a)), 10, format!("{}*", stem(c))),
                    _ => (format!("{a},{b}"), 25, c.to_owned()),
                };
                interval = Some(format!("{left} {distance} {right}"));
                solr.push(("defType", "lucene".to_owned()));
                let left = left.replace(',', " OR ");
                (
                    format!("body:(({left}) W/{distance} {right})"),
                    format!(
                        "{{!surround maxBasicQueries=1000000}}body:(({left}) {distance}N {right})"
                    ),
                )
            }
            ("filters", form) => {
                let mut text = b.to_owned();
                if form != 0 {
                    let start = self.months[number * STRIDE % self.months.len()];
                    let end = start.checked_add(if form == 1 { 12.months() } else { 1.month() })?;
                    text += &format!(" after:{start} before:{end}");
                    solr.push(("fq", format!("sent:[{start}T00:00:00Z TO {end}T00:00:00Z}}")));
                }
                if form <= 1 {
                    let custodian = &self.custodians[number / 2 % self.custodians.len()];
                    text += &format!(" custodian:\"{custodian}\"");
                    solr.push(("fq", format!("{{!term f=custodian}}{custodian}")));
                }
                (text, b.to_owned())
            }
            _ => both(a.to_owned()),
        };
        if class == "by date" {
            ours.push(("sort", "newest".to_owned()));
            solr.push(("sort", "sent desc".to_owned()));
        }
        if class == "facets" {
            ours.push(("facets", "custodian,sender".to_owned()));
            let facets =
                [("facet", "true"), ("facet.field", "custodian"), ("facet.field", "sender")];
            solr.extend(facets.map(|(name, value)| (name, value.to_owned())));
        }
        ours.insert(0, ("q", our_text));
        solr.insert(0, ("q", solr_text));
        Ok(Query { class, ours, solr, interval })
    }
}

/// The word and those that follow it in some message.
fn phrase(word: &str, length: usize, server: &Server) -> Outcome<String> {
    let found = server.post("search", &json!({ "q": format!("body:{word}"), "sort": "oldest" }))?;
    let snippets = strings(&found["hits"], "snippet").join(" | ").to_lowercase();
    let words: Vec<&str> = snippets.split(' ').collect();
    let is_plain = |word: &&str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    let run = words.windows(length).find(|run| run.contains(&word) && run.iter().all(is_plain));
    Ok(format!("\"{}\"", run.map_or(format!("{word} {word}"), |run| run.join(" "))))
}
