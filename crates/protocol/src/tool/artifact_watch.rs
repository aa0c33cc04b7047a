//! Following changes to artifacts.

use crate::TaskId;
use crate::macros::{apply, record, union};

/// What came of asking to follow an artifact.
#[apply(record)]
pub struct WatchAttempt {
    /// The artifact.
    pub url: String,
    /// It is followed now.
    pub watching: bool,
    /// What happened.
    pub outcome: String,
    /// Why it is not followed.
    pub reason: Option<String>,
    /// Why the watch does not outlast the connection.
    pub durable_skip_reason: Option<String>,
    /// The task that follows it.
    pub task_id: Option<TaskId>,
    /// When the watch began.
    pub since: Option<u64>,
    /// When the watch's credential runs out.
    pub token_expires_at: Option<u64>,
    /// How changes are delivered.
    pub rail: Option<String>,
    /// The trigger of a lasting watch.
    pub trigger_id: Option<String>,
    /// When the lasting watch began.
    pub durable_since: Option<String>,
    /// The server's HTTP status.
    pub status: Option<u16>,
    /// More about a failure.
    pub detail: Option<String>,
    /// A remark for the model.
    pub note: Option<String>,
    /// The kinds of change that are followed.
    pub events: Option<Vec<String>>,
}

/// What came of asking to stop following an artifact.
#[apply(record)]
pub struct WatchEnded {
    /// The artifact.
    pub url: String,
    /// It was followed until now.
    pub was_watching: bool,
}

/// The artifacts that the session follows.
#[apply(record)]
pub struct ArtifactWatches {
    /// The watches.
    pub watches: Vec<ArtifactWatch>,
    /// The one artifact that was asked about.
    pub filter_url: Option<String>,
    /// Watches that are being set up, or that could not be.
    pub arms: Option<Vec<WatchSetup>>,
}

/// A live, lasting or stopped watch.
#[apply(record)]
pub struct ArtifactWatch {
    /// The artifact.
    pub url: String,
    /// `durable_wake` if it is lasting, `live_stopped` if it is stopped, absent if it is live.
    pub rail: Option<String>,
    /// The task of a live watch.
    pub task_id: Option<TaskId>,
    /// When it began.
    pub since: Option<WatchStart>,
    /// The model asked for it.
    pub explicit: Option<bool>,
    /// A live watch is connected.
    pub connected: Option<bool>,
    /// A live watch is about to be.
    pub connecting: Option<bool>,
    /// When a live watch's credential runs out.
    pub token_expires_at: Option<u64>,
    /// What started it.
    pub armed_via: Option<String>,
    /// The trigger of a lasting watch.
    pub trigger_id: Option<String>,
    /// The kinds of change that a lasting watch follows.
    pub events: Option<Vec<String>>,
    /// A lasting watch was picked up again.
    pub restored: Option<bool>,
    /// What stopped it.
    pub stop_kind: Option<String>,
}

/// When an [`ArtifactWatch`] began.
#[apply(union)]
#[serde(untagged)]
pub enum WatchStart {
    /// As a number, for a live or stopped watch.
    Timestamp(u64),
    /// As text, for a lasting watch.
    Date(String),
}

/// The progress of setting up a watch.
#[apply(record)]
pub struct WatchSetup {
    /// The artifact.
    pub url: String,
    /// How changes are to be delivered.
    pub rail: Option<String>,
    /// How far it has got.
    pub state: String,
    /// It was connected before.
    pub reconnect: Option<bool>,
    /// Attempts that have failed.
    pub failures: Option<u64>,
    /// How many may fail.
    pub max_failures: Option<u64>,
    /// Seconds until the next attempt.
    pub next_in_s: Option<f64>,
    /// How the last one failed.
    pub last_failure: Option<String>,
    /// Why it is in this state.
    pub reason: Option<String>,
    /// More about that.
    pub detail: Option<String>,
    /// What the server said.
    pub server_message: Option<String>,
    /// When it reached this state.
    pub at: Option<u64>,
}
