//! Shell commands as tasks.

use std::pin::pin;
use std::time::Duration;

use longrein_protocol::{TaskStarted, TaskStatus};
use longrein_tools::{BackgroundCommand, CommandHandle, Ending, Outcome};
use tokio_util::sync::CancellationToken;

use super::{Report, Task};
use crate::tool::CallContext;
use crate::wire::record;

/// A command that ends sooner than this is never shown as a task.
const LISTED_AFTER: Duration = Duration::from_secs(2);

pub(super) const ENDS_WITH_SUBAGENT: &str = "Your background commands are stopped when you give \
    your final answer. If you need the result of one, wait for it first.";

/// Runs a command, which heeds `cancel`, and goes on watching it if it moves to the background.
pub(crate) async fn run_command(
    call: &CallContext,
    handle: CommandHandle,
    cancel: &CancellationToken,
    run: impl Future<Output = Outcome>,
) -> Outcome {
    let (mut run, mut task) = (pin!(run), None);
    let mut outcome = match tokio::time::timeout(LISTED_AFTER, &mut run).await {
        Ok(outcome) => outcome,
        Err(_) => {
            let stop = &task.insert(start(call, &handle)).stop;
            match stop.run_until_cancelled(&mut run).await {
                Some(outcome) => outcome,
                None => {
                    cancel.cancel();
                    run.await
                }
            }
        }
    };
    if let Some(command) = outcome.background.take() {
        call.scope.session.detach(|entry| entry.info.task_id == handle.id);
        handle.detach.cancel();
        let task = task.unwrap_or_else(|| start(call, &handle));
        if call.scope.subagent.is_some() {
            call.scope.notes.lock().push(ENDS_WITH_SUBAGENT.to_owned());
        }
        tokio::spawn(async move {
            task.stop.run_until_cancelled(command.wait()).await;
            task.finish(conclude(&command).await);
        });
    } else if let Some(task) = task {
        let status = match outcome.is_error {
            true if cancel.is_cancelled() => TaskStatus::Stopped,
            true => TaskStatus::Failed,
            false => TaskStatus::Completed,
        };
        let summary = handle.description;
        task.finish(Report { status, summary, is_known: true, ..Report::default() });
    }
    outcome
}

pub(super) fn start(call: &CallContext, handle: &CommandHandle) -> Task {
    let info = record!(TaskStarted {
        task_id: handle.id.clone(),
        description: handle.description.clone(),
    });
    Task::start(call, info, Some(handle.command.clone()), handle.detach.clone())
}

/// Stops the command if it is still running, and says how it ended.
pub(super) async fn conclude(command: &BackgroundCommand) -> Report {
    let (status, summary) = match command.stop().await {
        Ending::Exited(code) => (
            if code == 0 { TaskStatus::Completed } else { TaskStatus::Failed },
            format!("The command ended with exit code {code}."),
        ),
        Ending::Stopped => (TaskStatus::Stopped, "The command was stopped.".to_owned()),
        Ending::Failed(reason) => (TaskStatus::Failed, reason),
    };
    Report { status, summary, output_file: command.output_file().into(), ..Report::default() }
}
