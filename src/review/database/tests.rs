use tempfile::TempDir;

use super::*;

fn url(folder: &TempDir) -> DatabaseUrl {
    DatabaseUrl::for_test(folder.path(), "deep/review.sqlite")
}

fn with_counter(folder: &TempDir) -> Database {
    let database = Database::open(&url(folder)).unwrap();
    let table = "CREATE TABLE counter (n BIGINT); INSERT INTO counter VALUES (0)";
    database.write(|sql| sql.script(table)).unwrap();
    database
}

fn counter(sql: &Sql) -> Result<u64, DatabaseError> {
    sql.number("SELECT n FROM counter", &[])
}

#[test]
fn parameters_go_by_their_numbers() {
    let folder = TempDir::new().unwrap();
    let read = |row: &Row| Ok((row.get::<String>(0)?, row.get::<u64>(1)?));
    let found = with_counter(&folder).read(|sql| sql.first("SELECT $2, $1", &[&7u64, &"$1"], read));
    assert_eq!(found.unwrap(), Some(("$1".to_owned(), 7)));
}

#[test]
fn a_failed_write_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let database = with_counter(&folder);
    let outcome = database.write(|sql| {
        sql.execute("UPDATE counter SET n = 5", &[])?;
        sql.execute("UPDATE nowhere SET n = 5", &[])
    });
    assert!(outcome.is_err());
    assert_eq!(database.read(counter).unwrap(), 0);
}

#[test]
fn writers_take_turns_across_connections() {
    let folder = TempDir::new().unwrap();
    let database = with_counter(&folder);
    let raise = |sql: &Sql| sql.execute("UPDATE counter SET n = $1", &[&(counter(sql)? + 1)]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let own = Database::open(&url(&folder)).unwrap();
                (0..10).for_each(|_| assert_eq!(own.write(raise).unwrap(), 1));
            });
        }
    });
    assert_eq!(database.read(counter).unwrap(), 40);
}

#[test]
fn later_migrations_apply_once_and_a_newer_database_is_refused() {
    let folder = TempDir::new().unwrap();
    let database = with_counter(&folder);
    let later = [migrations::VERSIONS, &[&["UPDATE counter SET n = n + 1"]]].concat();
    for _ in 0..2 {
        migrations::apply(&database, &later).unwrap();
    }
    assert_eq!(database.read(counter).unwrap(), 1);
    assert!(matches!(Database::open(&url(&folder)), Err(DatabaseError::Newer { .. })));
}

#[test]
fn a_reader_sees_one_state() {
    let folder = TempDir::new().unwrap();
    let database = with_counter(&folder);
    let seen = database.read(|sql| {
        let before = counter(sql)?;
        database.write(|sql| sql.execute("UPDATE counter SET n = 5", &[]))?;
        Ok::<_, DatabaseError>([before, counter(sql)?, database.read(counter)?])
    });
    assert_eq!(seen.unwrap(), [0, 0, 5]);
}

#[test]
fn a_write_that_succeeds_is_there_though_it_passed_over_an_error() {
    let folder = TempDir::new().unwrap();
    let database = with_counter(&folder);
    let outcome = database.write(|sql| {
        sql.execute("UPDATE counter SET n = 1", &[])?;
        sql.execute("UPDATE nowhere SET n = 1", &[]).or(Ok::<_, DatabaseError>(0))
    });
    assert_eq!(database.read(counter).unwrap(), u64::from(outcome.is_ok()));
}

#[test]
fn any_text_comes_back_as_it_was_and_is_sorted_by_its_bytes() {
    let folder = TempDir::new().unwrap();
    let database = Database::open(&url(&folder)).unwrap();
    let pieces = ["", "\0", "\u{1}", "\u{2}", " ", "-", "a", "B", "é", "z", "'", "\u{1f600}"];
    let pairs = pieces.iter().flat_map(|first| pieces.map(|second| format!("{first}{second}")));
    let texts = pairs.flat_map(|pair| pieces.map(|third| format!("{pair}{third}")));
    let texts: std::collections::BTreeSet<String> = texts.collect();
    let found = database.write(|sql| {
        sql.script("CREATE TABLE texts (text TEXT PRIMARY KEY, nothing_yet BIGINT)")?;
        let rows = texts.iter().rev().map(|text| row([text, &None::<u64>]));
        sql.execute_rows("INSERT INTO texts VALUES {rows}", rows)?;
        assert_eq!(sql.number("SELECT COUNT(*) FROM texts WHERE text = $1", &[&"a\0"])?, 1);
        sql.query("SELECT text FROM texts ORDER BY text", &[], |row| row.get::<String>(0))
    });
    assert_eq!(found.unwrap(), Vec::from_iter(texts));
}

#[test]
fn many_that_start_together_make_the_tables_once() {
    let folder = TempDir::new().unwrap();
    let (url, start) = (url(&folder), std::sync::Barrier::new(6));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                start.wait();
                let database = Database::open(&url).unwrap();
                let applied =
                    database.read(|sql| sql.number("SELECT COUNT(*) FROM migrations", &[]));
                assert_eq!(applied.unwrap(), migrations::VERSIONS.len() as u64);
            });
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn all_of_review_passes_on_postgresql() {
    crate::postgres_server::Postgres::start().run_tests(&["review::"]);
}
