//! AUTH (RFC 4954) with PLAIN, and with LOGIN, which is what Exchange speaks.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::wire::Wire;

/// The answer to a challenge, or the reply that ends the exchange.
type Answer = Result<Vec<u8>, &'static str>;

/// The user's name is not looked at.
pub async fn ask_password(
    wire: &mut Wire,
    mechanism: &str,
    response: Option<&str>,
) -> io::Result<Answer> {
    if mechanism.eq_ignore_ascii_case("PLAIN") {
        let password = |all: Vec<u8>| {
            let third = all.splitn(3, |byte| *byte == 0).nth(2);
            third.map(<[u8]>::to_vec).ok_or("501 5.5.2 PLAIN takes a name and a password")
        };
        return Ok(ask(wire, "", response).await?.and_then(password));
    }
    if !mechanism.eq_ignore_ascii_case("LOGIN") {
        return Ok(Err("504 5.5.4 Use PLAIN or LOGIN"));
    }
    match ask(wire, "Username:", response).await? {
        Ok(_) => ask(wire, "Password:", None).await,
        refused => Ok(refused),
    }
}

async fn ask(wire: &mut Wire, challenge: &str, given: Option<&str>) -> io::Result<Answer> {
    let line = match given {
        Some(given) => Some(given.as_bytes().to_vec()),
        None => {
            wire.reply(&format!("334 {}", STANDARD.encode(challenge)));
            wire.line().await?
        }
    };
    Ok(match line.as_deref() {
        None => Err("500 5.5.6 The line is too long"),
        Some(b"*") => Err("501 5.7.0 Cancelled"),
        Some(b"=") => Ok(Vec::new()),
        Some(line) => STANDARD.decode(line).map_err(|_| "501 5.5.2 That is not base64"),
    })
}
