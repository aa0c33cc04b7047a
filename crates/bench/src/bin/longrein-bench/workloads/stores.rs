//! The same work on each store, from this process.

use std::time::Instant;

use longrein::Engine;
use longrein::sessions::{
    FileStore, ForkOptions, ListOptions, MemoryStore, MessageOptions, Sessions,
};
use longrein_bench::job::Query;
use longrein_bench::{ask, millis};

use super::sessions::write_many;
use crate::Result;
use crate::arena::{Arena, answered, reads};
use crate::report::{Row, median, table};
use crate::transcript::Transcript;

const SESSIONS: usize = 200;

pub(super) async fn each_store() -> Result {
    let arena = Arena::new(reads(50, 40)).await?;
    write_many(&arena, SESSIONS - 1)?;
    let long = Transcript::write(&arena, "Tidy the code", 20_000_000)?;
    let files = |name| FileStore::new(arena.root().join(name));
    #[cfg_attr(not(unix), expect(unused_mut, reason = "the server needs Unix"))]
    let mut stores = vec![
        ("files", Sessions::new(files("plain"))),
        ("files, with fsync", Sessions::new(files("synced").fsync(true))),
        ("memory", Sessions::new(MemoryStore::new())),
    ];
    #[cfg(unix)]
    let server = longrein_testkit::Postgres::start()?;
    #[cfg(unix)]
    if let Some(server) = &server {
        let store = longrein::sessions::PostgresStore::connect(server.url()).await?;
        stores.push(("PostgreSQL on loopback, no fsync", Sessions::new(store)));
    }

    let local = Sessions::in_config_dir(arena.config_dir());
    let infos = local.list(ListOptions::new()).await?;
    let mut rows = Vec::new();
    for (name, store) in stores {
        for info in &infos {
            store.import(&local, &info.session_id).await?;
        }
        rows.push(Row::new(name, measure(&arena, &store, &long).await?));
    }
    let columns = ["list 200", "read 20 MB", "fork it", "embedded", "CLI engine"];
    table("Stores, in ms; the last two are 50 Read turns", columns, rows);
    Ok(())
}

async fn measure(arena: &Arena, store: &Sessions, long: &Transcript) -> Result<[f64; 5]> {
    let turns = async |engine| {
        let options = arena.options(engine)?.session_store(store.clone());
        Ok(answered(50, 0)(&ask(&Query::default(), options).await?))
    };
    Ok([
        time(async || Ok(store.list(ListOptions::new()).await?.len() == SESSIONS)).await?,
        time(async || {
            let history = store.messages(&long.id, MessageOptions::new()).await?;
            Ok(history.messages.len() == long.messages.len())
        })
        .await?,
        time(async || Ok(store.fork(&long.id, ForkOptions::new()).await? != long.id)).await?,
        time(async || turns(Engine::Embedded).await).await?,
        time(async || turns(Engine::Cli).await).await?,
    ])
}

/// The median time of `work`, which says whether its result is right.
async fn time(work: impl AsyncFn() -> Result<bool>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..3 {
        let began = Instant::now();
        work().await?.then_some(()).ok_or("a store gave a wrong result")?;
        times.push(millis(began));
    }
    Ok(median(times))
}
