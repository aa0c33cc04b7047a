//! Input past the limits of `docs/limits.md`, given to an executable that has little memory.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::time::Duration;

use longrein_testkit::Reply;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::engine::ENGINE;
use crate::process::{Ended, LONGREIN, end};
use crate::support::{Scene, bash, eventually};

const MEMORY_KIB: u32 = 768 << 10;
const SETTINGS: &str = ".claude/settings.json";
const COMMAND: &str = ".claude/commands/c.md";

fn capped(scene: &Scene, program: &str, args: &[&str]) -> Command {
    let mut command = Command::from(scene.command("sh"));
    command.arg("-c").arg(format!(r#"ulimit -d {MEMORY_KIB} && exec "$0" "$@""#)).arg(program);
    // The stack of each thread counts.
    command.args(args).env("TOKIO_WORKER_THREADS", "2").kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn agent(scene: &Scene, args: &[&str]) -> Command {
    let trusting = ["run", "--engine=embedded", "--setting-sources=project"];
    let rules = ["Bash", "Edit", "NotebookEdit", "Read", "Skill", "WebFetch(domain:127.0.0.1)"];
    let mut command = capped(scene, LONGREIN, &trusting);
    command.args(rules.map(|rule| format!("--allow={rule}"))).args(args);
    command
}

async fn outcome(command: &mut Command) -> Ended {
    end(command.spawn().unwrap()).await
}

/// Makes each call in turn, and checks that its result says this.
async fn assert_results(scene: &Scene, calls: Vec<(Reply, &str)>) -> Ended {
    let (replies, expected): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    scene.api.on("[calls]", replies);
    let ended = outcome(&mut agent(scene, &["[calls]"])).await;
    assert_eq!(ended.code, 0, "{:.2000}", ended.stderr);
    let results = scene.tool_results();
    assert_eq!(results.len(), expected.len());
    for (result, part) in results.iter().zip(expected) {
        assert!(result.text.contains(part), "{part:?} is not in {:.500}", result.text);
    }
    ended
}

/// A file of 10 GiB, which takes no room on disk past its `start`.
fn huge(scene: &Scene, name: &str, start: &str) {
    let file = File::options().write(true).open(scene.write(name, start).unwrap());
    file.unwrap().set_len(10 << 30).unwrap();
}

fn read(file: &str) -> Reply {
    Reply::tool("Read", json!({ "file_path": file }))
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// The address of a server that answers with `start`, and then with `more` for as long as it can.
fn serve(kind: &'static str, start: String, more: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\n\r\n{start}")?;
        while !more.is_empty() {
            stream.write_all(more.as_bytes())?;
        }
        std::io::Result::Ok(())
    });
    url
}

#[tokio::test]
async fn configuration_stops_the_start() {
    let front_matter = |lines: String| format!("---\n{lines}\n---\nx");
    let hook = json!({ "matcher": "a.|".repeat(100_000), "hooks": [{ "type": "command", "command": "true" }] });
    let glob = "{".repeat(50_000) + &"}".repeat(50_000);
    for (file, text, cause) in [
        (SETTINGS, nested(100_000), "recursion limit"),
        (".mcp.json", nested(100_000), "recursion limit"),
        (SETTINGS, json!({ "hooks": { "Stop": [hook] } }).to_string(), "over 4096 bytes"),
        (COMMAND, front_matter("a: b\n".repeat(257)), "over 256 keys"),
        (COMMAND, front_matter(format!("a: {}", nested(200_000))), "over 256 KiB"),
        (".claude/rules/r.md", front_matter(format!("paths: '{glob}'")), "\"paths\""),
        (&format!(".claude/agents/{}a.md", "d/".repeat(17)), String::new(), "over 16 directories"),
    ] {
        let scene = Scene::new([]).await;
        scene.write(file, text).unwrap();
        outcome(&mut agent(&scene, &["go"])).await.assert_failed(1, cause);
    }
    for file in [SETTINGS, ".mcp.json", "CLAUDE.md", COMMAND, ".claude/skills/s/SKILL.md"] {
        let scene = Scene::new([]).await;
        huge(&scene, file, "");
        outcome(&mut agent(&scene, &["go"])).await.assert_failed(1, "larger than 2 MiB");
    }
}

#[tokio::test]
async fn many_files_count_together() {
    for (name, count, size, cause) in [
        (".claude/commands/#.md", 10_001, 0, "over 10000 agents"),
        (".claude/commands/#.md", 1000, 2 << 20, "over 64 MiB"),
        (".claude/skills/#/SKILL.md", 1000, 2 << 20, "over 64 MiB"),
    ] {
        let scene = Scene::new([]).await;
        let page = scene.write("page.md", "x".repeat(size)).unwrap();
        for link in (0..count).map(|n| scene.path(name.replace('#', &n.to_string()))) {
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(&page, link).unwrap();
        }
        outcome(&mut agent(&scene, &["go"])).await.assert_failed(1, cause);
    }
    for (count, size) in [(1001, 1), (3, 2 << 20)] {
        let scene = Scene::new([]).await;
        (0..count).for_each(|n| _ = scene.write(format!("{n}.md"), "x".repeat(size)).unwrap());
        scene
            .write("CLAUDE.md", String::from_iter((0..count).map(|n| format!("@{n}.md "))))
            .unwrap();
        outcome(&mut agent(&scene, &["go"])).await.assert_failed(1, "1000 files and 4 MiB");
    }
}

#[tokio::test]
async fn a_small_skill_cannot_stand_for_a_huge_one() {
    let scene = Scene::new([]).await;
    let levels = (1..12).map(|n| format!("\n  - &a{n} [{}]", format!("*a{},", n - 1).repeat(9)));
    let aliases = format!("\n  - &a0 [x]{}", String::from_iter(levels));
    let body = "$ARGUMENTS ".repeat(50_000);
    scene.write(COMMAND, format!("---\ndescription:{aliases}\n---\n{body}")).unwrap();
    let call = Reply::tool("Skill", json!({ "skill": "c", "args": "x".repeat(50_000) }));

    assert_results(&scene, vec![(call, "over 4 MiB")]).await;
    assert!(scene.last_request().body().to_string().contains("&a1 [*a0,"));
}

#[tokio::test]
async fn endless_input_is_refused() {
    let scene = Scene::new([]).await;
    let zeros = || File::open("/dev/zero").unwrap();
    outcome(agent(&scene, &["-"]).stdin(zeros())).await.assert_failed(1, "over 32 MiB");

    let engine = |flags: &[&str]| {
        let formats = ["--input-format=stream-json", "--output-format=stream-json"];
        capped(&scene, ENGINE, &[&formats, flags].concat())
    };
    outcome(engine(&[]).stdin(zeros())).await.assert_failed(1, "longer than 64 MiB");
    let deep = scene.write("deep", format!(r#"{{"type":"user","a":{}}}"#, nested(1 << 20)));
    let deep = File::open(deep.unwrap()).unwrap();
    outcome(engine(&[]).stdin(deep)).await.assert_failed(1, "recursion limit");
    let schema = format!("--json-schema={}", nested(50_000));
    outcome(&mut engine(&[&schema])).await.assert_failed(1, "recursion limit");

    huge(&scene, "huge", "");
    let prompt = r#"{"type":"user","message":{"role":"user","content":"go"}}"#;
    let prompt = scene.write("prompt", prompt).unwrap();
    for flag in ["--settings=huge", "--mcp-config=huge", "--system-prompt-file=huge"] {
        let ended = outcome(engine(&[flag]).stdin(File::open(&prompt).unwrap())).await;
        ended.assert_failed(1, "larger than 2 MiB");
    }
}

#[tokio::test]
async fn an_endless_reply_fails_the_run() {
    let scene = Scene::new([]).await;
    let filler = "x".repeat(1 << 16);
    for (more, cause) in
        [(format!(":{filler}\n"), "the reply is over"), (filler, "an event is over")]
    {
        let api = serve("text/event-stream", String::new(), more);
        let ended = outcome(agent(&scene, &["go"]).env("ANTHROPIC_BASE_URL", api)).await;
        ended.assert_failed(1, cause);
    }
}

#[tokio::test]
async fn a_call_that_nests_too_deep_leaves_a_session_that_resumes() {
    let scene = Scene::new([]).await;
    let call = |depth: usize| {
        let input: Value = serde_json::from_str(&nested(depth - 1)).unwrap();
        Reply::tool("Bash", json!({ "deep": input }))
    };
    let calls = vec![(call(100), "`command`"), (call(101), "over 100 deep")];
    let ended = assert_results(&scene, calls).await;

    let resumed = outcome(&mut agent(&scene, &["--resume", ended.session_id(), "again"])).await;
    assert_eq!(resumed.code, 0, "{resumed:?}");
}

#[tokio::test]
async fn an_endless_line_in_a_transcript_is_named_and_spoils_no_listing() {
    let scene = Scene::new([]).await;
    let ended = outcome(&mut agent(&scene, &["go"])).await;
    let (id, projects) = (ended.session_id(), scene.config_dir().join("projects"));
    let file =
        projects.read_dir().unwrap().next().unwrap().unwrap().path().join(format!("{id}.jsonl"));
    huge(&scene, file.to_str().unwrap(), &fs::read_to_string(&file).unwrap());

    let shown = outcome(&mut capped(&scene, LONGREIN, &["sessions", "show", id])).await;
    shown.assert_failed(1, "a line of over 256 MiB");
    let listed = outcome(&mut capped(&scene, LONGREIN, &["sessions", "list"])).await;
    assert!(listed.stdout.contains(id), "{listed:?}");
}

#[tokio::test]
async fn a_pipe_a_device_or_a_huge_file_is_a_tool_error_or_a_cut() {
    let scene = Scene::new([]).await;
    assert!(scene.command("mkfifo").arg("fifo").status().unwrap().success());
    for name in ["a.txt", "a.png", "a.pdf", "a.ipynb"] {
        huge(&scene, name, &"line\n".repeat(20_000));
    }
    // A whole GIF, of 65,535 pixels each way.
    let gif = b"GIF89a\xff\xff\xff\xff\x80\0\0\0\0\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    scene.write("vast.gif", gif).unwrap();
    scene.write("deep.ipynb", nested(100_000)).unwrap();
    let edit = json!({ "file_path": "a.txt", "old_string": "line", "new_string": "x" });
    let calls = vec![
        (read("fifo"), "not a regular file"),
        (read("/dev/zero"), "not a regular file"),
        (read("a.txt"), "too many to read whole"),
        (Reply::tool("Read", json!({ "file_path": "a.txt", "offset": 20_001 })), "Only the first"),
        (Reply::tool("Edit", edit), "over the limit"),
        (read("a.png"), "over the limit"),
        (read("a.pdf"), "over the limit"),
        (read("a.ipynb"), "over the limit"),
        (read("vast.gif"), "limit"),
        (read("deep.ipynb"), "recursion limit"),
    ];
    assert_results(&scene, calls).await;
}

#[tokio::test]
async fn a_notebook_repeats_no_long_text() {
    let scene = Scene::new([]).await;
    let cells = vec![json!({ "cell_type": "code" }); 2000];
    let metadata = json!({ "language_info": { "name": "x".repeat(1 << 20) } });
    let (indent, cells) = (" ".repeat(1 << 20), json!(cells));
    scene
        .write("a.ipynb", format!("{{\n{indent}\"cells\":{cells},\"metadata\":{metadata}}}"))
        .unwrap();
    let change = json!({ "notebook_path": "a.ipynb", "cell_id": "cell-0", "new_source": "1" });

    let calls = vec![(read("a.ipynb"), "cell-0"), (Reply::tool("NotebookEdit", change), "Updated")];
    assert_results(&scene, calls).await;
}

#[tokio::test]
async fn what_prints_for_ever_is_ended() {
    let scene = Scene::new([]).await;
    let hook = json!({ "matcher": "Read", "hooks": [{ "type": "command", "command": "yes" }] });
    scene.write(SETTINGS, json!({ "hooks": { "PreToolUse": [hook] } }).to_string()).unwrap();
    let in_background = Reply::tool("Bash", json!({ "command": "yes", "run_in_background": true }));
    let calls = vec![
        (bash("yes"), "printed more than"),
        (read(SETTINGS), "printed over"),
        (bash(&"x".repeat(600 << 10)), "The command is over"),
        (in_background, "background"),
    ];
    assert_results(&scene, calls).await;

    let larger = scene.command("find").arg(scene.root()).args(["-size", "+64M"]).output();
    assert_eq!(larger.unwrap().stdout, b"");
}

#[tokio::test]
async fn a_small_page_cannot_stand_for_a_huge_one() {
    let scene = Scene::new([]).await;
    let fetch = |url: String| Reply::tool("WebFetch", json!({ "url": url, "prompt": "Sum up" }));
    let page = |html: String| fetch(serve("text/html", html, String::new()));
    let left_open = format!("<p><a href='{}'>{}", "x".repeat(100_000), "<p>x".repeat(20_000));
    let table = |head: String| format!("<table><tr>{head}{}", "<tr><td>y".repeat(5000));
    let calls = vec![
        (page(left_open), "too large or too deeply nested"),
        (page(table("<th>x".repeat(5000))), "over 10000000 cells"),
        (page(table(format!("<th>{}", "x".repeat(200_000)))), ""),
        (fetch(serve("text/plain", String::new(), "x".repeat(1 << 16))), ""),
    ];
    assert_results(&scene, calls).await;
    assert!(scene.tool_results()[2..].iter().all(|result| !result.is_error));
}

#[tokio::test]
async fn no_more_than_256_subagents_run() {
    let task = json!({ "description": "Wait", "prompt": "[wait]", "run_in_background": true });
    let calls = vec![Reply::tool("Agent", task); 257].into_iter().reduce(Reply::and);
    let scene = Scene::new(calls).await;
    scene.api.on("[wait]", [Reply::text("late").delay(Duration::from_secs(600))]);
    let _running = agent(&scene, &["go"]).stderr(Stdio::null()).spawn().unwrap();

    let results = || scene.api.requests().iter().map(|r| r.tool_results()).find(|r| !r.is_empty());
    eventually("the calls have results", || results().is_some()).await;
    let refused = Vec::from_iter(results().unwrap().into_iter().filter(|result| result.is_error));
    assert!(matches!(&refused[..], [one] if one.text.contains("256 subagents")), "{refused:?}");
}
