//! What a session costs while it waits for its next prompt.

use longrein::{Client, Options};
use longrein_bench::job::{Job, Work};
use longrein_bench::usage;
use longrein_testkit::{Reply, pinned_cli};

use crate::Result;
use crate::arena::Arena;
use crate::contender::Contender;
use crate::report::{Row, table};

const TURNS: usize = 10;
const SESSIONS: usize = 2000;

pub(super) async fn waiting_sessions() -> Result {
    // The last answer comes only to a request that holds all the earlier ones.
    let answer = |turn| format!("Paragraph {turn} of an ordinary answer. ").repeat(30);
    let arena = Arena::new((1..=TURNS).map(answer).map(Reply::text)).await?;

    // Under any SDK, a session on Claude Code is that process. Its shared pages are left out.
    let options = Options::new().cwd(arena.cwd()).env_clear().envs(arena.env());
    let client = Client::connect(options.cli_path(pinned_cli()?)).await?;
    for _ in 0..TURNS {
        client.send("go").await?.finish().await?;
    }
    let process = client.initialization_result().pid.ok_or("the engine gave no process id")?;
    let official = usage::megabytes(&process.to_string(), "smaps_rollup", "Private_Dirty")?;
    client.close().await?;

    let job = Job { at_once: 8, ..Job::new(SESSIONS, Work::Converse { turns: TURNS }) };
    let sample = arena.run(Contender::Embedded, &job, &|run| run.text == answer(TURNS)).await?;
    let all = sample.of_hosts(|host| host.peak_mb);
    let rows = [
        Row::reference("Claude Code", [official]),
        Contender::Embedded.row([all / SESSIONS as f64]),
    ];
    table("A waiting session of ten turns", ["MB"], rows);
    println!("  {SESSIONS} embedded sessions take {all:.0} MB in all");
    Ok(())
}
