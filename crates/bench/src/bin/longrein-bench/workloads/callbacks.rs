//! Turns that each go through the host's own code.

use longrein_bench::job::{Job, Query, Run};
use longrein_testkit::Reply;
use serde_json::json;

use crate::Result;
use crate::arena::{Arena, answered};
use crate::contender::Contender;

const ECHO: &str = "mcp__bench__echo";

pub(super) async fn round_trips() -> Result {
    let allowed = Query { echo: true, allowed_tools: vec![ECHO.into()], ..Query::default() };
    let gated = Query { echo: true, hook: true, approve: true, ..Query::default() };
    for (title, calls, bytes, query, each) in [
        ("30 calls of an in-process tool", 30, 20, allowed, 1),
        ("The same, each with a hook and an approval", 30, 20, gated.clone(), 3),
        ("10 such calls with 20 KB of input and output", 10, 20_000, gated, 3),
    ] {
        let text = "word,".repeat(bytes / 5);
        let arena = Arena::new(vec![Reply::tool(ECHO, json!({ "text": text })); calls]).await?;
        let echoed = |run: &Run| run.tool_results.iter().all(|result| result.contains(&text));
        let check = |run: &Run| answered(calls, calls * each)(run) && echoed(run);
        arena.race(title, Contender::ALL, &Job::new(2, query), &check).await?;
    }
    Ok(())
}
