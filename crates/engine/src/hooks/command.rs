//! Hooks that are commands: the event goes to stdin, and the exit code and stdout are the answer.

use std::io;
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join3};
use longrein_process::ProcessGroup;
use longrein_protocol::JsonObject;
use longrein_protocol::hook::{CwdChanged, HookEvent, SessionEnd, SessionStart};
use longrein_settings::load;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::exit::{Exit, MAX_OUTPUT_BYTES};
use super::{Answers, DEFAULT_TIMEOUT, Failure, Handler, Reply};
use crate::agent::Scope;

const SESSION_END_TIMEOUT: Duration = Duration::from_millis(1_500);
/// How long the pipes may stay open after the exit, as they do when a daemon has inherited them.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(super) struct Command {
    pub(super) hook: load::Hook,
    /// The only kind of agent that it is for.
    pub(super) agent: Option<String>,
}

impl Handler for Command {
    fn applies(&self, input: &JsonObject, scope: &Scope) -> bool {
        self.is_due(input, scope)
    }

    fn is_always_reported(&self) -> bool {
        self.hook.event == SessionStart::NAME
    }

    fn call<'a>(&'a self, input: &'a JsonObject, scope: &'a Scope) -> BoxFuture<'a, Reply> {
        let event = input.get("hook_event_name").and_then(Value::as_str).unwrap_or_default();
        let usual = if event == SessionEnd::NAME { SESSION_END_TIMEOUT } else { DEFAULT_TIMEOUT };
        let limit = self.hook.action.timeout.and_then(|s| Duration::try_from_secs_f64(s).ok());
        let limit = limit.filter(|limit| !limit.is_zero()).unwrap_or(usual);
        Box::pin(async move {
            let group = match self.spawn(event, scope) {
                Ok(group) => group,
                Err(error) => {
                    return Err(Failure::Error(format!("it did not start: {error}"))).into();
                }
            };
            let running = run(group, format!("{}\n", json!(input)), limit);
            if self.hook.action.is_async {
                detach(running, event.to_owned(), scope);
                return Ok(json!({})).into();
            }
            let exit = running.await;
            let output =
                exit.answer(event, self.hook.action.on_failure.as_deref() == Some("block"));
            Reply { output, exit: Some(exit) }
        })
    }
}

impl Command {
    fn spawn(&self, event: &str, scope: &Scope) -> io::Result<ProcessGroup> {
        let load::Hook { action, plugin, .. } = &self.hook;
        let project = &scope.session.places.project;
        let fill = |text: &String| {
            let text = text.replace("${CLAUDE_PROJECT_DIR}", &project.to_string_lossy());
            plugin.as_ref().map(|dirs| dirs.fill(&text)).unwrap_or(text)
        };
        // A shell gets the directories only as variables, so that no path is read as code.
        let line = action.command.0.clone();
        let (program, args) = match (&action.args, action.shell.as_deref()) {
            (Some(args), _) => (fill(&line), args.0.iter().map(fill).collect()),
            (None, Some("powershell")) => ("pwsh".into(), vec!["-Command".into(), line]),
            (None, _) => {
                (if cfg!(unix) { "/bin/sh" } else { "bash" }.into(), vec!["-c".into(), line])
            }
        };
        let mut command = scope.workspace.env().command(Path::new(&program));
        let cwd = Some(scope.workspace.cwd()).filter(|cwd| cwd.is_dir());
        command.args(args).current_dir(cwd.as_ref().unwrap_or(project));
        command.env("CLAUDE_PROJECT_DIR", project).env("CLAUDECODE", "1");
        command.env("CLAUDE_CODE_SESSION_ID", scope.session.id().as_str());
        if let Some(dirs) = plugin {
            dirs.data.iter().try_for_each(std::fs::create_dir_all)?;
            command.envs(dirs.variables());
        }
        if matches!(event, SessionStart::NAME | CwdChanged::NAME) {
            command.envs([scope.new_env_file()?]);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        ProcessGroup::spawn(command)
    }
}

async fn run(mut group: ProcessGroup, input: String, limit: Duration) -> Exit {
    let (stdin, out, err) = group.take_pipes();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let feed = async move {
        if let Some(mut stdin) = stdin {
            // A hook need not read its input.
            _ = stdin.write_all(input.as_bytes()).await;
        }
    };
    let ended = timeout(limit, async {
        let mut pipes = pin!(join3(feed, keep(out, &mut stdout), keep(err, &mut stderr)));
        tokio::select! {
            _ = &mut pipes => group.wait().await,
            status = group.wait() => {
                _ = timeout(LAST_WORDS, pipes).await;
                status
            }
        }
    });
    let ended = ended.await;
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Exit {
        timed_out: ended.is_err(),
        code: ended.ok().and_then(|status| status.ok()?.code()),
        stdout: text(stdout),
        stderr: text(stderr),
    }
}

/// Closes the pipe just past the limit, which stops a command that prints for ever.
async fn keep(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    if let Some(pipe) = pipe {
        // What came before an error is all that there is.
        _ = pipe.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(kept).await;
    }
}

/// Lets a hook run on, for as long as the session does. It can add context, and decide nothing.
fn detach(running: impl Future<Output = Exit> + Send + 'static, event: String, scope: &Scope) {
    let session = Arc::clone(&scope.session);
    tokio::spawn(async move {
        let Some(exit) = session.stopped.run_until_cancelled(running).await else { return };
        let mut answers = Answers::default();
        match exit.answer(&event, false).and_then(|output| answers.add(&event, &event, output)) {
            Ok(()) => session.project.late_context.lock().extend(answers.context),
            Err(failure) => tracing::warn!(hook = event, %failure, "a hook failed"),
        }
    });
}
