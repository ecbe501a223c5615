//! Making and revoking API tokens.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::accounts::account_named;
use super::login::random_secret;
use super::membership::case_in;
use super::{Caller, Service, ServiceError, checked_name};
use crate::review::tokens::{self, Token};
use crate::review::{Key, Role, audit, cases};

#[derive(Default)]
pub struct TokenRequest {
    pub name: String,
    /// The caller's own, unless an administrator names another.
    pub account: Option<String>,
    pub case: Option<String>,
    pub days: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub struct NewToken {
    #[serde(flatten)]
    pub token: Token,
    /// It is shown only this once.
    pub secret: String,
}

impl Service {
    /// The caller's own, or for an administrator everyone's.
    pub fn tokens(&self, caller: &Caller) -> Result<Vec<Token>, ServiceError> {
        caller.require_unbound()?;
        let all = self.review()?.read(tokens::all)?;
        Ok(all.into_iter().filter(|token| may_manage(caller, token.account_id)).collect())
    }

    pub fn create_token(
        &self,
        caller: &Caller,
        request: &TokenRequest,
    ) -> Result<NewToken, ServiceError> {
        caller.require_unbound()?;
        let name = checked_name("token", &request.name)?;
        if request.days == Some(0) {
            return Err(ServiceError::parameter("days", "a token lasts at least one day"));
        }
        let owner = request.account.clone().or(caller.account().map(String::from));
        let owner = owner.ok_or_else(|| {
            ServiceError::parameter("account", "name the account that it acts for")
        })?;
        self.review()?.write(|sql| {
            let account = account_named(sql, &owner);
            if !account.as_ref().is_ok_and(|it| Some(it.id) == caller.account()) {
                caller.require(Role::Administrator)?;
            }
            let account = account?;
            let holder = Caller::of(account.clone());
            let case = request.case.as_deref().map(|it| case_in(sql, &holder, it, Role::Reviewer));
            let (case, created) = (case.transpose()?, Timestamp::now());
            let lifetime = request.days.map(|it| SignedDuration::from_hours(24 * i64::from(it)));
            let token = Token {
                id: Key::random(),
                name,
                account_id: account.id,
                account: account.name,
                case_id: case.as_ref().map(|case| case.id),
                case: case.as_ref().map(|case| case.name.clone()),
                created,
                expires: lifetime.map(|lifetime| created + lifetime),
                last_used: None,
            };
            // The prefix lets a scanner for leaked secrets know one.
            let secret = format!("mq_{}", random_secret());
            tokens::insert(sql, &token, &secret)?;
            audit::append(sql, caller.event(case.as_ref(), "token.create", describe(&token)))?;
            Ok(NewToken { token, secret })
        })
    }

    pub fn revoke_token(&self, caller: &Caller, id: Key) -> Result<Token, ServiceError> {
        let token = self.tokens(caller)?.into_iter().find(|token| token.id == id);
        let token = token.ok_or_else(|| ServiceError::NotFound("there is no such token".into()))?;
        self.review()?.write(|sql| {
            tokens::delete(sql, id)?;
            let case = token.case_id.map(|id| cases::find(sql, &id.to_string())).transpose()?;
            audit::append(
                sql,
                caller.event(case.flatten().as_ref(), "token.revoke", describe(&token)),
            )?;
            Ok(token)
        })
    }
}

fn may_manage(caller: &Caller, owner: Key) -> bool {
    caller.has(Role::Administrator) || caller.account() == Some(owner)
}

fn describe(token: &Token) -> serde_json::Value {
    json!({ "token": token.id, "name": token.name, "account": token.account, "expires": token.expires })
}
