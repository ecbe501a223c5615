//! Statements about many rows, which take few round trips.

use std::fmt::Write;

use super::{DatabaseError, Parameters, Row, Sql, Value, values};

/// Well below either engine's limit on parameters, and enough to make a round trip cheap.
pub(super) const VALUES_AT_ONCE: usize = 1500;

impl Sql<'_> {
    /// Runs the query for some of the rows at a time. `{rows}` stands for `($2, $3), ($4, $5)` and
    /// so on, numbered after the `shared` parameters, which suits both `VALUES` and `IN`.
    pub(in crate::review) fn query_rows<T, R: IntoIterator<Item = Value>>(
        &self,
        query: &str,
        shared: Parameters,
        rows: impl IntoIterator<Item = R>,
        mut read: impl FnMut(&Row) -> Result<T, DatabaseError>,
    ) -> Result<Vec<T>, DatabaseError> {
        let (mut rows, mut found) = (rows.into_iter().peekable(), Vec::new());
        while rows.peek().is_some() {
            let (mut parameters, mut places) = (values(shared), String::new());
            while parameters.len() < shared.len() + VALUES_AT_ONCE
                && let Some(row) = rows.next()
            {
                let mut before = if places.is_empty() { "(" } else { ",(" };
                for value in row {
                    parameters.push(value);
                    write!(places, "{before}${}", parameters.len()).expect("a string takes all");
                    before = ",";
                }
                places.push(')');
            }
            let query = query.replace("{rows}", &places);
            self.0.query(&query, &parameters, &mut |row| read(row).map(|it| found.push(it)))?;
        }
        Ok(found)
    }

    pub(in crate::review) fn execute_rows<R: IntoIterator<Item = Value>>(
        &self,
        statement: &str,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<(), DatabaseError> {
        self.query_rows(statement, &[], rows, |_| Ok(())).map(drop)
    }
}

/// One of the rows of [`Sql::query_rows`].
pub(in crate::review) fn row<const N: usize>(values: [&dyn super::ToValue; N]) -> [Value; N] {
    values.map(|value| value.to_value())
}
