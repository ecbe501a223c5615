//! `/update/extract`, which archives a message, and the updates that an archive cannot take.

use axum::extract::Request;
use axum::response::Response;
use tokio::sync::Semaphore;

use super::reply::{Reply, answer};
use super::request::{SolrRequest, refusal};
use super::write::Value;
use crate::ingest::Envelope;
use crate::query::solr::{Parameters, unsupported};
use crate::server::error::HttpError;
use crate::server::input::LARGEST_BODY;
use crate::server::visit::Visit;
use crate::service::ServiceError;

/// Each post holds its message and a thread until its commit, so the rest wait unread.
static POSTS: Semaphore = Semaphore::const_new(128);
/// Room for a form's boundaries and parameters around a message of the largest size.
const FORM_BYTES: usize = 64 << 10;

/// Solr's, and those of our own that a post can set.
const OF_EXTRACT: &str =
    "literal.custodian literal.folder literal.flags literal.label resource.name";
/// Every post is committed, none overwrites, and a message is recognised by its content.
const WITHOUT_EFFECT: &str = "wt version indent json.nl omitHeader echoParams qt _ commit commitWithin softCommit \
    waitSearcher waitFlush openSearcher overwrite stream.type lowernames extractOnly extractFormat literalsOverride \
    ignoreTikaException";

pub async fn extract(visit: Visit, request: Request) -> Result<Response, HttpError> {
    let limit = visit.call(|service, caller| service.feed_limit(caller)).await?;
    let turn = POSTS.acquire().await.map_err(HttpError::internal)?;
    let request =
        SolrRequest::read(request, (limit as usize).saturating_add(FORM_BYTES), false).await?;
    let response = answer(request, |request| async move {
        let [(file_name, content)] = &request.files[..] else {
            return Err(refusal("Post one raw message, as the body or as the one file of a form."));
        };
        let name = request.parameters.get("resource.name").unwrap_or(file_name).to_owned();
        let (content, envelope) =
            (content.clone(), envelope(&request.parameters, &name).map_err(refusal)?);
        let work = visit.call(move |service, caller| {
            let _turn = turn;
            let receipt = service.feed(caller, &content, &name, envelope)?;
            let body =
                vec![("id", receipt.id.to_string().into()), ("added", Value::Flag(receipt.is_new))];
            Reply::of(body).to(&request).map_err(ServiceError::Solr)
        });
        work.await
    });
    Ok(response.await)
}

fn envelope(parameters: &Parameters, file_name: &str) -> Result<Envelope, String> {
    if parameters.settings().is_on("extractOnly")? {
        return Err(unsupported("extractOnly"));
    }
    for (name, values) in parameters.iter() {
        match name {
            "literal.id" => {
                return Err(
                    "The parameter `literal.id` is not supported: a message's id follows from its \
                    content, custodian and folder, and is in the answer."
                        .into(),
                );
            }
            "literal.custodian" | "literal.folder" if values.len() > 1 => {
                return Err(format!("The parameter `{name}` takes one value."));
            }
            _ if OF_EXTRACT.split(' ').chain(WITHOUT_EFFECT.split(' ')).any(|it| it == name) => {}
            _ => return Err(unsupported(name)),
        }
    }
    let text = |name| parameters.get(name).unwrap_or_default().to_owned();
    let file_name: String = file_name.chars().filter(|it| !it.is_control()).take(255).collect();
    Ok(Envelope {
        custodian: text("literal.custodian"),
        folder: text("literal.folder"),
        labels: [parameters.all("literal.flags"), parameters.all("literal.label")].concat(),
        source: format!("solr:update/extract/{file_name}").trim_end_matches('/').to_owned(),
        ..Envelope::default()
    })
}

/// Feeders end with a commit, which has nothing left to do.
pub async fn update(request: Request) -> Result<Response, HttpError> {
    let response = answer(
        SolrRequest::read(request, LARGEST_BODY, true).await?,
        |request| async move {
            let settings = request.parameters.settings();
            let is_on = |name| settings.is_on(name).map_err(refusal);
            let texts = request.files.iter().map(|(_, body)| String::from_utf8_lossy(body));
            let texts: Vec<_> = texts.chain(settings.get("stream.body").map(Into::into)).collect();
            let commands: Vec<&str> = texts
                .iter()
                .map(|text| command_in(text))
                .chain(
                    ["optimize", "rollback"]
                        .into_iter()
                        .filter(|it| settings.is_on(it) == Ok(true)),
                )
                .collect();
            let reason = match commands.iter().find(|command| **command != "commit") {
                None if !commands.is_empty() || is_on("commit")? || is_on("softCommit")? => {
                    return Reply::default().to(&request).map_err(refusal);
                }
                Some(&"optimize") => "Optimising is not done over HTTP; run `mailquarry compact`.",
                Some(&"rollback") => {
                    "There is nothing to roll back: each message is committed before it is acknowledged."
                }
                _ => {
                    "Documents cannot be added, changed or deleted here, as the archive keeps every original and \
                 derives its index from them. Post each raw message to /update/extract; only a retention purge removes mail."
                }
            };
            Err(refusal(reason))
        },
    );
    Ok(response.await)
}

/// The command of a body that has just one, such as `<commit/>` or `{"commit": {}}`.
fn command_in(body: &str) -> &'static str {
    let in_xml = || {
        let document = roxmltree::Document::parse(body).ok()?;
        Some(document.root_element().tag_name().name().to_owned())
    };
    let in_json = || {
        let object: serde_json::Map<String, serde_json::Value> = serde_json::from_str(body).ok()?;
        object
            .iter()
            .next()
            .filter(|(_, value)| object.len() == 1 && value.is_object())
            .map(|(key, _)| key.clone())
    };
    // No command is long, and a long body could nest deeply.
    let found = (body.len() < 500).then(|| in_xml().or_else(in_json)).flatten();
    ["commit", "optimize", "rollback"]
        .into_iter()
        .find(|it| Some(*it) == found.as_deref())
        .unwrap_or_default()
}
