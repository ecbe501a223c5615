//! HTML from mail, made safe to show.
//!
//! A first pass reads the page as [`super::html_to_text`] does, so all that was searched is shown,
//! and a hit can be placed by counting characters. It marks hits, puts pictures in and takes links
//! out. Safety does not rest on it: ammonia comes last.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};
use percent_encoding::percent_decode_str;

use super::html::Gap;

/// An HTML parser's work grows with the square of the nesting, and it copies each open formatting
/// element into every later block. Past these limits the text goes on without its formatting.
const MOST_ELEMENTS: usize = 50_000;
const MOST_OPEN_BLOCKS: usize = 256;
const MOST_OPEN_FORMATS: usize = 16;
const MOST_ATTRIBUTES: usize = 32;
const LONGEST_FORMAT_ATTRIBUTE: usize = 256;
/// A picture is written out each time that it is shown.
const MOST_PICTURE_BYTES: usize = 32 << 20;

const BLOCKS: &str = "abbr address bdi bdo blockquote caption center cite dd del div dl dt h1 h2 \
    h3 h4 h5 h6 ins kbd ol pre q rt ruby samp span sub sup table ul var";
const FORMATS: &str = "a b big code em font i s small strike strong tt u";
/// These are empty, or end where the next begins.
const UNNESTED: &str = "br col colgroup hr img li p tbody td tfoot th thead tr wbr";
const ATTRIBUTES: &str = "align alt bgcolor border cellpadding cellspacing color colspan dir face \
    height lang nowrap rowspan size span start style title type valign width";
/// None of these moves or hides an element, or takes a URL.
const PROPERTIES: &str = "background-color border border-bottom border-collapse border-color \
    border-left border-radius border-right border-spacing border-style border-top border-width \
    color direction font font-family font-size font-style font-variant font-weight height \
    letter-spacing line-height list-style-type margin margin-bottom margin-left margin-right \
    margin-top max-width min-width padding padding-bottom padding-left padding-right padding-top \
    table-layout text-align text-decoration text-transform vertical-align white-space width";

static SANITISER: LazyLock<Builder> = LazyLock::new(|| {
    let set = |names: &'static str| names.split(' ').collect::<HashSet<_>>();
    let mut builder = Builder::empty();
    builder
        .tags([BLOCKS, FORMATS, UNNESTED, "mark"].into_iter().flat_map(set).collect())
        .generic_attributes(set(ATTRIBUTES))
        .tag_attributes(HashMap::from([("img", set("src"))]))
        .allowed_classes(HashMap::from([
            ("mark", set("starts term")),
            ("p", set("MsoNormal MsoPlainText MsoListParagraph")),
        ]))
        .filter_style_properties(set(PROPERTIES))
        .url_schemes(set("data"))
        .url_relative(UrlRelative::Deny)
        .link_rel(None);
    builder
});

/// A piece of a hit.
pub struct Highlight {
    /// Counted in the characters of the page's text that are not white space.
    pub characters: Range<usize>,
    pub is_term: bool,
    pub starts_hit: bool,
}

pub struct SafeHtml {
    /// The content of a `<body>`.
    pub html: String,
    /// Those that are kept on other servers, or cannot be shown.
    pub pictures_left_out: u64,
}

/// The media type of a picture that browsers show and that cannot hold a script.
pub fn showable_picture(content: &[u8]) -> Option<&'static str> {
    infer::get(content).map(|kind| kind.mime_type()).filter(|it| is_showable_picture(it))
}

pub fn is_showable_picture(media_type: &str) -> bool {
    matches!(media_type.strip_prefix("image/"), Some("png" | "jpeg" | "gif" | "webp" | "bmp"))
}

/// `pictures` has the content of each by its Content-ID or location, in lower case.
pub fn safe_html(
    source: &str,
    highlights: &[Highlight],
    pictures: HashMap<String, &[u8]>,
) -> SafeHtml {
    let mut page = Rewriter { highlights, pictures, ..Rewriter::default() };
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| page.read(event));
    let mut tokenizer = Tokenizer::new_with_emitter(source, emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
    drop(tokenizer);
    page.append_backgrounds();
    let html = SANITISER.clean(&page.html).to_string();
    SafeHtml { html, pictures_left_out: page.pictures_left_out }
}

