//! Accounts, and requests made in their names.

use std::fs::File;

use serde_json::Value;

use crate::program::{Mailquarry, text};
use crate::serving::{Answer, FORM, JSON, Server, form};

pub const PASSWORD: &str = "three plain words";

impl Mailquarry {
    /// Gives an API token of the new account.
    pub fn add_account(&self, name: &str, role: &str) -> String {
        self.write("password", format!("{PASSWORD}\r\n"));
        let mut command = self.command(&["account", "add", name, "--role", role]);
        let output = command.stdin(File::open(self.path("password")).unwrap()).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        self.run(&["token", "create", name]).trim().to_owned()
    }

    pub fn add_case(&self, name: &str, scope: &[&str], members: &[&str]) -> Value {
        let case = self.json(&[&["case", "create", name], scope].concat());
        members.iter().for_each(|member| drop(self.run(&["case", "add-member", name, member])));
        case
    }
}

/// Somebody with a token or a cookie.
pub struct Client<'a> {
    pub server: &'a Server,
    pub credential: (&'static str, String),
}

impl Server {
    pub fn with_token(&self, token: &str) -> Client<'_> {
        Client { server: self, credential: ("authorization", format!("Bearer {token}")) }
    }

    pub fn try_password(&self, name: &str, password: &str) -> Answer {
        self.send("POST", "/login", &[FORM], &form(&[("name", name), ("password", password)]))
    }

    pub fn signed_in(&self, name: &str) -> Client<'_> {
        self.with_cookie_of(&self.try_password(name, PASSWORD))
    }

    /// The cookie that another server gave. Its name has the port, which a load balancer hides.
    pub fn with_cookie_like(&self, other: &Client) -> Client<'_> {
        let port = self.origin.rsplit(':').next().unwrap();
        let secret = other.credential.1.split_once('=').unwrap().1;
        Client { server: self, credential: ("cookie", format!("mailquarry-{port}={secret}")) }
    }

    #[track_caller]
    pub fn with_cookie_of(&self, answer: &Answer) -> Client<'_> {
        assert_eq!(answer.status, 303, "{}", answer.text());
        let cookie = answer.header("set-cookie").split(';').next().unwrap().to_owned();
        Client { server: self, credential: ("cookie", cookie) }
    }
}

impl Client<'_> {
    pub fn send(&self, method: &str, path: &str, content_type: (&str, &str), body: &str) -> Answer {
        let credential = (self.credential.0, self.credential.1.as_str());
        let headers = [credential, content_type, ("sec-fetch-site", "same-origin")];
        self.server.send(method, path, &headers, body)
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, JSON, "")
    }

    pub fn json(&self, method: &str, path: &str, body: Value) -> Answer {
        self.send(method, path, JSON, &body.to_string())
    }

    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.send("POST", path, FORM, &form(fields))
    }
}
