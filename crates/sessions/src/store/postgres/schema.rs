//! Creates and upgrades the tables.

use tokio_postgres::Client;

use crate::error::{Error, Result};

/// Version N is reached by running the first N of these. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("v1.sql")];

pub(super) async fn migrate(client: &mut Client) -> Result<()> {
    match upgrade(client).await.map_err(Error::store)? {
        version if version > MIGRATIONS.len() => Err(Error::store(format!(
            "the database has schema version {version}, and this release of longrein knows only \
             up to {}; upgrade longrein",
            MIGRATIONS.len()
        ))),
        _ => Ok(()),
    }
}

/// Returns the version that it found. With nothing to do it needs no right to create tables.
async fn upgrade(client: &mut Client) -> Result<usize, tokio_postgres::Error> {
    let transaction = client.transaction().await?;
    // Workers that start together take turns.
    transaction.batch_execute("SELECT pg_advisory_xact_lock(hashtext('longrein_schema'))").await?;
    // Unlike to_regclass, a scan of the catalogue sees a table that was made while we waited.
    let table = "SELECT FROM pg_tables
                 WHERE tablename = 'longrein_schema' AND schemaname = ANY(current_schemas(false))";
    if transaction.query(table, &[]).await?.is_empty() {
        let create = "CREATE TABLE longrein_schema (version integer PRIMARY KEY)";
        transaction.batch_execute(create).await?;
    }
    let latest = "SELECT coalesce(max(version), 0) FROM longrein_schema";
    let found: i32 = transaction.query_one(latest, &[]).await?.try_get(0)?;
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > found) {
        transaction.batch_execute(migration).await?;
        transaction.execute("INSERT INTO longrein_schema VALUES ($1)", &[&version]).await?;
    }
    transaction.commit().await?;
    Ok(found.unsigned_abs() as usize)
}
