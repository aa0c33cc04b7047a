//! How soon Claude Code answers, with and without a pool.

use longrein_bench::job::{Job, Query, Warmth};

use crate::Result;
use crate::arena::{Arena, MANY_ROUNDS, answered};
use crate::contender::Contender::{Bare, Cli, TypeScript};
use crate::report::{Row, table};

pub(super) async fn to_the_result() -> Result {
    let ways = [
        ("TypeScript SDK, cold", TypeScript, Warmth::Cold),
        ("TypeScript SDK, after startup()", TypeScript, Warmth::Session),
        ("longrein, cold", Cli, Warmth::Cold),
        ("longrein, a pool's session", Cli, Warmth::Session),
        ("longrein, a pool's spare", Cli, Warmth::Spare),
        ("no SDK, cold", Bare, Warmth::Cold),
        ("no SDK, started early", Bare, Warmth::Session),
    ];
    let entrants =
        ways.map(|(_, who, warmth)| (who, Job::new(2, Query { warmth, ..Query::default() })));
    let mut arena = Arena::new([]).await?;
    arena.rounds = MANY_ROUNDS;
    let samples = arena.take_turns(&entrants, &answered(0, 0)).await?;
    let rows = ways.iter().zip(samples).map(|(&(name, who, warmth), samples)| {
        let row =
            if (who, warmth) == (TypeScript, Warmth::Cold) { Row::reference } else { Row::new };
        row(name, [samples.of_runs(|run| run.result_ms)])
    });
    table("From a prompt to its result, on Claude Code", ["wall ms"], rows);
    Ok(())
}
