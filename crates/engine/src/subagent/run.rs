//! A subagent's life, from the call to its report.

use std::sync::Arc;
use std::time::Instant;

use longrein_api::ModelOptions;
use longrein_permissions::Policy;
use longrein_protocol::hook::SubagentStart;
use longrein_protocol::tool::AgentInput;
use longrein_protocol::{Content, ContentBlock, MessageId, TaskId, TaskStarted, TaskStatus};
use longrein_sessions::Part;
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::built_in::ROLE;
use super::{Kind, MAX_RUNNING, Subagent};
use crate::agent::{Agent, Ending, Scope, Turn};
use crate::tasks::{Entry, Report, Task};
use crate::tool::{CallContext, Output};
use crate::transcript::Log;
use crate::wire::record;

/// A subagent that is ready to start.
pub(super) struct Launch {
    pub(super) call: CallContext,
    pub(super) kind: Arc<Kind>,
    pub(super) input: AgentInput,
    pub(super) policy: Policy,
    pub(super) model: ModelOptions,
    pub(super) in_background: bool,
}

impl Launch {
    /// Starts it as a task of its own, and waits until it ends or is in the background.
    pub(super) async fn run(self) -> Output {
        let (call, detach) = (self.call.clone(), CancellationToken::new());
        if call.scope.session.tasks.count(Entry::is_subagent) >= MAX_RUNNING {
            return Output::error(format!("{MAX_RUNNING} subagents are running. Wait for some."));
        }
        if self.in_background {
            detach.cancel();
        }
        let AgentInput { description, prompt, .. } = self.input.clone();
        let (agent, task) = match self.start(&detach) {
            Ok(started) => started,
            Err(error) => return Output::error(error.to_string()),
        };
        let launched = Output::text(
            format!("The subagent is working as task {}. You will be told when it ends.", task.id),
            json!({
                "status": "async_launched",
                "isAsync": true,
                "agentId": task.id,
                "description": description,
                "prompt": prompt,
                "resolvedModel": agent.scope.model().name,
                "outputFile": agent.log.transcript.path(&agent.log.part),
                "canReadOutputFile": false,
            }),
        );
        let stop = task.stop.clone();
        let mut work = tokio::spawn(live(agent, task, prompt));
        let ended = tokio::select! {
            biased;
            () = detach.cancelled() => return launched,
            ended = &mut work => ended,
            () = call.cancel.cancelled() => {
                stop.cancel();
                work.await
            }
        };
        ended.unwrap_or_else(|error| Output::error(format!("The subagent broke down: {error}")))
    }

    fn start(self, detach: &CancellationToken) -> longrein_sessions::Result<(Agent, Task)> {
        let Self { call, kind, input, policy, model, .. } = self;
        let (parent, id, depth) = (&call.scope, new_id(), call.scope.depth() + 1);
        let part = |suffix| Part::new(&format!("subagents/agent-{id}.{suffix}"));
        let (transcript, rows) = (parent.session.transcript(), part("jsonl")?);
        let metadata = json!({
            "agentType": kind.name,
            "description": input.description,
            "toolUseId": call.id,
            "spawnDepth": depth,
        });
        transcript.describe_subagent(&part("meta.json")?, &rows, metadata);

        let info = record!(TaskStarted {
            task_id: id.clone(),
            description: input.description.clone(),
            subagent_type: Some(kind.name.clone()),
            prompt: Some(input.prompt),
            spawn_depth: Some(depth),
        });
        let task = Task::start(&call, info, None, detach.clone());
        let subagent = Subagent {
            id: id.clone(),
            kind: kind.name.clone(),
            description: input.description,
            call: call.id.clone(),
            stop: task.stop.clone(),
            depth,
            detach: detach.clone(),
            began: Instant::now(),
            progress: Mutex::default(),
        };
        let (session, workspace) = (Arc::clone(&parent.session), parent.workspace.for_subagent());
        let mut scope = Scope::new(session, policy, workspace, model, Some(subagent));
        scope.kind = Some(Arc::clone(&kind));
        let log = Log { transcript, part: rows, agent: Some(id), leaf: None };
        let system: Vec<_> = kind.prompt().chain([ROLE.to_owned()]).collect();
        let mut agent = Agent::new(scope, log, &system);
        agent.max_turns = kind.definition.max_turns;
        Ok((agent, task))
    }
}

