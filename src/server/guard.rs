//! The checks in front of every route, and the headers behind them.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::access::{Credential, header, host};
use super::app::App;
use super::error::HttpError;
use super::peer::Peer;
use super::{Access, api, pages};

const FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");

/// A handler that sets one of these itself keeps its own.
const SAFETY_HEADERS: [(HeaderName, &str); 6] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    // With `no-referrer`, browsers would send our own forms with `Origin: null`.
    (header::REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub async fn add_safety_headers(mut response: Response) -> Response {
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// With no token, only this keeps a web page from reading the mail through the user's browser,
/// directly or under a name of its own that it points at 127.0.0.1.
pub async fn refuse_other_sites(
    State(app): State<Arc<App>>,
    peer: Peer,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let headers = request.headers();
    if matches!(app.access, Access::Open) {
        if !host(headers).is_some_and(|host| is_loopback(host.host())) {
            let reason = "With --no-auth, the Host must be localhost or a loopback address.";
            return Err(HttpError::new(StatusCode::FORBIDDEN, reason));
        }
        if headers.contains_key(ORIGIN) && !has_own_origin(headers, peer) {
            let reason = "With --no-auth, requests from another Origin are refused.";
            return Err(HttpError::new(StatusCode::FORBIDDEN, reason));
        }
    }
    // A browser adds a cookie or a remembered Basic password by itself, and never a bearer token.
    // Another site's form could also sign the user in to an account of its own.
    let scheme = header(headers, AUTHORIZATION).and_then(|it| it.split(' ').next());
    let is_bearer = scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("bearer"));
    if !request.method().is_safe() && !is_bearer && is_from_own_page(headers, peer) == Some(false) {
        let reason = "A form or a script of another site cannot act on this server.";
        return Err(HttpError::new(StatusCode::FORBIDDEN, reason));
    }
    Ok(next.run(request).await)
}

/// Puts the caller in the request, where a handler's `Visit` finds it.
pub async fn require_credentials(
    State(app): State<Arc<App>>,
    peer: Peer,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let (mut parts, body) = request.into_parts();
    let (headers, uri) = (&parts.headers, &parts.uri);
    let (is_page, is_safe) = (!api::owns(uri), parts.method.is_safe());
    if is_page
        && is_safe
        && let Some(response) = pages::exchange_token_in_url(&app, uri, headers, peer).await
    {
        return response;
    }
    let credential = Credential::of(headers);
    let is_cookie =
        matches!(credential, Credential::Cookie(_)) && !matches!(app.access, Access::Open);
    let Some(caller) = app.caller(credential).await? else {
        if is_page {
            return pages::ask_to_sign_in(&app, is_safe.then_some(uri)).await;
        }
        let reason = "Send a valid token in the header `Authorization: Bearer TOKEN`.";
        return Err(HttpError::new(StatusCode::UNAUTHORIZED, reason));
    };
    if is_cookie && !is_safe && is_from_own_page(headers, peer) != Some(true) {
        let reason = "A request that relies on the cookie must come from this server's pages.";
        return Err(HttpError::new(StatusCode::FORBIDDEN, reason));
    }
    parts.extensions.insert(caller.at(peer.address).for_one_request());
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// Browsers send `Sec-Fetch-Site` to secure and loopback sites, and it survives a proxy that
/// rewrites the Host. A request that says nothing of its origin is not from a browser.
fn is_from_own_page(headers: &HeaderMap, peer: Peer) -> Option<bool> {
    let by_origin = || headers.contains_key(ORIGIN).then(|| has_own_origin(headers, peer));
    header(headers, FETCH_SITE).map(|site| site == "same-origin").or_else(by_origin)
}

fn has_own_origin(headers: &HeaderMap, peer: Peer) -> bool {
    let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
    // Anyone on the way can forge a page of the same name that comes without TLS.
    let origin = origin.filter(|(scheme, _)| !peer.is_secure || *scheme == "https");
    origin.zip(header(headers, HOST)).is_some_and(|((_, from), to)| from.eq_ignore_ascii_case(to))
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
