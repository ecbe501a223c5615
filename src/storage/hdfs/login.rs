//! Logging in to a cluster that uses Kerberos.
//!
//! The system's GSSAPI library finds the ticket, or gets one with a keytab, for each new connection.
//! `hdfs-native` likewise rereads the file of delegation tokens. Neither says much when that fails.

use std::net::ToSocketAddrs;
use std::path::Path;
use std::{env, fmt, fs, io};

use memchr::memmem;

const TOKEN_VARIABLE: &str = "HADOOP_TOKEN_FILE_LOCATION";
const KEYTAB_VARIABLE: &str = "KRB5_CLIENT_KTNAME";

/// The address under which a delegation token is filed, if that is another name of this one. Java
/// files a single NameNode's token under its IP address, and `hdfs-native` looks for the URL's host.
pub(super) fn address_for_token(address: &str) -> io::Result<String> {
    let Some(file) = env::var_os(TOKEN_VARIABLE).filter(|file| !file.is_empty()) else {
        return Ok(address.to_owned());
    };
    let refuse = |reason: &dyn fmt::Display| {
        let file = Path::new(&file).display();
        io::Error::other(format!("{TOKEN_VARIABLE} names {file}, which {reason}"))
    };
    let tokens = fs::read(&file).map_err(|it| refuse(&format_args!("cannot be read: {it}")))?;
    if !matches!(tokens[..], [b'H', b'D', b'T', b'S', 0 | 1, _, ..]) {
        return Err(refuse(&"is not a file of Hadoop tokens, as hdfs fetchdt writes them"));
    }
    let mut names = address.to_socket_addrs().into_iter().flatten().map(|it| it.to_string());
    let filed = names.find(|name| memmem::find(&tokens, name.as_bytes()).is_some());
    Ok(filed.unwrap_or_else(|| address.to_owned()))
}

/// MIT's library destroys its locks when the process exits, and aborts it if a network thread is
/// then still closing a connection. So the process ends before the libraries tidy up.
#[cfg(target_env = "gnu")]
pub(super) fn exit_before_gssapi_does() {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        safe fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void)
        -> c_int;
        safe fn _exit(status: c_int) -> !;
    }
    extern "C" fn end(status: c_int, _: *mut c_void) {
        _exit(status)
    }
    static REGISTERED: std::sync::Once = std::sync::Once::new();
    REGISTERED.call_once(|| {
        on_exit(end, std::ptr::null_mut());
    });
}

pub(super) fn kerberos_failed(address: &str, cause: &str) -> io::Error {
    let advice = match (env::var(TOKEN_VARIABLE), env::var(KEYTAB_VARIABLE)) {
        (Ok(file), _) => format!("{file} has no token for it either, or none with a minute left"),
        (_, Ok(keytab)) => {
            format!("check that the keytab {keytab} is readable and current, with kinit -k -i")
        }
        _ => format!("get a ticket with kinit, or set {KEYTAB_VARIABLE} to a keytab"),
    };
    // MIT's library starts with a sentence that fits every failure.
    let cause = cause.rsplit_once("more information: ").map_or(cause, |(_, rest)| rest);
    io::Error::other(format!("the Kerberos login to {address} failed ({cause}); {advice}"))
}

/// The NameNode's own words would list what the token holds.
pub(super) fn token_refused(address: &str) -> io::Error {
    io::Error::other(format!(
        "{address} refused the delegation token in {TOKEN_VARIABLE}, which has expired or was \
         cancelled; get a new one"
    ))
}
