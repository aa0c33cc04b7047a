//! The file tools on large inputs, each in a whole session.

use longrein_bench::job::{Job, Query, Run};
use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::Result;
use crate::arena::{Arena, answered};
use crate::contender::Contender::{Embedded, TypeScript};
use crate::report::{Row, median, table};

const FILES: usize = 50_000;
const LINE: &str = "fn filler(argument: usize) -> usize { argument }\n";

fn allowing(tools: &[&str]) -> Query {
    Query { allowed_tools: tools.iter().map(|&name| name.into()).collect(), ..Query::default() }
}

pub(super) async fn search() -> Result {
    // Past the end of its script, this API answers with the tool's result.
    let arena = Arena::on(ScriptedApi::start([]).await?)?;
    for number in 0..FILES {
        let mark = if number % 500 == 0 { "needle\n" } else { "" };
        let path = format!("tree/{}/{}/{number}.rs", number % 50, number / 50 % 20);
        arena.write(path, LINE.repeat(60) + mark)?;
    }
    let ripgrep = which::which("rg").map_err(|error| format!("rg: {error}"))?;
    let grep = ["--hidden", "--files-with-matches"].as_slice();
    let glob = ["--hidden", "--no-ignore", "--files", "--glob"].as_slice();
    for (tool, pattern, flags, found, proof) in [
        ("Grep", "needle", grep, FILES / 500, "/49500.rs"),
        ("Grep", "filler", grep, FILES, "of 50000"),
        ("Glob", "*7.rs", glob, FILES / 10, "of 5000."),
    ] {
        arena.api.on("go", [Reply::tool(tool, json!({ "pattern": pattern, "path": "tree" }))]);
        let (job, args) = (Job::new(9, allowing(&[tool])), [flags, &[pattern, "tree"]].concat());
        let check = |run: &Run| run.text.contains(proof);
        let (mut theirs, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            theirs.push(arena.time(&ripgrep, &args, |names| names.lines().count() == found).await?);
            ours.extend(
                arena.run(Embedded, &job, &check).await?.runs.iter().map(|run| run.wall_ms),
            );
        }
        let rows = [Row::reference("ripgrep", [median(theirs)]), Embedded.row([median(ours)])];
        table(&format!("{tool} {pattern}: {found} of {FILES} files"), ["wall ms"], rows);
    }
    Ok(())
}

pub(super) async fn edit() -> Result {
    let change = |old: &str, new: &str| {
        Reply::tool("Edit", json!({ "file_path": "code.rs", "old_string": old, "new_string": new }))
    };
    for (title, lines) in [("Two edits of a 3 KB file", 30), ("Two edits of a 20 MB file", 205_000)]
    {
        let read = Reply::tool("Read", json!({ "file_path": "code.rs", "limit": 5 }));
        let arena = Arena::new([read, change("<0>", "<1>"), change("<1>", "<0>")]).await?;
        let code = format!("{0}<0>\n{0}", LINE.repeat(lines));
        arena.write("code.rs", &code)?;
        let check =
            |run: &Run| answered(3, 0)(run) && arena.read("code.rs").is_ok_and(|now| now == code);
        let job = Job::new(1, allowing(&["Edit"]));
        arena.race(title, &[TypeScript, Embedded], &job, &check).await?;
    }
    Ok(())
}
