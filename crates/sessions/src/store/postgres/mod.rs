//! Sessions in PostgreSQL.
//!
//! Every change is one statement, so a client that freezes never holds a row lock. No statement
//! is prepared under a name, so a pooler may send each over another connection.

mod options;
mod parameter;
mod schema;

use std::time::Duration;
use std::{fmt, slice};

use async_trait::async_trait;
use deadpool_postgres::{Object, Pool};
use longrein_protocol::SessionId;
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::FromSql;

pub use self::options::PostgresOptions;
use self::parameter::Parameter;
use super::{Chunk, Lease, Listing, SessionStore};
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::key::{Part, ProjectKey, SessionKey};
use crate::summary::Summary;

/// Each read costs the server a plan and a scan of 1,000 rows, however few of them it returns.
const PAGE_BYTES: i64 = 2 << 20;

type Parameters<'a> = &'a [&'a dyn Parameter];

/// Keeps sessions in PostgreSQL, where any number of machines can share them.
///
/// Its tables are named `longrein_*`. Leases run on the server's clock.
#[derive(Clone)]
pub struct PostgresStore(Pool);

impl PostgresStore {
    /// Connects, and creates or upgrades the tables.
    pub async fn connect(options: impl Into<PostgresOptions>) -> Result<Self> {
        let pool = options.into().pool().await?;
        let mut client = pool.get().await.map_err(pool_error)?;
        schema::migrate(&mut client).await?;
        Ok(Self(pool))
    }

    async fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        let client = self.0.get().await.map_err(pool_error)?;
        let parameters: Vec<_> = parameters.iter().map(|parameter| parameter.typed()).collect();
        loop {
            let error = match client.query_typed(sql, &parameters).await {
                Ok(rows) => return Ok(rows),
                Err(error) => error,
            };
            match error.code() {
                // Where the default isolation is stricter, the loser of a race has done nothing.
                Some(&SqlState::T_R_SERIALIZATION_FAILURE) => continue,
                // After a failover, only a new connection finds the new primary.
                Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => drop(Object::take(client)),
                _ => {}
            }
            return Err(Error::store(error));
        }
    }

    /// Runs `sql` with the session's project and id as `$1` and `$2`.
    async fn about(&self, key: &SessionKey, sql: &str, rest: Parameters<'_>) -> Result<Vec<Row>> {
        let key: Parameters = &[&key.project().as_str(), &key.id().as_str()];
        self.query(sql, &[key, rest].concat()).await
    }

    /// Runs `sql` with the token as `$3` too. No row means that the lease is lost.
    async fn under(&self, lease: &Lease, sql: &str, rest: Parameters<'_>) -> Result<Row> {
        let token: Parameters = &[&lease.token.cast_signed()];
        self.about(&lease.key, sql, &[token, rest].concat())
            .await?
            .pop()
            .ok_or_else(|| lease.lost())
    }

    /// Adds entries to the session whose `number`, `length` and `summary` were read into `session`.
    /// Returns false, having done nothing, if its length or its lease has changed since.
    async fn try_add(
        &self,
        session: &Row,
        lease: Option<&Lease>,
        part: &Part,
        entries: &[Entry],
    ) -> Result<bool> {
        let summary = if part.is_main() {
            let mut summary = summary(session)?;
            entries.iter().for_each(|entry| summary.add(entry));
            Some(serde_json::to_string(&summary).map_err(Error::store)?)
        } else {
            None
        };
        let sql = "
            WITH session AS (
                UPDATE longrein_sessions SET
                    length = length + cardinality($5::text[]),
                    written = written + CASE WHEN $3 IS NULL THEN 0 ELSE cardinality($5) END,
                    summary = coalesce($6::text, summary),
                    modified = CASE WHEN $6 IS NULL THEN modified ELSE clock_timestamp() END
                WHERE number = $1 AND length = $2 AND ($3::bigint IS NULL OR token = $3)
                RETURNING number
            ), added AS (
                INSERT INTO longrein_entries (session, part, position, entry)
                SELECT number, $4, $2 + ordinal - 1, entry
                FROM session, unnest($5) WITH ORDINALITY AS batch (entry, ordinal)
            )
            SELECT number FROM session";
        let (number, length): (i64, i64) = (get(session, "number")?, get(session, "length")?);
        let token = lease.map(|lease| lease.token.cast_signed());
        let entries: Vec<_> = entries.iter().map(Entry::as_str).collect();
        let parameters: Parameters =
            &[&number, &length, &token, &part.as_str(), &entries, &summary];
        Ok(!self.query(sql, parameters).await?.is_empty())
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore").field(&self.0.status()).finish()
    }
}

#[async_trait]
impl SessionStore for PostgresStore {
    async fn acquire(&self, key: &SessionKey, duration: Duration) -> Result<Lease> {
        let sql = "
            INSERT INTO longrein_sessions AS old (project, id, token, expires)
            VALUES ($1, $2, nextval('longrein_lease_tokens'), now() + make_interval(secs => $3))
            ON CONFLICT (project, id) DO UPDATE
            SET token = nextval('longrein_lease_tokens'), expires = excluded.expires, written = 0
            WHERE old.token IS NULL OR old.expires <= now()
            RETURNING token";
        let row = self.about(key, sql, &[&duration.as_secs_f64()]).await?.pop();
        let row = row.ok_or_else(|| Error::Busy(key.id().clone()))?;
        Ok(Lease::new(key.clone(), count(&row, "token")?))
    }

