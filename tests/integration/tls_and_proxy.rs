//! HTTPS, served directly and by nginx.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::Arc;

use rustix::process::Signal;
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

use crate::program::{Mailquarry, mbox, numbered, text};
use crate::serving::{FORM, Server, form};
use crate::uploads::{ended, signal};
use crate::waiting::{wait_for, wait_until};

const NAME: &str = "mail.example.com";

/// Writes `STEM.crt` and `STEM.key`.
pub fn certify(program: &Mailquarry, stem: &str) -> CertificateDer<'static> {
    let made = rcgen::generate_simple_self_signed([NAME.to_owned()]).unwrap();
    program.write(&format!("{stem}.crt"), made.cert.pem());
    program.write(&format!("{stem}.key"), made.signing_key.serialize_pem());
    made.cert.der().clone()
}

/// A client that trusts one certificate, and finds `NAME` at a port of loopback.
pub struct Client {
    pub port: u16,
    pub trusted: CertificateDer<'static>,
}

impl Client {
    /// The whole answer, with its head.
    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> io::Result<String> {
        let mut roots = RootCertStore::empty();
        roots.add(self.trusted.clone()).unwrap();
        #[expect(deprecated, reason = "it is the provider that the server uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider);
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        let config = Arc::new(builder.with_root_certificates(roots).with_no_client_auth());
        let connection = ClientConnection::new(config, NAME.try_into().unwrap()).unwrap();
        let mut stream =
            StreamOwned::new(connection, TcpStream::connect(("127.0.0.1", self.port))?);
        let headers: String =
            headers.iter().map(|(name, it)| format!("{name}: {it}\r\n")).collect();
        let (port, length) = (self.port, body.len());
        let request = format!(
            "{line} HTTP/1.0\r\nhost: {NAME}:{port}\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
        );
        stream.write_all(request.as_bytes())?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).map(|_| text(&answer))
    }
}

fn status(answer: &str) -> &str {
    answer.split(' ').nth(1).unwrap()
}

fn header<'a>(answer: &'a str, name: &str) -> &'a str {
    let mut pairs = answer.lines().filter_map(|line| line.split_once(": "));
    pairs.find(|(found, _)| found.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
}

pub fn port_of(server: &Server) -> u16 {
    server.origin.rsplit(':').next().unwrap().parse().unwrap()
}

#[test]
fn https_is_served_past_silent_clients_and_a_new_certificate_is_read_on_sighup() {
    let program = Mailquarry::with_examples();
    let trusted = certify(&program, "site");
    let server = Server::start(&program, &["--tls-cert", "site.crt", "--tls-key", "site.key"]);
    assert!(server.url.starts_with("https://"));
    let client = Client { port: port_of(&server), trusted };
    let connect = || TcpStream::connect(("127.0.0.1", client.port)).unwrap();
    let mut silent = [connect(), connect()];
    silent[1].write_all(&[22, 3, 1]).unwrap();

    let signed_in = client.send(&format!("GET /?token={}", server.token), &[], "").unwrap();
    assert!(header(&signed_in, "set-cookie").ends_with("; Secure"), "{signed_in}");
    for stream in &silent {
        stream.set_nonblocking(true).unwrap();
        assert_eq!(stream.peek(&mut [0]).unwrap_err().kind(), io::ErrorKind::WouldBlock);
    }
    let (mut plain, mut advice) = (connect(), String::new());
    plain.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    plain.read_to_string(&mut advice).unwrap();
    assert!(status(&advice) == "400" && advice.contains("https://"), "{advice}");

    program.write("site.crt", "half written");
    signal(&server, Signal::HUP);
    wait_until("the complaint", || server.log().contains("The old certificate stays"));
    assert_eq!(status(&client.send("GET /healthz", &[], "").unwrap()), "200");
    let renewed = Client { port: client.port, trusted: certify(&program, "site") };
    signal(&server, Signal::HUP);
    wait_for("the new certificate", || renewed.send("GET /healthz", &[], "").ok());
    assert!(client.send("GET /healthz", &[], "").is_err());
}

