//! SMS and chat messages. Each is stored as the JSON object that it came as.

mod keys;
mod people;
mod record;
mod scan;
mod stream;
#[cfg(test)]
mod tests;
mod time;

pub use record::read;
pub use stream::{TextMessages, holds_text_messages, starts_as_json};