/// An `a` and 16 hexadecimal digits, as in Claude Code's transcripts.
fn new_id() -> TaskId {
    let random = MessageId::random();
    let digits = random.as_str().chars().rev().filter(char::is_ascii_hexdigit).take(16);
    std::iter::once('a').chain(digits).collect::<String>().into()
}

async fn live(mut agent: Agent, task: Task, prompt: String) -> Output {
    let (scope, mut turn) = (Arc::clone(&agent.scope), Turn::new(task.stop.clone()));
    let Some(subagent) = &scope.subagent else { return Output::error("This is no subagent.") };
    let ending = work(&mut agent, subagent, &mut turn, &prompt).await;
    let ending = ending.unwrap_or_else(|ending| ending);
    scope.session.tasks.stop(|entry| subagent.started(entry)).await;
    let stored = task.stop.run_until_cancelled(agent.log.transcript.flush()).await;
    let ending = stored.and_then(Result::err).map_or(ending, Ending::Broken);

    let (status, summary) = conclude(ending, &turn.text);
    let usage = subagent.usage();
    let data = json!({
        "status": "completed",
        "agentId": subagent.id,
        "agentType": subagent.kind,
        "prompt": prompt,
        "content": [ContentBlock::text(&summary)],
        "resolvedModel": scope.model().name,
        "totalToolUseCount": usage.tool_uses,
        "totalDurationMs": usage.duration_ms,
        "totalTokens": usage.total_tokens,
        "toolsUsed": subagent.progress.lock().tools,
        "usage": turn.usage,
    });
    let output = match status {
        TaskStatus::Completed => Output::text(&summary, data),
        _ => Output::error(&summary),
    };
    let output_file = agent.log.transcript.path(&agent.log.part);
    task.finish(Report { status, summary, output_file, usage: Some(usage), is_known: false });
    output
}

/// Runs the agent until it has answered, and has heard from the subagents that it started.
async fn work(
    agent: &mut Agent,
    subagent: &Subagent,
    turn: &mut Turn,
    prompt: &str,
) -> Result<Ending, Ending> {
    let scope = Arc::clone(&agent.scope);
    turn.unless_interrupted(agent.brief()).await?;
    match subagent.is_in_background() {
        true => agent.add_prompt(&MessageId::random(), Content::Text(prompt.to_owned())),
        false => agent.add_announced(turn, prompt.to_owned(), false),
    }
    let raised = scope.raise::<SubagentStart>(Some(&subagent.kind), || json!({}));
    turn.unless_interrupted(raised).await?.context.iter().for_each(|note| agent.add_note(note));

    let tasks = &scope.session.tasks;
    let has_news = || !scope.notes.lock().is_empty();
    let is_alone = || tasks.count(|entry| entry.is_subagent() && subagent.started(entry)) == 0;
    loop {
        let ending = agent.run(turn).await;
        if !matches!(ending, Ending::Completed) {
            return Ok(ending);
        }
        turn.unless_interrupted(tasks.wait_until(|| is_alone() || has_news())).await?;
        if !has_news() {
            return Ok(ending);
        }
    }
}

impl Subagent {
    fn started(&self, task: &Entry) -> bool {
        task.info.parent_task_id.as_ref() == Some(&self.id)
    }
}

/// The status and the report of a subagent whose last words were `text`.
fn conclude(ending: Ending, text: &str) -> (TaskStatus, String) {
    use TaskStatus::{Completed, Failed, Stopped};
    let (status, note) = match ending {
        Ending::Completed if !text.trim().is_empty() => return (Completed, text.to_owned()),
        Ending::Completed => (Completed, "ended without a report.".to_owned()),
        Ending::MaxTurns(limit) => {
            (Completed, format!("reached its limit of {limit} turns before it had finished."))
        }
        Ending::Stopped(_) => (Completed, "was ended by a hook.".to_owned()),
        Ending::Interrupted { .. } => (Stopped, "was stopped before it had finished.".to_owned()),
        Ending::BudgetSpent => (Failed, "stopped because the budget is spent.".to_owned()),
        Ending::Failed(failure) => (Failed, format!("failed: {}", failure.message)),
        Ending::Broken(error) => (Failed, format!("failed: {error}")),
        _ => (Failed, "could not go on.".to_owned()),
    };
    (status, format!("The subagent {note}\n\n{text}").trim_end().to_owned())
}
