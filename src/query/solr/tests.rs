use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::sample::select;

use super::grammar::escape;
use super::minimum::least_of;
use super::{Clock, Local, Parameters, SolrParser};
use crate::query::{ParseOptions, Query, Syntax, print};
use crate::schema::Schema;
use crate::testing::seeded_cases;

const FRAGMENTS: &str = concat!(
    r#" ¦ ¦ ¦a¦b¦É¦7¦合¦(¦)¦"¦“¦'¦-¦+¦!¦*¦?¦~¦~1¦~0.5¦^2¦^=¦/¦/*¦*/¦\¦[¦]¦{¦}¦:¦@¦.¦,¦$¦=¦&&¦"#,
    " AND ¦ OR ¦ NOT ¦ TO ¦{!¦{!edismax ¦v=$q¦filter(¦_query_:¦from:¦size:¦sentDate:¦NOW¦Z¦folder:"
);

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(select(FRAGMENTS.split('¦').collect::<Vec<_>>()), 0..12)
        .prop_map(|it| it.concat())
}

fn clock(zone: &str) -> Clock {
    Clock { now: "2020-03-31T22:30:15.250Z".parse().unwrap(), zone: TimeZone::get(zone).unwrap() }
}

fn parse(text: &str, others: &[(&str, &str)]) -> Result<Query, String> {
    let mut request = Parameters::default();
    others.iter().chain(&[("q", text)]).for_each(|(name, value)| request.add(*name, *value));
    let (schema, clock) = (Schema::default(), clock("UTC"));
    let mut parser = SolrParser::new(&request, &schema, &clock);
    let kind = request.get("defType").unwrap_or("lucene");
    let local = parser.local_for(text, kind)?;
    parser.parse(&local, kind)
}

fn reading(text: &str, others: &[(&str, &str)]) -> String {
    let options =
        ParseOptions { syntax: Syntax::Lucene, zone: &TimeZone::UTC, schema: &Schema::default() };
    print(&parse(text, others).unwrap(), &options)
}

#[test]
fn date_maths_follows_the_wall_clock_of_the_zone() {
    for (zone, text, wanted) in [
        ("UTC", "NOW", "2020-03-31T22:30:15.25Z"),
        ("UTC", "NOW-1MONTH/DAY", "2020-02-29T00:00:00Z"),
        ("UTC", "NOW/YEAR+2hours-1MILLI", "2020-01-01T01:59:59.999Z"),
        ("Europe/Berlin", "NOW/MONTH", "2020-03-31T22:00:00Z"),
        ("Europe/Berlin", "2020-03-28T11:00:00Z+24HOURS", "2020-03-29T10:00:00Z"),
    ] {
        assert_eq!(clock(zone).instant(text).unwrap().to_string(), wanted, "{text}");
    }
    for text in
        ["NOW 1DAY", "NOW+1WEEK", "NOW+DAY", "NOW/1DAY", "NOW+99999YEARS", "2020-13-01T00:00:00Z"]
    {
        assert!(clock("UTC").instant(text).is_err(), "{text}");
    }
}

#[test]
fn mm_takes_counts_percentages_and_conditions() {
    let of_one_to_six =
        |rule| (1..=6).map(|clauses| least_of(rule, clauses).unwrap()).collect::<Vec<_>>();
    assert_eq!(of_one_to_six("2"), [1, 2, 2, 2, 2, 2]);
    assert_eq!(of_one_to_six("75%"), [0, 1, 2, 3, 3, 4]);
    assert_eq!(of_one_to_six("-25%"), [1, 2, 3, 3, 4, 5]);
    assert_eq!(of_one_to_six("2 < -1 5<50%"), [1, 2, 2, 3, 4, 3]);
    assert!(["", "x", "1.5", "9<x", "2<"].iter().all(|rule| least_of(rule, 3).is_err()));
}

#[test]
fn references_and_nesting_stop_at_the_limits() {
    let refusal = |text: &str, others: &[(&str, &str)]| parse(text, others).unwrap_err();
    assert!(refusal("{!v=$q}", &[]).contains("query_levels"));
    assert!(
        refusal(&format!("{}a{}", "(".repeat(9999), ")".repeat(9999)), &[])
            .contains("query_levels")
    );
    assert!(refusal(&"a ".repeat(200_000), &[]).contains("query_bytes"));
    let doubling: Vec<_> = (0..40)
        .map(|it| (format!("p{it}"), format!("{{!bool must=$p{0} must=$p{0}}}", it + 1)))
        .collect();
    let mut others: Vec<_> =
        doubling.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let last = "a".repeat(10_000);
    others.push(("p40", &last));
    assert!(refusal("{!bool must=$p0}", &others).contains("query_bytes"));
}

#[test]
fn edismax_takes_broken_syntax_and_unknown_fields_for_text() {
    let edismax = [("defType", "edismax"), ("qf", "subject")];
    assert_eq!(reading("re:gas", &edismax), r#"subject:"re gas""#);
    assert_eq!(reading("(a content:b -c", &edismax), "((subject:a OR body:b) AND NOT subject:c)");
}

proptest! {
    #![proptest_config(seeded_cases(400))]

    #[test]
    fn no_text_panics_a_parser(text in soup(), parser in select(&["lucene", "dismax", "edismax"][..])) {
        let _ = parse(&text, &[("defType", parser), ("qf", "subject size"), ("pf2", "content")]);
        let _ = (clock("UTC").instant(&text), least_of(&text, 5));
    }

    #[test]
    fn dismax_refuses_only_a_misplaced_operator(text in soup()) {
        prop_assume!(!["AND", "OR", "NOT", "&&"].iter().any(|operator| text.contains(operator)));
        prop_assert_eq!(parse(&text, &[("defType", "dismax"), ("pf", "subject")]).err(), None);
    }

    #[test]
    fn a_quoted_local_parameter_holds_any_text(value in soup(), rest in soup()) {
        let local = Local::parse(&format!("{{!x k='{}'}}{rest}", escape(&value)), &Parameters::default(), 99).unwrap();
        prop_assert_eq!((local.parameters.get("type"), local.parameters.get("k")), (Some("x"), Some(&*value)));
        prop_assert_eq!(local.text, rest);
    }

    #[test]
    fn a_percentage_and_its_negative_add_up_to_all(share in 1..=100, clauses in 0..50usize) {
        let least = |rule: String| least_of(&rule, clauses).unwrap();
        prop_assert_eq!(least(format!("{share}%")) + least(format!("-{share}%")), clauses);
    }

    #[test]
    fn steps_in_utc_add_up_and_rounding_goes_down(second in 0..4_000_000_000i64, hours in -99_999..99_999i64) {
        let start = Timestamp::from_second(second).unwrap();
        let at = |math: String| clock("UTC").instant(&format!("{start}{math}")).unwrap();
        prop_assert_eq!(at(format!("{hours:+}HOURS")), start + hours.hours());
        prop_assert_eq!(at("/DAY".into()).as_second(), second - second % 86_400);
        prop_assert!(at("/MONTH".into()) <= start && start < at("/MONTH+1MONTH".into()));
    }
}
