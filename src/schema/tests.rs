use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn schema(text: &str) -> Schema {
    Schema::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_default_file_states_the_defaults_that_a_short_schema_takes() {
    assert_eq!(schema(DEFAULT_SCHEMA), schema(""));
    let short = schema("\u{FEFF}Period = \"Year\"\r\n[fields]\r\nsubject = { weight = 5 }\r\n");
    let changes: Vec<_> =
        short.changes_from(&schema("")).into_iter().map(|it| it.description).collect();
    assert_eq!(
        changes,
        ["period changed from month to year", "weight of subject changed from 2 to 5"]
    );
}

#[test]
fn each_fault_has_its_place_and_a_fix() {
    for (text, wanted) in [
        ("format = 2\nnovelty = 1", "1, column 10: This is format 2"),
        (
            "peroid = 'day'",
            "1, column 1: There is no setting `peroid` here. Did you mean `period`?",
        ),
        ("period = 'monthly'", "Did you mean `month`?"),
        ("period = “day”", "straight quotes"),
        ("stemming = 'de'", "Did you mean `german`?"),
        ("[ocr]\nperiod = 'day'", "Move it to the top"),
        ("[aliases]\nperiod = 'day'", "Move it to the top"),
        ("[ocr]\nlanguages = ['eng+deu']", "2, column 14: This is not one language"),
        ("[ocr]\nenabled = 'yes'", "true or false"),
        ("[limits]\nnesting = 0", "2, column 11: `nesting` must be at least 1; 0 does not mean"),
        ("[limits]\nquery_spans = 5_000_000_000", "at most 1000000000"),
        ("[limits]\nmessage_bytes = '5 MB'", "without quotes or a unit"),
        ("[fields]\nsubjekt = { bare = true }", "Did you mean `subject`?"),
        ("[fields]\nsubject = { weight = nan }", "a number from 0"),
        ("[fields]\nheader = { bare = true }", "cannot be bare"),
        ("[fields]\nfrom = { header = 'A', kind = 'words' }", "hide the built-in field"),
        ("[fields]\nnewest = { header = 'A', kind = 'date' }", "hide the facet or sort order"),
        ("[fields]\n'a b' = { header = 'A', kind = 'date' }", "cannot be the name"),
        ("[fields]\nab = { header = 'X Mailer:', kind = 'words' }", "Did you mean `X-Mailer`?"),
        ("[fields]\nab = { header = 'A', kind = 'integer' }", "Did you mean `number`?"),
        ("[fields]\nab = { header = 'A', type = 'words' }", "Did you mean `kind`?"),
        ("[fields]\nab = { header = 'A' }", "has no `kind`"),
        ("[fields]\nab = { header = 'A', kind = 'date', bare = true }", "is for fields of words"),
        ("[aliases]\nto = 'from'", "hide the built-in field"),
        (
            "[aliases]\nab = 'form'\ncd = 'ab'",
            "2, column 6: There is no field `form`. Did you mean `from`?",
        ),
        ("[aliases]\nab = 'X-Mailer'", "Did you mean `header.x-mailer`?"),
        ("[aliases]\nab = 'ab'\ncd = 'ab'", "circle: `ab → ab`"),
        ("[aliases]\nab = 'to'\nAB = 'cc'", "given twice"),
    ] {
        let error = Schema::parse(text).unwrap_err();
        let [fault] = error.faults() else { panic!("{text}: {error}") };
        assert!(fault.to_string().contains(wanted), "{text}: {fault}");
    }
    let error = Schema::parse(&DEFAULT_SCHEMA.replace("bare = true", "bare = false")).unwrap_err();
    assert!(error.to_string().contains("No field is bare"), "{error}");
}

#[test]
fn all_faults_are_reported_at_once_in_their_order() {
    let text = "stemming = 1\n[limits]\nnesting = 0\n[aliases]\nab = 'cd'\ncd = 'ab'";
    let error = Schema::parse(text).unwrap_err();
    assert_eq!(error.faults().iter().map(|it| it.line).collect::<Vec<_>>(), [1, 3, 5, 6]);
}

#[test]
fn only_what_alters_segments_needs_a_rebuild() {
    let field = |settings: &str| format!("fields.mailer = {{ header = 'X-Mailer', {settings} }}");
    let (none, words) = ("", &*field("kind = 'words'"));
    for (old, new, description, needs_rebuild) in [
        (none, words, "field mailer added (words of X-Mailer)", true),
        (words, none, "field mailer removed", false),
        (
            words,
            &field("kind = 'value'"),
            "field mailer changed from words of X-Mailer to value of X-Mailer",
            true,
        ),
        (
            words,
            &field("kind = 'words', bare = true"),
            "field mailer is now searched by bare terms",
            false,
        ),
        (none, "period = 'day'", "period changed from month to day", true),
        (none, "stemming = 'tamil'", "stemming changed from english to tamil", false),
        (none, "aliases.by = 'From'", "alias by added (for from)", false),
        (none, "ocr.enabled = true", "OCR switched on", true),
        (none, "ocr.pages = 5", "OCR pages changed from 2000 to 5", false),
        (none, "limits.nesting = 5", "limit nesting changed from 32 to 5", true),
        (none, "limits.query_levels = 5", "limit query_levels changed from 64 to 5", false),
    ] {
        let wanted = SchemaChange { description: description.to_owned(), needs_rebuild };
        assert_eq!(schema(new).changes_from(&schema(old)), [wanted]);
    }
}

#[test]
fn numbers_are_read_exactly_or_not_at_all() {
    let read = |text| Decimal::parse(text).map(|number| number.to_string());
    for (text, shown) in
        [("-0.50", "-0.5"), ("+.5", "0.5"), ("1,250.00", "1250"), ("-0", "0"), ("100", "100")]
    {
        assert_eq!(read(text).as_deref(), Some(shown));
    }
    for text in
        ["", ".", "-", "1,5", "0,250", "1e3", "1.2.3", "--1", "5 kg", "100000000000000000000"]
    {
        assert_eq!(read(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn keys_sort_as_numbers_do(a: i64, b: i64, fraction in 0..1_000_000u32) {
        let number = |whole: i64| Decimal::parse(&format!("{whole}.{fraction}")).unwrap();
        prop_assert_eq!(number(a).key().cmp(&number(b).key()), a.cmp(&b));
        prop_assert_eq!(Decimal::parse(&number(a).to_string()), Some(number(a)));
    }

    #[test]
    fn a_fault_in_an_edited_schema_lies_within_it(at in 0..DEFAULT_SCHEMA.len(), edit in "[\\[\\]{}=\"#\n é0a.]{0,4}") {
        let mut text = DEFAULT_SCHEMA.to_owned();
        text.replace_range(text.floor_char_boundary(at)..text.ceil_char_boundary(at + 2), &edit);
        for fault in Schema::parse(&text).err().iter().flat_map(SchemaError::faults) {
            let line = text.split('\n').nth(fault.line - 1).unwrap();
            prop_assert!(fault.column <= line.chars().count() + 1);
        }
    }
}
