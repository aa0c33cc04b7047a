//! The same work on each store.

use longrein::sessions::Sessions;
use longrein_bench::job::{Job, Query, Run, Store, Work};

use super::sessions::write_many;
use crate::arena::{Arena, Check, has_read, reads};
use crate::contender::Contender::{self, Cli, Embedded};
use crate::report::{Row, table};
use crate::transcript::Transcript;
use crate::{Result, roles};

#[derive(Clone, Copy)]
struct Size {
    sessions: usize,
    /// Of the longest session.
    kilobytes: usize,
    turns: usize,
}

const SIZES: [Size; 2] = [
    Size { sessions: 5, kilobytes: 100, turns: 5 },
    Size { sessions: 200, kilobytes: 20_000, turns: 50 },
];

pub(super) async fn each_store() -> Result {
    for size @ Size { sessions, kilobytes, turns } in SIZES {
        let files = |fsync| move |arena: &Arena| Store::Files { dir: arena.path("store"), fsync };
        let rows = [
            Row::new("files", measure(size, files(false)).await?),
            Row::new("files, with fsync", measure(size, files(true)).await?),
            Row::new("memory", measure(size, |_| Store::Memory).await?),
            #[cfg(unix)]
            Row::new("PostgreSQL on loopback, no fsync", {
                let server =
                    longrein_testkit::Postgres::start()?.ok_or("there is no PostgreSQL")?;
                measure(size, |_| Store::Postgres { url: server.url() }).await?
            }),
        ];
        let title = format!(
            "Stores, in ms: {sessions} sessions, one of {kilobytes} KB; {turns} Read turns"
        );
        table(&title, ["list", "read", "fork", "embedded", "CLI engine"], rows);
    }
    Ok(())
}

async fn measure(size: Size, store: impl Fn(&Arena) -> Store) -> Result<[f64; 5]> {
    let arena = Arena::new(reads(size.turns, 40)).await?;
    write_many(&arena, size.sessions - 1)?;
    let (long, store) = (Transcript::write(&arena, "Tidy", size.kilobytes * 1000)?, store(&arena));
    let local = Sessions::in_config_dir(arena.config_dir());
    roles::copy_all(&local, &roles::open(&store).await?).await?;

    let time = async |who: Contender, work: Work, check: Check<'_>| {
        let job = Job { store: Some(store.clone()), ..Job::new(3, work) };
        Result::Ok(arena.run(who, &job, check).await?.of_runs(|run| run.wall_ms))
    };
    let session = || long.id.to_string();
    let is_listed = |run: &Run| run.text.lines().count() == size.sessions;
    let is_read = |run: &Run| run.text.lines().eq(&long.messages);
    let is_forked = |run: &Run| run.text == long.messages.len().to_string();
    Ok([
        time(Embedded, Work::List, &is_listed).await?,
        time(Embedded, Work::Read { session: session() }, &is_read).await?,
        time(Embedded, Work::Fork { session: session() }, &is_forked).await?,
        time(Embedded, Query::default().into(), &has_read(size.turns, 40)).await?,
        time(Cli, Query::default().into(), &has_read(size.turns, 40)).await?,
    ])
}
