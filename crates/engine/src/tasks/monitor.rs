//! The tool that tells the model of each line that a command prints.

use std::time::Duration;

use futures_util::future::BoxFuture;
use longrein_protocol::tool::{MonitorInput, read_input};
use longrein_protocol::{JsonObject, TaskStatus};
use longrein_tools::{BackgroundCommand, Tool as Kind};
use serde_json::json;
use tokio::time::{Instant, timeout, timeout_at};

use super::command::{self, ENDS_WITH_SUBAGENT};
use super::{Task, has_background};
use crate::agent::Scope;
use crate::tool::{CallContext, Invalid, Output, Prepared, Tool, definition, guard};
use crate::wire::given_fields;

const NAME: &str = "Monitor";
const DEFAULT_MS: u64 = 300_000;
const LONGEST_MS: u64 = 1_800_000;
/// Lines that come this soon after one are told together with it.
const BATCH: Duration = Duration::from_millis(200);
/// Each batch can cost a turn, so a monitor is stopped after this many, or this many bytes.
const MAX_BATCHES: usize = 200;
const MAX_BYTES: usize = 64 * 1024;

pub(crate) fn monitor_tool() -> impl Tool {
    let purpose = "Runs a shell command in the background, and tells you of each line that it \
        prints, as it comes. Use it to follow a log or a changing state, and filter (with \
        line buffering) down to the lines that you would act on, failures included. To hear \
        only that something has finished, use Bash with run_in_background.";
    let limit = format!("When it is stopped. Default {DEFAULT_MS}, at most {LONGEST_MS}.");
    let fields = json!({
        "command": { "type": "string" },
        "description": { "type": "string", "description": "What it watches, in a few words." },
        "timeout_ms": { "type": "integer", "description": limit },
    });
    Monitor(definition(NAME, purpose, fields, &["command", "description"]))
}

struct Monitor(longrein_api::Tool);

impl Tool for Monitor {
    fn name(&self) -> &str {
        NAME
    }

    fn definition(&self) -> longrein_api::Tool {
        self.0.clone()
    }

    fn is_offered(&self, scope: &Scope) -> bool {
        has_background(&scope.session.config)
    }

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(async move {
            let input = read_input::<MonitorInput>(input)?;
            let (Some(command), None) = (input.command, input.ws) else {
                return Err("Monitor needs a `command`, and cannot watch a WebSocket.".into());
            };
            let bash = given_fields(json!({
                "command": command,
                "description": input.description,
                "run_in_background": true,
            }));
            let ready = call.scope.workspace.prepare(Kind::Bash, &bash).await;
            let ready = ready.map_err(|refusal| refusal.message)?;
            let limit = input.timeout_ms.filter(|&ms| ms > 0).unwrap_or(DEFAULT_MS).min(LONGEST_MS);
            Ok(Prepared::new(ready.access().clone().into(), launch(ready, limit, call.clone())))
        })
    }
}

async fn launch(ready: longrein_tools::Call, limit_ms: u64, call: CallContext) -> Output {
    let handle = ready.command();
    let outcome = ready.run(guard(&call.scope), &call.cancel).await;
    let (Some(handle), Some(command)) = (handle, outcome.background) else {
        return Output::error(outcome.content.text());
    };
    handle.detach.cancel();
    let task = command::start(&call, &handle);
    tokio::spawn(async move {
        let relayed = timeout(Duration::from_millis(limit_ms), relay(&task, &command));
        let problem = match task.stop.run_until_cancelled(relayed).await {
            Some(Err(_)) => Some(format!("it reached its limit of {limit_ms} ms")),
            Some(Ok(relayed)) => relayed.err().map(|error| error.to_string()),
            None => None,
        };
        let mut report = command::conclude(&command).await;
        if let Some(problem) = problem {
            (report.status, report.summary) =
                (TaskStatus::Failed, format!("The monitor was stopped: {problem}."));
        }
        task.finish(report);
    });
    let mut output = Output::text(
        format!("Monitoring as task {}. You will be told what it prints; do not poll.", handle.id),
        json!({ "taskId": handle.id, "timeoutMs": limit_ms, "persistent": false }),
    );
    output.context.extend(call.scope.subagent.as_ref().map(|_| ENDS_WITH_SUBAGENT.to_owned()));
    output
}

/// Passes the command's lines on until it has ended.
async fn relay(task: &Task, command: &BackgroundCommand) -> std::io::Result<()> {
    let (mut lines, mut room) = (command.lines().await?, MAX_BYTES);
    for _ in 0..MAX_BATCHES {
        let Some(mut batch) = lines.next().await? else {
            command.wait().await;
            return Ok(());
        };
        let deadline = Instant::now() + BATCH;
        while batch.len() < room
            && let Ok(Ok(Some(line))) = timeout_at(deadline, lines.next()).await
        {
            batch.extend(["\n", &line]);
        }
        task.tell(&format!("The monitor printed:\n{batch}"));
        room = room.saturating_sub(batch.len());
        if room == 0 {
            break;
        }
    }
    Err(std::io::Error::other("it printed too much, so use a narrower filter"))
}
