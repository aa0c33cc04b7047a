use std::sync::Arc;

use longrein_tools::{Ending, Tool, limits};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio_util::sync::CancellationToken;

use crate::{Desk, NoRules, assert_has, data};

#[tokio::test]
async fn output_is_merged_and_exit_codes_are_told() {
    let desk = Desk::new();
    assert_eq!(
        desk.stdout("echo ' a'; echo b >&2; echo \"it's\" '!' $#; cat").await,
        " a\nb\nit's ! 0"
    );
    assert_eq!(desk.stdout("cat <<'END'\n$HOME `x`\nEND").await, "$HOME `x`");
    assert_eq!(desk.stdout("set -x; true").await, "++ true");
    for (command, text) in [
        ("echo before; exit 37", "Exit code 37\nbefore"),
        ("set -e; false; echo after", "Exit code 1"),
        ("kill -9 $$", "Exit code 137"),
        ("false && grep x /dev/null", "Exit code 1"),
    ] {
        assert_eq!(desk.error(Tool::Bash, json!({ "command": command })).await, text);
    }
    for command in
        ["echo a | grep 'x|y'", "cd . && test -f none", "find none", "diff <(echo a) /dev/null"]
    {
        assert!(data(&desk.bash(command).await)["returnCodeInterpretation"].is_string());
    }
    let long = format!("wc -c <<'END'\n{}\nEND", "é".repeat(150_000));
    assert_eq!(desk.stdout(&long).await.trim(), "300001");
}

#[tokio::test]
async fn the_directory_is_kept_and_variables_are_not() {
    let desk = Desk::new();
    desk.stdout("mkdir sub; cd sub; export V=kept").await;
    assert_eq!(desk.stdout("pwd; echo [$V]").await, format!("{}\n[]", desk.path("sub").display()));
    desk.write("a", "relative").await;
    assert_eq!(desk.get("sub/a"), "relative");
    assert_has(&desk.bash("cd /").await.content.text(), "reset");
    assert_eq!(desk.workspace.cwd(), desk.path(""));

    desk.stdout("cd sub").await;
    std::fs::remove_dir_all(desk.path("sub")).unwrap();
    assert_has(&desk.refusal(Tool::Bash, json!({ "command": "true" })).await, "is gone");
    desk.stdout("true").await;
}

#[tokio::test]
async fn commands_get_the_sessions_variables_but_no_credentials() {
    let desk = Desk::new();
    desk.put("env", "export SOURCED=yes");
    let variables = [("ANTHROPIC_API_KEY", "dummy"), ("OWN", "1"), ("CLAUDE_ENV_FILE", "./env")];
    desk.workspace.set_env(variables.into_iter().collect());
    let env = desk.stdout("env").await;
    assert!(env.contains("OWN=1") && env.contains("SOURCED=yes"), "{env}");
    assert!(!env.contains("dummy") && !env.contains("CARGO"), "{env}");
    assert!(desk.stdout("printenv SHELL").await.ends_with("/bash"));

    desk.workspace.set_env([("SHELL", "/bin/zsh")].into_iter().collect());
    assert_eq!(desk.stdout("printenv SHELL").await, "/bin/zsh");
}

#[tokio::test]
async fn long_output_goes_to_a_file_and_endless_output_is_ended() {
    let desk = Desk::new();
    let outcome = desk.bash("seq 50000").await;
    let output = data(&outcome);
    let saved = desk.get(output["persistedOutputPath"].as_str().unwrap());
    assert!(saved.starts_with("1\n2\n") && saved.ends_with("\n50000\n"));
    assert_eq!(output["persistedOutputSize"], saved.len());
    assert!(outcome.content.text().len() < limits::COMMAND_OUTPUT + 500);
    assert_has(&desk.error(Tool::Bash, json!({ "command": "yes" })).await, "printed more than");
}

#[tokio::test]
async fn a_timeout_moves_a_command_to_the_background_or_ends_it() {
    let mut desk = Desk::new();
    let command = "echo one; until [ -e go ]; do sleep 0.01; done; printf two; exit 3";
    let input = json!({ "command": command, "timeout": 20 });
    let outcome = desk.call(Tool::Bash, input.clone()).await;
    assert_eq!(data(&outcome)["timedOutAfterMs"], 20);
    let background = outcome.background.unwrap();
    let mut lines = background.lines().await.unwrap();
    assert_eq!(lines.next().await.unwrap().unwrap(), "one");
    desk.put("go", "");
    assert_eq!(lines.next().await.unwrap().unwrap(), "two");
    assert_eq!(lines.next().await.unwrap(), None);
    assert_eq!(background.wait().await, Ending::Exited(3));
    assert_eq!(std::fs::read_to_string(background.output_file()).unwrap(), "one\ntwo");

    desk.stdout("rm go").await;
    desk.configure(|config| config.background = false);
    assert_has(&desk.error(Tool::Bash, input).await, "timeout");
}

/// A FIFO that reaches its end when the last process that holds it is gone.
pub(crate) struct Lifeline(pipe::Receiver);

impl Lifeline {
    pub(crate) async fn new(desk: &Desk) -> Self {
        desk.stdout("mkfifo lifeline").await;
        Self(pipe::OpenOptions::new().open_receiver(desk.path("lifeline")).unwrap())
    }

    pub(crate) async fn next_byte(&mut self) -> Option<u8> {
        self.0.read_u8().await.ok()
    }
}

/// Holds the lifeline, ignores SIGTERM, and tells when it is ready.
pub(crate) const STUBBORN: &str = "sh -c 'trap \"\" TERM; printf x; sleep 300' >lifeline";

#[tokio::test]
async fn cancelling_ends_the_whole_tree() {
    let wrappers: &[_] =
        if cfg!(target_os = "linux") { &["", "timeout 300", "setsid"] } else { &[""] };
    for wrapper in wrappers {
        let desk = Desk::new();
        let mut lifeline = Lifeline::new(&desk).await;
        let input = json!({ "command": format!("{wrapper} {STUBBORN} & wait") });
        let call = desk.prepare(Tool::Bash, input).await.unwrap();
        let cancel = CancellationToken::new();
        let (outcome, ()) = tokio::join!(call.run(Arc::new(NoRules), &cancel), async {
            assert!(lifeline.next_byte().await.is_some());
            cancel.cancel();
        });
        assert_has(&outcome.content.text(), "interrupted");
        assert_eq!(lifeline.next_byte().await, None);
    }
}

#[tokio::test]
async fn a_background_command_ends_when_stopped_or_dropped() {
    for stop in [true, false] {
        let desk = Desk::new();
        let mut lifeline = Lifeline::new(&desk).await;
        let input = json!({ "command": STUBBORN, "run_in_background": true });
        let background = desk.call(Tool::Bash, input).await.background.unwrap();
        assert!(lifeline.next_byte().await.is_some());
        if stop {
            assert_eq!(background.stop().await, Ending::Stopped);
        } else {
            drop(background);
        }
        assert_eq!(lifeline.next_byte().await, None);
    }
}

#[tokio::test]
async fn what_a_command_leaves_behind_is_ended() {
    let desk = Desk::new();
    let mut lifeline = Lifeline::new(&desk).await;
    assert_eq!(desk.stdout("exec 3>lifeline; sleep 300 & echo done").await, "done");
    assert_eq!(lifeline.next_byte().await, None);
}
