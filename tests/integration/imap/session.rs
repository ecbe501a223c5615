//! The tests' own IMAP client, in clear text, which fills and inspects mailboxes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use regex::Regex;

use super::PASSWORD;

pub struct Session(BufReader<TcpStream>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Held {
    pub folder: String,
    pub text: String,
    pub flags: Vec<String>,
    pub date: String,
}

/// The length of the literal that a line announces.
pub fn announced(line: &str) -> Option<usize> {
    line.trim_end().strip_suffix('}')?.rsplit_once('{')?.1.parse().ok()
}

pub fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    match input.read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}

pub fn read_literal(input: &mut impl BufRead, length: usize) -> io::Result<String> {
    let mut literal = String::new();
    input.take(length as u64).read_to_string(&mut literal)?;
    Ok(literal)
}

/// One response, with its literals.
pub fn read_response(input: &mut impl BufRead) -> io::Result<String> {
    let mut response = String::new();
    loop {
        let line = read_line(input)?;
        response += &line;
        let Some(length) = announced(&line) else { return Ok(response) };
        response += &read_literal(input, length)?;
    }
}

impl Session {
    pub fn open(port: u16, user: &str) -> Self {
        let mut session = Self(BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap()));
        session.run(&format!("LOGIN {user} {{{}+}}\r\n{PASSWORD}", PASSWORD.len()));
        session
    }

    #[track_caller]
    pub fn run(&mut self, command: &str) -> Vec<String> {
        self.0.get_mut().write_all(format!("t {command}\r\n").as_bytes()).unwrap();
        let mut responses = Vec::new();
        loop {
            let response = read_response(&mut self.0).unwrap();
            if response.starts_with("t ") {
                assert!(response.starts_with("t OK"), "{command}: {response}");
                return responses;
            }
            responses.push(response);
        }
    }

    /// `folder` is quoted and encoded.
    #[track_caller]
    pub fn append(&mut self, folder: &str, flags: &str, date: &str, text: &str) {
        self.run(&format!("APPEND {folder} ({flags}) \"{date}\" {{{}+}}\r\n{text}", text.len()));
    }

    pub fn expunge(&mut self, folder: &str, uid: u32) {
        self.run(&format!("SELECT {folder}"));
        self.run(&format!("UID STORE {uid} +FLAGS (\\Deleted)"));
        self.run("EXPUNGE");
    }

    /// Sorted. Reading changes nothing.
    pub fn everything(&mut self) -> Vec<Held> {
        let listed = Regex::new(r#"^\* LIST \(.*?\) "." (.*)\r\n"#).unwrap();
        let fetched = r#"(?s)FLAGS \((.*?)\) INTERNALDATE "(.*?)" BODY\[\] \{\d+\}\r\n(.*)\)\r\n$"#;
        let (fetched, mut all) = (Regex::new(fetched).unwrap(), Vec::new());
        for line in self.run(r#"LIST "" *"#).iter().filter(|it| !it.contains("\\Noselect")) {
            let folder = listed.captures(line).unwrap()[1].to_owned();
            self.run(&format!("EXAMINE {folder}"));
            for response in self.run("UID FETCH 1:* (FLAGS INTERNALDATE BODY.PEEK[])") {
                let Some(found) = fetched.captures(&response) else { continue };
                let mut flags: Vec<String> = found[1].split_whitespace().map(Into::into).collect();
                flags.sort();
                let (folder, date, text) = (folder.clone(), found[2].into(), found[3].into());
                all.push(Held { folder, text, flags, date });
            }
        }
        all.sort();
        all
    }

    /// The same without `\Recent`, which says only who has looked.
    pub fn mail(&mut self) -> Vec<Held> {
        let mut all = self.everything();
        all.iter_mut().for_each(|held| held.flags.retain(|flag| flag != "\\Recent"));
        all
    }
}
