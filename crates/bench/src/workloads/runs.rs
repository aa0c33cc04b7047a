//! Whole runs, on every contender in turn. Each run's result is checked.

use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::Result;
use crate::contender::{Contender, FILE};
use crate::job::{Job, Sample};
use crate::report::{median, table};

const ANSWER: &str = "done";

/// What each session must have seen: deltas, tool results, and the length of its answer.
type Expected = (usize, usize, usize);

pub(crate) async fn one_reply() -> Result {
    let api = ScriptedApi::start([Reply::text(ANSWER)]).await?;
    compare("A new session to its result", &api, Job::queries(7), (0, 0, ANSWER.len())).await?;

    let mut rows = Vec::new();
    for contender in [Contender::TypeScript, Contender::Embedded] {
        contender.run(&api, &Job::queries(1)).await?;
        let request = api.last_request().ok_or("no request was made")?;
        rows.push((contender, [request.body().to_string().len() as f64 / 1e3]));
    }
    table("The first request", ["KB"], &rows);
    Ok(())
}

pub(crate) async fn read_turns() -> Result {
    // Each reads another part, since Claude Code skips a read that it has just made.
    let reads =
        (1..=50).map(|line| Reply::tool("Read", json!({ "file_path": FILE, "offset": line })));
    let api = ScriptedApi::start(reads.chain([Reply::text(ANSWER)])).await?;
    compare("50 Read turns", &api, Job::queries(3), (0, 50, ANSWER.len())).await
}

pub(crate) async fn bash_turns() -> Result {
    let commands =
        (0..20).map(|n| Reply::tool("Bash", json!({ "command": format!("touch file-{n}") })));
    let api = ScriptedApi::start(commands.chain([Reply::text(ANSWER)])).await?;
    compare(
        "20 approved Bash turns",
        &api,
        Job { approve: true, ..Job::queries(3) },
        (0, 20, ANSWER.len()),
    )
    .await
}

pub(crate) async fn stream() -> Result {
    const EVENTS: usize = 200_000;
    let api = ScriptedApi::start([Reply::deltas(EVENTS, "word ")]).await?;
    let job = Job { partial_messages: true, ..Job::queries(1) };
    compare("200,000 stream events", &api, job, (EVENTS, 0, EVENTS * "word ".len())).await
}

pub(crate) async fn throughput() -> Result {
    let mut rows = Vec::new();
    for (contender, sessions, at_once) in [
        (Contender::TypeScript, 24, 4),
        (Contender::Python, 24, 4),
        (Contender::Embedded, 3000, 32),
    ] {
        let api = ScriptedApi::start([Reply::text(ANSWER)]).await?;
        let sample = checked(
            contender,
            &api,
            &Job { at_once, ..Job::queries(sessions) },
            (0, 0, ANSWER.len()),
        )
        .await?;
        rows.push((contender, [sample.wall_ms / sessions as f64]));
    }
    table("Short sessions, several at once", ["ms for each"], &rows);
    Ok(())
}

async fn compare(title: &str, api: &ScriptedApi, job: Job, expected: Expected) -> Result {
    let mut samples = Contender::ALL.map(|contender| (contender, Vec::new()));
    for _round in 0..3 {
        for (contender, samples) in &mut samples {
            samples.push(checked(*contender, api, &job, expected).await?);
        }
    }
    let rows = samples.map(|(contender, samples)| {
        let wall =
            median(samples.iter().flat_map(|sample| &sample.sessions).map(|run| run.wall_ms));
        let cpu = median(samples.iter().map(|sample| sample.cpu_ms / job.sessions as f64));
        (contender, [wall, cpu, median(samples.iter().map(|sample| sample.peak_mb))])
    });
    table(title, ["wall ms", "host CPU ms", "host peak MB"], &rows);
    Ok(())
}

pub(crate) async fn checked(
    contender: Contender,
    api: &ScriptedApi,
    job: &Job,
    expected: Expected,
) -> Result<Sample> {
    let sample = contender.run(api, job).await?;
    let seen = sample.sessions.iter().map(|run| (run.deltas, run.tool_results, run.result_chars));
    if !seen.eq(std::iter::repeat_n(expected, job.sessions)) {
        return Err(format!(
            "{} gave a wrong result: {:?}",
            contender.name(),
            sample.sessions.first()
        )
        .into());
    }
    Ok(sample)
}
