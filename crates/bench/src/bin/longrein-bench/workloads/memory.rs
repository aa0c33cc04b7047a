//! What a session costs while it waits for its next prompt.

use longrein::{Client, Engine};
use longrein_bench::job::{Job, Work};
use longrein_bench::usage;
use longrein_testkit::Reply;

use crate::Result;
use crate::arena::Arena;
use crate::contender::Contender;
use crate::report::{Row, table};

const TURNS: usize = 10;
const SESSIONS: usize = 2000;

pub(super) async fn waiting_sessions() -> Result {
    let answer = "A paragraph of an ordinary answer. ".repeat(30);
    let arena = Arena::new(vec![Reply::text(&answer); TURNS]).await?;

    // Under any SDK, a session on Claude Code is that process. Its shared pages are left out.
    let client = Client::connect(arena.options(Engine::Cli)?).await?;
    for _ in 0..TURNS {
        client.send("go").await?.finish().await?;
    }
    let process = client.initialization_result().pid.ok_or("the engine gave no process id")?;
    let official = usage::megabytes(&process.to_string(), "smaps_rollup", "Private_Dirty")?;
    client.close().await?;

    let job = Job { at_once: 8, ..Job::new(SESSIONS, Work::Converse { turns: TURNS }) };
    let all = arena.run(Contender::Embedded, &job, &|run| run.text == answer).await?.peak_mb;
    let rows = [
        Row::reference("Claude Code", [official]),
        Contender::Embedded.row([all / SESSIONS as f64]),
    ];
    table("A waiting session of ten turns", ["MB"], rows);
    println!("  {SESSIONS} embedded sessions take {all:.0} MB in all");
    Ok(())
}
