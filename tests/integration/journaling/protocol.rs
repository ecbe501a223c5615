use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::client::Client;
use super::{Collector, JOURNAL, PASSWORD, SECURE, log, message, with_credentials};
use crate::collecting;
use crate::program::Mailquarry;

const OPEN: &[&str] = &["--no-auth"];

fn plain(password: &str) -> String {
    format!("AUTH PLAIN {}", STANDARD.encode(format!("\0postfix\0{password}")))
}

#[test]
fn bytes_are_kept_exactly_by_data_and_by_chunks() {
    let program = Mailquarry::new();
    let collector = Collector::start(&program, OPEN);
    let mut client = Client::greeted(collector.port);
    let head = message("zoë@example.com", "ben@example.com", "exact");
    let long = "long ".repeat(150_000);
    let odd: &[u8] = b"bare\nfeed\n.\nMAIL FROM:<x>\r.\rreturn \xE9\0\xFF\n.\r\n";
    let with_dots = |dots: &[u8]| [head.as_bytes(), dots, odd, long.as_bytes(), b"\r\n"].concat();
    let (wanted, stuffed) =
        (with_dots(b".\r\n..two\r\n.\nx\r\n"), with_dots(b"..\r\n...two\r\n..\nx\r\n"));

    let begin = format!(
        "mail from: <zoë@example.com> SMTPUTF8 BODY=8BITMIME SIZE=9\r\nRCPT TO:<{JOURNAL}>\r\n"
    );
    client.send(format!("{begin}DATA\r\n")).expect(&[250, 250, 354]);
    let by_data = client.send(stuffed).send(".\r\n").expect(&[250]);
    let (first, second) = wanted.split_at(100);
    client.send(format!("{begin}BDAT 100\r\n")).send(first);
    client.send(format!("BDAT {}\r\n", second.len())).send(second).send("BDAT 0 LAST\r\n");
    assert_eq!(client.expect(&[250; 5]), by_data);
    client.say("QUIT", 221);
    collector.stop();

    let hits = program.hits("*", &[]);
    assert_eq!(hits.len(), 1);
    assert!(by_data.contains(hits[0]["id"].as_str().unwrap()));
    assert!(program.raw(&hits[0]["id"]) == wanted);
}

#[test]
fn what_got_250_outlives_a_kill_and_a_retry_adds_no_copy() {
    let program = Mailquarry::new();
    let collector = Collector::start(&program, &["--no-auth", "--rotate-interval", "3600"]);
    let mut client = Client::greeted(collector.port);
    let mail = |subject| message("ada@example.com", "ben@example.com", subject);
    client.deliver("ada@example.com", &["ben@example.com", "cy@example.com"], &mail("twice"));
    client.deliver("", &[JOURNAL], &mail("once"));
    client.begin("ada@example.com", &[JOURNAL]).say("DATA", 354);
    client.send(mail("unfinished"));
    drop(collector);

    let collector = Collector::start(&program, OPEN);
    let mut client = Client::greeted(collector.port);
    client.deliver("ada@example.com", &["cy@example.com", "ben@example.com"], &mail("twice"));
    collector.stop();
    client.expect(&[421]);
    assert_eq!(["twice", "once", "*"].map(|query| program.count(query, &[])), [1, 1, 2]);
}

#[test]
fn commands_out_of_place_are_refused_and_the_session_goes_on() {
    let program = Mailquarry::new();
    let collector = Collector::start(&program, &["--no-auth", "--journal-address", JOURNAL]);
    let mut client = Client::connect(collector.port);
    client.expect(&[220]);
    client.say("MAIL FROM:<a@example.com>", 503);
    let offers = client.say("EHLO client.example", 250);
    for offer in ["PIPELINING", "8BITMIME", "SMTPUTF8", "CHUNKING", "SIZE 268435456"] {
        assert!(offers.contains(offer), "{offers}");
    }
    assert!(!offers.contains("STARTTLS") && !offers.contains("AUTH"));
    for (line, code) in [
        ("RCPT TO:<a@example.com>", 503),
        ("DATA", 503),
        ("BDAT 6 LAST\r\nQUIT", 503),
        ("STARTTLS", 502),
        ("WHAT", 500),
        (&*"NOOP ".repeat(9000), 500),
        ("MAIL FROM", 501),
        ("MAIL FROM:<a@example.com> RET=FULL", 555),
        ("MAIL FROM:<a..b.@example.com>", 250),
        ("MAIL FROM:<a@example.com>", 503),
        ("RCPT TO:<someone@elsewhere.example>", 550),
        ("RCPT TO:<journal@elsewhere.example>", 550),
        ("DATA", 554),
        ("RCPT TO:<Postmaster>", 250),
        ("BDAT 4\r\nab", 250),
        ("DATA", 503),
        ("RSET", 250),
        ("BDAT 0 LAST", 503),
        ("VRFY ada", 252),
    ] {
        client.say(line, code);
    }
    client.deliver("a@example.com", &["JOURNAL@Archive.Invalid"], "no header at all\r\n");
    client.say("BDAT many", 501);
    assert_eq!(client.reply(), "");
    collector.stop();
    assert_eq!([program.count("*", &[]), program.count("header from:a@example.com", &[])], [1, 1]);
}

