//! The file tools on large inputs, each in a whole session.

use std::collections::HashSet;

use longrein_bench::job::{Job, Query, Run};
use longrein_testkit::{Reply, ScriptedApi};
use serde_json::json;

use crate::Result;
use crate::arena::{Arena, ROUNDS, answered};
use crate::contender::Contender::{Embedded, TypeScript, TypeScriptOnEngine};
use crate::report::{Row, Samples, median, table};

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
    // A tool counts all matches, but lists only the first.
    for (tool, pattern, flags, found, listed) in [
        ("Grep", "needle", grep, FILES / 500, FILES / 500),
        ("Grep", "filler", grep, FILES, 250),
        ("Glob", "*7.rs", glob, FILES / 10, 200),
    ] {
        arena.api.on("go", [Reply::tool(tool, json!({ "pattern": pattern, "path": "tree" }))]);
        let (job, args) = (Job::new(9, allowing(&[tool])), [flags, &[pattern, "tree"]].concat());
        let matches = arena.output(&ripgrep, &args).await?;
        let matches = HashSet::<_>::from_iter(matches.lines());
        let check = |run: &Run| {
            let names = run.text.split_whitespace().filter_map(|it| Some(&it[it.find("tree/")?..]));
            let names = HashSet::from_iter(names);
            names.len() == listed
                && names.is_subset(&matches)
                && (listed == found || run.text.contains(&format!("of {found}")))
        };
        let (mut theirs, mut ours) = (Vec::new(), Samples::default());
        for _ in 0..ROUNDS {
            theirs.push(arena.time(&ripgrep, &args, |names| names.lines().count() == found).await?);
            ours.extend(arena.run(Embedded, &job, &check).await?);
        }
        let ours = Embedded.row([ours.of_runs(|run| run.wall_ms)]);
        let rows = [Row::reference("ripgrep", [median(theirs)]), ours];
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
        let arena = Arena::new([read, change("<0>", "<1>"), change("<1>", "<2>")]).await?;
        let code = |mark| format!("{0}{mark}\n{0}", LINE.repeat(lines));
        let reset = || arena.write("code.rs", code("<0>"));
        reset()?;
        let is_edited = || arena.read("code.rs").is_ok_and(|now| now == code("<2>"));
        let check = |run: &Run| answered(3, 0)(run) && is_edited() && reset().is_ok();
        let job = Job::new(1, allowing(&["Edit"]));
        arena.race(title, &[TypeScript, Embedded, TypeScriptOnEngine], &job, &check).await?;
    }
    Ok(())
}
