//! longrein's side of a job.

use std::time::Instant;

use futures_util::{StreamExt, TryStreamExt, stream};
use longrein::{Client, Engine, Message, Options, query};

use crate::job::{Job, Run, Sample};
use crate::{Result, usage};

pub(crate) async fn run(job: Job) -> Result {
    let mut options = match &job.cli {
        Some(cli) => Options::new().cli_path(cli),
        None => Options::new().engine(Engine::Embedded),
    };
    options = options.include_partial_messages(job.partial_messages);
    if job.approve {
        options = options.can_use_tool(async |request| Ok(request.allow()));
    }

    let (began, cpu_before) = (Instant::now(), usage::cpu_ms()?);
    let sessions = stream::iter(0..job.sessions).map(async |_| match job.hold_after_turns {
        0 => Ok((one_query(options.clone()).await?, None)),
        turns => converse(options.clone(), turns).await,
    });
    let (sessions, _held): (_, Vec<_>) =
        sessions.buffer_unordered(job.at_once).try_collect().await?;
    let sample = Sample {
        sessions,
        wall_ms: millis(began),
        cpu_ms: usage::cpu_ms()? - cpu_before,
        // The peak in `getrusage` would be the parent's, which it keeps across `exec`.
        peak_mb: usage::megabytes("self", "status", "VmHWM")?,
    };
    println!("{}", serde_json::to_string(&sample)?);
    Ok(())
}

async fn one_query(options: Options) -> Result<Run> {
    let (began, mut seen) = (Instant::now(), Run::default());
    let mut run = query("go", options).await?;
    while let Some(message) = run.next().await {
        match message? {
            Message::User(user) => {
                seen.tool_results +=
                    user.tool_results().filter(|result| result.is_error != Some(true)).count();
            }
            message => seen.deltas += usize::from(message.text_delta().is_some()),
        }
    }
    let result_chars = run.finish().await?.text().len();
    Ok(Run { wall_ms: millis(began), result_chars, ..seen })
}

async fn converse(options: Options, turns: usize) -> Result<(Run, Option<Client>)> {
    let (began, mut result_chars) = (Instant::now(), 0);
    let client = Client::connect(options).await?;
    for _ in 0..turns {
        result_chars = client.send("go").await?.finish().await?.text().len();
    }
    Ok((Run { wall_ms: millis(began), result_chars, ..Run::default() }, Some(client)))
}

fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}