#[derive(Default)]
struct Rewriter<'a> {
    html: String,
    /// Those that are still to come.
    highlights: &'a [Highlight],
    characters: usize,
    pictures: HashMap<String, &'a [u8]>,
    shown_pictures: HashSet<String>,
    picture_bytes: usize,
    pictures_left_out: u64,
    start_tag: Vec<u8>,
    attributes: Vec<(String, String)>,
    is_in_code: bool,
    elements: usize,
    open_blocks: Vec<&'static str>,
    open_formats: Vec<&'static str>,
    /// A line break that stands for blocks which were left out, written once text follows.
    gap: Gap,
}

fn listed(names: &'static str, wanted: &[u8]) -> Option<&'static str> {
    names.split(' ').find(|name| name.as_bytes() == wanted)
}

/// Any other block becomes a `div`, so that its words stay apart.
fn shown_as(element: &[u8]) -> Option<&'static str> {
    let known = [UNNESTED, FORMATS, BLOCKS].into_iter().find_map(|names| listed(names, element));
    let is_page = matches!(element, b"html" | b"body");
    known.or((Gap::around(element) >= Gap::Line && !is_page).then_some("div"))
}

impl Rewriter<'_> {
    fn read(&mut self, event: CallbackEvent<'_>) -> Option<State> {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut self.start_tag);
                self.attributes.clear();
            }
            CallbackEvent::AttributeName { name } => {
                self.attributes.push((text(name), String::new()));
            }
            CallbackEvent::AttributeValue { value } => {
                self.attributes.last_mut()?.1 += &text(value);
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                if matches!(&self.start_tag[..], b"script" | b"style") && !self_closing {
                    self.is_in_code = true;
                    return Some(State::RawText);
                }
                if self.open().is_none() {
                    self.gap = self.gap.max(Gap::around(&self.start_tag));
                }
            }
            CallbackEvent::EndTag { name } => {
                self.is_in_code = false;
                if self.close(name).is_none() {
                    self.gap = self.gap.max(Gap::around(name));
                }
            }
            CallbackEvent::String { value } if !self.is_in_code => self.write(&text(value)),
            _ => {}
        }
        None
    }

    fn open_like(&mut self, name: &str) -> Option<(&mut Vec<&'static str>, usize)> {
        match listed(FORMATS, name.as_bytes()) {
            Some(_) => Some((&mut self.open_formats, MOST_OPEN_FORMATS)),
            None if listed(UNNESTED, name.as_bytes()).is_some() => None,
            None => Some((&mut self.open_blocks, MOST_OPEN_BLOCKS)),
        }
    }

    /// `None` if the element is left out.
    fn open(&mut self) -> Option<()> {
        let name = shown_as(&self.start_tag).filter(|_| self.elements < MOST_ELEMENTS)?;
        if let Some((open, most)) = self.open_like(name) {
            (open.len() < most).then(|| open.push(name))?;
        }
        self.elements += 1;
        self.gap = if Gap::around(name.as_bytes()) >= self.gap { Gap::None } else { self.gap };
        let mut attributes = std::mem::take(&mut self.attributes);
        attributes.truncate(MOST_ATTRIBUTES);
        if listed(FORMATS, name.as_bytes()).is_some() {
            for (_, value) in &mut attributes {
                value.truncate(value.floor_char_boundary(LONGEST_FORMAT_ATTRIBUTE));
            }
        }
        self.html.extend(["<", name]);
        // Of two attributes with one name, the first counts.
        attributes.sort_by_key(|(attribute, _)| !matches!(&attribute[..], "href" | "src"));
        for (attribute, value) in attributes {
            match (name, attribute.as_str()) {
                ("a", "href") => self.write_attribute("title", &value),
                ("img", "src") => self.write_picture(value.trim()),
                (_, "style") => {
                    let style = value.to_lowercase().replace("background:", "background-color:");
                    self.write_attribute("style", &style);
                }
                (_, kept) if kept == "class" || listed(ATTRIBUTES, kept.as_bytes()).is_some() => {
                    self.write_attribute(kept, &value);
                }
                _ => {}
            }
        }
        self.html += if name == "img" { " alt>" } else { ">" };
        Some(())
    }

    fn close(&mut self, element: &[u8]) -> Option<()> {
        let name = shown_as(element).filter(|_| self.elements < MOST_ELEMENTS)?;
        match self.open_like(name) {
            Some((open, _)) => _ = open.remove(open.iter().rposition(|it| *it == name)?),
            // `</p>` and `</br>` can each make an element.
            None => self.elements += 1,
        }
        self.html.extend(["</", name, ">"]);
        Some(())
    }

    fn write_attribute(&mut self, name: &str, value: &str) {
        let value = value.replace('&', "&amp;").replace('"', "&quot;");
        self.html.extend([" ", name, "=\"", &value, "\""]);
    }

    fn write_picture(&mut self, url: &str) {
        match self.embedded(url) {
            Some(data) => self.write_attribute("src", &data),
            None => {
                self.pictures_left_out += 1;
                let url = &url[..url.floor_char_boundary(LONGEST_FORMAT_ATTRIBUTE)];
                self.write_attribute("title", &format!("Not loaded: {url}"));
            }
        }
    }

    /// Backgrounds are dropped, and no list of attachments has their pictures.
    fn append_backgrounds(&mut self) {
        let unshown = self.pictures.keys().filter(|it| !self.shown_pictures.contains(*it));
        let mut unshown: Vec<String> = unshown.cloned().collect();
        unshown.sort_unstable();
        for reference in unshown {
            self.html += "<p><img";
            self.write_picture(&reference);
            self.html += " alt></p>";
        }
    }

    fn embedded(&mut self, url: &str) -> Option<String> {
        let lower = url.to_lowercase();
        if let Some((media_type, _)) = lower.strip_prefix("data:").and_then(|it| it.split_once(';'))
        {
            return is_showable_picture(media_type).then(|| url.to_owned());
        }
        let reference = lower.strip_prefix("cid:").unwrap_or(&lower);
        let decoded = percent_decode_str(reference).decode_utf8_lossy().to_lowercase();
        let reference = if self.pictures.contains_key(reference) { reference } else { &decoded };
        let content = *self.pictures.get(reference)?;
        self.shown_pictures.insert(reference.to_owned());
        let media_type = showable_picture(content)?;
        let total = Some(self.picture_bytes + content.len());
        self.picture_bytes = total.filter(|total| *total <= MOST_PICTURE_BYTES)?;
        Some(format!("data:{media_type};base64,{}", STANDARD.encode(content)))
    }

    fn write(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.html += match std::mem::take(&mut self.gap) {
                Gap::None => "",
                Gap::Space | Gap::Cell => " ",
                _ if self.characters == 0 => "",
                Gap::Line | Gap::Paragraph => "<br>",
            };
        }
        let mut is_marking = false;
        for character in text.chars() {
            let highlight = self.highlights.first().filter(|_| !character.is_whitespace());
            let highlight = highlight.filter(|it| it.characters.contains(&self.characters));
            if let Some(highlight) = highlight.filter(|_| !is_marking) {
                let starts = highlight.starts_hit && highlight.characters.start == self.characters;
                let starts = if starts { " starts" } else { "" };
                let term = if highlight.is_term { " term" } else { "" };
                self.html.extend(["<mark class=\"", starts, term, "\">"]);
                is_marking = true;
            }
            match character {
                '<' => self.html += "&lt;",
                '&' => self.html += "&amp;",
                _ => self.html.push(character),
            }
            self.characters += usize::from(!character.is_whitespace());
            if highlight.is_some_and(|it| it.characters.end == self.characters) {
                self.html += "</mark>";
                (is_marking, self.highlights) = (false, &self.highlights[1..]);
            }
        }
        if is_marking {
            self.html += "</mark>";
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;
    use crate::text::html_to_text;

    const GIF: &[u8] = b"GIF89a\x01\0\x01\0";

    fn shown(source: &str) -> String {
        safe_html(source, &[], HashMap::new()).html
    }

    fn letters(html: &str) -> Vec<char> {
        let mut letters: Vec<char> = html_to_text(html).chars().collect();
        letters.retain(|it| !it.is_whitespace());
        // A parser moves what is misplaced in a table to before it.
        letters.sort_unstable();
        letters
    }

    #[test]
    fn a_hit_is_marked_across_elements_and_entities() {
        let hit = Highlight { characters: 4..12, is_term: true, starts_hit: true };
        let source = "<style>x{}</style><p>AT&amp;T pr<b>ice</b>&nbsp;cap, <mark>mine</mark>";
        assert_eq!(
            safe_html(source, &[hit], HashMap::new()).html,
            "<p>AT&amp;T <mark class=\"starts term\">pr</mark><b><mark class=\"term\">ice</mark></b>\
             &nbsp;<mark class=\"term\">cap</mark>, mine</p>"
        );
    }

    #[test]
    fn a_link_shows_its_target_and_leads_nowhere() {
        let link = shown("<a title=safe href='https://x.example/?a&amp;b'>here</a>");
        assert_eq!(link, "<a title=\"https://x.example/?a&amp;b\">here</a>");
    }

    #[test]
    fn only_pictures_in_the_message_are_shown() {
        for source in ["<img src='CID:Logo%40x'>", "<body background=cid:logo@x>"] {
            let page = safe_html(source, &[], HashMap::from([("logo@x".to_owned(), GIF)]));
            assert_eq!(page.html.matches("src=\"data:image/gif;base64,R0lG").count(), 1);
        }
        let others = "<img src=//x.example/a><img src=cid:b><img src='data:image/svg+xml;base64,'>";
        let page = safe_html(others, &[], HashMap::new());
        assert!(page.pictures_left_out == 3 && !page.html.contains("src="), "{}", page.html);
    }

    #[test]
    fn text_that_the_sender_hid_is_shown() {
        let source = "<p hidden style='DISPLAY:none; Color:red'>a</p><select><option>b</select>";
        assert_eq!(shown(source), "<p style=\"color:red\">a</p><div>b</div>");
    }

    #[test]
    fn endless_nesting_costs_formatting_and_no_text() {
        let source: String = (0..30_000).map(|it| format!("<div><b title={it}><p>x")).collect();
        let html = shown(&source);
        assert_eq!(html_to_text(&html).split_whitespace().count(), 30_000);
        assert!(html.matches("<div>").count() <= MOST_OPEN_BLOCKS);
    }

    const PIECES: &str = "<script>|</script>|<style>|</style>|<svg onload=go()>|<math>|<table>|\
        </table>|<td>|<textarea>|<title>|<noscript>|<template>|<iframe src=//r>|<form action=//r>|\
        <a href=javascript:go()>|</a>|<img src=//r onerror=go() srcset=//r>|<link href=//r>|<p>|\
        <meta http-equiv=refresh>|<b>|</b>|<div style='background:url(//r)'>|<body background=//r>|\
        <!--|-->|<![CDATA[|word |é|&lt;|&amp;|<|>|\"";

    proptest! {
        #![proptest_config(seeded_with(7))]

        #[test]
        fn all_searched_text_is_kept_and_nothing_active(
            pieces in prop::collection::vec(
                prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..24),
        ) {
            let source = pieces.concat();
            let html = shown(&source);
            prop_assert_eq!(letters(&html), letters(&source));
            let tags = regex::Regex::new(r#"<(\w+)((?: [\w-]+="[^"]*")*)>"#).unwrap();
            let attribute = regex::Regex::new(r#" ([\w-]+)="([^"]*)""#).unwrap();
            for tag in tags.captures_iter(&html) {
                prop_assert!("a b br div img p table tbody td tr".split(' ').any(|it| *it == tag[1]));
                for found in attribute.captures_iter(&tag[2]) {
                    let is_inert = &found[1] == "style" && !found[2].contains("//r");
                    prop_assert!(is_inert || matches!(&found[1], "title" | "alt"), "{}", html);
                }
            }
        }
    }
}
