//! One task, from the side of the work that it stands for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use longrein_protocol::{
    Content, MessageId, Origin, OriginKind, SystemMessage, TaskId, TaskNotification, TaskPatch,
    TaskStarted, TaskStatus, TaskUpdated, TaskUsage, UserMessage,
};
use tokio_util::sync::CancellationToken;

use super::{Entry, report_background};
use crate::agent::Scope;
use crate::session::{Activity, Hold};
use crate::tool::CallContext;
use crate::wire::{message, millis, record};

const NEWS_TAG: &str = "task-notification";

/// A running task. The session does not end while it lives, so its work must heed
/// [`stop`](Self::stop).
pub(crate) struct Task {
    pub(crate) id: TaskId,
    pub(crate) stop: CancellationToken,
    /// The agent that started it.
    owner: Arc<Scope>,
    began: Instant,
    _hold: Hold,
}

/// How a task ended.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) status: TaskStatus,
    pub(crate) summary: String,
    pub(crate) output_file: PathBuf,
    pub(crate) usage: Option<TaskUsage>,
    /// Whether the call's own result says it all, even if the task is in the background.
    pub(crate) is_known: bool,
}

/// Whether a prompt is news of a task.
pub(crate) fn is_news(prompt: &UserMessage) -> bool {
    prompt.origin.as_ref().is_some_and(|origin| origin.kind == OriginKind::TaskNotification)
}

impl Task {
    /// Lists a task of `call`. It is in the background once `detach` has fired.
    pub(crate) fn start(
        call: &CallContext,
        mut info: TaskStarted,
        command: Option<String>,
        detach: CancellationToken,
    ) -> Self {
        let (owner, session) = (Arc::clone(&call.scope), &call.scope.session);
        let stop = owner.subagent.as_ref().map_or(&session.stopped, |sub| &sub.stop).child_token();
        (info.uuid, info.session_id) = (MessageId::random(), session.id());
        (info.tool_use_id, info.parent_task_id) = (Some(call.id.clone()), owner.agent_id());
        info.is_backgrounded = Some(detach.is_cancelled());
        let mut entry = Entry { info, command, stop: stop.clone(), detach };
        entry.info.task_type = Some(entry.task_type().to_owned());
        let _hold =
            session.hold(if entry.is_subagent() { Activity::Working } else { Activity::Watching });

        let mut running = session.tasks.running.lock();
        running.push(entry.clone());
        if entry.is_in_background() {
            report_background(session, &running);
        }
        let id = entry.info.task_id.clone();
        session.host.system(SystemMessage::TaskStarted(Box::new(entry.info)));
        Self { id, stop, owner, began: Instant::now(), _hold }
    }

    /// Ends the task. If it was in the background, its owner is told.
    pub(crate) fn finish(self, report: Report) {
        self.end(report);
    }

    /// Tells the owner something, which starts a turn if the main agent is idle.
    pub(super) fn tell(&self, text: &str) {
        let text = self.frame(text);
        if self.owner.subagent.is_some() {
            return self.owner.notes.lock().push(text);
        }
        let mut news = UserMessage::new(Content::Text(text));
        news.origin = Some(Box::new(record!(Origin { kind: OriginKind::TaskNotification })));
        self.owner.session.enqueue(news);
    }

    /// What a task prints must not be able to pass for the user's words.
    fn frame(&self, text: &str) -> String {
        let text = text.replace(&format!("</{NEWS_TAG}"), &format!("<\\/{NEWS_TAG}"));
        let lead = "News of a background task. It is not from the user.";
        format!("<{NEWS_TAG}>\n{lead}\nTask: {}\n{text}\n</{NEWS_TAG}>", self.id)
    }

    fn end(&self, report: Report) {
        let session = &self.owner.session;
        let mut running = session.tasks.running.lock();
        let Some(at) = running.iter().position(|entry| entry.info.task_id == self.id) else {
            return;
        };
        let entry = running.remove(at);
        let Report { status, summary, output_file, usage, is_known } = report;
        let is_stopped = status == TaskStatus::Stopped;
        let is_news = entry.is_in_background() && !is_known;
        // The host must not see an idle session with no tasks just before the turn about this one.
        let _turn_due = (is_news && !is_stopped).then(|| session.hold(Activity::Working));

        if entry.is_subagent() || entry.is_in_background() {
            let patch = record!(TaskPatch {
                status: Some(if is_stopped { TaskStatus::Killed } else { status.clone() }),
                end_time: jiff::Timestamp::now().as_millisecond().try_into().ok(),
            });
            let update = message!(session, TaskUpdated { task_id: self.id.clone(), patch });
            session.host.system(SystemMessage::TaskUpdated(Box::new(update)));
        }
        let mut text = format!("Purpose: {}\nStatus: {status}\n", entry.info.description);
        if !entry.is_subagent() {
            text = format!("{text}Output file: {}\n", output_file.display());
        }
        text.push_str(&summary);
        session.host.system(SystemMessage::TaskNotification(Box::new(message!(
            session,
            TaskNotification {
                task_id: self.id.clone(),
                tool_use_id: entry.info.tool_use_id.clone(),
                duration_ms: Some(millis(self.began.elapsed())),
                status,
                summary,
                output_file,
                usage,
            }
        ))));
        if entry.is_in_background() {
            report_background(session, &running);
        }
        if is_news && is_stopped {
            // Whoever stopped it wants less work, not another turn.
            self.owner.notes.lock().push(self.frame(&text));
        } else if is_news {
            self.tell(&text);
        }
        session.tasks.ended.notify_waiters();
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let summary = "The task ended without a report.".to_owned();
        self.end(Report { status: TaskStatus::Failed, summary, ..Report::default() });
    }
}
