//! A cluster that demands Kerberos, and encrypts its calls and its transfers.

use std::fs;

use super::site::{Site, URL, ticket_cache};
use super::{USES_JAVA, assert_says};
use crate::program::{Mailquarry, mbox, numbered, text};
use crate::serving::Server;
use crate::waiting::wait_until;

const ARCHIVE: &str = "hdfs://prod/user/ada/archive";
const KEYTAB: &str = "KRB5_CLIENT_KTNAME";
const TOKENS: &str = "HADOOP_TOKEN_FILE_LOCATION";

/// The steps share a cluster, which takes long to start.
#[test]
#[ignore = "needs a KDC: run scripts/test-hdfs-sites"]
fn tickets_keytabs_and_tokens_open_a_kerberised_cluster() {
    let mut site = Site::start(true);
    site.order(&["home", "ada"]);
    site.order(&["home", "brief"]);
    a_ticket_opens_its_owners_archive_and_no_other(&mut site);
    a_delegation_token_is_enough_to_index(&mut site);
    if !USES_JAVA {
        short_commands_end_cleanly(&mut site);
        wrong_settings_are_named(&mut site);
        bad_tokens_are_named(&mut site);
        servers_outlive_their_tickets(&mut site);
        an_old_keytab_and_a_lost_kdc_are_named(&mut site);
    }
}

fn with_ticket(site: &mut Site, user: &str, program: Mailquarry) -> Mailquarry {
    site.realm().kinit(user, &ticket_cache(&program));
    program
}

fn with_keytab(site: &mut Site, user: &str, archive: &str) -> Mailquarry {
    let mut program = site.client(archive);
    program.set(KEYTAB, site.realm().keytab(user));
    program
}

/// Ada's token for the cluster at this URL, and no ticket.
fn with_token(site: &mut Site, url: &str) -> Mailquarry {
    let mut program = site.client(&format!("{url}/user/ada/archive"));
    let (keytab, file) = (site.realm().keytab("ada"), program.path("tokens"));
    site.order(&["token", "ada", &keytab, url, file.to_str().unwrap()]);
    program.set(TOKENS, file);
    program
}

fn import(program: &Mailquarry, count: usize, flags: &[&str]) {
    program.write("ada.mbox", mbox((0..count).map(numbered)));
    program.run(&[&["import", "ada.mbox"], flags].concat());
}

fn a_ticket_opens_its_owners_archive_and_no_other(site: &mut Site) {
    let [ada, other] = [(); 2].map(|()| site.client(ARCHIVE));
    let ada = with_ticket(site, "ada", ada);
    import(&ada, 20, &[]);
    ada.assert_numbered_once(20);
    assert_eq!(text(&ada.raw(&ada.hits("subject:7", &[])[0]["id"])), numbered(7));

    let refusal = other.complaint(1, &["search", "*"]);
    assert!(refusal.contains("Kerberos"), "{refusal}");
    let refusal = with_ticket(site, "brief", other).complaint(1, &["search", "*"]);
    assert!(refusal.contains("check its permissions"), "{refusal}");
}

fn a_delegation_token_is_enough_to_index(site: &mut Site) {
    let (by_name, by_address) = (with_token(site, URL), site.url_of(0));
    import(&with_token(site, &by_address), 40, &["--no-index"]);
    site.fail_over_to(1);
    by_name.run(&["index"]);
    by_name.assert_numbered_once(40);
}

/// Their connections are still closing when they exit.
fn short_commands_end_cleanly(site: &mut Site) {
    let program = with_keytab(site, "ada", ARCHIVE);
    for _ in 0..20 {
        assert_eq!(program.count("subject:7", &[]), 1);
    }
}

