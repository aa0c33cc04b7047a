//! Starting, resuming and stopping the runs of this worker.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use longrein::hook::PreToolUse;
use longrein::protocol::{StreamEvent, ToolUseId};
use longrein::sessions::SessionStore;
use longrein::{
    BoxError, Client, Controls, Error, Matcher, Message, MessageId, Options, Outcome, PendingCall,
    SessionId, Turn,
};
use tokio::sync::watch;

use crate::agent::supervised;
use crate::problem::Problem;
use crate::tasks::{Status, Tasks};
use crate::verdict::{Record, Verdict};

/// One worker. Clones share it.
#[derive(Debug, Clone)]
pub struct Desk {
    pub(crate) tasks: Tasks,
    options: Options,
    /// The runs in this process, each by the id of its turn.
    pub(crate) runs: watch::Sender<HashMap<MessageId, Run>>,
    /// Signals that this process has written to the store.
    pub(crate) news: watch::Sender<()>,
}

#[derive(Debug)]
pub(crate) struct Run {
    task: SessionId,
    controls: Controls,
    /// The model's latest text, which reaches the store only once it is whole.
    draft: String,
}

impl Desk {
    /// A desk for the project in `dir`. `options` pick the engine, the model and the environment.
    pub fn new(
        dir: &Path,
        store: Arc<dyn SessionStore>,
        options: Options,
    ) -> Result<Self, BoxError> {
        let tasks = Tasks::new(dir, store)?;
        let options = supervised(options).cwd(&tasks.dir).session_store(tasks.sessions.clone());
        Ok(Self { tasks, options, runs: Default::default(), news: Default::default() })
    }

    pub(crate) async fn start(self, prompt: String) -> Result<SessionId, Problem> {
        let id = SessionId::random();
        let options = self.options.clone().session_id(&id);
        self.send(id.clone(), prompt, options).await.map(|()| id)
    }

    /// Carries on a task that has ended, or whose worker died.
    pub(crate) async fn follow_up(self, id: SessionId, prompt: String) -> Result<(), Problem> {
        let options = self.options.clone().resume(&id);
        self.send(id, prompt, options).await
    }

    async fn send(self, id: SessionId, prompt: String, options: Options) -> Result<(), Problem> {
        if prompt.trim().is_empty() {
            return Err(Problem::invalid("Say what the agent should do."));
        }
        let client = Client::connect(options).await?;
        let turn = client.send(prompt).await?;
        self.launch(id, client, turn);
        Ok(())
    }

    /// Decides the call that the person saw, which `call` names.
    ///
    /// This needs no lock of its own. `Client::resume` takes the session's lease and then checks
    /// that the call still waits, so of two decisions, here or on another worker, one fails.
    pub(crate) async fn decide(
        self,
        id: SessionId,
        call: ToolUseId,
        verdict: Verdict,
    ) -> Result<(), Problem> {
        let deferred = self.tasks.sessions.info(&id).await?.deferred;
        let waiting = deferred.into_iter().find(|waiting| waiting.call.id == call);
        let waiting = waiting.ok_or(Error::NotPending(call))?;
        let pending = PendingCall::new(&id, waiting.call);
        let (decision, record) = verdict.on(&pending, waiting.released)?;
        let options = self.recording(id.clone(), record);
        let (client, turn) = Client::resume(pending, decision, options).await?;
        self.launch(id, client, turn);
        Ok(())
    }

    /// Options that store `record`. A hook does it, since that runs only for the decision that
    /// won, and before the call does.
    fn recording(&self, id: SessionId, record: Record) -> Options {
        let tasks = self.tasks.clone();
        self.options.clone().hook(Matcher::any(), async move |event: PreToolUse| {
            if event.tool_use_id != record.call {
                return Ok(event.proceed());
            }
            tasks.record(&id, &record).await?;
            Ok(match record.note_for_the_model() {
                Some(note) => event.proceed().additional_context(note),
                None => event.proceed(),
            })
        })
    }

    pub(crate) async fn stop(self, id: SessionId) -> Result<(), Problem> {
        let controls = self.with_run(&id, |run| run.controls.clone());
        let elsewhere = || Problem::conflict("This worker is not running the task.");
        Ok(controls.ok_or_else(elsewhere)?.interrupt().await?)
    }

    /// Stops every run, and waits until each has let go of its session.
    pub(crate) async fn shut_down(&self) {
        let running: Vec<_> = self.runs.borrow().values().map(|run| run.controls.clone()).collect();
        for controls in running {
            // It fails if the run has just ended.
            _ = controls.interrupt().await;
        }
        _ = self.runs.subscribe().wait_for(HashMap::is_empty).await;
    }

    /// What the model is writing, if this worker is running the task.
    pub(crate) fn draft(&self, id: &SessionId) -> Option<String> {
        self.with_run(id, |run| run.draft.clone())
    }

    fn with_run<T>(&self, id: &SessionId, read: impl FnOnce(&Run) -> T) -> Option<T> {
        self.runs.borrow().values().find(|run| run.task == *id).map(read)
    }

    /// Lets the turn run to its end in the background.
    fn launch(self, id: SessionId, client: Client, turn: Turn) {
        let key = turn.prompt_id().clone();
        let run = Run { task: id.clone(), controls: client.controls(), draft: String::new() };
        self.runs.send_modify(|runs| _ = runs.insert(key.clone(), run));
        tokio::spawn(async move {
            // The ending is stored while the client has the lease, so it cannot land in a later run.
            let ran = self.run(&id, turn).await;
            #[allow(clippy::print_stderr, reason = "the store failed, so it cannot be told")]
            if let Err(error) = ran.and(client.close().await) {
                eprintln!("task {id}: {error}");
            }
            self.runs.send_modify(|runs| _ = runs.remove(&key));
            self.news.send_replace(());
        });
    }

    async fn run(&self, id: &SessionId, mut turn: Turn) -> longrein::Result<()> {
        self.tasks.clear_ending(id).await?;
        self.relay(&mut turn).await;
        let ending = match turn.outcome().await {
            Ok(Outcome::Deferred(..)) => return Ok(()),
            Ok(Outcome::Completed(_)) => Status::Done,
            Ok(Outcome::Interrupted(_)) => Status::Stopped,
            Ok(other) => Status::failed(other),
            // The task may belong to another worker by now.
            Err(error @ (Error::Sessions(_) | Error::NotStored { .. })) => return Err(error),
            Err(error) => Status::failed(error),
        };
        Ok(self.tasks.set_ending(id, &ending).await?)
    }

    /// Passes the turn's progress on to the pages that are open. An error is also its outcome.
    async fn relay(&self, turn: &mut Turn) {
        let mut is_new_block = false;
        while let Some(Ok(message)) = turn.next().await {
            if let Some(text) = message.text_delta() {
                self.runs.send_modify(|runs| {
                    let Some(run) = runs.get_mut(turn.prompt_id()) else { return };
                    if std::mem::take(&mut is_new_block) {
                        run.draft.clear();
                    }
                    run.draft.push_str(text);
                });
            } else if let Message::StreamEvent(partial) = message {
                is_new_block |= matches!(partial.event, StreamEvent::ContentBlockStart(_));
            } else {
                self.news.send_replace(());
            }
        }
    }
}
