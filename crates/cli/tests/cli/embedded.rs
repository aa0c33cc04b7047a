//! `longrein run --engine embedded`, where there is no Claude Code.

use std::os::unix::fs::symlink;

use longrein_testkit::Reply;
use serde_json::json;

use crate::process::*;
use crate::support::*;

#[tokio::test]
async fn it_fixes_a_failing_test() {
    let scene = Scene::new([
        bash("sh test.sh"),
        Reply::tool("Grep", json!({ "pattern": r"add\(\)" })),
        Reply::tool("Read", json!({ "file_path": "lib/sum.sh" })),
        Reply::tool(
            "Edit",
            json!({ "file_path": "lib/sum.sh", "old_string": "$1 - $2", "new_string": "$1 + $2" }),
        ),
        bash("sh test.sh"),
        Reply::text("Fixed."),
    ])
    .await;
    scene.write("lib/sum.sh", "add() { echo $(($1 - $2)); }\n").unwrap();
    scene.write("test.sh", ". lib/sum.sh\n[ \"$(add 2 3)\" = 5 ] && echo passed\n").unwrap();
    assert!(scene.command("git").args(["init", "-q"]).status().unwrap().success());
    // The home is empty, and this is all that is on PATH.
    let bin = scene.root().join("bin");
    std::fs::create_dir(&bin).unwrap();
    symlink("/bin/sh", bin.join("sh")).unwrap();

    let mut command = tokio::process::Command::from(scene.command(LONGREIN));
    command.env("PATH", bin).args(["run", "--engine", "embedded", "Fix the failing test"]);
    command.args(["--allow", "Edit", "--allow", "Bash(sh test.sh)"]);
    let output = soon(command.kill_on_drop(true).output()).await.unwrap();

    assert!(output.status.success() && output.stdout == b"Fixed.\n", "{output:?}");
    let requests = scene.api.requests();
    let results: Vec<_> = requests[1..].iter().map(|r| r.tool_results().pop().unwrap()).collect();
    assert!(
        matches!(&results[..], [failed, found, read, edited, passed] if failed.is_error
            && found.text.contains("lib/sum.sh") && read.text.contains("$1 - $2")
            && !edited.is_error && passed.text.trim() == "passed"),
        "{results:?}"
    );
}

#[tokio::test]
async fn it_takes_no_claude_code() {
    let scene = Scene::new([]).await;
    run(&scene, &["--engine", "embedded", "go"]).await.assert_failed(1, "cli_path");
}
