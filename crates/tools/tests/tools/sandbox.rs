//! These need bubblewrap.

use std::net::TcpListener;

use longrein_tools::{Access, Environment, Sandbox, SandboxError, Tool};
use serde_json::{Value, json};

use crate::Desk;
use crate::shell::{Lifeline, STUBBORN};

async fn enter(desk: &mut Desk, mut settings: Value) -> Result<(), SandboxError> {
    settings["enabled"] = true.into();
    let settings = serde_json::from_value(settings).unwrap();
    let sandbox = Sandbox::start(&settings, &desk.path(""), &[], &Environment::default()).await?;
    desk.configure(|config| config.sandbox = sandbox);
    Ok(())
}

#[tokio::test]
async fn file_rules_hold() {
    let mut desk = Desk::new();
    for name in ["../outside/a", "../open/a", "locked/a", "secret/a", "secret/b", ".git/config"] {
        desk.put(name, "text");
    }
    let rules = json!({
        "allowWrite": ["../open"], "denyWrite": ["locked/**", "missing/a"],
        "denyRead": ["secret"], "allowRead": ["secret/b", "../outside"],
    });
    enter(&mut desk, json!({ "filesystem": rules })).await.unwrap();
    for allowed in ["touch a ../open/a", "mktemp", "cat ../outside/a secret/b locked/a"] {
        desk.stdout(allowed).await;
    }
    for forbidden in [
        "touch ../outside/a",
        "touch locked/a",
        "mkdir -p missing/a",
        "touch .git/config",
        "touch .git/commondir",
        "mv .git moved",
        "cat secret/a",
        "touch secret/new",
        "umount secret",
    ] {
        assert!(desk.bash(forbidden).await.is_error, "{forbidden}");
    }
    desk.stdout("cd locked").await;
    assert_eq!(desk.workspace.cwd(), desk.path("locked"));
}

#[tokio::test]
async fn a_reserved_name_stays_locked_until_the_last_command_ends() {
    let mut desk = Desk::new();
    enter(&mut desk, json!({})).await.unwrap();
    let command = "until [ -e go ]; do sleep 0.01; done; mkdir -p .claude/planted";
    let input = json!({ "command": command, "run_in_background": true });
    let background = desk.call(Tool::Bash, input).await.background.unwrap();
    desk.stdout("true").await;
    desk.put("go", "");
    assert_eq!(background.wait().await, longrein_tools::Ending::Exited(1));
    assert_eq!(desk.path("").read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn the_pointer_of_a_worktree_is_locked() {
    let mut desk = Desk::new();
    desk.put(".git", "gitdir: ../main");
    enter(&mut desk, json!({})).await.unwrap();
    desk.stdout("! echo planted >.git && ! rm .git").await;
}

#[tokio::test]
async fn git_can_be_opened_without_its_hooks_and_configuration() {
    let mut desk = Desk::new();
    desk.put(".git/config", "");
    enter(&mut desk, json!({ "filesystem": { "allowWrite": [".git"] } })).await.unwrap();
    desk.stdout("touch .git/index").await;
    for forbidden in ["touch .git/config", "mkdir -p .git/hooks/a", "mv .git moved"] {
        assert!(desk.bash(forbidden).await.is_error, "{forbidden}");
    }
}

#[tokio::test]
async fn the_network_is_off_unless_it_is_opened() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("echo >/dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    let unix_socket = "perl -e 'socket(S, 1, 1, 0) or die'";
    let open = json!({ "allowedDomains": ["*"], "allowAllUnixSockets": true });
    for (network, fails) in [(json!({}), true), (open, false)] {
        let mut desk = Desk::new();
        enter(&mut desk, json!({ "network": network })).await.unwrap();
        assert_eq!(desk.bash(&connect).await.is_error, fails);
        assert_eq!(desk.bash(unix_socket).await.is_error, fails);
    }
}

#[tokio::test]
async fn leaving_the_sandbox_is_reported() {
    let mut desk = Desk::new();
    for (may_leave, command, asks, expected) in [
        (true, "touch a", false, false),
        (true, "touch a; ls", false, true),
        (true, "touché", false, true),
        (true, "ls", true, false),
        (false, "ls", true, true),
    ] {
        let settings =
            json!({"excludedCommands": ["touch *"], "allowUnsandboxedCommands": may_leave});
        enter(&mut desk, settings).await.unwrap();
        let input = json!({ "command": command, "dangerouslyDisableSandbox": asks });
        let call = desk.prepare(Tool::Bash, input).await.unwrap();
        assert!(matches!(call.access(), Access::Shell { sandboxed, .. } if *sandboxed == expected));
    }
}

#[tokio::test]
async fn stopping_reaches_even_a_daemon() {
    let mut desk = Desk::new();
    enter(&mut desk, json!({})).await.unwrap();
    let mut lifeline = Lifeline::new(&desk).await;
    let command = format!("(setsid {STUBBORN} &); sleep 300");
    let input = json!({ "command": command, "run_in_background": true });
    let background = desk.call(Tool::Bash, input).await.background.unwrap();
    assert!(lifeline.next_byte().await.is_some());
    background.stop().await;
    assert_eq!(lifeline.next_byte().await, None);
}

#[tokio::test]
async fn what_cannot_be_had_fails_at_the_start() {
    let mut desk = Desk::new();
    for settings in [
        json!({ "network": { "allowedDomains": ["example.com"] } }),
        json!({ "filesystem": { "denyRead": ["*.key"] } }),
        json!({ "credentials": {} }),
    ] {
        assert!(matches!(enter(&mut desk, settings).await, Err(SandboxError::Unsupported(_))));
    }
    for bwrap in ["/missing", "/bin/false"] {
        let started = enter(&mut desk, json!({ "bwrapPath": bwrap })).await;
        assert!(matches!(started, Err(SandboxError::Unavailable(_))));
    }
}
