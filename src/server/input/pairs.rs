//! Brings the names and values of a URL, a form or JSON into one checked form.

use std::fmt;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use percent_encoding::percent_decode;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use url::form_urlencoded;
use utoipa::openapi::path::Parameter;

use crate::server::access::header;
use crate::server::error::HttpError;

pub const LARGEST_BODY: usize = 8 << 20;

/// Form libraries replace bytes that are not UTF-8, and `caf%E9` would then search for `caf`.
pub fn form_pairs(form: &[u8]) -> Result<Vec<(String, String)>, HttpError> {
    let decode = |bytes: &[u8]| {
        let spaced: Vec<u8> = bytes.iter().map(|it| if *it == b'+' { b' ' } else { *it }).collect();
        percent_decode(&spaced).collect::<Vec<u8>>()
    };
    let mut pairs = Vec::new();
    for pair in form.split(|byte| *byte == b'&').filter(|pair| !pair.is_empty()) {
        let mut sides = pair.splitn(2, |byte| *byte == b'=').map(decode);
        let name = String::from_utf8_lossy(&sides.next().unwrap_or_default()).into_owned();
        let value = String::from_utf8(sides.next().unwrap_or_default())
            .map_err(|_| HttpError::bad_parameter(&name, format!("`{name}` is not UTF-8.")))?;
        pairs.push((name, value));
    }
    Ok(pairs)
}

/// Names and values as they came, repeated ones too.
pub(super) struct Pairs(Vec<(String, Value)>);

impl Pairs {
    pub(super) async fn read(mut request: Request) -> Result<Self, HttpError> {
        let mut pairs = Self::from_form(request.uri().query().unwrap_or_default().as_bytes())?;
        let media_type = header(request.headers(), CONTENT_TYPE).unwrap_or_default();
        let media_type = media_type.split(';').next().unwrap_or_default().trim().to_lowercase();
        DefaultBodyLimit::max(LARGEST_BODY).apply(&mut request);
        let body = Bytes::from_request(request, &()).await.map_err(|it| match it.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                HttpError::new(status, format!("A body may hold {} MiB.", LARGEST_BODY >> 20))
            }
            status => HttpError::new(status, it.body_text()),
        })?;
        let from_body = match media_type.as_str() {
            _ if body.is_empty() => return Ok(pairs),
            "application/json" => serde_json::from_slice(&body).map_err(|cause| {
                HttpError::new(StatusCode::BAD_REQUEST, format!("The JSON is not valid: {cause}."))
            })?,
            "application/x-www-form-urlencoded" if !body.starts_with(b"{") => {
                Self::from_form(&body)?
            }
            _ => {
                let reason = "Send JSON as application/json, or a form as \
                    application/x-www-form-urlencoded, and say which in Content-Type.";
                return Err(HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
            }
        };
        pairs.0.extend(from_body.0);
        Ok(pairs)
    }

    fn from_form(form: &[u8]) -> Result<Self, HttpError> {
        Ok(Self(form_pairs(form)?.into_iter().map(|(name, value)| (name, value.into())).collect()))
    }

    /// One form with each known name at most once, and each list joined by commas or line feeds.
    pub(super) fn into_form(self, known: &[Parameter]) -> Result<String, HttpError> {
        let mut values: Vec<Vec<String>> = vec![Vec::new(); known.len()];
        for (name, value) in self.0 {
            let refusal = |why| HttpError::bad_parameter(&name, format!("`{name}` {why}."));
            let place = known.iter().position(|it| it.name == name);
            let place = place.ok_or_else(|| unknown(&name, known))?;
            let is_list = known[place].explode.is_some();
            let items = match value {
                Value::Null => continue,
                // An empty list is given, which is not the same as none.
                Value::Array(items) if is_list && items.is_empty() => vec![Value::from("")],
                // It would pass for the empty list, which as a case's custodians means everyone.
                Value::Array(items) if is_list && items.iter().all(is_blank) => {
                    return Err(refusal("holds only empty texts"));
                }
                Value::Array(items) if is_list => items,
                _ if !is_list && !values[place].is_empty() => {
                    return Err(refusal("is given twice"));
                }
                single => vec![single],
            };
            for item in items {
                values[place].push(match item {
                    Value::String(text) => text,
                    Value::Bool(_) | Value::Number(_) => item.to_string(),
                    _ => return Err(refusal("must be a string, a number, true or false")),
                });
            }
        }
        let given = known.iter().zip(values).filter(|(_, values)| !values.is_empty());
        let separator = |it: &Parameter| if it.explode == Some(true) { "\n" } else { "," };
        let pairs = given.map(|(it, values)| (&it.name, values.join(separator(it))));
        Ok(form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    }
}

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of parameters")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

fn is_blank(item: &Value) -> bool {
    item.as_str().is_some_and(|text| text.trim().is_empty())
}

fn unknown(name: &str, known: &[Parameter]) -> HttpError {
    let name = &name[..name.floor_char_boundary(100)];
    let names: Vec<&str> = known.iter().map(|parameter| parameter.name.as_str()).collect();
    let distance = |known: &str| strsim::damerau_levenshtein(&name.to_lowercase(), known);
    let nearest = names.iter().min_by_key(|known| distance(known));
    let advice = match nearest {
        None => "This route takes none.".to_owned(),
        Some(nearest) if distance(nearest) <= nearest.len() / 3 => {
            format!("Did you mean `{nearest}`?")
        }
        Some(_) => format!("This route takes {}.", names.join(", ")),
    };
    HttpError::bad_parameter(name, format!("`{name}` is not a parameter. {advice}"))
}

pub(super) fn from_form<T: DeserializeOwned>(form: &str) -> Result<T, HttpError> {
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(form.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| {
        let cause = error.inner().to_string().replace("unknown variant", "unknown choice");
        match cause.strip_prefix("missing field ").map(|name| name.trim_matches('`')) {
            Some(name) => HttpError::bad_parameter(name, format!("`{name}` is missing.")),
            None => {
                let name = error.path().to_string();
                HttpError::bad_parameter(&name, format!("`{name}` is not valid: {cause}."))
            }
        }
    })
}
