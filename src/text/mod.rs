//! What are the words of a text, and what text do these bytes hold?

mod charset;
mod direction;
mod html;
mod rtf;
mod safe_html;
mod seven_bit;
mod words;

pub use charset::decode;
pub use direction::is_reordering;
pub use html::{decode_html, html_to_text, read_page};
pub use rtf::{read_rtf, rtf_encapsulated_html, rtf_to_text};
pub use safe_html::{Highlight, SafeHtml, is_showable_picture, safe_html, showable_picture};
pub use words::{Words, fold_value, is_separator, stands_alone};