/// Only whoever submits the job has a ticket.
#[test]
#[cfg(not(feature = "libhdfs"))]
#[ignore = "needs a KDC and Spark: run scripts/test-hdfs-sites"]
fn spark_tasks_work_with_the_jobs_tokens() {
    let mut site = Site::start(true);
    site.order(&["home", "ada"]);
    let program = site.client(ARCHIVE);
    let program = with_ticket(&mut site, "ada", program);
    import(&program, 60, &["--no-index"]);
    let settings = [
        format!("spark.driver.extraJavaOptions={}", site.java_kerberos_option()),
        format!("spark.executorEnv.HADOOP_CONF_DIR={}", program.path("conf").display()),
        "spark.executorEnv.KRB5CCNAME=MEMORY:empty".to_owned(),
    ];
    let spark = crate::spark_cluster::SparkCluster::start();
    spark.submit(&program, &["index"], &settings.each_ref().map(String::as_str)).finish();
    program.assert_numbered_once(60);
}

fn wrong_settings_are_named(site: &mut Site) {
    let refusal = site.client(ARCHIVE).complaint(1, &["status"]);
    assert_says(&refusal, &["Kerberos login to prod", "kinit", KEYTAB]);

    let url = format!("{}/user/ada/archive", site.url_of(1));
    for (property, advice) in [
        ("hadoop.security.authentication", "if it uses Kerberos"),
        ("dfs.data.transfer.protection", "dfs.data.transfer.protection"),
    ] {
        let mut program = site.client_without(&url, property);
        program.set("MAILQUARRY_HDFS_TIMEOUT", "8");
        assert_says(&with_ticket(site, "ada", program).complaint(1, &["status"]), &[advice]);
    }
}

fn bad_tokens_are_named(site: &mut Site) {
    let mut program = with_token(site, URL);
    let (keytab, file) = (site.realm().keytab("ada"), program.path("tokens"));
    site.order(&["cancel", "ada", &keytab, file.to_str().unwrap()]);
    assert_says(&program.complaint(1, &["status"]), &["refused the delegation token"]);

    program.archive = format!("{}/user/ada/archive", site.url_of(1));
    assert_says(&program.complaint(1, &["status"]), &["tokens has no token for it"]);
    fs::write(&file, "").unwrap();
    assert_says(&program.complaint(1, &["status"]), &["is not a file of Hadoop tokens"]);
    fs::remove_file(&file).unwrap();
    assert_says(&program.complaint(1, &["status"]), &[TOKENS, "cannot be read"]);
}

/// The second NameNode is the active one.
fn servers_outlive_their_tickets(site: &mut Site) {
    let archive = format!("{URL}/user/brief/archive");
    let mut keytab = with_keytab(site, "brief", &archive);
    keytab.set("KRB5CCNAME", "MEMORY:mailquarry");
    import(&keytab, 5, &[]);
    let with_keytab = Server::start(&keytab, &[]);
    let ticket = site.client(&archive);
    let ticket = with_ticket(site, "brief", ticket);
    let with_ticket = Server::start(&ticket, &[]);

    let id = keytab.hits("subject:3", &[])[0]["id"].clone();
    let route = format!("/api/v1/messages/{}/raw", id.as_str().unwrap());
    let assert_serves = |server: &Server| assert_eq!(server.get(&route).text(), numbered(3));
    // This ticket is the younger one.
    wait_until("the ticket expires", || !site.realm().has_valid_ticket(&ticket_cache(&ticket)));
    // Only a new connection needs a ticket.
    assert_serves(&with_keytab);
    assert_serves(&with_ticket);

    site.restart(0);
    site.kill(1);
    site.await_active(0);
    assert_serves(&with_keytab);
    let refusal = with_ticket.get(&route);
    assert!(refusal.status >= 500, "{}", refusal.text());
    wait_until("the login is missed", || with_ticket.log().contains("Kerberos login"));
    let log = with_ticket.log();
    assert!(log.contains("expired") && log.contains("kinit"), "{log}");
    site.realm().kinit("brief", &ticket_cache(&ticket));
    assert_serves(&with_ticket);
}

fn an_old_keytab_and_a_lost_kdc_are_named(site: &mut Site) {
    site.realm().change_key("brief");
    let refusal = with_keytab(site, "brief", ARCHIVE).complaint(1, &["status"]);
    assert_says(&refusal, &["Kerberos login", "brief.keytab is readable and current"]);

    let program = site.client(ARCHIVE);
    let program = with_ticket(site, "ada", program);
    site.realm().stop();
    assert_says(&program.complaint(1, &["status"]), &["Cannot contact any KDC"]);
}
