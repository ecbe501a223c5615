use axum::Json;
use serde_json::Value;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

use super::{expand, messages, problems, report, search, status};
use crate::server::error::HttpError;
use crate::server::input::NoInput;

#[derive(OpenApi)]
#[openapi(
    paths(
        search::search,
        search::search_by_post,
        messages::message,
        messages::raw,
        messages::eml,
        report::report,
        problems::problems,
        expand::expand,
        expand::expand_by_post,
        status::status,
        status::health,
        openapi,
    ),
    components(schemas(HttpError)),
    security(("token" = []))
)]
struct Description;

/// Describe this API
#[utoipa::path(
    get,
    path = "/api/v1/openapi.json",
    responses((status = OK, description = "An OpenAPI 3.1 document", body = Object))
)]
pub async fn openapi(_: NoInput) -> Json<Value> {
    let mut description = Description::openapi();
    description.merge(super::accounts::Description::openapi());
    description.merge(super::archive::Description::openapi());
    description.merge(super::jobs::Description::openapi());
    description.merge(super::exports::Description::openapi());
    description.merge(super::restores::Description::openapi());
    description.merge(super::audit::Description::openapi());
    description.merge(super::cases::Description::openapi());
    description.merge(super::threads::Description::openapi());
    description.merge(super::casework::Description::openapi());
    description.merge(super::sql::Description::openapi());
    description.merge(super::holds::Description::openapi());
    description.merge(super::previews::Description::openapi());
    description.merge(super::tokens::Description::openapi());
    described(description)
}

/// Adds what all routes have in common.
pub fn described(mut description: utoipa::openapi::OpenApi) -> Json<Value> {
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", token);
    let refusal = ResponseBuilder::new()
        .description("Why the request has no answer")
        .content(
            "application/problem+json",
            Content::new(Some(Ref::from_schema_name("ProblemDetails"))),
        )
        .build();
    for (_, item) in description.paths.paths.iter_mut().filter(|(path, _)| path.starts_with("/api"))
    {
        for operation in
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
                .into_iter()
                .flatten()
        {
            for statuses in ["4XX", "5XX"] {
                operation.responses.responses.insert(statuses.to_owned(), refusal.clone().into());
            }
        }
    }
    let mut document = serde_json::json!(description);
    allow_absent_parts(&mut document["components"]["schemas"]);
    Json(document)
}

/// utoipa describes a flattened `Option` as its fields or null, and no object is null.
fn allow_absent_parts(schemas: &mut Value) {
    let schemas = schemas.as_object_mut().into_iter().flat_map(|schemas| schemas.values_mut());
    for part in schemas.filter_map(|it| it.get_mut("allOf")?.as_array_mut()).flatten() {
        let Some(choices) = part.get("oneOf").and_then(Value::as_array) else { continue };
        if let Some(fields) = choices.iter().find(|choice| choice.get("$ref").is_some()) {
            *part = serde_json::json!({ "anyOf": [fields, { "type": "object" }] });
        }
    }
}
