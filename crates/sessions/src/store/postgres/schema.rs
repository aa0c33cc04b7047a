//! Creates and upgrades the tables.

use tokio_postgres::types::Type;
use tokio_postgres::{Client, IsolationLevel};

use crate::error::{Error, Result};

/// Version N is reached by running the first N of these. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("v1.sql")];

pub(super) async fn migrate(client: &mut Client) -> Result<()> {
    check_encoding(client).await?;
    match upgrade(client).await.map_err(Error::store)? {
        version if version > MIGRATIONS.len() => Err(Error::store(format!(
            "the database has schema version {version}, and this release of longrein knows only \
             up to {}; upgrade longrein",
            MIGRATIONS.len()
        ))),
        _ => Ok(()),
    }
}

/// In any other encoding, the first character that it lacks would stop a session for good.
async fn check_encoding(client: &Client) -> Result<()> {
    let row = client.query_typed_one("SHOW server_encoding", &[]).await.map_err(Error::store)?;
    match super::get::<&str>(&row, "server_encoding")? {
        // The second stores bytes as they come.
        "UTF8" | "SQL_ASCII" => Ok(()),
        other => Err(Error::invalid("database", format!("its encoding is {other}, not UTF8"))),
    }
}

/// Returns the version that it found. With nothing to do it needs no right to create tables.
async fn upgrade(client: &mut Client) -> Result<usize, tokio_postgres::Error> {
    // At a stricter level, the snapshot would be from before the wait for the lock.
    let transaction =
        client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start().await?;
    // Workers that start together take turns.
    transaction.batch_execute("SELECT pg_advisory_xact_lock(hashtext('longrein_schema'))").await?;
    // Unlike to_regclass, a scan of the catalogue sees a table that was made while we waited.
    let table = "SELECT FROM pg_tables
                 WHERE tablename = 'longrein_schema' AND schemaname = ANY(current_schemas(false))";
    if transaction.query_typed(table, &[]).await?.is_empty() {
        let create = "CREATE TABLE longrein_schema (version integer PRIMARY KEY)";
        transaction.batch_execute(create).await?;
    }
    let latest = "SELECT coalesce(max(version), 0) FROM longrein_schema";
    let found: i32 = transaction.query_typed_one(latest, &[]).await?.try_get(0)?;
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > found) {
        transaction.batch_execute(migration).await?;
        let record = "INSERT INTO longrein_schema VALUES ($1)";
        transaction.query_typed(record, &[(&version, Type::INT4)]).await?;
    }
    transaction.commit().await?;
    Ok(found.unsigned_abs() as usize)
}
