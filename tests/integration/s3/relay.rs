//! Stands between the program and its S3 server, and does what networks and lesser stores do.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub enum Fault {
    None,
    /// The server does the work, and the client never hears of it.
    LoseReply,
    /// The server never sees the request. With a status and S3's code for the error.
    Refuse(u16, &'static str),
    /// The server never sees the request. With a status and a body.
    Answer(u16, &'static str),
    /// As a store that pays no heed to a condition, it never says that one failed.
    HideFailedCondition,
}

pub struct Relay {
    pub endpoint: String,
    /// The first line of each request.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl Relay {
    /// `choose` sees each request's head, in lower case.
    pub fn to(server: &str, choose: impl FnMut(&str) -> Fault + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let (requests, choose) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(choose)));
        let (server, seen) = (server.to_owned(), requests.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, seen, choose) = (server.clone(), seen.clone(), choose.clone());
                thread::spawn(move || {
                    pass_on(&client, &server, |head| {
                        seen.lock().unwrap().extend(head.lines().next().map(str::to_owned));
                        choose.lock().unwrap()(head)
                    })
                });
            }
        });
        Self { endpoint, requests }
    }
}

/// One request to a connection.
fn pass_on(
    mut client: &TcpStream,
    server: &str,
    choose: impl FnOnce(&str) -> Fault,
) -> io::Result<()> {
    let (mut input, mut head) = (BufReader::new(client), String::new());
    while !head.ends_with("\r\n\r\n") {
        if input.read_line(&mut head)? == 0 {
            return Ok(());
        }
    }
    let lower = head.to_lowercase();
    let length = lower.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    input.read_exact(&mut body)?;
    let mut answer = |status: u16, body: &str| {
        let headers = format!("etag: \"0\"\r\nconnection: close\r\ncontent-length: {}", body.len());
        client.write_all(format!("HTTP/1.1 {status} -\r\n{headers}\r\n\r\n{body}").as_bytes())
    };
    let fault = choose(&lower);
    if let Fault::Refuse(status, code) = fault {
        return answer(status, &format!("<Error><Code>{code}</Code><Message>no</Message></Error>"));
    }
    if let Fault::Answer(status, body) = fault {
        return answer(status, body);
    }
    let (mut server, mut reply) = (TcpStream::connect(server)?, Vec::new());
    server.write_all(format!("{}\r\nconnection: close\r\n\r\n", head.trim_end()).as_bytes())?;
    server.write_all(&body)?;
    server.read_to_end(&mut reply)?;
    match fault {
        Fault::LoseReply => Ok(()),
        Fault::HideFailedCondition if reply.starts_with(b"HTTP/1.1 412") => answer(200, ""),
        _ => client.write_all(&reply),
    }
}
