//! The Bash tool.

mod background;
mod capture;
mod mounts;
mod placeholder;
mod running;
mod sandbox;
mod seccomp;

use std::fmt::Write as _;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use longrein_protocol::TaskId;
use longrein_protocol::tool::{BashInput, BashOutput};
use tokio_util::sync::CancellationToken;

pub use background::{BackgroundCommand, Lines};
pub use running::Ending;
pub use sandbox::{Sandbox, SandboxError};

use self::capture::Capture;
use self::running::Running;
use crate::outcome::{Failure, Result, fail, record};
use crate::{Access, Guard, Outcome, Workspace, limits};

#[derive(Debug)]
pub(crate) struct Bash {
    input: BashInput,
    cwd: PathBuf,
    sandbox: Option<Sandbox>,
    id: TaskId,
    detach: CancellationToken,
}

/// A command as a task, known before it runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CommandHandle {
    /// The id that it has in the background.
    pub id: TaskId,
    /// The command.
    pub command: String,
    /// What the model says that it does, or else the command.
    pub description: String,
    /// Cancelling this moves it to the background, if the workspace allows that.
    pub detach: CancellationToken,
}

impl Bash {
    pub(crate) fn new(workspace: &Workspace, input: BashInput) -> Result<Self> {
        let config = workspace.config();
        if input.command.len() > limits::COMMAND {
            fail!("The command is over {} bytes. Use Write for long text.", limits::COMMAND);
        }
        if input.command.contains('\0') {
            fail!("A command cannot hold a zero byte.");
        }
        if input.run_in_background == Some(true) && !config.background {
            fail!("Background commands are turned off in this session.");
        }
        let cwd = workspace.cwd();
        if !cwd.is_dir() {
            workspace.set_cwd(config.cwd.clone());
            fail!(
                "The working directory {} is gone, so the command was not run. The next one \
                 starts in {}.",
                cwd.display(),
                config.cwd.display()
            );
        }
        let sandbox = config.sandbox.clone().filter(|sandbox| sandbox.covers(&input));
        let id = format!("b{:012x}", uuid::Uuid::new_v4().as_u64_pair().0 >> 16).into();
        Ok(Self { input, cwd, sandbox, id, detach: CancellationToken::new() })
    }

    pub(crate) fn handle(&self) -> CommandHandle {
        let command = self.input.command.clone();
        let description = self.input.description.clone().unwrap_or_else(|| command.clone());
        CommandHandle { id: self.id.clone(), command, description, detach: self.detach.clone() }
    }

    pub(crate) fn access(&self) -> Access {
        let (command, cwd) = (self.input.command.clone(), self.cwd.clone());
        Access::Shell { command, cwd, sandboxed: self.sandbox.is_some() }
    }

    pub(crate) async fn run(
        self,
        workspace: &Workspace,
        guard: Arc<dyn Guard>,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        let capture = Capture::new(&workspace.output_dir(), self.id.clone());
        let command = &self.input.command;
        let sandbox = self.sandbox.clone().map(|sandbox| (sandbox, Arc::clone(&guard)));
        let running = Running::start(command, &self.cwd, workspace.env(), sandbox, capture).await;
        let mut running = running.map_err(|e| Failure(format!("Cannot start the shell: {e}")))?;
        if self.input.run_in_background == Some(true) {
            return self.detach(running, None).await;
        }
        let timeout = self.input.timeout.filter(|&ms| ms > 0).map(Duration::from_millis);
        let config = workspace.config();
        let timeout = timeout.unwrap_or(config.default_timeout).min(config.max_timeout);
        let timeout_ms = timeout.as_millis() as u64;
        let pause = async {
            tokio::select! {
                () = tokio::time::sleep(timeout) => {}
                () = self.detach.cancelled(), if config.background => {}
            }
        };
        let problem = match running.drive(cancel, pause).await {
            None if config.background => {
                let timed_out = (!self.detach.is_cancelled()).then_some(timeout_ms);
                return self.detach(running, timed_out).await;
            }
            None => {
                running.stop().await;
                format!("The command was ended after its timeout of {timeout_ms} ms.")
            }
            Some(Ending::Exited(0)) => {
                let note =
                    running.final_directory().and_then(|cwd| follow(workspace, &*guard, cwd));
                return Ok(self.finished(&running.capture, None, note));
            }
            Some(Ending::Exited(1)) if let Some(meaning) = meaning_of_exit_one(command) => {
                return Ok(self.finished(&running.capture, Some(meaning), None));
            }
            Some(Ending::Exited(code)) => format!("Exit code {code}"),
            Some(Ending::Stopped) => "The command was interrupted.".into(),
            Some(Ending::Failed(reason)) => reason,
        };
        let mut text = format!("{problem}\n{}", running.capture.shown()).trim_end().to_owned();
        if self.sandbox.is_some() {
            text.push_str("\n[It ran in a sandbox, which restricts files and the network.]");
        }
        Err(Failure(text))
    }

