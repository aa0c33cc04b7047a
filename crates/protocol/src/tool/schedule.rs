//! Work that starts later, or from outside.

use crate::JsonObject;
use crate::macros::{apply, keyword, record};

/// Schedules a prompt.
#[apply(record)]
pub struct CronCreateInput {
    /// When, as five cron fields in local time.
    pub cron: String,
    /// The prompt.
    pub prompt: String,
    /// If false, it runs once. The default is true.
    pub recurring: Option<bool>,
    /// Saves the job, so that it outlives the session.
    pub durable: Option<bool>,
}

/// A job that was scheduled.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct CronCreateOutput {
    /// Its id.
    pub id: String,
    /// When it runs, for people to read.
    pub human_schedule: String,
    /// It runs more than once.
    pub recurring: bool,
    /// It was saved.
    pub durable: Option<bool>,
    /// Its next run, in milliseconds since the Unix epoch.
    pub next_fire_at: Option<u64>,
    /// How long it recurs for. Zero means for ever.
    pub max_age_ms: Option<u64>,
    /// The session's other single runs that are still to come.
    pub other_one_shots: Option<Vec<OneShotJob>>,
}

/// A job that will run once.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct OneShotJob {
    /// Its id.
    pub id: String,
    /// When it runs, for people to read.
    pub human_schedule: String,
    /// Its prompt.
    pub prompt: String,
}

/// Cancels a scheduled job.
#[apply(record)]
pub struct CronDeleteInput {
    /// The job.
    pub id: String,
}

/// A job that was cancelled.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct CronDeleteOutput {
    /// The job.
    pub id: String,
    /// It was the next wake-up of a loop.
    pub ended_loop_wakeup: Option<bool>,
}

/// Lists the scheduled jobs.
#[apply(record)]
pub struct CronListInput {}

/// The scheduled jobs.
#[apply(record)]
pub struct CronListOutput {
    /// Each of them.
    pub jobs: Vec<CronJob>,
}

/// A scheduled prompt.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct CronJob {
    /// Its id.
    pub id: String,
    /// When it runs, as five cron fields.
    pub cron: String,
    /// The same, for people to read.
    pub human_schedule: String,
    /// The prompt.
    pub prompt: String,
    /// It runs more than once.
    pub recurring: Option<bool>,
    /// It outlives the session.
    pub durable: Option<bool>,
    /// Its next run, in milliseconds since the Unix epoch.
    pub next_fire_at: Option<u64>,
}

/// Sets when a loop goes round again, or ends it.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleWakeupInput {
    /// How long to wait.
    pub delay_seconds: Option<u64>,
    /// Why that long.
    pub reason: Option<String>,
    /// The prompt to wake up to.
    pub prompt: Option<String>,
    /// Ends the loop. The other fields then have no effect.
    pub stop: Option<bool>,
    /// Nothing happened this time round.
    pub noop: Option<bool>,
}

/// A wake-up that was set or cancelled.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ScheduleWakeupOutput {
    /// Its time, in milliseconds since the Unix epoch.
    pub scheduled_for: u64,
    /// The delay that was used.
    pub clamped_delay_seconds: u64,
    /// The delay that was asked for was out of range.
    pub was_clamped: bool,
    /// The loop has ended.
    pub stopped: Option<bool>,
    /// How many wake-ups that cancelled.
    pub cancelled_wakeups: Option<u64>,
    /// The turn ends here, unless the model made other calls too.
    pub ends_turn_when_alone: Option<bool>,
    /// The wake-up is not part of a loop.
    pub outside_loop: Option<bool>,
}

/// Manages agents that run in the cloud on a schedule or an event.
#[apply(record)]
pub struct RemoteTriggerInput {
    /// What to do.
    pub action: TriggerAction,
    /// The trigger to do it to.
    pub trigger_id: Option<String>,
    /// The run whose log is wanted.
    pub session_id: Option<String>,
    /// Where the previous page ended.
    pub cursor: Option<String>,
    /// The request's body.
    pub body: Option<JsonObject>,
}

/// What to do with remote triggers.
#[apply(keyword)]
pub enum TriggerAction {
    /// List them.
    List = "list",
    /// Show one.
    Get = "get",
    /// Add one.
    Create = "create",
    /// Change one.
    Update = "update",
    /// Start one now.
    Run = "run",
    /// Add one that a webhook starts.
    CreateWebhookTrigger = "create_webhook_trigger",
    /// List the runs of one.
    ListRuns = "list_runs",
    /// Show the log of a run.
    GetRunLog = "get_run_log",
}

/// The trigger service's response.
#[apply(record)]
pub struct RemoteTriggerOutput {
    /// Its HTTP status.
    pub status: u16,
    /// Its body.
    pub json: String,
    /// The same in words.
    pub summary: Option<String>,
}

/// Takes the notifications that are waiting for the session.
#[apply(record)]
pub struct ReadNotificationsInput {}

/// Notifications that were waiting.
#[apply(record)]
pub struct ReadNotificationsOutput {
    /// As many as fitted.
    pub notifications: Vec<QueuedNotification>,
    /// How many are still waiting.
    pub remaining: u64,
    /// When they were taken, in RFC 3339.
    pub read_at: Option<String>,
}

/// Word of something that happened outside the session.
#[apply(record)]
pub struct QueuedNotification {
    /// Stays the same if it is delivered twice.
    pub notification_id: String,
    /// Where it came from, such as `github_webhook`.
    pub origin: String,
    /// When the server got it, in RFC 3339.
    pub queued_at: String,
    /// Its text.
    pub content: String,
    /// When the session got it, in RFC 3339.
    pub arrived_at: Option<String>,
}
