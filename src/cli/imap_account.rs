//! The flags that `pull` and `restore` share.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use console::Term;

use super::failure::Failure;
use crate::imap::{self, Account, Login, Proof};
use crate::net::{self, Secret};

const PASSWORD_VARIABLE: &str = "MAILQUARRY_IMAP_PASSWORD";
const TOKEN_VARIABLE: &str = "MAILQUARRY_IMAP_TOKEN";

#[derive(Args)]
#[command(next_help_heading = "Signing in")]
pub struct AccountFlags {
    /// The name to sign in with, unless the server's address has it
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// A file that holds the password [default: MAILQUARRY_IMAP_PASSWORD, or ask]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// A file that holds an OAuth access token, for XOAUTH2. It is read again for each connection
    /// [default: MAILQUARRY_IMAP_TOKEN]
    #[arg(long, value_name = "FILE", conflicts_with = "password_file")]
    token_file: Option<PathBuf>,
    /// Trust only the authorities in this PEM file [default: the system's]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Connect anew if the server is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = Login::USUAL_STALL_SECONDS, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    stall_timeout: u64,
    /// How often in a row to try again. The pause doubles, from 0.25 s to 2 minutes
    #[arg(long, value_name = "N", default_value_t = Login::USUAL_RETRIES)]
    retries: u32,
}

impl AccountFlags {
    /// The address is read here, because clap would repeat one with a password in it.
    pub fn login(&self, address: &str) -> Result<Login, Failure> {
        let usage = |reason: &str| Failure::Usage(reason.to_owned());
        let (server, named) = imap::split_url(address).map_err(Failure::Usage)?;
        let user = match (&self.user, &named) {
            (Some(one), Some(other)) if one != other => {
                return Err(usage("--user and the server's address name different users"));
            }
            (Some(user), _) | (_, Some(user)) => user,
            (None, None) => return Err(usage("say whose account it is, with --user")),
        };
        let account = Account::new(server, user).map_err(usage)?;
        Ok(Login {
            tls: Arc::new(net::client_tls(self.ca_file.as_deref()).map_err(Failure::Other)?),
            proof: self.proof(&account)?,
            stall_timeout: Duration::from_secs(self.stall_timeout),
            retries: self.retries,
            account,
        })
    }

    fn proof(&self, account: &Account) -> Result<Proof, Failure> {
        let find = |file: &Option<PathBuf>, variable| {
            Secret::find(file.as_deref(), variable).map_err(Failure::Usage)
        };
        let password = find(&self.password_file, PASSWORD_VARIABLE)?;
        let token = find(&self.token_file, TOKEN_VARIABLE)?;
        match (password.filter(|_| self.token_file.is_none()), token) {
            (Some(_), Some(_)) if self.password_file.is_none() => Err(Failure::Usage(format!(
                "both {PASSWORD_VARIABLE} and {TOKEN_VARIABLE} are set; unset one"
            ))),
            (Some(password), _) => Ok(Proof::Password(password)),
            // A pipe can be read only once.
            (_, Some(token)) => {
                Ok(Proof::Token(token, self.token_file.clone().filter(|it| it.is_file())))
            }
            _ if io::stdin().is_terminal() && io::stderr().is_terminal() => {
                Term::stderr().write_str(&format!("Password for {account}: "))?;
                Ok(Proof::Password(Term::stderr().read_secure_line()?.into()))
            }
            _ => Err(Failure::Usage(format!(
                "give --password-file or --token-file, or set {PASSWORD_VARIABLE} or {TOKEN_VARIABLE}"
            ))),
        }
    }
}
