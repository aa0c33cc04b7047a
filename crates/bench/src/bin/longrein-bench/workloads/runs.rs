//! Whole runs, on every contender in turn.

use longrein_bench::job::{Job, Query, Run};
use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::Result;
use crate::arena::{ANSWER, Arena, MANY_ROUNDS, ROUNDS, answered, has_read, reads};
use crate::contender::Contender::{
    self, Bare, Cli, Embedded, Python, TypeScript, TypeScriptAlone, TypeScriptOnEngine,
};
use crate::report::{Samples, table};

fn queries(runs: usize) -> Job {
    Job::new(runs, Query::default())
}

pub(super) async fn one_reply() -> Result {
    let (mut arena, check) = (Arena::new([]).await?, answered(0, 0));
    arena.rounds = MANY_ROUNDS;
    let with_floors = [Contender::ALL, &[Bare, TypeScriptAlone]].concat();
    arena.race("A new session to its result", &with_floors, &queries(9), &check).await?;
    let loaded = arena.run(Cli, &queries(0), &check).await?.of_hosts(|host| host.peak_mb);
    println!("  With no query at all, longrein's host peaks at {loaded:.1} MB");

    let mut rows = Vec::new();
    for contender in [TypeScript, Embedded] {
        arena.run(contender, &queries(1), &check).await?;
        rows.push(contender.row([arena.request_size()? / 1e3]));
    }
    table("The first request", ["KB"], rows);

    arena.use_tls().await?;
    arena
        .race("The first session of a process, by HTTPS", Contender::ALL, &queries(1), &check)
        .await
}

pub(super) async fn read_turns() -> Result {
    let arena = Arena::new(reads(50, 40)).await?;
    arena.race("50 Read turns", Contender::ALL, &queries(3), &has_read(50, 40)).await
}

pub(super) async fn bash_turns() -> Result {
    let call =
        |number| Reply::tool("Bash", json!({ "command": format!("mktemp {number}-XXXXXX") }));
    let mut arena = Arena::new((0..20).map(call)).await?;
    arena.rounds = MANY_ROUNDS;
    let job = Job::new(3, Query { approve: true, ..Query::default() });
    let made = |name: &String| std::fs::remove_file(arena.path(name.trim())).is_ok();
    let check = |run: &Run| answered(20, 20)(run) && run.tool_results.iter().all(made);
    arena.race("20 approved Bash turns", Contender::ALL, &job, &check).await?;

    // A tool's shell must outlive its command, to say where that ended.
    let alone = ["-c", "mktemp 0-XXXXXX && pwd"];
    let shell = arena.time("/bin/bash", &alone, |output| output.lines().count() == 2).await?;
    println!("  The floor, 20 such shells with no agent, is {:.0} ms", shell * 20.0);
    Ok(())
}

pub(super) async fn stream() -> Result {
    let (with_bare, hosts) = ([Contender::ALL, &[Bare]].concat(), [TypeScript, Python, Cli, Bare]);
    for (title, events, runs, contenders, cli) in [
        ("20,000 deltas", 20_000, 3, Contender::ALL, None),
        ("200,000 deltas", 200_000, 1, &with_bare, None),
        ("200,000 deltas in one burst", 200_000, 1, &hosts, Some(std::env::current_exe()?)),
    ] {
        let arena = Arena::new([Reply::deltas(events, "word ")]).await?;
        let job =
            Job { cli, ..Job::new(runs, Query { partial_messages: true, ..Query::default() }) };
        let text = "word ".repeat(events);
        arena
            .race(title, contenders, &job, &|run| run.deltas == events && run.text == text)
            .await?;
    }
    Ok(())
}

/// Each contender runs for a few seconds, with more sessions at once than there are cores.
pub(super) async fn throughput() -> Result {
    let entrants = [(TypeScript, 24), (Python, 24), (Embedded, 5000)]
        .map(|(who, runs)| (who, Job { at_once: 8, ..queries(runs) }));
    let mut all = entrants.each_ref().map(|_| Samples::default());
    for _ in 0..ROUNDS {
        for ((who, job), samples) in entrants.iter().zip(&mut all) {
            // None is slowed by the thousands of files that another has left.
            samples.extend(Arena::new([]).await?.run(*who, job, &answered(0, 0)).await?);
        }
    }
    let rows = entrants.iter().zip(all).map(|((who, job), samples)| {
        who.row([samples.of_hosts(|host| host.wall_ms / job.runs as f64)])
    });
    table("Short sessions, 8 at once", ["ms for each"], rows);
    Ok(())
}

/// Each request holds all earlier turns, so a turn's cost may grow with those bytes and no faster.
pub(super) async fn long_session() -> Result {
    for turns in [100, 1000] {
        let arena = Arena::new(reads(turns, 5)).await?;
        let contenders = [TypeScript, Cli, TypeScriptOnEngine, Embedded];
        let entrants = contenders.map(|who| (who, queries(1)));
        let samples = arena.take_turns(&entrants, &has_read(turns, 5)).await?;
        let rows = contenders.iter().zip(samples).map(|(who, samples)| {
            let totals = [samples.of_hosts(|it| it.wall_ms), samples.of_hosts(|it| it.cpu_ms)];
            who.row(totals.map(|ms| ms / turns as f64))
        });
        let title = format!("A turn of a session of {turns} Read turns");
        table(&title, ["wall ms", "host CPU ms"], rows);
        println!("  The embedded engine's last request is {:.0} KB", arena.request_size()? / 1e3);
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
    for (count, contenders) in [(60, Contender::ALL), (100, &[Embedded, TypeScriptOnEngine])] {
        let all_at_once = (1..count).map(call).fold(call(0), Reply::and);
        let arena = Arena::on(ScriptedApi::start([all_at_once, Reply::text(ANSWER)]).await?)?;
        arena.api.on("subtask", [Reply::text("a report")]);
        let title = format!("{count} parallel subagents");
        let reported = |run: &Run| run.tool_results.iter().all(|text| text.contains("a report"));
        let check = |run: &Run| answered(count, 0)(run) && reported(run);
        arena.race(&title, contenders, &queries(1), &check).await?;
    }
    Ok(())
}
