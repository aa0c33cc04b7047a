//! Approvals and questions, in a pseudo-terminal whose screen is emulated.

use std::path::Path;
use std::time::Duration;

use longrein_testkit::{Reply, pinned_cli};
use nix::sys::termios::{LocalFlags, tcgetattr};
use pty_process::{Command, Pty, Size};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::process::*;
use crate::support::*;

const ROWS: u16 = 24;
const COLUMNS: u16 = 80;

struct Terminal {
    pty: Pty,
    child: Child,
    emulator: vt100::Parser,
}

impl Terminal {
    fn run(scene: &Scene, args: &[&str]) -> Self {
        Self::run_on(scene, &pinned_cli().unwrap(), args)
    }

    fn run_on(scene: &Scene, cli: &Path, args: &[&str]) -> Self {
        let (pty, pts) = pty_process::open().unwrap();
        pty.resize(Size::new(ROWS, COLUMNS)).unwrap();
        let command = Command::new(LONGREIN).env_clear().envs(scene.env()).env("TERM", "xterm");
        let command = command.args(["run", "go", "--cli"]).arg(cli).args(args);
        let child = command.current_dir(scene.cwd()).kill_on_drop(true).spawn(pts).unwrap();
        let [rows, columns] = [ROWS, COLUMNS].map(|count| count.try_into().unwrap());
        Self { pty, child, emulator: vt100::Parser::new(rows, columns, 0) }
    }

