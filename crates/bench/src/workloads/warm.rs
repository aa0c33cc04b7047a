//! How soon the CLI engine's first request leaves, with and without a pool.

use std::time::{Duration, Instant};

use longrein::{Claim, Options, Pool, PoolOptions, Query, query};
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};

use crate::Result;
use crate::report::median;

pub(crate) fn cli_options(sealed: &Sealed) -> Result<Options> {
    Ok(Options::new().cli_path(pinned_cli()?).cwd(sealed.cwd()).env_clear().envs(sealed.env()))
}

pub(crate) async fn first_request() -> Result {
    let api = ScriptedApi::start([Reply::text("four")]).await?;
    let sealed = Sealed::new(&api)?;
    let options = cli_options(&sealed)?;
    let pool = Pool::start(options.clone(), PoolOptions::new().sessions(1).spares(1)).await?;

    let mut rounds = Vec::new();
    for _ in 0..9 {
        let claimed = async { Ok(pool.claim(Claim::new(sealed.cwd())).await?.query("go")) };
        rounds.push([
            time(&api, query("go", options.clone())).await?,
            time(&api, pool.query("go")).await?,
            time(&api, claimed).await?,
        ]);
    }
    let times = [0, 1, 2].map(|way| median(rounds.iter().map(|round| round[way])));
    println!("\n{:<36}{:>20}", "To the CLI engine's first request", "ms");
    for (name, time) in ["cold", "pooled session", "pooled spare"].into_iter().zip(times) {
        println!("  {name:<34}{time:>11.2} {:>7.1}x", times[0] / time);
    }
    Ok(())
}

async fn time(
    api: &ScriptedApi,
    start: impl Future<Output = longrein::Result<Query>>,
) -> Result<f64> {
    // The pool refills, and its new engine falls quiet.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let began = Instant::now();
    let done = start.await?.finish().await?;
    let request = api.last_request().filter(|_| done.text() == "four").ok_or("a wrong answer")?;
    Ok((request.received_at() - began).as_secs_f64() * 1e3)
}
