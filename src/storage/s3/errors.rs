//! Turns what a store answered into one line that says what to do.

use std::error::Error;
use std::io::{self, ErrorKind};

use object_store::client::{HttpError, HttpErrorKind};

use super::Bucket;

const ENDPOINT_ADVICE: &str = "check AWS_ENDPOINT_URL, and whether it is http or https";
const REGION_ADVICE: &str = "set AWS_REGION to the bucket's region";

impl Bucket {
    /// Only a missing object is `NotFound`. A missing bucket must not pass for an empty archive, nor
    /// the 404 of a gateway that has lost its store for the end of the catalog.
    pub fn explain(&self, error: &object_store::Error) -> io::Error {
        let server = &self.server;
        if let Some(failure) = transport_failure(error) {
            return io::Error::other(match failure.kind() {
                HttpErrorKind::Timeout => format!(
                    "{server} did not answer in time; MAILQUARRY_S3_TIMEOUT sets the seconds to wait"
                ),
                _ => {
                    let cause = causes(error).last().map(ToString::to_string).unwrap_or_default();
                    let setting = match cause.contains("certificate") {
                        true => "AWS_CA_BUNDLE names the authorities to trust",
                        false => ENDPOINT_ADVICE,
                    };
                    format!("{server} is unreachable ({cause}); {setting}")
                }
            });
        }
        // `object_store` gives the status and the body of an answer only as text.
        let text = error.to_string();
        let (code, status) = (element(&text, "Code"), status(error));
        let advice = match (code, status) {
            (Some("NoSuchKey"), _) => {
                return io::Error::new(ErrorKind::NotFound, "there is no such object");
            }
            (Some("NoSuchBucket"), _) => {
                format!("{server} has no such bucket; create it, or check its name")
            }
            (Some("InvalidAccessKeyId"), _) => {
                format!("{server} does not know the key in AWS_ACCESS_KEY_ID")
            }
            (Some("SignatureDoesNotMatch"), _) => {
                format!("{server} refused the signature; check AWS_SECRET_ACCESS_KEY")
            }
            (Some("ExpiredToken" | "InvalidToken"), _) => {
                format!("{server} refused AWS_SESSION_TOKEN, which may have expired")
            }
            (Some("RequestTimeTooSkewed"), _) => {
                format!("this machine's clock is too far from that of {server}")
            }
            (Some("InvalidObjectState"), _) => {
                "it is in a storage class from which it must be restored first".to_owned()
            }
            (Some("AuthorizationHeaderMalformed" | "InvalidRegion"), _) => {
                let region = element(&text, "Region").map(|it| format!(", {}", one_line(it)));
                format!(
                    "{server} refused the region; {REGION_ADVICE}{}",
                    region.unwrap_or_default()
                )
            }
            (_, Some(300..=399)) => format!("{server} sent us elsewhere; {REGION_ADVICE}"),
            (None, None) if text.contains("Received redirect") => {
                format!("{server} sent us elsewhere; {REGION_ADVICE}")
            }
            (Some("AccessDenied"), _) | (None, Some(401 | 403)) => format!(
                "{server} denied access; the key must be allowed to list the bucket and get objects, \
                 and for a change to put and delete them"
            ),
            (Some(code), _) => {
                let message = one_line(element(&text, "Message").unwrap_or_default());
                format!("{server} answered {}: {message}", one_line(code))
            }
            (None, Some(status)) => {
                format!("{server} answered with HTTP status {status}; {ENDPOINT_ADVICE}")
            }
            (None, None) if matches!(error, object_store::Error::InvalidPath { .. }) => format!(
                "a key in it has an empty name, `.`, `..` or a control character; rename it ({})",
                one_line(&text)
            ),
            (None, None) => format!(
                "the answer of {server} is not that of an S3 store; check AWS_ENDPOINT_URL ({})",
                one_line(&text)
            ),
        };
        io::Error::other(advice)
    }
}

/// Why no answer came, if none did. The request may have had its effect all the same.
pub fn transport_failure(error: &object_store::Error) -> Option<&HttpError> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

pub fn status(error: &object_store::Error) -> Option<u16> {
    error.to_string().split_once("non-2xx status code: ")?.1.get(..3)?.parse().ok()
}

/// The text of the first such element in an answer.
pub fn element<'a>(answer: &'a str, name: &str) -> Option<&'a str> {
    Some(answer.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

fn one_line(text: &str) -> String {
    text.chars().take(300).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