    fn output(&self) -> BashOutput {
        let dangerously = self.input.dangerously_disable_sandbox;
        record!(BashOutput { is_image: false, dangerously_disable_sandbox: dangerously })
    }

    fn finished(&self, capture: &Capture, meaning: Option<&str>, note: Option<String>) -> Outcome {
        let mut text = capture.shown();
        if text.is_empty() {
            text = format!("[{}]", meaning.unwrap_or("No output"));
        }
        let mut output = self.output();
        output.stdout = capture.head();
        output.stderr = note.unwrap_or_default();
        output.return_code_interpretation = meaning.map(str::to_owned);
        output.persisted_output_path = capture.file().map(Into::into);
        output.persisted_output_size = capture.file().map(|_| capture.size());
        Outcome::text(text + &output.stderr, output)
    }

    async fn detach(&self, running: Running, timed_out_after_ms: Option<u64>) -> Result<Outcome> {
        let command = BackgroundCommand::adopt(running).await;
        let command = command.map_err(|e| Failure(format!("Cannot save the output: {e}")))?;
        let mut text = String::new();
        if let Some(ms) = timed_out_after_ms {
            _ = write!(text, "The command has not finished after {ms} ms. ");
        }
        let (id, file) = (command.id(), command.output_file().display());
        _ = write!(text, "It is running in the background as task {id}, and writes to {file}");
        let mut output = self.output();
        output.background_task_id = Some(id.clone());
        output.backgrounded_by_user = self.detach.is_cancelled().then_some(true);
        output.timed_out_after_ms = timed_out_after_ms;
        Ok(Outcome { background: Some(command), ..Outcome::text(text, output) })
    }
}

/// Moves the workspace to where a command ended. If it may not stay there, says so.
fn follow(workspace: &Workspace, guard: &dyn Guard, cwd: PathBuf) -> Option<String> {
    let (home, may_stay) = if workspace.follows_cd {
        let home = workspace.config().cwd.clone();
        let is_inside = cwd.starts_with(&home) || guard.is_additional_directory(&cwd);
        (home, is_inside)
    } else {
        (workspace.cwd(), cwd == workspace.cwd())
    };
    workspace.set_cwd(if may_stay { cwd } else { home.clone() });
    (!may_stay).then(|| format!("\nShell cwd was reset to {}", home.display()))
}

/// Some programs exit with 1 to give an answer. This only picks the wording of a result, so a
/// rough look at the last command is enough.
fn meaning_of_exit_one(command: &str) -> Option<&'static str> {
    let mut quote = None;
    let separates = |c: char| {
        match quote {
            Some(open) if open == c => quote = None,
            None if matches!(c, '\'' | '"') => quote = Some(c),
            _ => {}
        }
        quote.is_none() && matches!(c, ';' | '\n' | '|')
    };
    let last = command.trim_end_matches([';', ' ', '\n']).split(separates).last()?;
    // In `a && b` either may have failed, though a failed `cd` shows in the output.
    let mut programs = last.split("&&").filter_map(|part| part.split_whitespace().next());
    let program = programs.find(|&program| program != "cd")?;
    match program {
        _ if programs.next().is_some() => None,
        "grep" | "egrep" | "fgrep" | "rg" => Some("No matches found"),
        "diff" | "cmp" => Some("Files differ"),
        "find" => Some("Some paths could not be searched"),
        "test" | "[" | "[[" => Some("Condition is false"),
        _ => None,
    }
}