#[test]
fn a_wrong_certificate_or_key_is_named_with_its_fault() {
    let program = Mailquarry::new();
    let der = certify(&program, "site");
    certify(&program, "other");
    let read = |name| std::fs::read_to_string(program.path(name)).unwrap();
    program.write("site.der", der);
    program.write("cut.crt", &read("site.crt")[..200]);
    program.write("locked.key", read("site.key").replace("PRIVATE", "ENCRYPTED PRIVATE"));
    let saved = format!("\u{feff}{}{}", read("site.crt"), read("site.key")).replace('\n', "\r\n");
    program
        .write("notepad.pem", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for (certificate, key, wanted) in [
        ("absent.crt", "site.key", "cannot read absent.crt"),
        ("site.key", "site.crt", "site.key holds no certificate"),
        ("site.der", "site.key", "converts DER"),
        ("cut.crt", "site.key", "cut.crt is cut off"),
        ("site.crt", "site.crt", "site.crt holds no private key"),
        ("site.crt", "locked.key", "has a passphrase"),
        ("site.crt", "other.key", "other.key does not belong"),
        // These files are right, so the next fault shows.
        ("notepad.pem", "notepad.pem", "there is no archive"),
    ] {
        let flags = ["serve", "--listen", "0", "--tls-certificate", certificate, "--tls-key", key];
        let complaint = program.complaint(1, &flags);
        assert!(complaint.contains(wanted), "{complaint}");
    }
    assert!(
        program.complaint(2, &["serve", "--tls-key", "site.key"]).contains("--tls-certificate")
    );
    assert!(program.complaint(2, &["serve", "--trusted-proxy", "nginx"]).contains("10.0.0.0/8"));
    program.complaint(2, &["serve", "--trusted-proxy", "127.0.0.1", "--no-auth"]);
}

fn last_address(server: &Server) -> Value {
    let searches = server.get("/api/v1/audit?action=search").json();
    let entries = searches["entries"].as_array().unwrap().iter();
    entries.max_by_key(|entry| entry["number"].as_u64()).unwrap()["address"].clone()
}

#[test]
fn forwarded_headers_are_believed_only_from_a_trusted_proxy() {
    let program = Mailquarry::with_examples();
    for (proxies, is_trusted) in [("10.0.0.0/8", false), ("10.0.0.0/8,127.0.0.1", true)] {
        let server = Server::start(&program, &["--trusted-proxy", proxies]);
        let forwarded = [
            ("x-forwarded-for", "192.0.2.9, 192.0.2.1, 10.0.0.2"),
            ("x-forwarded-proto", "https"),
            ("x-forwarded-host", NAME),
        ];
        let signed_in = server.send("GET", &format!("/?token={}", server.token), &forwarded, "");
        assert_eq!(signed_in.header("set-cookie").contains("Secure"), is_trusted);
        let cookie = ("cookie", signed_in.header("set-cookie").split(';').next().unwrap());
        let from = |origin: &str| {
            let headers = [&forwarded[..], &[cookie, FORM, ("origin", origin)]].concat();
            server.send("POST", "/api/v1/search", &headers, "q=heat").status
        };
        let origins = [&format!("https://{NAME}"), &format!("http://{NAME}"), &server.origin];
        assert_eq!(
            origins.map(|it| from(it)),
            if is_trusted { [200, 403, 403] } else { [403, 403, 200] }
        );
        assert_eq!(last_address(&server), if is_trusted { "192.0.2.1" } else { "127.0.0.1" });
        assert_eq!(server.log().matches("--trusted-proxy").count(), usize::from(!is_trusted));
        let prefixed = server.send("GET", "/healthz", &[("x-forwarded-prefix", "/mail")], "");
        assert_eq!(prefixed.text().contains("path prefix"), is_trusted);
    }
}

struct Nginx(Child);

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// With the `location` block that the manual gives.
fn start_nginx(program: &Mailquarry, server: &Server, port: u16) -> Nginx {
    let manual = include_str!("../../docs/serving.md");
    let block = manual.split("location / {").nth(1).unwrap().split('}').next().unwrap();
    let block = block.replace("http://127.0.0.1:8080", &server.origin);
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let folders = folders.map(|name| format!("{name}_temp_path {name};")).concat();
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
         http {{ access_log off; {folders} server {{
           listen 127.0.0.1:{port} ssl; ssl_certificate site.crt; ssl_certificate_key site.key;
           location / {{ {block} proxy_bind 127.0.0.2; }} }} }}"
    );
    program.write("nginx.conf", settings);
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let mut command = Command::new("nginx");
    command.env("PATH", path).arg("-p").arg(program.path("")).args(["-c", "nginx.conf"]);
    let mut nginx = Nginx(command.spawn().expect("nginx is installed"));
    wait_for("nginx", || {
        assert!(nginx.0.try_wait().unwrap().is_none(), "nginx has ended");
        TcpStream::connect(("127.0.0.1", port)).ok()
    });
    nginx
}

#[test]
#[ignore = "needs nginx; scripts/test installs it"]
fn a_browser_signs_in_searches_and_uploads_through_nginx() {
    let program = Mailquarry::with_examples();
    let server = Server::start(&program, &["--trusted-proxy", "127.0.0.2"]);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let client = Client { port, trusted: certify(&program, "site") };
    let _nginx = start_nginx(&program, &server, port);

    let origin = format!("https://{NAME}:{port}");
    let login = form(&[("token", &server.token), ("next", "/archive")]);
    let signed_in = client.send("POST /login", &[FORM, ("origin", &origin)], &login).unwrap();
    assert_eq!((status(&signed_in), header(&signed_in, "location")), ("303", "/archive"));
    assert!(header(&signed_in, "set-cookie").ends_with("; Secure"), "{signed_in}");
    let cookie = ("cookie", header(&signed_in, "set-cookie").split(';').next().unwrap());
    let post = |path: &str, origin: &str, body: &str| {
        let headers = [FORM, cookie, ("origin", origin), ("x-forwarded-for", "192.0.2.9")];
        client.send(&format!("POST {path}"), &headers, body).unwrap()
    };
    assert_eq!(status(&post("/api/v1/search", &origin, "q=heat")), "200");
    assert_eq!(last_address(&server), "127.0.0.1");
    assert_eq!(status(&post("/api/v1/search", "https://other.example.com", "q=heat")), "403");
    let long_query = format!("GET /?q={}", "heat+".repeat(100));
    assert_eq!(status(&client.send(&long_query, &[cookie], "").unwrap()), "200");

    let beyond_nginx_default = mbox((0..3).map(|it| numbered(it) + &"filler\n".repeat(60_000)));
    let accepted =
        post("/api/v1/uploads?custodian=ada&name=a.mbox", &origin, &beyond_nginx_default);
    assert_eq!(ended(&server, header(&accepted, "location"))["tasks"][0]["output"]["added"], 3);
}