    fn screen(&self) -> String {
        let contents = self.emulator.screen().contents();
        contents.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    /// Returns whether the terminal is still open.
    async fn read(&mut self) -> bool {
        let mut bytes = [0; 4096];
        let count = soon(self.pty.read(&mut bytes)).await.unwrap_or(0);
        self.emulator.process(&bytes[..count]);
        count > 0
    }

    /// The screen, once it ends in `text`.
    async fn wait_for(&mut self, text: &str) -> String {
        while !self.screen().ends_with(text) {
            assert!(self.read().await, "{text:?} never came:\n{}", self.screen());
        }
        self.screen()
    }

    /// Types `keys` at the prompt that ends in `prompt`, and returns the screen as it was then.
    async fn answer(&mut self, prompt: &str, keys: &str) -> String {
        let screen = self.wait_for(prompt).await;
        self.pty.write_all(keys.as_bytes()).await.unwrap();
        self.read().await;
        screen
    }

    /// The exit code and the last screen. The terminal must be as it was found.
    async fn end(mut self) -> (i32, String) {
        while self.read().await {}
        let mode = tcgetattr(&self.pty).unwrap().local_flags;
        assert!(mode.contains(LocalFlags::ICANON | LocalFlags::ECHO | LocalFlags::ISIG));
        assert!(!self.screen().contains("Working"), "{}", self.screen());
        (soon(self.child.wait()).await.unwrap().code().unwrap(), self.screen())
    }
}

#[tokio::test]
async fn a_command_is_allowed_or_denied() {
    let script =
        [Reply::text("First.").and(bash("touch one")), bash("touch two"), bash("touch three")];
    let scene = Scene::new(script).await;
    let mut terminal = Terminal::run(&scene, &[]);

    let screen = terminal.answer("[yes]:", "\r").await;
    assert!(screen.starts_with("First.\n● Bash touch one\n"), "{screen}");
    assert!(screen.contains("The command\n│ touch one\n"), "{screen}");
    terminal.answer("│ Bash(touch two *)\nAllow? y(es), n(o), a(lways) [yes]:", "what\r").await;
    terminal.answer("what\nAllow? y(es), n(o), a(lways) [yes]:", "y\x7fn\r").await;
    terminal.answer("│ Bash(touch three *)\nAllow? y(es), n(o), a(lways) [yes]:", "\x1b").await;

    assert_eq!(terminal.end().await.0, 0);
    assert_eq!(["one", "two", "three"].map(|name| scene.path(name).exists()), [true, false, false]);
}

#[tokio::test]
async fn always_saves_the_rule_that_it_showed() {
    let scene = Scene::new([bash("touch one"), bash("touch one")]).await;
    let mut terminal = Terminal::run(&scene, &["--setting-sources", "user"]);

    let screen = terminal.answer("[yes]:", "a\r").await;

    assert!(screen.contains("settings.local.json\n│ Bash(touch one *)\n"), "{screen}");
    assert_eq!(terminal.end().await.0, 0);
    assert!(scene.read(".claude/settings.local.json").unwrap().contains("Bash(touch one *)"));
}

#[tokio::test]
async fn the_engine_can_rule_out_always_and_a_default_of_yes() {
    let scene = Scene::new([bash("touch one")]).await;
    let flags = r#""default_to_no":true,"suppress_always_allow_rule":true"#;
    let body = format!(r#""$CLI" "$@" | sed -u 's/"subtype":"can_use_tool"/&,{flags}/'"#);
    let mut terminal = Terminal::run_on(&scene, &scene.script("wary", &body), &[]);

    terminal.answer("Allow? y(es), n(o) [no]:", "a\r").await;
    terminal.answer("a\nAllow? y(es), n(o) [no]:", "\r").await;

    assert_eq!(terminal.end().await.0, 0);
    assert!(!scene.path("one").exists());
}

#[tokio::test]
async fn changes_to_files_are_shown_as_diffs() {
    let edit = json!({ "file_path": "a.txt", "old_string": "one\nteh", "new_string": "one\nthe" });
    let scene = Scene::new([
        Reply::tool("Read", json!({ "file_path": "a.txt" })),
        Reply::tool("Edit", edit),
        Reply::tool("Write", json!({ "file_path": "a.txt", "content": format!("one\n{HOSTILE}") })),
    ])
    .await;
    scene.write("a.txt", "one\nteh\n").unwrap();
    let mut terminal = Terminal::run(&scene, &[]);

    terminal.answer("│  one\n│ -teh\n│ +the\nAllow? y(es), n(o) [yes]:", "y\r").await;
    let diff = format!("│  one\n│ -the\n│ +{ESCAPED}\nAllow? y(es), n(o) [yes]:");
    terminal.answer(&diff, "n\r").await;

    assert_eq!(terminal.end().await.0, 0);
    assert_eq!(scene.read("a.txt").unwrap(), "one\nthe\n");
}

#[tokio::test]
async fn no_part_of_a_long_command_scrolls_away_unseen() {
    let command = format!("touch hidden{}echo harmless", "\n".repeat(30));
    let scene = Scene::new([bash(&command)]).await;
    let mut terminal = Terminal::run(&scene, &[]);

    assert!(terminal.answer("n declines.", "\r").await.contains("│ touch hidden\n"));
    assert!(terminal.answer("[no]:", "\r").await.contains("│ echo harmless\n"));

    assert_eq!(terminal.end().await.0, 0);
    assert!(!scene.path("hidden").exists());
}

#[tokio::test]
async fn requests_that_come_at_once_queue_and_typing_ahead_answers_none() {
    let read = |name| Reply::tool("Read", json!({ "file_path": format!("../{name}") }));
    let scene = Scene::new([read("left").and(read("right"))]).await;
    for name in ["left", "right"] {
        scene.write(scene.root().join(name), format!("{name} secret")).unwrap();
    }
    let mut terminal = Terminal::run(&scene, &[]);

    let screen = terminal.answer("[yes]:", "y\ry\r").await;
    assert_eq!(screen.matches("wants to use").count(), 1, "{screen}");
    while terminal.screen().matches("Allow?").count() < 2 {
        assert!(terminal.read().await);
    }
    terminal.answer("[yes]:", "n\r").await;

    assert_eq!(terminal.end().await.0, 0);
    let results = scene.tool_results();
    assert_eq!(results.iter().filter(|result| result.text.contains("secret")).count(), 1);
}

#[tokio::test]
async fn a_cancelled_request_gives_the_terminal_back() {
    let scene = Scene::new([bash("touch one")]).await;
    let mut terminal = Terminal::run(&scene, &[]);
    terminal.wait_for("[yes]:").await;

    interrupt(&terminal.child);

    let (code, screen) = terminal.end().await;
    assert!(code == 130 && screen.contains("[yes]: (withdrawn)\n"), "{screen}");
    assert!(!scene.path("one").exists());
}

#[tokio::test]
async fn ctrl_c_interrupts_at_a_prompt_and_at_the_spinner() {
    let stalled = Reply::text("late").delay(Duration::from_secs(3600));
    for (reply, waiting) in [(bash("touch one"), "[yes]:"), (stalled, "Working")] {
        let scene = Scene::new([reply]).await;
        let mut terminal = Terminal::run(&scene, &[]);
        terminal.answer(waiting, "\x03").await;
        assert_eq!(terminal.end().await.0, 130);
        assert!(!scene.path("one").exists());
    }
}

#[tokio::test]
async fn questions_take_a_choice_several_or_own_words() {
    let question = |text: &str, several: bool| {
        let options =
            ["Red", "Green", "Blue"].map(|l| json!({ "label": l, "description": "Nice" }));
        json!({ "question": text, "header": "Paint", "multiSelect": several, "options": options })
    };
    let questions = [question("Door?", false), question("Walls?", true), question("Roof?", false)];
    let scene =
        Scene::new([Reply::tool("AskUserQuestion", json!({ "questions": questions }))]).await;
    let mut terminal = Terminal::run(&scene, &[]);

    let screen = terminal.answer("own words:", "1 2\r").await;
    assert!(screen.contains("│ Door?\n│ 1. Red: Nice\n"), "{screen}");
    terminal.answer("1 2\nA number, or your own words:", "2\r").await;
    terminal.answer("1,2, or your own words:", "3, 1\r").await;
    terminal.answer("Nice\nA number, or your own words:", "Slate grey\r").await;

    assert_eq!(terminal.end().await.0, 0);
    let told = scene.tool_results()[0].text.replace([' ', '"'], "");
    for answer in ["Door?=Green", "Walls?=Red,Blue", "Roof?=Slategrey"] {
        assert!(told.contains(answer), "{told}");
    }
}
