//! Signing in, roles and API tokens.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::postgres_server::connect;
use crate::program::{Mailquarry, text};
use crate::serving::{FORM, Server, form};
use crate::team::PASSWORD;

/// As whoever stole the database would see it.
fn stored_text(program: &Mailquarry) -> String {
    let Some(url) = &program.database else {
        let read = |ending| std::fs::read(program.path(format!("archive/review.sqlite{ending}")));
        return ["", "-wal"].map(|ending| text(&read(ending).unwrap_or_default())).concat();
    };
    let mut client = connect(url);
    client.batch_execute("SET bytea_output = escape").unwrap();
    let tables =
        client.query("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'", &[]);
    let rows = tables.unwrap().into_iter().flat_map(|table| {
        client.query(&format!("SELECT it::text FROM {} it", table.get::<_, &str>(0)), &[]).unwrap()
    });
    rows.map(|row| row.get::<_, String>(0)).collect()
}

#[test]
fn the_start_up_token_gives_everything_until_it_has_made_the_first_account() {
    let program = Mailquarry::with_examples();
    let server = Server::start(&program, &[]);
    let holder =
        server.with_cookie_of(&server.send("GET", &format!("/?token={}", server.token), &[], ""));
    assert_eq!(holder.get("/api/v1/me").json()["role"], "administrator");
    let reviewer = json!({"name": "ben", "password": PASSWORD, "role": "reviewer"});
    holder.json("POST", "/api/v1/accounts", reviewer).problem(409);

    let ada = server
        .with_cookie_of(&holder.submit("/accounts", &[("name", "Ada"), ("password", PASSWORD)]));
    assert_eq!(ada.get("/api/v1/me").json()["name"], "Ada");
    holder.get("/api/v1/me").problem(401);
    server.get("/api/v1/me").problem(401);
    assert_eq!(server.send("GET", &format!("/?token={}", server.token), &[], "").status, 401);
    drop(server);
    assert!(!Server::start(&program, &[]).url.contains("token"));
}

#[test]
fn a_cookie_ends_with_time_with_signing_out_and_with_a_new_password() {
    let program = Mailquarry::with_examples();
    let token = program.add_account("Ada", "administrator");
    let server = Server::start(&program, &[]);
    let cookie = server.try_password(" ADA ", PASSWORD).header("set-cookie").to_owned();
    assert!(
        ["HttpOnly", "SameSite=Lax", "Max-Age=43200"].iter().all(|it| cookie.contains(it)),
        "{cookie}"
    );

    let old = server.signed_in("ada");
    old.get("/api/v1/me").json();
    program.alter_review_state("UPDATE logins SET expires = expires - 43200000000");
    old.get("/api/v1/me").problem(401);

    let (leaving, staying) = (server.signed_in("ada"), server.signed_in("ada"));
    assert!(leaving.submit("/logout", &[]).header("set-cookie").contains("Max-Age=0"));
    leaving.get("/api/v1/me").problem(401);

    let change = |current: &str, new: &str| {
        staying.json("POST", "/api/v1/me/password", json!({"current": current, "password": new}))
    };
    assert_eq!(
        change("not my password", "long enough by far").problem(400)["parameter"],
        "current"
    );
    assert_eq!(change(PASSWORD, "short").problem(400)["parameter"], "password");
    assert_eq!(change(PASSWORD, "cafe\u{301} au lait, please").status, 204);
    staying.get("/api/v1/me").problem(401);
    assert_eq!(server.try_password("ada", PASSWORD).status, 401);
    let again = server.with_cookie_of(&server.try_password("ada", "caf\u{e9} au lait, please"));

    let (stored, secret) = (stored_text(&program), again.credential.1.split_once('=').unwrap().1);
    assert!(stored.contains("$argon2id$"));
    assert!([PASSWORD, &token, secret].iter().all(|secret| !stored.contains(secret)));
}

#[test]
fn guessing_is_throttled_and_tells_nothing_of_names() {
    let program = Mailquarry::with_examples();
    program.add_account("ada", "administrator");
    program.add_account("ben", "reviewer");
    let server = Server::start(&program, &[]);
    for name in ["ada", "eve"] {
        let statuses: Vec<u16> =
            (0..6).map(|_| server.try_password(name, "a guess").status).collect();
        assert_eq!(statuses, [401, 401, 401, 401, 401, 429]);
    }
    let refused = server.try_password("ada", PASSWORD);
    assert!(refused.status == 429 && refused.text().contains("try again in 15 minutes"));
    server.signed_in("ben");
    let failures = program.json(&["audit", "list", "--action", "login.failed"]);
    let names: Vec<_> =
        failures["entries"].as_array().unwrap().iter().map(|it| &it["account"]).collect();
    assert_eq!(json!(names), json!([["(unknown name)"; 5], ["ada"; 5]].concat()));
}

