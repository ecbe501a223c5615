//! A command's line. Addresses are taken as they come: refusing an odd one would lose its mail.

const LONGEST_ADDRESS: usize = 1000;

#[derive(Debug, PartialEq, Eq)]
pub enum Command<'a> {
    Hello {
        name: &'a str,
        is_extended: bool,
    },
    StartTls,
    Auth {
        mechanism: &'a str,
        response: Option<&'a str>,
    },
    Mail {
        sender: &'a str,
        size: u64,
    },
    Recipient(&'a str),
    Data,
    Chunk {
        length: u64,
        is_last: bool,
    },
    /// Bytes follow, and nothing says how many.
    BrokenChunk,
    Reset,
    Quit,
    /// It changes nothing, and gets this reply.
    Answered(&'static str),
}

pub fn parse(line: &str) -> Command<'_> {
    let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (verb, rest) = (verb.to_ascii_uppercase(), rest.trim());
    let words: Vec<&str> = rest.split_ascii_whitespace().collect();
    match (verb.as_str(), &words[..]) {
        ("BDAT", words) => chunk(words).unwrap_or(Command::BrokenChunk),
        _ if line.contains(|it: char| it.is_ascii_control() && it != '\t') => {
            Command::Answered("500 5.5.2 The command holds a control character")
        }
        ("EHLO" | "HELO", &[name, ..]) => Command::Hello { name, is_extended: verb == "EHLO" },
        ("STARTTLS", []) => Command::StartTls,
        ("AUTH", &[mechanism]) => Command::Auth { mechanism, response: None },
        ("AUTH", &[mechanism, response]) => Command::Auth { mechanism, response: Some(response) },
        ("MAIL", _) => mail(rest).unwrap_or_else(Command::Answered),
        ("RCPT", _) => match path(rest, "TO:") {
            None | Some(("", _)) => Command::Answered("501 5.1.3 Write RCPT TO:<address>"),
            Some((address, "")) => Command::Recipient(address),
            Some(_) => Command::Answered("555 5.5.4 RCPT takes no parameters here"),
        },
        ("DATA", []) => Command::Data,
        ("RSET", []) => Command::Reset,
        ("QUIT", []) => Command::Quit,
        ("NOOP", _) => Command::Answered("250 2.0.0 OK"),
        ("VRFY", [_, ..]) => Command::Answered("252 2.0.0 Addresses are not verified here"),
        ("HELP", _) => Command::Answered("214 2.0.0 This server archives journaled mail"),
        ("EXPN" | "ETRN" | "TURN", _) => Command::Answered("502 5.5.1 Not offered here"),
        ("EHLO" | "HELO" | "STARTTLS" | "AUTH" | "DATA" | "RSET" | "QUIT" | "VRFY", _) => {
            Command::Answered("501 5.5.4 Wrong arguments for this command")
        }
        _ => Command::Answered("500 5.5.1 Unknown command"),
    }
}

fn chunk(words: &[&str]) -> Option<Command<'static>> {
    let is_last = match words {
        [_] => false,
        [_, last] if last.eq_ignore_ascii_case("LAST") => true,
        _ => return None,
    };
    Some(Command::Chunk { length: number(words[0])?, is_last })
}

fn number(text: &str) -> Option<u64> {
    let is_number = !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    is_number.then(|| text.parse().unwrap_or(u64::MAX))
}

fn mail(rest: &str) -> Result<Command<'_>, &'static str> {
    let (sender, parameters) = path(rest, "FROM:").ok_or("501 5.1.7 Write MAIL FROM:<address>")?;
    let mut size = 0;
    for parameter in parameters.to_ascii_uppercase().split_ascii_whitespace() {
        match parameter.split_once('=').unwrap_or((parameter, "")) {
            ("SIZE", digits) => size = number(digits).ok_or("501 5.5.4 SIZE takes a number")?,
            ("BODY", "7BIT" | "8BITMIME") | ("SMTPUTF8", "") | ("AUTH", _) => {}
            _ => return Err("555 5.5.4 MAIL has a parameter that is not offered here"),
        }
    }
    Ok(Command::Mail { sender, size })
}

/// The address after `keyword`, and the parameters after it.
fn path<'a>(text: &'a str, keyword: &str) -> Option<(&'a str, &'a str)> {
    let (written, rest) = text.split_at_checked(keyword.len())?;
    let rest = written.eq_ignore_ascii_case(keyword).then_some(rest.trim_start())?;
    let (address, parameters) = match rest.strip_prefix('<') {
        Some(inside) => {
            let end = closing_bracket(inside).or_else(|| inside.find('>'))?;
            (&inside[..end], &inside[end + 1..])
        }
        None if rest.is_empty() => return None,
        None => rest.split_once(' ').unwrap_or((rest, "")),
    };
    // A source route is ignored (RFC 5321, appendix C).
    let routed = address.split_once(':').filter(|_| address.starts_with('@'));
    let address = routed.map_or(address, |(_, address)| address).trim();
    (address.len() <= LONGEST_ADDRESS).then_some((address, parameters.trim()))
}

fn closing_bracket(text: &str) -> Option<usize> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.bytes().position(|byte| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = is_quoted && byte == b'\\' && !is_escaped;
        byte == b'>' && !is_quoted
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_address_is_kept_as_written(
            local in r#"[a-zé.+=']{1,9}|"([a-z <>@]|\\"|\\\\){1,9}""#,
            verb in "(?i)mail from: ?",
        ) {
            prop_assume!(verb.is_ascii());
            let address = format!("{local}@x.example");
            let line = format!("{verb}<{address}> SIZE=7 smtputf8");
            prop_assert_eq!(parse(&line), Command::Mail { sender: &address, size: 7 });
        }

        #[test]
        fn no_line_gives_an_address_with_a_line_break(line in "RCPT (TO:)?[<>\"\\\\@:é \r0a]{0,12}") {
            prop_assert!(!matches!(parse(&line), Command::Recipient(it) if it.contains('\r')));
        }
    }
}