    async fn renew(&self, lease: &Lease, duration: Duration) -> Result<()> {
        let sql = "UPDATE longrein_sessions SET expires = now() + make_interval(secs => $4)
                   WHERE project = $1 AND id = $2 AND token = $3 RETURNING number";
        self.under(lease, sql, &[&duration.as_secs_f64()]).await.map(drop)
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        let sql = "
            WITH unused AS (
                DELETE FROM longrein_sessions
                WHERE project = $1 AND id = $2 AND token = $3 AND length = 0
            )
            UPDATE longrein_sessions SET token = NULL, expires = NULL
            WHERE project = $1 AND id = $2 AND token = $3 AND length > 0";
        self.about(&lease.key, sql, &[&lease.token.cast_signed()]).await.map(drop)
    }

    async fn is_leased(&self, key: &SessionKey) -> Result<bool> {
        let sql = "SELECT number FROM longrein_sessions
                   WHERE project = $1 AND id = $2 AND expires > now()";
        Ok(!self.about(key, sql, &[]).await?.is_empty())
    }

    async fn append(
        &self,
        lease: &Lease,
        position: u64,
        part: &Part,
        entries: &[Entry],
    ) -> Result<()> {
        let sql = "SELECT number, length, summary, written FROM longrein_sessions
                   WHERE project = $1 AND id = $2 AND token = $3";
        loop {
            let session = self.under(lease, sql, &[]).await?;
            let entries = Lease::unwritten(count(&session, "written")?, position, entries)?;
            if entries.is_empty() || self.try_add(&session, Some(lease), part, entries).await? {
                return Ok(());
            }
        }
    }

    async fn annotate(&self, key: &SessionKey, entry: &Entry) -> Result<()> {
        let sql = "SELECT number, length, summary FROM longrein_sessions
                   WHERE project = $1 AND id = $2 AND modified IS NOT NULL";
        loop {
            let session = self.about(key, sql, &[]).await?.pop();
            let session = session.ok_or_else(|| Error::NotFound(key.id().clone()))?;
            if self.try_add(&session, None, &Part::MAIN, slice::from_ref(entry)).await? {
                return Ok(());
            }
        }
    }

    async fn delete(&self, lease: &Lease) -> Result<()> {
        let sql = "DELETE FROM longrein_sessions
                   WHERE project = $1 AND id = $2 AND token = $3 RETURNING number";
        self.under(lease, sql, &[]).await.map(drop)
    }

    async fn read(&self, key: &SessionKey, part: &Part, cursor: u64) -> Result<Chunk> {
        let sql = "
            SELECT position, entry FROM (
                SELECT position, entry,
                    sum(octet_length(entry)) OVER (ORDER BY position) - octet_length(entry) AS before
                FROM longrein_entries
                WHERE session = (SELECT number FROM longrein_sessions WHERE project = $1 AND id = $2)
                    AND part = $3 AND position >= $4
                ORDER BY position LIMIT 1000
            ) AS page
            WHERE before < $5 ORDER BY position";
        let parameters: Parameters = &[&part.as_str(), &cursor.cast_signed(), &PAGE_BYTES];
        let mut chunk = Chunk::default();
        for row in self.about(key, sql, parameters).await? {
            chunk.lines.extend_from_slice(get::<&str>(&row, "entry")?.as_bytes());
            chunk.lines.push(b'\n');
            chunk.next = Some(count(&row, "position")? + 1);
        }
        Ok(chunk)
    }

    async fn parts(&self, key: &SessionKey) -> Result<Vec<Part>> {
        let sql =
            "SELECT DISTINCT part FROM longrein_entries JOIN longrein_sessions ON session = number
                   WHERE project = $1 AND id = $2 AND part > ''";
        self.about(key, sql, &[]).await?.iter().map(|row| Part::new(get(row, "part")?)).collect()
    }

    async fn list(
        &self,
        project: Option<&ProjectKey>,
        id: Option<&SessionId>,
    ) -> Result<Vec<Listing>> {
        // A statement for each combination of filters, so that each is planned with its index.
        let test = |given| if given { "=" } else { "IS DISTINCT FROM" };
        let sql = format!(
            "SELECT project, id, modified FROM longrein_sessions
             WHERE modified IS NOT NULL AND project {} $1 AND id {} $2",
            test(project.is_some()),
            test(id.is_some()),
        );
        let filters: Parameters = &[&project.map(ProjectKey::as_str), &id.map(SessionId::as_str)];
        let listing = |row: &Row| {
            let key =
                SessionKey::new(ProjectKey::new(get(row, "project")?)?, get::<&str>(row, "id")?)?;
            Ok(Listing::new(key, get(row, "modified")?))
        };
        self.query(&sql, filters).await?.iter().map(listing).collect()
    }

    async fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>> {
        let sql = "
            SELECT coalesce(summary, '{}') AS summary
            FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (project, id, ordinal)
            LEFT JOIN longrein_sessions USING (project, id)
            ORDER BY ordinal";
        let (projects, ids): (Vec<_>, Vec<_>) =
            keys.iter().map(|key| (key.project().as_str(), key.id().as_str())).unzip();
        self.query(sql, &[&projects, &ids]).await?.iter().map(summary).collect()
    }
}

fn get<'a, T: FromSql<'a>>(row: &'a Row, column: &str) -> Result<T> {
    row.try_get(column).map_err(Error::store)
}

fn count(row: &Row, column: &str) -> Result<u64> {
    get(row, column).map(i64::cast_unsigned)
}

fn summary(row: &Row) -> Result<Summary> {
    serde_json::from_str(get(row, "summary")?).map_err(Error::store)
}

/// The pool's wrapper only repeats the driver's message.
fn pool_error(error: deadpool_postgres::PoolError) -> Error {
    match error {
        deadpool_postgres::PoolError::Backend(error) => Error::store(error),
        other => Error::store(other),
    }
}
