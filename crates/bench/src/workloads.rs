//! The work that is measured. Every run's result is checked.

use std::time::{Duration, Instant};

use longrein::{BoxError, Claim, Options, Pool, PoolOptions, Query, query};
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};

use crate::sample::{Host, Sample, median};

/// The host's cost of receiving stream events.
pub(crate) async fn stream() -> Result<(), BoxError> {
    const EVENTS: usize = 200_000;
    let hosts = take_turns(Reply::deltas(EVENTS, "word "), 5, EVENTS, EVENTS * 5).await?;
    compare("200,000 stream events: host CPU", "ms", &hosts, |sample| sample.cpu_ms);
    compare("  for each event", "µs", &hosts, |sample| sample.cpu_ms * 1e3 / EVENTS as f64);
    compare("  peak memory", "MB", &hosts, |sample| sample.peak_mb);
    Ok(())
}

/// A query from nothing to the end of its engine.
pub(crate) async fn cold() -> Result<(), BoxError> {
    let hosts = take_turns(Reply::text("four"), 21, 0, 4).await?;
    compare("cold query: wall time", "ms", &hosts, |sample| sample.wall_ms);
    compare("  host CPU", "ms", &hosts, |sample| sample.cpu_ms);
    compare("  peak memory", "MB", &hosts, |sample| sample.peak_mb);
    Ok(())
}

/// How soon the first request leaves, with and without a pool.
pub(crate) async fn warm() -> Result<(), BoxError> {
    let api = ScriptedApi::start([Reply::text("four")]).await?;
    let sealed = Sealed::new(&api)?;
    let options =
        Options::new().cli_path(pinned_cli()?).cwd(sealed.cwd()).env_clear().envs(sealed.env());
    let pool = Pool::start(options.clone(), PoolOptions::new().sessions(1).spares(1)).await?;
    let first_request = async |start: &dyn Fn() -> Starting| {
        // The pool refills, and its new engine falls quiet.
        tokio::time::sleep(Duration::from_millis(1500)).await;
        let began = Instant::now();
        let done = start().await?.finish().await?;
        let request = api.last_request().filter(|_| done.text() == "four").ok_or("wrong answer")?;
        Ok::<_, BoxError>((request.received_at() - began).as_secs_f64() * 1e3)
    };

    let mut rounds = Vec::new();
    for _ in 0..11 {
        rounds.push([
            first_request(&|| Box::pin(query("go", options.clone()))).await?,
            first_request(&|| {
                let pool = pool.clone();
                Box::pin(async move { pool.query("go").await })
            })
            .await?,
            first_request(&|| {
                let (pool, claim) = (pool.clone(), Claim::new(sealed.cwd()));
                Box::pin(async move { Ok(pool.claim(claim).await?.query("go")) })
            })
            .await?,
        ]);
    }
    let [cold, session, spare] = [0, 1, 2].map(|way| median(rounds.iter().map(|round| round[way])));
    for (name, warm) in
        [("first request: pooled session", session), ("first request: pooled spare", spare)]
    {
        println!(
            "{name:<34} warm     {warm:>8.2} ms   cold       {cold:>8.2} ms {:>7.1}x",
            cold / warm
        );
    }
    Ok(())
}

type Starting = std::pin::Pin<Box<dyn Future<Output = longrein::Result<Query>>>>;

async fn take_turns(
    reply: Reply,
    rounds: usize,
    deltas: usize,
    result_chars: usize,
) -> Result<[Vec<Sample>; 2], BoxError> {
    let api = ScriptedApi::start([reply]).await?;
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (host, samples) in [Host::Longrein, Host::TypeScript].into_iter().zip(&mut samples) {
            let sample = host.sample(&api, deltas > 0).await?;
            if (sample.deltas, sample.result_chars) != (deltas, result_chars) {
                return Err(format!("{host:?} gave a wrong result: {sample:?}").into());
            }
            samples.push(sample);
        }
    }
    Ok(samples)
}

fn compare(name: &str, unit: &str, hosts: &[Vec<Sample>; 2], figure: impl Fn(&Sample) -> f64) {
    let [ours, theirs] = hosts.each_ref().map(|samples| median(samples.iter().map(&figure)));
    println!(
        "{name:<34} longrein {ours:>8.2} {unit}   TypeScript {theirs:>8.2} {unit} {:>7.1}x",
        theirs / ours
    );
}
