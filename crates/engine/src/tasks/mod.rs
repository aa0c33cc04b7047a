//! Commands and subagents that the host can watch, stop and move to the background.

mod command;
mod controls;
mod monitor;
mod task;

use std::pin::pin;

use longrein_api::env::is_on;
use longrein_protocol::hook::RunningTask;
use longrein_protocol::{
    BackgroundTask, BackgroundTasksChanged, SessionConfig, SystemMessage, TaskId, TaskStarted,
};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub(crate) use self::command::run_command;
pub(crate) use self::controls::stop_tool;
pub(crate) use self::monitor::monitor_tool;
pub(crate) use self::task::{Report, Task, is_news};
use crate::session::Session;
use crate::wire::{message, record};

/// The `task_type` of a subagent.
pub(crate) const SUBAGENT: &str = "local_agent";
/// The `task_type` of a command.
const COMMAND: &str = "local_bash";

/// A session's running tasks, oldest first.
#[derive(Default)]
pub(crate) struct Tasks {
    /// Held while a change is reported, so that the host hears of changes in their order.
    running: Mutex<Vec<Entry>>,
    ended: Notify,
}

/// A running task, as others see it.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) info: TaskStarted,
    command: Option<String>,
    stop: CancellationToken,
    /// Fires when it goes to the background.
    detach: CancellationToken,
}

impl Entry {
    pub(crate) fn is_subagent(&self) -> bool {
        self.info.subagent_type.is_some()
    }

    fn is_in_background(&self) -> bool {
        self.detach.is_cancelled()
    }

    fn task_type(&self) -> &'static str {
        if self.is_subagent() { SUBAGENT } else { COMMAND }
    }
}

/// Whether work may go on after the call that started it.
pub(crate) fn has_background(config: &SessionConfig) -> bool {
    !is_on(&config.env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")
}

impl Tasks {
    pub(crate) fn count(&self, which: impl Fn(&Entry) -> bool) -> usize {
        self.running.lock().iter().filter(|entry| which(entry)).count()
    }

    /// Tells the chosen tasks to stop, and waits until they have.
    pub(crate) async fn stop(&self, which: impl Fn(&Entry) -> bool) {
        self.signal_stop(&which);
        self.wait_until(|| self.count(&which) == 0).await;
    }

    /// Tries `holds` now, and whenever a task has ended.
    pub(crate) async fn wait_until(&self, holds: impl Fn() -> bool) {
        loop {
            let ended = pin!(self.ended.notified());
            if holds() {
                return;
            }
            ended.await;
        }
    }

    /// What is in the background, as Stop hooks are told.
    pub(crate) fn for_hooks(&self) -> Vec<RunningTask> {
        let describe = |entry: &Entry| {
            record!(RunningTask {
                id: entry.info.task_id.clone(),
                kind: if entry.is_subagent() { "subagent" } else { "shell" }.to_owned(),
                status: "running".to_owned(),
                description: entry.info.description.clone(),
                command: entry.command.clone(),
                agent_type: entry.info.subagent_type.clone(),
            })
        };
        self.running.lock().iter().filter(|entry| entry.is_in_background()).map(describe).collect()
    }

    fn signal_stop(&self, which: impl Fn(&Entry) -> bool) {
        let running = self.running.lock();
        running.iter().filter(|entry| which(entry)).for_each(|entry| entry.stop.cancel());
    }

    fn find(&self, id: &TaskId) -> Option<Entry> {
        self.running.lock().iter().find(|entry| entry.info.task_id == *id).cloned()
    }
}

fn report_background(session: &Session, running: &[Entry]) {
    let describe = |entry: &Entry| {
        record!(BackgroundTask {
            task_id: entry.info.task_id.clone(),
            task_type: entry.task_type().to_owned(),
            subagent_type: entry.info.subagent_type.clone(),
            description: entry.info.description.clone(),
            parent_task_id: entry.info.parent_task_id.clone(),
        })
    };
    let tasks = running.iter().filter(|entry| entry.is_in_background()).map(describe).collect();
    let change = message!(session, BackgroundTasksChanged { tasks });
    session.host.system(SystemMessage::BackgroundTasksChanged(change));
}
