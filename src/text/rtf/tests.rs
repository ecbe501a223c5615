use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn body(rtf: &str) -> String {
    read_rtf(rtf.as_bytes()).body
}

#[test]
fn each_font_has_its_own_code_page() {
    let rtf = r"{\rtf1\ansi\ansicpg1251\deff0{\fonttbl{\f0\fcharset1 A;}{\f1\fcharset238 B;}
        {\f2\fcharset128{\*\panose 00}C;}}\'e4\'e0 {\f1 \'e8aj} {\f2\'83}{\f2\b\\}\f1\plain  \'e4}";
    assert_eq!(body(rtf), "да čaj ソ д");
}

#[test]
fn unicode_escapes_replace_their_substitutes() {
    let rtf =
        r"{\rtf1 caf\u233?s {\uc2\u26085\'93\'faX}\uc0\u-10240\u-8398 Y{\upr{?}{\*\ud{\u955}}}}";
    assert_eq!(body(rtf), "cafés 日X𐌲Yλ");
}

#[test]
fn formatting_does_not_cut_words_but_cells_do() {
    assert_eq!(body("{\\rtf1 con{\\b tr}a\r\nct\\-s\\cell two\\row}"), "contracts\ttwo\n");
}

#[test]
fn asides_are_kept_and_cut_no_phrase() {
    let rtf = br"{\rtf1{\header Draft}pay {\deleted ninety}forty{\footnote net}{\*\annotation why}
 {\v secret}euros{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt boxed}}{\shprslt boxed}}}";
    assert_eq!(rtf_to_text(rtf), "pay forty euros\nDraft\nninety\nnet\nwhy\nsecret\nboxed");
}

#[test]
fn tables_instructions_and_binary_data_are_not_text() {
    let rtf = r"{\rtf1{\stylesheet{Normal;}}{\*\novel x}{\pict\bin3 }{a}{\field{\*\fldinst PAGE}{\fldrslt 7}}}";
    assert_eq!(body(rtf), "7");
}

#[test]
fn properties_objects_and_a_missing_end_are_reported() {
    let rtf = b"{\\rtf1{\\info{\\title Plan}{\\author Ada}{\\creatim\\yr2017\\mo3\\dy14\\hr9}}\
        {\\object{\\*\\objdata 01f\r\nf}}rest";
    let document = read_rtf(rtf);
    assert_eq!((&*document.title, &*document.author), ("Plan", "Ada"));
    assert_eq!(document.created.unwrap().to_string(), "2017-03-14T09:00:00");
    assert_eq!(document.objects, [[0x01, 0xFF]]);
    assert!(document.is_cut_off && document.body.ends_with("rest"));
}

#[test]
fn wrapped_html_comes_back() {
    let rtf =
        br"{\rtf1\ansi\ansicpg1252\fromhtml1\deff0{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset204 B;}}
{\*\htmltag64 <p title=\'e9>}{\*\mhtmltag1 <x>}\htmlrtf {\f1 \htmlrtf0 \'e4\'e0
{\*\htmltag84 &lt;}\htmlrtf <\par}\htmlrtf0 {\*\htmltag72 </p>}}";
    assert_eq!(rtf_encapsulated_html(rtf).unwrap(), "<p title=é>да&lt;</p>");
    assert_eq!(rtf_to_text(rtf), "да<\n");
}

#[test]
fn wrapped_plain_text_is_not_html() {
    let rtf = br"{\rtf1\ansi\fromtext\deff0{\fonttbl{\f0 A;}}\pard\plain one\par two \{x\}}";
    assert_eq!(rtf_encapsulated_html(rtf), None);
    assert_eq!(rtf_to_text(rtf), "one\ntwo {x}");
}

#[test]
fn word_art_is_the_only_property_of_a_shape_that_is_text() {
    let rtf = br"{\rtf1 a{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv Draft}}{\sp{\sn gtextFont}{\sv Arial}}}}b}";
    assert_eq!(rtf_to_text(rtf), "ab\nDraft\n");
}

#[test]
fn a_million_open_groups_are_read() {
    assert_eq!(
        body(&format!("{}deep{}er", "{".repeat(1_000_000), "}".repeat(1_000_000))),
        "deeper"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_tokens_give_text_in_proportion(
        rtf in r"([{}]|\\[*'~\\]|\\(u|uc|bin|f|fcharset|ud|upr|pict|objdata|v|creatim|yr|ansicpg|fonttbl|htmltag|footnote)-?[0-9]{0,11}|[a-f0-9 é]{1,3}){0,60}"
    ) {
        let document = read_rtf(rtf.as_bytes());
        prop_assert!(document.body.len() + document.asides.len() <= 3 * rtf.len());
        let wrapped = format!("{{\\rtf1\\fromhtml1 {rtf}");
        prop_assert!(rtf_encapsulated_html(wrapped.as_bytes()).is_some());
    }

    #[test]
    fn any_text_survives_escaping(text in r"\PC{0,40}") {
        let escaped: String = text.encode_utf16().map(|unit| format!("\\u{}?", unit as i16)).collect();
        prop_assert_eq!(body(&format!("{{\\rtf1 {escaped}}}")), text);
    }
}
