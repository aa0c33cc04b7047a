//! Whole runs, on every contender in turn.

use longrein_bench::job::{Job, Query};
use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::Result;
use crate::arena::{ANSWER, Arena, answered, reads};
use crate::contender::Contender::{self, Embedded, Python, TypeScript};
use crate::report::table;

fn queries(runs: usize) -> Job {
    Job::new(runs, Query::default())
}

pub(super) async fn one_reply() -> Result {
    let (arena, check) = (Arena::new([]).await?, answered(0, 0));
    arena.race("A new session to its result", Contender::ALL, &queries(9), &check).await?;

    let mut rows = Vec::new();
    for contender in [TypeScript, Embedded] {
        arena.run(contender, &queries(1), &check).await?;
        rows.push(contender.row([arena.request_size()? / 1e3]));
    }
    table("The first request", ["KB"], rows);
    Ok(())
}

pub(super) async fn read_turns() -> Result {
    let arena = Arena::new(reads(50, 40)).await?;
    arena.race("50 Read turns", Contender::ALL, &queries(3), &answered(50, 0)).await
}

pub(super) async fn bash_turns() -> Result {
    let commands: Vec<_> = (0..20).map(|number| format!("touch file-{number}")).collect();
    let calls = commands.iter().map(|command| Reply::tool("Bash", json!({ "command": command })));
    let arena = Arena::new(calls).await?;
    let job = Job::new(3, Query { approve: true, ..Query::default() });
    arena.race("20 approved Bash turns", Contender::ALL, &job, &answered(20, 20)).await
}

pub(super) async fn stream() -> Result {
    for (title, events, runs) in [("20,000 deltas", 20_000, 3), ("200,000 deltas", 200_000, 1)] {
        let arena = Arena::new([Reply::deltas(events, "word ")]).await?;
        let job = Job::new(runs, Query { partial_messages: true, ..Query::default() });
        let text = "word ".repeat(events);
        arena
            .race(title, Contender::ALL, &job, &|run| run.deltas == events && run.text == text)
            .await?;
    }
    Ok(())
}

pub(super) async fn throughput() -> Result {
    let mut rows = Vec::new();
    for (contender, runs, at_once) in [(TypeScript, 24, 4), (Python, 24, 4), (Embedded, 5000, 32)] {
        let (arena, job) = (Arena::new([]).await?, Job { at_once, ..queries(runs) });
        let sample = arena.run(contender, &job, &answered(0, 0)).await?;
        rows.push(contender.row([sample.wall_ms / runs as f64]));
    }
    table("Short sessions, several at once", ["ms for each"], rows);
    Ok(())
}

/// Each request holds all earlier turns, so a turn's cost may grow with those bytes and no faster.
pub(super) async fn long_session() -> Result {
    for turns in [100, 1000] {
        let (arena, mut rows) = (Arena::new(reads(turns, 5)).await?, Vec::new());
        for contender in [TypeScript, Contender::Cli, Embedded] {
            let sample = arena.run(contender, &queries(1), &answered(turns, 0)).await?;
            let [wall, cpu] = [sample.wall_ms, sample.cpu_ms].map(|ms| ms / turns as f64);
            rows.push(contender.row([wall, cpu, arena.request_size()? / 1e3]));
        }
        let title = format!("A turn of a session of {turns} Read turns");
        table(&title, ["wall ms", "host CPU ms", "last KB sent"], rows);
    }
    Ok(())
}

pub(super) async fn subagents() -> Result {
    let call = |number| {
        let (name, prompt) = (format!("Part {number}"), format!("subtask {number}"));
        Reply::tool(
            "Agent",
            json!({ "description": name, "prompt": prompt, "run_in_background": false }),
        )
    };
    // Claude Code refuses more than 64 at once.
    for (count, contenders) in
        [(60, Contender::ALL), (100, &[Embedded, Contender::TypeScriptOnEngine])]
    {
        let all_at_once = (1..count).map(call).fold(call(0), Reply::and);
        let arena = Arena::on(ScriptedApi::start([all_at_once, Reply::text(ANSWER)]).await?)?;
        arena.api.on("subtask", [Reply::text("a report")]);
        let title = format!("{count} parallel subagents");
        arena.race(&title, contenders, &queries(1), &answered(count, 0)).await?;
    }
    Ok(())
}
