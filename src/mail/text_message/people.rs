//! Senders and recipients: numbers, addresses, handles and names, alone or in lists and objects.

use serde_json::{Map, Value};

use super::keys::plain;
use crate::mail::address;
use crate::model::{Address, PhoneNumber};

const ADDRESS_KEYS: &str =
    "phone phonenumber number mobile address email emailaddress handle username id userid";
const NAME_KEYS: &str = "name displayname fullname realname";
const NAME_PART_KEYS: &str = "firstname givenname lastname familyname surname";
/// WhatsApp writes a number, with its country, as an address here.
const NUMBER_DOMAINS: [&str; 2] = ["@s.whatsapp.net", "@c.us"];

pub fn read(value: &Value) -> Vec<Address> {
    match value {
        Value::String(text) => in_text(text),
        Value::Number(number) => in_text(number.to_string().trim_end_matches(".0")),
        Value::Array(list) => list.iter().flat_map(read_one).collect(),
        Value::Object(details) => in_object(details),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// Where one person is expected, `Quill, Ada` is a name.
pub fn read_one(value: &Value) -> Vec<Address> {
    match value {
        Value::String(text) if !text.contains(|it: char| it == '@' || it.is_ascii_digit()) => {
            person(text).into_iter().collect()
        }
        _ => read(value),
    }
}

fn in_text(text: &str) -> Vec<Address> {
    if text.contains('<') {
        let parted =
            |it: Address| if it.address.is_empty() { person(&it.name) } else { Some(tidy(it)) };
        return address::parse_list(text).into_iter().filter_map(parted).collect();
    }
    let mut people = Vec::new();
    for entry in text.split([',', ';', '|', '~', '\n']) {
        let words = entry.split_whitespace();
        let is_whole = |word: &str| word.contains('@') || PhoneNumber::parse(word).is_some();
        match words.clone().all(is_whole) {
            true => people.extend(words.filter_map(person)),
            false => people.extend(person(entry)),
        }
    }
    people
}

/// A number, an address or a handle, a name, or a name and then one of the first two.
fn person(text: &str) -> Option<Address> {
    let text = text.trim();
    let with = |name: &str, address: &str| {
        Some(tidy(Address { name: name.trim().to_owned(), address: address.to_owned() }))
    };
    if text.is_empty() {
        return None;
    }
    if !text.contains(char::is_whitespace) || PhoneNumber::parse(text).is_some() {
        return with("", text);
    }
    let digits = text.find(|it: char| it.is_ascii_digit() || it == '+' || it == '(');
    if let Some((name, number)) = digits.map(|start| text.split_at(start))
        && PhoneNumber::parse(number).is_some()
    {
        return with(name.trim_end_matches([' ', ':', '-']), number);
    }
    match text.rsplit_once(' ') {
        Some((name, last)) if last.contains('@') => with(name, last.trim_matches(['(', ')'])),
        _ => with(text, ""),
    }
}

fn tidy(Address { name, address }: Address) -> Address {
    let digits = NUMBER_DOMAINS.iter().find_map(|domain| address.strip_suffix(domain));
    let number = digits.map(|digits| format!("+{}", digits.trim_start_matches('+')));
    let address = match PhoneNumber::parse(number.as_deref().unwrap_or(&address)) {
        Some(number) => number.to_string(),
        // The sign before a handle would make it a domain.
        None => address.trim().trim_start_matches('@').to_owned(),
    };
    Address { name, address }
}

/// Someone with a number and an address is listed under both.
fn in_object(details: &Map<String, Value>) -> Vec<Address> {
    let under = |names: &str| -> Vec<&Value> {
        let named = |name| details.iter().find(|(key, _)| plain(key) == name).map(|it| it.1);
        names.split(' ').filter_map(named).collect()
    };
    let parts: Vec<&str> = under(NAME_PART_KEYS).into_iter().filter_map(Value::as_str).collect();
    let from_parts = parts.join(" ");
    let name = under(NAME_KEYS).into_iter().find_map(Value::as_str).unwrap_or(&from_parts).trim();
    let mut people: Vec<Address> = under(ADDRESS_KEYS).into_iter().flat_map(read_one).collect();
    if name.is_empty() && people.is_empty() {
        return details.values().flat_map(read_one).collect();
    }
    if people.is_empty() {
        people.push(Address::default());
    }
    for person in people.iter_mut().filter(|it| it.name.is_empty()) {
        person.name = name.to_owned();
    }
    people
}