#[test]
fn a_password_is_taken_only_under_tls() {
    let program = with_credentials();
    let collector =
        Collector::start(&program, &[SECURE, &["--smtp-allow", "192.0.2.0/24"]].concat());
    let secured = || {
        let mut client = Client::greeted(collector.port);
        client.say("STARTTLS", 220);
        let mut client = client.encrypted(&program);
        client.say("EHLO client.example", 250);
        client
    };
    let mut client = Client::greeted(collector.port);
    let offers = client.say("EHLO client.example", 250);
    assert!(offers.contains("STARTTLS") && !offers.contains("AUTH"), "{offers}");
    client.say(&plain(PASSWORD), 538);
    client.say("MAIL FROM:<a@example.com>", 530);
    // What follows STARTTLS in the clear is not obeyed, and the greeting before it is forgotten.
    client.say("STARTTLS\r\nEHLO early.example", 220);
    let mut client = client.encrypted(&program);
    client.say(&plain(PASSWORD), 503);
    let offers = client.say("EHLO client.example", 250);
    assert!(offers.contains("AUTH PLAIN LOGIN") && !offers.contains("STARTTLS"), "{offers}");
    for (line, code) in [
        ("MAIL FROM:<a@example.com>", 530),
        ("AUTH CRAM-MD5", 504),
        ("AUTH PLAIN", 334),
        ("*", 501),
        (&*plain("wrong"), 535),
        (&*plain(PASSWORD), 235),
        (&*plain(PASSWORD), 503),
    ] {
        client.say(line, code);
    }
    client.deliver(
        "a@example.com",
        &[JOURNAL],
        &message("a@example.com", "b@example.com", "plain"),
    );

    let mut client = secured();
    client.say("AUTH LOGIN", 334);
    client.say(&STANDARD.encode("exchange"), 334);
    client.say(&STANDARD.encode(PASSWORD), 235);
    client.deliver(
        "a@example.com",
        &[JOURNAL],
        &message("a@example.com", "b@example.com", "login"),
    );

    secured().send(format!("{}\r\n", plain("wrong")).repeat(3)).expect(&[535, 535, 535, 421]);
    collector.stop();
    assert_eq!(program.count("*", &[]), 2);
    assert!(!log(&program).contains(PASSWORD) && !log(&program).contains(&plain(PASSWORD)[11..]));
}

#[test]
fn senders_are_let_in_by_network_and_never_by_default() {
    let program = with_credentials();
    let refusal = |flags: &[&str]| {
        program.complaint(2, &[&["collect", "--smtp", "127.0.0.1:0"], flags].concat())
    };
    assert!(refusal(&[]).contains("say who may send"));
    // In lower case this is no name, so every message would be refused for good.
    assert!(refusal(&["--no-auth", "--smtp-bucket", "İzmir"]).contains("bucket's name"));
    assert!(refusal(&["--smtp-password-file", "password"]).contains("never taken in the clear"));

    let collector = Collector::start(&program, &["--smtp-allow", "192.0.2.0/24,::1"]);
    Client::connect(collector.port).expect(&[554]);
    drop(collector);

    let flags = [SECURE, &["--smtp-allow", "127.0.0.1", "--smtp-require-tls"]].concat();
    let collector = Collector::start(&program, &flags);
    let mut client = Client::greeted(collector.port);
    client.say("MAIL FROM:<a@example.com>", 530);
    client.say("STARTTLS", 220);
    let mut client = client.encrypted(&program);
    client.say("EHLO client.example", 250);
    client.say("MAIL FROM:<a@example.com>", 250);
}

