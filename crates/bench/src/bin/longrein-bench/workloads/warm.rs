//! How soon the CLI engine answers, with and without a pool.

use std::time::{Duration, Instant};

use longrein::{Claim, Engine, Message, Pool, PoolOptions, Query, query};
use longrein_bench::millis;

use crate::Result;
use crate::arena::{ANSWER, Arena};
use crate::report::{Row, median, table};

pub(super) async fn to_the_result() -> Result {
    let arena = Arena::new([]).await?;
    let options = arena.options(Engine::Cli)?;
    let pool = Pool::start(options.clone(), PoolOptions::new().sessions(1).spares(1)).await?;

    let mut rounds = Vec::new();
    for _ in 0..9 {
        let claimed = async { Ok(pool.claim(Claim::new(arena.cwd())).await?.query("go")) };
        rounds.push([
            time(&arena, query("go", options.clone())).await?,
            time(&arena, pool.query("go")).await?,
            time(&arena, claimed).await?,
        ]);
    }
    let [cold, session, spare] =
        [0, 1, 2].map(|way| [0, 1].map(|end| median(rounds.iter().map(|round| round[way][end]))));
    let rows = [
        Row::reference("cold", cold),
        Row::new("pooled session", session),
        Row::new("pooled spare", spare),
    ];
    table("A query on the CLI engine", ["request ms", "result ms"], rows);
    Ok(())
}

/// The times to the first request and to the result.
async fn time(
    arena: &Arena,
    start: impl Future<Output = longrein::Result<Query>>,
) -> Result<[f64; 2]> {
    // The pool refills, and its new engine falls quiet.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let began = Instant::now();
    let mut run = start.await?;
    while !matches!(run.next().await.transpose()?, Some(Message::Result(_)) | None) {}
    let result = millis(began);
    let done = run.finish().await?;
    let request =
        arena.api.last_request().filter(|_| done.text() == ANSWER).ok_or("a wrong answer")?;
    Ok([(request.received_at() - began).as_secs_f64() * 1e3, result])
}
