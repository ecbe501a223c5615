use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::sample::select;

use super::parse_in;
use crate::query::{Syntax, read_term_list};
use crate::testing::seeded_cases;

const WORDS: &str = r#"gas|Résumé|e-mail*|wom?n|"and"|"pric* cap"|合同|"*"|1,250.00|ที่ดิน"#;
const FILTERS: &str = concat!(
    r#"*|body:*|from:Jo@a.example|to:@*.example|cc:"Park, Lee"|header.X-A:b|label:"a, b*"|"#,
    "folder:a/b?|id:0f|messageid:<a@b>|filetype:pdf|after:2017-03-12|before:2017-03-12T02:30|",
    "date:[2017 TO 2018-02}|date:2017-11-05T00:30:15|larger:1.5k|smaller:3|is:undated|problem:*"
);
const FRAGMENTS: &str = concat!(
    r###" ¦ ¦ ¦ ¦a¦b¦É¦7¦合¦½¦ि¦(¦)¦"¦“¦-¦–¦+¦!¦*¦?¦=¦%¦~¦~1¦^2¦##¦/¦\¦[¦]¦{¦}¦:¦@¦.¦,¦<¦>¦&¦＊¦＠¦"###,
    " AND ¦ OR ¦ NOT ¦ TO ¦ W/2 ¦and¦AROUND¦xfirstword¦\u{301}¦\u{AD}¦\t¦\n¦\u{200B}¦",
    "from:¦body:¦label:¦folder:¦messageid:¦filetype:¦date:¦larger:¦2017¦T10:30¦a@b.c"
);

fn one_of(choices: &'static str) -> BoxedStrategy<String> {
    select(choices.split('|').map(str::to_owned).collect::<Vec<_>>()).boxed()
}

fn joined(parts: BoxedStrategy<String>, operators: &'static str) -> BoxedStrategy<String> {
    (parts.clone(), one_of(operators), parts).prop_map(|(a, op, b)| format!("({a}{op}{b})")).boxed()
}

fn valid_query(syntax: Syntax) -> BoxedStrategy<String> {
    let (own_terms, operators) = match syntax {
        Syntax::Simple => ("apply~|401(k)", " | AND | OR | NOT | -| OR NOT "),
        Syntax::Dtsearch => (r###"apply~|ba%nana|n==|appl! pie|"##a.+ b""###, " and | or | not "),
        Syntax::Lucene => (
            r#"apple~1|"a b"~2|/a.+/|{a TO b]|*:*|label:a\*\"|label:["a b" TO *]|from:@a.b~"#,
            " | AND | OR | NOT | -| +| OR NOT |^2 ",
        ),
    };
    let mut text = prop_oneof![one_of(WORDS), one_of(own_terms)].boxed();
    if syntax != Syntax::Lucene {
        let spans = text.prop_recursive(3, 8, 2, |inner| {
            joined(inner, " W/3 | PRE/1 | NOT W/9 | AROUND 2 | OR ")
        });
        let spans = spans.boxed();
        let conditioned = (joined(spans.clone(), " AND "), spans.clone());
        text = prop_oneof![spans, conditioned.prop_map(|(a, b)| format!("({a} W/5 {b})"))].boxed();
    }
    let fielded = (one_of("|subject:|from:|header.to:"), text);
    let leaf = prop_oneof![one_of(FILTERS), fielded.prop_map(|(field, a)| format!("{field}({a})"))];
    leaf.prop_recursive(4, 16, 2, move |inner| joined(inner, operators)).boxed()
}

fn jumble() -> impl Strategy<Value = String> {
    let fragment = select(FRAGMENTS.split('¦').collect::<Vec<_>>());
    prop::collection::vec(fragment, 0..9).prop_map(|fragments| fragments.concat())
}

fn zone() -> TimeZone {
    TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap()
}

// `parse_in` asserts that each reading parses to the query that it was printed from.
proptest! {
    #![proptest_config(seeded_cases(1500))]

    #[test]
    fn the_reading_of_a_valid_query_is_the_same_query(
        (syntax, text) in select(Syntax::ALL.to_vec()).prop_flat_map(|s| (Just(s), valid_query(s)))
    ) {
        prop_assert_eq!(parse_in(&zone(), syntax, &text).err(), None);
    }
}

proptest! {
    #![proptest_config(seeded_cases(10_000))]

    #[test]
    fn any_text_is_read_or_refused_at_a_place_inside_it(
        text in prop_oneof![9 => jumble(), 1 => any::<String>()]
    ) {
        for syntax in Syntax::ALL {
            if let Err(error) = parse_in(&zone(), syntax, &text) {
                prop_assert!(error.column + error.length - 1 <= text.chars().count().max(1));
            }
        }
    }

    #[test]
    fn a_term_list_accounts_for_every_line_with_a_word(
        lines in prop::collection::vec(("(1\\.|\\(a\\)|•|Terms|iv\\.|1,|)[ \t]?", jumble()), 0..4)
    ) {
        let text: String = lines.iter().map(|(marker, rest)| format!("{marker}{rest}\n")).collect();
        let Ok(list) = read_term_list(&text) else { return Ok(()) };
        for (number, line) in (1..).zip(text.lines()) {
            let is_kept = list.terms.iter().any(|term| {
                term.line == number && term.text == line.trim_matches(crate::query::characters::is_space)
            });
            let is_noted = list.notes.iter().any(|note| note.starts_with(&format!("Line {number}:")));
            prop_assert!(is_kept || is_noted || !line.contains(char::is_alphanumeric));
        }
    }
}
