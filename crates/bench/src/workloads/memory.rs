//! What a session costs while it waits for its next prompt.

use longrein::Client;
use longrein_testkit::{Reply, ScriptedApi, Sealed};

use crate::contender::Contender;
use crate::job::Job;
use crate::report::table;
use crate::runs::checked;
use crate::warm::cli_options;
use crate::{Result, usage};

const TURNS: usize = 10;
const SESSIONS: usize = 2000;

pub(crate) async fn waiting_sessions() -> Result {
    let answer = "A paragraph of an ordinary answer. ".repeat(30);
    let api = ScriptedApi::start(vec![Reply::text(&answer); TURNS]).await?;

    // Under any SDK, a session on Claude Code is that process. Its shared pages are left out.
    let sealed = Sealed::new(&api)?;
    let client = Client::connect(cli_options(&sealed)?).await?;
    for _ in 0..TURNS {
        client.send("go").await?.finish().await?;
    }
    let process = client.initialization_result().pid.ok_or("the engine gave no process id")?;
    let official = usage::megabytes(&process.to_string(), "smaps_rollup", "Private_Dirty")?;
    client.close().await?;

    let job = Job { at_once: 8, hold_after_turns: TURNS, ..Job::queries(SESSIONS) };
    let all = checked(Contender::Embedded, &api, &job, (0, 0, answer.len())).await?.peak_mb;
    let rows =
        [(Contender::TypeScript, [official]), (Contender::Embedded, [all / SESSIONS as f64])];
    table("A waiting session of ten turns", ["MB"], &rows);
    println!("  {SESSIONS} embedded sessions take {all:.0} MB in all");
    Ok(())
}
