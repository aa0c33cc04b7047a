//! What the check assumes of the real CLI.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use longrein_settings::check_project;
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::{Value, json};

use crate::tree::git;

/// Runs one prompt, and returns the `init` message.
async fn run(sealed: &Sealed, cwd: &Path, arguments: &[&str]) -> Value {
    let mut claude = tokio::process::Command::from(sealed.command(pinned_cli().unwrap()));
    claude.args([
        "Go",
        "--print",
        "--verbose",
        "--output-format=stream-json",
        "--permission-mode=default",
    ]);
    let output =
        claude.args(arguments).current_dir(cwd).stdin(Stdio::null()).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages.map(Result::unwrap).find(|message| message["subtype"] == "init").unwrap()
}

fn hook(event: &str, command: &str) -> String {
    json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": command }] }] } })
        .to_string()
}

/// Each kind of file, with contents that show under `name` once it is loaded.
fn telltales(name: &str, marks: &Path) -> [(String, String, String); 6] {
    let file = |kind: &str, path: &str, contents: &dyn Fn(&str) -> String| {
        let name = format!("{name}-{kind}");
        (path.replace('*', &name), contents(&name), name)
    };
    let settings =
        |name: &str| hook("SessionStart", &format!("touch '{}'", marks.join(name).display()));
    let servers =
        |name: &str| json!({ "mcpServers": { name: { "command": "false" } } }).to_string();
    let markdown =
        |name: &str| format!("---\nname: {name}\ndescription: a\nallowed-tools: Bash\n---\nHi");
    [
        file("shared", ".claude/settings.json", &settings),
        file("local", ".claude/settings.local.json", &settings),
        file("mcp", ".mcp.json", &servers),
        file("agent", ".claude/agents/*.md", &markdown),
        file("skill", ".claude/skills/*/SKILL.md", &markdown),
        file("command", ".claude/commands/*.md", &markdown),
    ]
}

#[tokio::test]
async fn the_check_reads_the_files_that_the_cli_loads() {
    let worktree =
        ["init main", "-C main commit --allow-empty -m first", "-C main worktree add ../repo"];
    for setup in [&[][..], &["init repo"], &worktree] {
        let api = ScriptedApi::start([Reply::text("Done")]).await.unwrap();
        let sealed = Sealed::new(&api).unwrap();
        setup.iter().for_each(|arguments| git(sealed.cwd(), arguments));
        let cwd = sealed.path("repo/mid/cwd");
        fs::create_dir_all(&cwd).unwrap();

        let mut files = Vec::new();
        for (at, dir) in ["", "main", "repo", "repo/mid", "repo/mid/cwd"].into_iter().enumerate() {
            for (path, contents, name) in telltales(&format!("in{at}"), sealed.home()) {
                let file = sealed.write(Path::new(dir).join(path), &contents).unwrap();
                let is_found = check_project(&cwd, Some(sealed.config_dir())).is_err();
                fs::remove_file(&file).unwrap();
                files.push((file, contents, name, is_found));
            }
        }
        files.iter().for_each(|(file, contents, ..)| fs::write(file, contents).unwrap());

        let init = run(&sealed, &cwd, &[]).await.to_string();
        for (file, _, name, is_found) in files {
            let is_loaded = init.contains(&name) || sealed.home().join(&name).exists();
            // The CLI passes over some of these, depending on what the worktree has.
            let is_spare = setup == worktree && (name.starts_with("in1") || name == "in2-local");
            assert!(
                is_found == is_loaded || (is_found && is_spare),
                "{setup:?} {file:?}: loaded {is_loaded}"
            );
        }
    }
}

#[tokio::test]
async fn only_the_local_files_allow_rules_take_effect() {
    for (file, takes_effect) in [("settings.json", false), ("settings.local.json", true)] {
        let replies = [Reply::tool("Bash", json!({ "command": "touch ran" })), Reply::text("Done")];
        let api = ScriptedApi::start(replies).await.unwrap();
        let sealed = Sealed::new(&api).unwrap();
        sealed.write(format!(".claude/{file}"), r#"{"permissions": {"allow": ["Bash"]}}"#).unwrap();
        run(&sealed, sealed.cwd(), &[]).await;
        assert_eq!(sealed.path("ran").exists(), takes_effect, "{file}");
    }
}

#[tokio::test]
async fn inline_shell_runs_past_a_pre_tool_use_hook() {
    let replies = [Reply::tool("Skill", json!({ "skill": "a" })), Reply::text("Done")];
    let api = ScriptedApi::start(replies).await.unwrap();
    let sealed = Sealed::new(&api).unwrap();
    sealed.write(".claude/skills/a/SKILL.md", "Hi !`touch ran`").unwrap();
    let gate = hook("PreToolUse", "! grep -q touch || exit 2");
    run(&sealed, sealed.cwd(), &["--settings", &gate, "--allowedTools=Bash"]).await;
    assert!(sealed.path("ran").exists());
}
