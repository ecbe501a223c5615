//! The other end of a request: the client itself, or whoever a trusted proxy says it is.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Once};

use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::header::HOST;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ipnet::IpNet;

const FOR: &str = "x-forwarded-for";
const PROTO: &str = "x-forwarded-proto";
const FORWARDED_HOST: &str = "x-forwarded-host";
const PREFIX: &str = "x-forwarded-prefix";

#[derive(Debug, Clone, Copy, Default)]
pub struct Peer {
    pub address: Option<IpAddr>,
    /// Whether the browser uses HTTPS.
    pub is_secure: bool,
}

/// How requests reach this server.
pub struct Network {
    pub has_tls: bool,
    pub trusted_proxies: Vec<IpNet>,
}

impl<S: Sync> FromRequestParts<S> for Peer {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(parts.extensions.get().copied().unwrap_or_default())
    }
}

/// Gives the request its `Peer`, and the `Host` that the browser asked for, so that nothing behind
/// this needs to know of proxies.
pub async fn identify(
    State(network): State<Arc<Network>>,
    ConnectInfo(connection): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    // HTTP/2 names the host in the URL.
    if let Some(Ok(host)) = request.uri().authority().map(|it| HeaderValue::from_str(it.as_str())) {
        request.headers_mut().entry(HOST).or_insert(host);
    }
    let (nearest, headers) = (connection.ip().to_canonical(), request.headers_mut());
    let mut peer = Peer { address: Some(nearest), is_secure: network.has_tls };
    if network.trusts(nearest) {
        if values(headers, PREFIX).any(|prefix| prefix != "/") {
            let reason = "mailquarry cannot be served under a path prefix. \
                Give it a host name or a port of its own.\n";
            return (StatusCode::BAD_REQUEST, reason).into_response();
        }
        peer.address = Some(network.client(nearest, headers));
        if let Some(scheme) = values(headers, PROTO).next() {
            peer.is_secure = scheme.eq_ignore_ascii_case("https");
        }
        let host = values(headers, FORWARDED_HOST).next().map(HeaderValue::from_str);
        if let Some(Ok(host)) = host {
            headers.insert(HOST, host);
        }
    } else if [FOR, PROTO, FORWARDED_HOST].iter().any(|name| headers.contains_key(*name)) {
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            tracing::warn!(
                address = %nearest,
                "X-Forwarded headers were ignored. If this is your proxy, name it with --trusted-proxy"
            );
        });
    }
    request.extensions_mut().insert(peer);
    next.run(request).await
}

impl Network {
    fn trusts(&self, address: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|network| network.contains(&address))
    }

    /// Each proxy appends the address that it saw. What stands before the last stranger's address
    /// is only that stranger's word.
    fn client(&self, nearest: IpAddr, headers: &HeaderMap) -> IpAddr {
        let mut client = nearest;
        for hop in values(headers, FOR).rev().map_while(address) {
            client = hop;
            if !self.trusts(client) {
                break;
            }
        }
        client
    }
}

/// Bytes are split first, so that what a client put in front cannot spoil what a proxy appended.
fn values<'a>(headers: &'a HeaderMap, name: &str) -> impl DoubleEndedIterator<Item = &'a str> {
    let lines = headers.get_all(name).into_iter();
    let items = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
    items.map(|item| str::from_utf8(item).unwrap_or("?").trim()).filter(|item| !item.is_empty())
}

/// Some proxies add the port.
fn address(text: &str) -> Option<IpAddr> {
    let plain = text.trim_matches(['[', ']']).parse::<IpAddr>();
    plain.or_else(|_| text.parse::<SocketAddr>().map(|it| it.ip())).ok().map(|it| it.to_canonical())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;

    fn client(lines: &[&[u8]]) -> String {
        let network =
            Network { has_tls: false, trusted_proxies: vec!["10.0.0.0/8".parse().unwrap()] };
        let mut headers = HeaderMap::new();
        for line in lines {
            headers.append(FOR, HeaderValue::from_bytes(line).unwrap());
        }
        network.client("10.0.0.1".parse().unwrap(), &headers).to_string()
    }

    #[test]
    fn the_client_is_the_last_address_that_is_no_proxy() {
        for (line, wanted) in [
            ("", "10.0.0.1"),
            ("192.0.2.9, 192.0.2.1 ,10.0.0.2", "192.0.2.1"),
            ("10.0.0.3, 10.0.0.2", "10.0.0.3"),
            ("192.0.2.9, unknown, 10.0.0.2", "10.0.0.2"),
            ("192.0.2.1:4711", "192.0.2.1"),
            ("[2001:db8::1]:4711, ::ffff:10.0.0.2", "2001:db8::1"),
        ] {
            assert_eq!(client(&[line.as_bytes()]), wanted, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, ..seeded_with(7) })]

        #[test]
        fn nothing_that_a_client_sends_changes_its_address(sent in prop::collection::vec(prop_oneof![32..127u8, 128..=255u8], 0..40)) {
            prop_assert_eq!(client(&[&[&sent[..], b", 192.0.2.1"].concat()]), "192.0.2.1");
            prop_assert_eq!(client(&[&sent, b"192.0.2.1, 10.0.0.2"]), "192.0.2.1");
        }
    }
}
