//! What is in this message or mailbox?

mod address;
mod armour;
mod body_text;
mod card;
mod compose;
mod date;
mod emlx;
mod encoded_word;
mod file;
mod header;
mod journal;
mod mbox;
mod message;
mod mime;
mod multipart;
mod outlook;
mod parameters;
mod parse;
mod part;
mod pictures;
mod recognise;
mod reply;
mod separator;
mod smime;
mod source;
#[cfg(test)]
mod tests;
mod text_message;
mod transfer;
mod uuencode;

pub use address::parse_list as parse_addresses;
pub use armour::armour_problems;
pub use card::{Card, base64_in_url};
pub use compose::{for_mailbox, plain_message, to_eml};
pub use date::parse as parse_date;
pub use file::{Entry, MailFile, MailItem, open};
pub use journal::add_smtp_envelope;
pub use message::{Attachment, Header, HtmlBody, InlinePicture, Message};
pub use outlook::{Pst, PstEntry, PstError, PstItem, is_pst, packaged_file};
pub use parse::{Glance, first_received, glance, parse};
pub use recognise::{file_extension, is_message};
pub use reply::{Response, Subject};
pub use smime::{is_smime_envelope, open_signed};
pub use transfer::decode_base64;
pub use uuencode::split_uuencoded;
