//! What a list shows of a session.

use std::path::PathBuf;
use std::time::SystemTime;

use longrein_protocol::{PermissionMode, SessionId, ToolUseBlock};
use serde::{Deserialize, Serialize, Serializer};

use crate::time;

/// Facts about a session. As JSON it has the official SDK's names, and times in milliseconds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[doc(alias = "SDKSessionInfo")]
pub struct SessionInfo {
    /// The session's id.
    pub session_id: SessionId,
    /// The line to show: the title if there is one, otherwise the last or the first prompt.
    pub summary: String,
    /// When the session was last written to.
    #[serde(serialize_with = "millis")]
    pub last_modified: SystemTime,
    /// The size of the main transcript in bytes, if the store keeps it as a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_size: Option<u64>,
    /// The title that was set, or else one that was generated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_title: Option<String>,
    /// The start of the first prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_prompt: Option<String>,
    /// The git branch when the session last ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_branch: Option<String>,
    /// The directory in which the session started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// The tag that was set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// The estimated cost in US dollars, across resumes, as an engine last recorded it. A run that
    /// is under way may not be counted yet, and on local files a long one can hide the figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// The time of the first entry.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "optional_millis")]
    pub created_at: Option<SystemTime>,
    /// Whether the session is archived. A new prompt unarchives it.
    pub archived: bool,
    /// The calls that a hook deferred and that have no result yet. Claude Code leaves at most one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<DeferredCall>,
}

/// A tool call that waits for its session to be resumed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeferredCall {
    /// The call.
    pub call: ToolUseBlock,
    /// Whether a run let the call start and then ended without recording a result.
    /// The call may have taken effect.
    pub released: bool,
    /// The mode that the session was in.
    #[serde(rename = "permissionMode", default, skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<PermissionMode>,
}

fn millis<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    time::millis(*time).serialize(serializer)
}

fn optional_millis<S: Serializer>(
    time: &Option<SystemTime>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    time.map(time::millis).serialize(serializer)
}
