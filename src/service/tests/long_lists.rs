//! One segment whose postings fill several blocks, which the random tests' small ones never do.

use super::{Service, Workplace, import_options, request, take_in};
use crate::index::Facet;
use crate::service::SearchRequest;

const MESSAGES: usize = 640;

/// Each word's list of messages ends on, or just beside, the end of a block of 128.
fn body(number: usize) -> Vec<&'static str> {
    let mut words = vec!["all"; 1 + number % 11];
    for (word, is_in) in [
        ("even", number.is_multiple_of(2)),
        ("fifth", number.is_multiple_of(5)),
        ("early", number < 127),
        ("late", number >= MESSAGES - 129),
        ("rare", number % 127 == 1),
        ("bжd", number.is_multiple_of(7)),
    ] {
        words.extend(is_in.then_some(word));
    }
    words
}

fn place(words: &[&str], wanted: &str) -> Option<usize> {
    words.iter().rposition(|word| *word == wanted)
}

#[test]
fn counts_hold_across_the_blocks_of_long_postings() {
    let workplace = Workplace::new();
    let message = |number: usize| {
        let (sender, body) = (number % 3, body(number).join(" "));
        format!(
            "From x Wed Jan  1 10:00:00 2020\nFrom: s{sender}@example.com\n\
             Date: 1 Jan 2020 10:00 +0000\nSubject: n{number:04}\n\n{body}\n\n"
        )
    };
    workplace.write("mail/ann/all.mbox", (0..MESSAGES).map(message).collect::<String>());
    let site = workplace.site();
    take_in(&site, workplace.location("mail"), &import_options(1 << 30)).unwrap();
    let service = Service::open_or_create(&site, None).unwrap();

    let check = |query: String, holds: &dyn Fn(&[&str]) -> bool| {
        let asked = SearchRequest {
            facets: vec![Facet::Sender],
            facet_limit: 3,
            limit: 3,
            ..request(&query)
        };
        let answer = service.search(&asked).unwrap();
        let expected: Vec<usize> = (0..MESSAGES).filter(|it| holds(&body(*it))).collect();
        assert_eq!(answer.total, expected.len() as u64, "{query}");
        let senders = &answer.facets.facets[&Facet::Sender].values;
        for sender in 0..3 {
            let listed = senders.iter().find(|it| it.value == format!("s{sender}@example.com"));
            let count = expected.iter().filter(|it| *it % 3 == sender).count() as u64;
            assert_eq!(listed.map_or(0, |it| it.count), count, "{query}");
        }
    };
    let words = ["all", "even", "fifth", "early", "late", "rare"];
    for (a, b) in words.iter().flat_map(|a| words.map(|b| (*a, b))).filter(|(a, b)| a != b) {
        let places = |words: &[&str]| place(words, a).zip(place(words, b));
        check(format!("{a} AND {b}"), &|it| places(it).is_some());
        check(format!("{a} AND NOT {b}"), &|it| it.contains(&a) && !it.contains(&b));
        check(format!("\"{a} {b}\""), &|it| places(it).is_some_and(|(a, b)| a + 1 == b));
        check(format!("{a} W/2 {b}"), &|it| places(it).is_some_and(|(a, b)| a.abs_diff(b) <= 2));
    }
    check("late AND body:e*".into(), &|it| it.contains(&"late") && it.contains(&"even"));
    check("b?d".into(), &|it| it.contains(&"bжd"));
    check("ea?l*".into(), &|it| it.contains(&"early"));

    // No message is both early and late, so that alternative must add nothing to a score.
    let scores = |query: &str| -> Vec<_> {
        service.search(&request(query)).unwrap().hits.iter().map(|it| (it.id, it.score)).collect()
    };
    assert_eq!(scores("fifth OR (early AND late)"), scores("fifth"));
    assert_ne!(scores("fifth OR (early AND fifth)"), scores("fifth"));
}
