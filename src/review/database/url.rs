use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use super::postgres::PostgresUrl;
use crate::net::Secret;

/// Where review state is kept. It is displayed without a password.
#[derive(Debug, Clone)]
pub enum DatabaseUrl {
    Sqlite(PathBuf),
    Postgres(Arc<PostgresUrl>),
}

impl DatabaseUrl {
    /// Whether the database exists, and this process may write to it. A server that was named is
    /// taken to, so that its absence is an error and no gap in the audit trail.
    pub fn is_writable(&self) -> bool {
        match self {
            Self::Sqlite(path) => rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok(),
            Self::Postgres(_) => true,
        }
    }

    /// In place of any in the URL. SQLite needs none.
    pub fn set_password(&mut self, password: &Secret) {
        if let Self::Postgres(url) = self {
            Arc::make_mut(url).set_password(password);
        }
    }

    /// The file `name` in `folder`, or what stands for it when the tests run on PostgreSQL.
    #[cfg(test)]
    pub fn for_test(folder: &std::path::Path, name: &str) -> Self {
        match crate::postgres_server::database_for(folder) {
            Some(url) => url.parse().unwrap(),
            None => Self::Sqlite(folder.join(name)),
        }
    }
}

/// No refusal repeats the text, which may hold a password.
impl FromStr for DatabaseUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        let is_postgres =
            ["postgres", "postgresql"].iter().any(|it| scheme.eq_ignore_ascii_case(it));
        if let Some(rest) = rest.strip_prefix("//").filter(|_| is_postgres) {
            return PostgresUrl::parse(rest).map(|url| Self::Postgres(Arc::new(url)));
        }
        let prefixes = ["sqlite://", "sqlite:", "file://"];
        let path = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
        // As a path, `ada@db:5432/review` or `host=db` would quietly start an empty database.
        let names_server = path == text
            && text.split('/').next().is_some_and(|start| start.contains(['@', ':', '=']));
        if path.is_empty() || path.contains("://") || names_server {
            return Err("expected postgresql://USER@HOST/DATABASE, or the path of a SQLite file \
                on a local disk, after ./ if it looks like a server's name"
                .to_owned());
        }
        // SQLite gives other meanings to names such as `:memory:`.
        std::path::absolute(path).map(Self::Sqlite).map_err(|cause| cause.to_string())
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(url) => url.fmt(f),
        }
    }
}
