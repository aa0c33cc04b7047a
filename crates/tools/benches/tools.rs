//! Times each tool, small and large, and compares the searches with `rg` if it is installed.
#![allow(clippy::print_stdout, clippy::unwrap_used, reason = "a benchmark")]

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use longrein_tools::{Guard, Tool, Workspace, WorkspaceConfig};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

struct NoRules;
impl Guard for NoRules {}

async fn median(name: &str, runs: usize, mut work: impl AsyncFnMut(usize)) {
    let mut times: Vec<Duration> = Vec::new();
    for run in 0..runs {
        let started = Instant::now();
        work(run).await;
        times.push(started.elapsed());
    }
    times.sort();
    println!("{name:<28}{:>12.2?}", times[runs / 2]);
}

fn populate(root: &Path) {
    let text = "fn filler(argument: usize) -> usize { argument }\n".repeat(60);
    for number in 0..50_000 {
        let directory = root.join(format!("tree/{}/{}", number % 50, number / 50 % 20));
        std::fs::create_dir_all(&directory).unwrap();
        let mark = if number % 500 == 0 { "needle\n" } else { "" };
        std::fs::write(directory.join(format!("{number}.rs")), text.clone() + mark).unwrap();
    }
    std::fs::write(root.join("small"), format!("{text}<0>")).unwrap();
    std::fs::write(root.join("large"), format!("{0}<0>{0}", text.repeat(3500))).unwrap();
}

#[tokio::main]
async fn main() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    populate(&root);
    let workspace = Workspace::new(WorkspaceConfig::new(&root, root.join("out")));
    let call = async |tool, input: Value| {
        let call = workspace.prepare(tool, input.as_object().unwrap()).await.unwrap();
        assert!(!call.run(Arc::new(NoRules), &CancellationToken::new()).await.is_error);
    };
    median("Read, 3 KB", 1001, async |_| call(Tool::Read, json!({"file_path": "small"})).await)
        .await;
    for (name, file, runs) in [("Edit, 3 KB", "small", 201), ("Edit, 20 MB", "large", 9)] {
        median(name, runs, async |run| {
            let (old, new) = (format!("<{run}>"), format!("<{}>", run + 1));
            call(Tool::Edit, json!({"file_path": file, "old_string": old, "new_string": new}))
                .await;
        })
        .await;
    }
    median("Bash, echo", 201, async |_| call(Tool::Bash, json!({"command": "echo"})).await).await;
    let searches = [
        (Tool::Grep, "needle", ["--hidden", "-l"].as_slice()),
        (Tool::Grep, "filler", &["--hidden", "-l"]),
        (Tool::Glob, "*7.rs", &["--hidden", "--no-ignore", "--files", "-g"]),
    ];
    for (tool, pattern, flags) in searches {
        let input = json!({"pattern": pattern, "path": "tree"});
        let name = format!("{} {pattern}, 50,000 files", tool.name());
        median(&name, 11, async |_| call(tool, input.clone()).await).await;
        let mut rg = Command::new("rg");
        if rg.args(flags).args([pattern, "tree"]).current_dir(&root).output().is_ok() {
            median("  rg", 11, async |_| assert!(rg.output().unwrap().status.success())).await;
        }
    }
}
