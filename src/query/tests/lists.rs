use proptest::prelude::*;

use super::{assert_readings, parsed, refused};
use crate::model::DocumentId;
use crate::query::{IdSet, List, Parsed, Query, Syntax};
use crate::testing::seeded_cases;

#[test]
fn every_syntax_names_lists() {
    for syntax in Syntax::ALL {
        assert_readings(
            syntax,
            &[
                ("tag:Hot", "tag:hot"),
                ("TAG:\"Not responsive\"", "tag:\"not responsive\""),
                ("tag:* AND has:Notes", "(tag:* AND has:note)"),
                ("tag:(hot OR priv*)", "(tag:hot OR tag:priv*)"),
                ("sample:first", "sample:first"),
                ("report:\"Round 1/3/unique\"", "report:\"round 1/3/unique\""),
                ("bates:ABC0001", "bates:abc0001"),
            ],
        );
        assert!(parsed(syntax, "gas AND NOT tag:hot").query.has_lists());
        assert!(!parsed(syntax, "gas AND NOT label:hot").query.has_lists());
    }
    assert!(refused(Syntax::Simple, "gas W/5 tag:hot").message.contains("has no words"));
}

#[test]
fn a_filled_list_is_serialised_without_its_ids() {
    let filled = |text, id| {
        let Parsed { mut query, lists, .. } = parsed(Syntax::Simple, text);
        query.fill_lists(&|_, _| Some(lists[0].filled(vec![DocumentId([id; 16])])));
        assert!(matches!(&query, Query::Not(inner) if matches!(**inner, Query::Ids(_))));
        serde_json::to_string(&query).unwrap()
    };
    assert_eq!(filled("-tag:hot", 1), filled("-tag:hot", 2));
    assert_ne!(filled("-tag:hot", 1), filled("-tag:cold", 1));
}

#[test]
fn an_error_can_point_at_a_list() {
    let text = "é has:note tag:hot";
    let lists = parsed(Syntax::Simple, text).lists;
    let error = lists[1].error(text, String::new(), String::new());
    assert_eq!((lists[0].list, error.column, error.length), (List::Note, 16, 3));
}

proptest! {
    #![proptest_config(seeded_cases(200))]

    #[test]
    fn an_id_set_has_exactly_its_ids(ids: Vec<[u8; 16]>, others: Vec<[u8; 16]>) {
        let set = IdSet::new(ids.iter().chain(&ids).copied().map(DocumentId).collect());
        for id in ids.iter().chain(&others).chain(&[[0; 16], [255; 16]]) {
            prop_assert_eq!(set.contains(DocumentId(*id)), ids.contains(id));
        }
        prop_assert!(set.ids().is_sorted_by(|a, b| a < b));
    }
}
