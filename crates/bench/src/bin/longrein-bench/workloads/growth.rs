//! Whether time and memory grow linearly: each kind of input, large and then ten times as large.

use longrein_bench::job::{Job, Query, Run};
use longrein_testkit::Reply;
use serde_json::json;

use crate::Result;
use crate::arena::{ANSWER, Arena, ROUNDS};
use crate::contender::Contender::{self, Cli, Embedded};
use crate::report::{Row, Samples, table};
use crate::transcript::Transcript;

const LINE: &str = "A line of forty bytes, with its ending.\n";
/// In bytes, at least.
const EMPTY_REQUEST: usize = 10_000;

#[derive(Clone, Copy)]
enum Input {
    Reply,
    WrittenText,
    EditedFile,
    CommandOutput,
    Imports,
    Rules,
    Schema,
    Transcript,
}

pub(super) async fn tenfold() -> Result {
    let mut rows = Vec::new();
    for (name, contender, input, size) in [
        ("a 2 MB frame, on the CLI engine", Cli, Input::Reply, 50_000),
        ("a 2 MB event", Embedded, Input::Reply, 50_000),
        ("a 1 MB tool input", Embedded, Input::WrittenText, 25_000),
        ("an edit of a 10 MB file", Embedded, Input::EditedFile, 250_000),
        ("5 MB from a command", Embedded, Input::CommandOutput, 125_000),
        ("90 imports", Embedded, Input::Imports, 90),
        ("1,000 permission rules", Embedded, Input::Rules, 1000),
        ("a schema of 1,000 fields", Embedded, Input::Schema, 1000),
        ("resuming a 5 MB transcript", Embedded, Input::Transcript, 125_000),
    ] {
        let [cpu, memory] = cost(contender, input, size).await?;
        let [more_cpu, more_memory] = cost(contender, input, size * 10).await?;
        rows.push(Row::new(name, [cpu, more_cpu, memory, more_memory]));
    }
    table("Ten times the input", ["host CPU ms", "tenfold", "host peak MB", "tenfold"], rows);
    Ok(())
}

/// `size` counts lines, or else files, rules or fields.
async fn cost(contender: Contender, input: Input, size: usize) -> Result<[f64; 2]> {
    let mut samples = Samples::default();
    for _ in 0..ROUNDS {
        let arena = Arena::new(script(input, size)).await?;
        let job = Job::new(1, prepare(&arena, input, size)?);
        samples
            .extend(arena.run(contender, &job, &|run| is_right(&arena, input, size, run)).await?);
    }
    Ok([samples.of_hosts(|host| host.cpu_ms), samples.of_hosts(|host| host.peak_mb)])
}

fn is_right(arena: &Arena, input: Input, size: usize, run: &Run) -> bool {
    let holds = |file, text: String| arena.read(file).is_ok_and(|found| found == text);
    let was_sent = |bytes_each| {
        arena.request_size().is_ok_and(|sent| sent > (EMPTY_REQUEST + size * bytes_each) as f64)
    };
    match input {
        Input::Reply => run.text == LINE.repeat(size),
        Input::WrittenText => holds("new", LINE.repeat(size)),
        Input::EditedFile => holds("old", LINE.repeat(size) + ">"),
        Input::CommandOutput => {
            matches!(&run.tool_results[..], [shown] if shown.contains("y\ny\n"))
        }
        // The first of the two commands matches the last rule.
        Input::Rules => !arena.path("denied").exists() && arena.path("allowed").exists(),
        Input::Schema => {
            was_sent(r#""field0":{"type":"string"},"#.len()) && run.tool_results.len() == 1
        }
        Input::Imports => was_sent(10 * LINE.len()) && run.text == ANSWER,
        // Most of a transcript is not for the model.
        Input::Transcript => was_sent(LINE.len() / 4) && run.text == "ok",
    }
}

fn script(input: Input, size: usize) -> Vec<Reply> {
    let bash = |command: String| Reply::tool("Bash", json!({ "command": command }));
    match input {
        Input::Reply => vec![Reply::text(LINE.repeat(size))],
        Input::WrittenText => {
            vec![Reply::tool("Write", json!({ "file_path": "new", "content": LINE.repeat(size) }))]
        }
        Input::EditedFile => vec![
            Reply::tool("Read", json!({ "file_path": "old", "limit": 1 })),
            Reply::tool(
                "Edit",
                json!({ "file_path": "old", "old_string": "<", "new_string": ">" }),
            ),
        ],
        Input::CommandOutput => vec![bash(format!("yes | head -c {}", size * LINE.len()))],
        Input::Rules => vec![bash("touch denied".into()), bash("touch allowed".into())],
        Input::Schema => vec![Reply::tool("StructuredOutput", json!({ "field0": "value" }))],
        Input::Imports | Input::Transcript => vec![],
    }
}

fn prepare(arena: &Arena, input: Input, size: usize) -> Result<Query> {
    let allowed_tools = ["Bash", "Edit", "Write"].map(String::from).into();
    let mut query = Query { allowed_tools, ..Query::default() };
    // A compaction would start the script again.
    let mut settings = json!({ "autoCompactEnabled": false });
    match input {
        Input::EditedFile => _ = arena.write("old", LINE.repeat(size) + "<")?,
        Input::Imports => {
            (0..size)
                .try_for_each(|n| arena.write(format!("{n}.md"), LINE.repeat(10)).map(drop))?;
            arena.write("CLAUDE.md", String::from_iter((0..size).map(|n| format!("@{n}.md\n"))))?;
        }
        Input::Rules => {
            let mut deny = Vec::from_iter((1..size).map(|n| format!("Bash(program{n} *)")));
            deny.push("Bash(touch denied)".into());
            settings["permissions"] = json!({ "deny": deny });
        }
        Input::Schema => query.schema_fields = size,
        Input::Transcript => {
            query.resume =
                Some(Transcript::write(arena, "Tidy", size * LINE.len())?.id.to_string());
        }
        Input::Reply | Input::WrittenText | Input::CommandOutput => {}
    }
    arena.write(arena.config_dir().join("settings.json"), settings.to_string())?;
    Ok(query)
}
