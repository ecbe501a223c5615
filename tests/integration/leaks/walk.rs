//! Every route of the server, with every method, as people who may not see a case.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use super::{MARK, archive, arguments, document_ids};
use crate::layers::sources;
use crate::serving::{Answer, FORM, Server, form};
use crate::team::Client;

const PUBLIC: [&str; 3] = ["/healthz", "/login", "/assets/{name}"];
/// A case manager sets scopes and members, so these name every custodian to one.
const FOR_SETTING_A_SCOPE: [&str; 3] =
    ["/api/v1/custodians", "/cases/new", "/cases/{case}/settings"];

/// A router cannot list its routes, so they are read from the source.
fn routes_in(folder: &Path, found: &mut BTreeSet<String>) {
    let route = Regex::new(r#"\.route\(\s*(?:"([^"]+)")?"#).unwrap();
    // A collector has a port of its own, which gives no mail out.
    for path in sources(folder).into_iter().filter(|it| !it.starts_with(folder.join("collect"))) {
        for call in route.captures_iter(&fs::read_to_string(&path).unwrap()) {
            found.insert(
                call.get(1).unwrap_or_else(|| panic!("{path:?} computes a route")).as_str().into(),
            );
        }
    }
}

/// The hidden case, and one of each thing that can be made in it.
struct Hidden {
    case: String,
    documents: Vec<String>,
    /// By the name that each has in a route.
    things: Vec<(&'static str, String)>,
}

fn hide(boss: &Client, documents: Vec<String>) -> Hidden {
    let make = |path: &str, body: Value| {
        let answer = boss.json("POST", path, body);
        assert!(answer.status < 300, "{path}: {}", answer.text());
        let id = &serde_json::from_slice::<Value>(&answer.body).unwrap()["id"];
        id.as_str().map_or_else(|| id.to_string(), str::to_owned)
    };
    // It sees all mail, so its tags and notes also lie on what the other case sees.
    let case = make("/api/v1/cases", json!({"name": MARK}));
    let within = |kind: &str, body| make(&format!("/api/v1/cases/{case}/{kind}"), body);
    let things = vec![
        ("tag", within("tags", json!({"name": MARK}))),
        ("tagging", within("taggings", json!({"tag": MARK, "q": "*"}))),
        ("note", within("notes", json!({"text": MARK, "q": "*"}))),
        ("search", within("searches", json!({"name": MARK, "q": MARK}))),
        ("sample", within("samples", json!({"name": MARK, "q": "*", "size": 3}))),
        ("report", within("reports", json!({"name": MARK, "terms": MARK}))),
        (
            "job",
            make("/api/v1/exports", json!({"name": MARK, "case": case, "q": "*", "format": "csv"})),
        ),
        ("hold", make("/api/v1/holds", json!({"name": MARK, "custodians": [MARK]}))),
        ("token", make("/api/v1/tokens", json!({"name": MARK}))),
        ("account", boss.get("/api/v1/me").json()["name"].as_str().unwrap().into()),
    ];
    Hidden { case, documents, things }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    route: String,
    method: &'static str,
    path: String,
    pairs: Vec<(String, String)>,
    /// Whether it names the hidden case, or something that only that case has.
    is_trespass: bool,
}

impl Request {
    fn send(&self, client: &Client) -> Answer {
        let pairs: Vec<_> =
            self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        client.send(self.method, &format!("{}?{}", self.path, form(&pairs)), FORM, "")
    }
}

/// A route refuses a parameter that it does not know, and then lists those that it does.
fn parameters(client: &Client, method: &str, path: &str) -> Option<Vec<String>> {
    let answer = client.send(method, &format!("{path}?{}=1", "q".repeat(30)), FORM, "");
    let text = answer.text();
    let listed = text.split_once("This route takes ").and_then(|(_, rest)| rest.split('.').next());
    let of_solr = if path.contains("/get") { "case, id" } else { "case, q" };
    let listed = listed.unwrap_or(if path.starts_with("/solr/") { of_solr } else { "" });
    (answer.status != 405).then(|| listed.split(", ").map(str::to_owned).collect())
}

fn requests(route: &str, hidden: &Hidden, own: &(String, String), prober: &Client) -> Vec<Request> {
    let placeholder = Regex::new(r"\{\*?(\w+)\}").unwrap();
    let path_with = |case: &str, document: &str| {
        let value = |found: &regex::Captures| match &found[1] {
            "case" | "core" => case.to_owned(),
            "id" => document.to_owned(),
            name => hidden.things.iter().find(|it| it.0 == name).map_or("1", |it| &it.1).to_owned(),
        };
        placeholder.replace_all(route, value).into_owned()
    };
    let is_hidden_thing =
        |(name, _): &(&str, String)| *name != "account" && route.contains(&format!("{{{name}}}"));
    let mut requests = Vec::new();
    for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
        let Some(known) = parameters(prober, method, &path_with(&own.0, &own.1)) else { continue };
        let takes = |name: &str| known.iter().any(|it| it == name);
        let names_document = route.contains("{id}") || takes("open") || takes("id");
        let documents =
            [&own.1].into_iter().chain(hidden.documents.iter().filter(|_| names_document));
        for (case, document) in
            documents.flat_map(|id| [Some(&own.0), Some(&hidden.case), None].map(|case| (case, id)))
        {
            let mut given = arguments();
            (given["open"], given["id"], given["case"]) =
                (json!(document), json!(document), json!(case));
            if takes("id") && *document != own.1 {
                given["q"] = Value::Null;
            } else if route.starts_with("/api") {
                given["id"] = Value::Null;
            }
            if route == "/coding" {
                (given["expected"], given["change"]) = (json!("1"), json!("tag"));
            } else if route.ends_with("/exports") && method == "POST" {
                given["format"] = json!("csv");
            }
            let given = given.as_object().unwrap().iter().filter(|(name, _)| takes(name));
            let pairs =
                given.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
            let is_about_no_case =
                ["/admin/ping", "/schema", "/update"].iter().any(|it| route.contains(it));
            let names_case = (route.contains("{case}") || takes("case")) && !is_about_no_case;
            requests.push(Request {
                route: route.to_owned(),
                method,
                path: path_with(case.unwrap_or(&own.0), document),
                pairs: pairs.collect(),
                is_trespass: (names_case && case == Some(&hidden.case))
                    || (route.contains("{id}") && *document != own.1)
                    || hidden.things.iter().any(is_hidden_thing),
            });
        }
    }
    requests
}

#[test]
fn no_route_shows_or_changes_anything_of_another_case() {
    let (program, tokens) = archive(true);
    let server = Server::start(&program, &[]);
    let [boss, rae, max] = tokens.each_ref().map(|token| server.with_token(token));
    let hidden = hide(&boss, document_ids(&program, &format!("custodian:{MARK} date:2020-03-05")));
    let own = (
        rae.get("/api/v1/cases/Own").json()["id"].as_str().unwrap().into(),
        document_ids(&program, "custodian:ada").remove(0),
    );
    let mut secrets = document_ids(&program, &format!("custodian:{MARK}"));
    secrets.extend([MARK.to_owned(), hidden.case.clone()]);

    let mut routes = BTreeSet::new();
    routes_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/server"), &mut routes);
    let described = boss.get("/api/v1/openapi.json").json();
    let described: BTreeSet<_> = described["paths"]
        .as_object()
        .unwrap()
        .keys()
        .filter(|it| it.starts_with("/api"))
        .collect();
    assert_eq!(described, routes.iter().filter(|it| it.starts_with("/api")).collect());
    PUBLIC.iter().for_each(|route| assert!(routes.remove(*route)));
    let requests: BTreeSet<_> =
        routes.iter().flat_map(|route| requests(route, &hidden, &own, &rae)).collect();
    let shows_secret = |request: &Request, answer: &Answer| {
        let asked = format!("{} {:?}", request.path, request.pairs);
        let told = format!("{:?} {}", answer.headers, answer.text()).to_lowercase();
        // The trail repeats the ids that the case's members have asked for.
        let is_echo = |secret: &String| {
            asked.contains(secret)
                || (request.route.ends_with("/audit") && hidden.documents.contains(secret))
        };
        secrets.iter().any(|secret| told.contains(secret) && !is_echo(secret))
    };

    // The same requests show the secrets to one who may see them, so the walk can tell.
    let tells = |route: &&String| {
        let mut reads = requests.iter().filter(|it| it.route == **route && it.method == "GET");
        reads.any(|it| shows_secret(it, &it.send(&boss)))
    };
    let telling: Vec<_> = routes.iter().filter(tells).collect();
    assert!(telling.len() > 40, "{telling:?}");

    let trail = || {
        boss.get(&format!("/api/v1/audit?case={}&limit=1", hidden.case)).json()["entries"].clone()
    };
    let (last_entry, mut faults) = (trail(), Vec::new());
    let outsider = server.with_token("mq_not_a_token");
    let nobody = Client { server: &server, credential: ("accept", "*/*".to_owned()) };
    let bound =
        server.with_token(program.run(&["token", "create", "boss", "--case", "Own"]).trim());
    for (who, client) in [
        ("outsider", &nobody),
        ("outsider", &outsider),
        ("reviewer", &rae),
        ("manager", &max),
        ("administrator's token for one case", &bound),
    ] {
        for request in &requests {
            let route = request.route.as_str();
            // A manager who changes their own case's scope is no longer outside the hidden mail.
            let is_own_setting = request.method != "GET"
                && ["/cases/new", "/cases/{case}/settings"].contains(&route);
            if who == "manager"
                && !request.is_trespass
                && (is_own_setting
                    || FOR_SETTING_A_SCOPE.contains(&route)
                    || route == "/api/v1/cases")
            {
                continue;
            }
            let answer = request.send(client);
            let is_wrong = match who {
                "outsider" => answer.status != 401,
                // A 400 would mean that the request never came as far as the check.
                _ if request.is_trespass => ![403, 404].contains(&answer.status),
                _ => answer.status >= 500,
            };
            if is_wrong || shows_secret(request, &answer) {
                faults.push(format!(
                    "{who}: {} {} {:?}: {}",
                    request.method, request.route, request.pairs, answer.status
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(trail(), last_entry);
}
