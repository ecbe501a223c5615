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
    let (head, body) = read_message(client, true)?;
    let mut answer = |status: u16, body: &str| {
        let headers = format!("etag: \"0\"\r\nconnection: close\r\ncontent-length: {}", body.len());
        client.write_all(format!("HTTP/1.1 {status} -\r\n{headers}\r\n\r\n{body}").as_bytes())
    };
    let fault = choose(&head.to_lowercase());
    if let Fault::Refuse(status, code) = fault {
        return answer(status, &format!("<Error><Code>{code}</Code><Message>no</Message></Error>"));
    }
    if let Fault::Answer(status, body) = fault {
        return answer(status, body);
    }
    let mut server = TcpStream::connect(server)?;
    server.write_all(format!("{}\r\nconnection: close\r\n\r\n", head.trim_end()).as_bytes())?;
    server.write_all(&body)?;
    // SeaweedFS now and then leaves the connection open, though it says that it will close it.
    let (reply, body) = read_message(&server, !head.starts_with("HEAD "))?;
    match fault {
        Fault::LoseReply => Ok(()),
        Fault::HideFailedCondition if reply.starts_with("HTTP/1.1 412") => answer(200, ""),
        _ => client.write_all(&[reply.as_bytes(), &body].concat()),
    }
}

/// The head and the body of a request or a reply, as they were sent.
fn read_message(connection: &TcpStream, may_have_body: bool) -> io::Result<(String, Vec<u8>)> {
    let mut input = BufReader::new(connection);
    let head = String::from_utf8(read_through(&mut input, b"\r\n\r\n")?).unwrap();
    let lower = head.to_lowercase();
    if may_have_body && lower.contains("\ntransfer-encoding: chunked") {
        // Only XML comes in chunks, and it has no line like the last chunk's.
        return Ok((head, read_through(&mut input, b"0\r\n\r\n")?));
    }
    let length = lower.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.filter(|_| may_have_body).map_or(0, |it| it.parse().unwrap())];
    input.read_exact(&mut body)?;
    Ok((head, body))
}

fn read_through(input: &mut impl BufRead, end: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(end) {
        if input.read_until(b'\n', &mut bytes)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(bytes)
}
