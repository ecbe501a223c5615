use proptest::prelude::*;
use rust_stemmers::{Algorithm, Stemmer};

use super::parsed;
use crate::query::Syntax::{self, Dtsearch, Lucene};
use crate::query::{Pattern, Query, Term, TermMatcher};
use crate::schema::Language::English;
use crate::testing::seeded_cases;

fn matcher(syntax: Syntax, text: &str) -> TermMatcher {
    let Query::Text(_, Pattern::Word(term)) = parsed(syntax, text).query else {
        panic!("{text} is not one word");
    };
    TermMatcher::new(&term, English).unwrap()
}

#[test]
fn a_term_matches_the_words_that_it_stands_for() {
    for (syntax, text, prefix, hits, misses) in [
        (Dtsearch, "gas", "gas", "gas", "gases ga"),
        (Dtsearch, "re*ed", "re", "reed received", "red ready"),
        (Dtsearch, "wom?n", "wom", "woman womжn", "womn womaan"),
        (Dtsearch, "n==", "n", "n12", "n1 n1a n123"),
        (Dtsearch, "apply~", "appl", "apply applies applied", "apple application"),
        (Dtsearch, "die~", "d", "dying died dies", "diet"),
        (Dtsearch, "ba%nana", "ba", "banana bannaa bazana baanana", "abnana bonana bazaza"),
        (Dtsearch, "\"##^AP+le|x\"", "", "apple aple x", "apples ax"),
        (Lucene, "/Inv[0-9]+/", "inv", "inv7", "inv inv7a"),
        (Lucene, "/ab?/", "a", "a ab", "b"),
        (Lucene, "apple~1", "", "apple paple apply aple", "paply app"),
        (Lucene, "[cab TO cat}", "ca", "cab cash", "ca cat cats"),
    ] {
        let matcher = matcher(syntax, text);
        assert_eq!(matcher.prefix(), prefix, "of {text}");
        for word in hits.split(' ') {
            assert!(matcher.matches(word), "{text} misses {word}");
        }
        for word in misses.split(' ') {
            assert!(!matcher.matches(word), "{text} matches {word}");
        }
    }
}

#[test]
fn the_prefix_of_a_stem_loses_no_word() {
    let roots = "d l t sk ab hop happ poss sens gener commun id gent ug ear on sing sta é";
    let endings = " s es ies ied y ying ing ed eed ly ingly e i l bility ibility ability bly ation \
        ational ization izer ator ivity ency ancy ogy alism ality ful ness icity ical ative ement";
    let stemmer = Stemmer::create(Algorithm::English);
    for root in roots.split(' ') {
        for first in endings.split(' ') {
            for second in endings.split(' ') {
                let word = format!("{root}{first}{second}");
                let matcher = TermMatcher::new(&Term::Stem(word.clone()), English).unwrap();
                assert!(matcher.matches(&word), "{word} has the stem {}", stemmer.stem(&word));
            }
        }
    }
}

fn matches_by_backtracking(pattern: &[char], word: &[char]) -> bool {
    match (pattern, word) {
        ([], _) => word.is_empty(),
        (['*', rest @ ..], _) => {
            (0..=word.len()).any(|n| matches_by_backtracking(rest, &word[n..]))
        }
        ([wanted, rest @ ..], [found, word @ ..]) if wanted == found || *wanted == '?' => {
            matches_by_backtracking(rest, word)
        }
        _ => false,
    }
}

proptest! {
    #![proptest_config(seeded_cases(2000))]

    #[test]
    fn wildcards_agree_with_backtracking(pattern in "[aaжж**?]{1,6}", word in "[aж]{1,7}") {
        let [wanted, found] = [&pattern, &word].map(|text| text.chars().collect::<Vec<_>>());
        let matches = matcher(Lucene, &format!("body:{pattern}")).matches(&word);
        prop_assert_eq!(matches, matches_by_backtracking(&wanted, &found));
    }

    #[test]
    fn fuzzy_terms_agree_with_the_full_table_of_edits(
        word in "[abж]{0,6}", other in "[abж]{0,7}", edits in 0..4u8
    ) {
        let expected = strsim::osa_distance(&word, &other) <= edits.into();
        let matcher = TermMatcher::new(&Term::Fuzzy { word, fixed: 0, edits }, English).unwrap();
        prop_assert_eq!(matcher.matches(&other), expected);
    }
}