#[test]
fn another_site_can_neither_sign_in_nor_act_for_a_browser() {
    let program = Mailquarry::with_examples();
    let token = program.add_account("ada", "administrator");
    let server = Server::start(&program, &[]);
    let cookie = server.signed_in("ada").credential.1;
    let basic = format!("Basic {}", STANDARD.encode(format!("anyone:{token}")));
    let login = form(&[("name", "ada"), ("password", PASSWORD)]);
    for foreign in
        [("origin", "https://example.org"), ("origin", "null"), ("sec-fetch-site", "same-site")]
    {
        assert_eq!(server.send("POST", "/login", &[FORM, foreign], &login).status, 403);
        for credential in [("cookie", cookie.as_str()), ("authorization", &basic)] {
            server
                .send("POST", "/api/v1/cases", &[FORM, foreign, credential], "name=x")
                .problem(403);
        }
    }
    server.send("POST", "/api/v1/cases", &[FORM, ("cookie", &cookie)], "name=x").problem(403);
    assert_eq!(program.json(&["case", "list"]), json!([]));
    server.send("POST", "/api/v1/cases", &[FORM, ("authorization", &basic)], "name=x").json();
}

#[test]
fn each_role_may_do_its_part_and_an_administrator_always_remains() {
    let program = Mailquarry::with_examples();
    let tokens = [("ada", "administrator"), ("max", "manager"), ("ben", "reviewer")]
        .map(|(name, role)| program.add_account(name, role));
    let server = Server::start(&program, &[]);
    let [ada, max, ben] = tokens.each_ref().map(|token| server.with_token(token));

    ben.json("POST", "/api/v1/cases", json!({"name": "A"})).problem(403);
    max.json("POST", "/api/v1/cases", json!({"name": "A"})).json();
    ben.get("/api/v1/search?q=*").problem(403);
    ben.json("PUT", "/api/v1/cases/a/members/ben", json!({})).problem(404);
    max.json("PUT", "/api/v1/cases/a/members/BEN", json!({})).json();
    assert_eq!(ben.get("/api/v1/search?q=*").json()["case"], "A");
    ben.json("PATCH", "/api/v1/cases/a", json!({"query": ""})).problem(403);
    ben.get("/api/v1/audit?case=a").problem(403);
    for other in [&max, &ben] {
        other.get("/api/v1/status").problem(403);
        other.json("PATCH", "/api/v1/accounts/ben", json!({"role": "administrator"})).problem(403);
        other.json("POST", "/api/v1/tokens", json!({"name": "x", "account": "ada"})).problem(403);
    }

    max.json("PATCH", "/api/v1/cases/a", json!({"closed": true})).json();
    ben.get("/api/v1/search?q=*&case=a").problem(404);
    ada.json("PATCH", "/api/v1/accounts/ada", json!({"disabled": true})).problem(409);
    assert!(
        program.complaint(1, &["account", "role", "ada", "manager"]).contains("last administrator")
    );
    let browser = server.signed_in("max");
    program.run(&["account", "disable", "max"]);
    [&max, &browser].iter().for_each(|it| drop(it.get("/api/v1/me").problem(401)));
    assert_eq!(server.try_password("max", PASSWORD).status, 401);
}

#[test]
fn a_token_can_be_bound_to_a_case_and_ends_when_revoked_or_expired() {
    let program = Mailquarry::with_examples();
    let token = program.add_account("ada", "administrator");
    let in_scope = program.add_case("A", &["--custodian", "ines-duarte"], &[])["messages"].clone();
    program.add_case("B", &[], &[]);
    let server = Server::start(&program, &[]);
    let ada = server.with_token(&token);
    let new =
        ada.json("POST", "/api/v1/tokens", json!({"name": "feed", "case": "a", "days": 1})).json();
    let bound = server.with_token(new["secret"].as_str().unwrap());
    assert_eq!(bound.get("/api/v1/search?q=*").json()["total"], in_scope);
    bound.get("/api/v1/search?q=*&case=B").problem(404);
    bound.get("/api/v1/status").problem(403);
    bound.json("PATCH", "/api/v1/cases/a", json!({"custodians": []})).problem(403);
    bound.json("POST", "/api/v1/tokens", json!({"name": "wider"})).problem(403);
    assert!(!ada.get("/api/v1/tokens").text().contains("mq_"));

    program.alter_review_state("UPDATE tokens SET expires = expires - 86400000000");
    bound.get("/api/v1/me").problem(401);
    program.run(&["token", "revoke", program.json(&["token", "list"])[0]["id"].as_str().unwrap()]);
    ada.get("/api/v1/me").problem(401);
}