#[test]
fn each_limit_has_its_reply() {
    let program = Mailquarry::new();
    let limits =
        ["--smtp-max-size=1", "--smtp-max-recipients=2", "--smtp-max-connections=1", "--no-auth"];
    let collector = Collector::start(&program, &limits);
    let mut client = Client::greeted(collector.port);
    Client::connect(collector.port).expect(&[421]);
    client.say("MAIL FROM:<a@example.com> SIZE=1048577", 552);
    let of_size = |bytes: usize| format!("Subject: large\r\n\r\n{}\r\n", " ".repeat(bytes - 20));
    client.begin("a@example.com", &[JOURNAL, "b@example.com"]).say("RCPT TO:<c@example.com>", 452);
    client.say("DATA", 354);
    client.send(of_size(1_048_577)).say(".", 552);
    client.begin("a@example.com", &[JOURNAL]).send("BDAT 1048577\r\n").send(of_size(1_048_577));
    client.send("BDAT 2 LAST\r\nab").expect(&[552, 503]);
    client.deliver("a@example.com", &[JOURNAL], &of_size(1_048_576));
    collector.stop();

    let collector = Collector::start(&program, &["--no-auth", "--smtp-timeout=5"]);
    let mut client = Client::connect(collector.port);
    client.send(format!(
        "HELO a\r\nMAIL FROM:<>\r\nRCPT TO:<{JOURNAL}>\r\nDATA\r\nSubject: stalled\r\n"
    ));
    client.expect(&[220, 250, 250, 250, 354, 421]);
    collector.stop();
    assert_eq!([program.count("large", &[]), program.count("*", &[])], [1, 1]);
}

#[test]
fn a_full_log_defers_mail_and_loses_none() {
    let program = Mailquarry::new();
    // A file in the archive's place keeps the log from being emptied.
    program.write("archive", "in the way");
    let collector = Collector::start(&program, &["--no-auth", "--wal-limit=1"]);
    let mut client = Client::greeted(collector.port);
    let mut taken = 0;
    let refusal = loop {
        let mail = format!("Subject: number {taken}\r\n\r\n{}\r\n", " ".repeat(300_000));
        let head = format!("MAIL FROM:<>\r\nRCPT TO:<{JOURNAL}>\r\nBDAT {} LAST\r\n", mail.len());
        client.send(head + &mail);
        let replies = [(); 3].map(|()| client.reply());
        match replies.into_iter().find(|reply| !reply.starts_with("250")) {
            Some(refusal) => break refusal,
            None => taken += 1,
        }
        assert!(taken < 10);
    };
    assert!(refusal.starts_with("452") && taken > 0, "{refusal}");
    drop(collector);
    std::fs::remove_file(program.path("archive")).unwrap();
    program.run(&["collect", "--drain", "--wal", "wal"]);
    assert_eq!(program.count("number", &[]), taken);
}

#[test]
fn slow_uploads_over_http_hold_up_no_small_message() {
    let program = Mailquarry::new();
    let flags = ["--smtp", "127.0.0.1:0", "--no-auth"];
    let mut command = collecting::command(&program, &flags);
    let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut collector = Collector { process, port: 0 };
    let mut urls = BufReader::new(collector.process.stdout.take().unwrap()).lines();
    let [http, smtp] = [(); 2].map(|()| {
        let url = urls.next().unwrap().unwrap();
        url.trim_end_matches('/').rsplit(':').next().unwrap().parse::<u16>().unwrap()
    });
    // Each sends more than a socket holds, so it has been given its share of the memory.
    let mut uploads = [(); 2].map(|()| {
        let mut stream = TcpStream::connect(("127.0.0.1", http)).unwrap();
        let head = "POST /api/v1/buckets/a/messages HTTP/1.1\r\nHost: localhost";
        write!(stream, "{head}\r\nContent-Length: 40000000\r\n\r\n").unwrap();
        stream.write_all(&vec![b'a'; 20_000_000]).unwrap();
        stream
    });
    let delivery = thread::spawn(move || {
        Client::greeted(smtp).deliver("", &[JOURNAL], "Subject: small\r\n\r\nText\r\n")
    });
    while !delivery.is_finished() {
        uploads.iter_mut().for_each(|stream| stream.write_all(b"a").unwrap());
        thread::sleep(Duration::from_millis(50));
    }
    delivery.join().unwrap();
}
