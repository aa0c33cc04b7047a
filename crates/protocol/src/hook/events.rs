//! What each event tells a hook.

use std::path::PathBuf;

use serde_json::Value;

use super::{HookContext, HookEvent, HookOutput};
use crate::json::number;
use crate::macros::{apply, record};
use crate::{
    AssistantError, CacheTtl, CompactTrigger, Effort, ElicitationAction, ElicitationMode,
    JsonObject, McpProvenance, PermissionUpdate, TaskId, ToolUseId,
};

macro_rules! hook_event {
    ($is_gate:literal $(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        record! {
            $(#[$meta])*
            pub struct $name {
                $($fields)*
                /// What every event says about its session.
                #[serde(flatten)]
                pub context: HookContext,
            }
        }

        impl super::sealed::Sealed for $name {}

        impl HookEvent for $name {
            const NAME: &'static str = stringify!($name);
            const IS_GATE: bool = $is_gate;
        }

        impl $name {
            /// Changes nothing: the engine goes on as it would without this hook.
            pub fn proceed(&self) -> HookOutput<Self> {
                HookOutput::default()
            }
        }
    };
}

/// An event that guards an action.
macro_rules! gate {
    ($($item:tt)*) => { hook_event! { true $($item)* } };
}

/// An event that guards nothing.
macro_rules! event {
    ($($item:tt)*) => { hook_event! { false $($item)* } };
}

/// A tool is about to run. This comes before the permission rules.
#[apply(gate)]
pub struct PreToolUse {
    /// The tool.
    pub tool_name: String,
    /// The arguments, as JSON.
    pub tool_input: JsonObject,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The server of an MCP tool.
    pub mcp_server: Option<McpProvenance>,
}

/// A tool has run.
#[apply(event)]
pub struct PostToolUse {
    /// The tool.
    pub tool_name: String,
    /// The arguments, as JSON.
    pub tool_input: JsonObject,
    /// What it returned, as JSON.
    pub tool_response: Value,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// How long it ran.
    pub duration_ms: Option<u64>,
    /// The server of an MCP tool.
    pub mcp_server: Option<McpProvenance>,
}

/// A tool has failed.
#[apply(event)]
pub struct PostToolUseFailure {
    /// The tool.
    pub tool_name: String,
    /// The arguments, as JSON.
    pub tool_input: JsonObject,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The error.
    pub error: String,
    /// Whether an interrupt caused it.
    pub is_interrupt: Option<bool>,
    /// How long it ran.
    pub duration_ms: Option<u64>,
    /// The server of an MCP tool.
    pub mcp_server: Option<McpProvenance>,
}

/// All the calls of one reply have ended, and the model has not seen their results yet.
#[apply(event)]
pub struct PostToolBatch {
    /// The calls.
    pub tool_calls: Vec<FinishedCall>,
}

/// One call of a [`PostToolBatch`].
#[apply(record)]
pub struct FinishedCall {
    /// The tool.
    pub tool_name: String,
    /// The arguments, as JSON.
    pub tool_input: JsonObject,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// What the model will be shown.
    pub tool_response: Option<Value>,
}

/// A tool call is about to be put up for approval.
#[apply(gate)]
pub struct PermissionRequest {
    /// The tool.
    pub tool_name: String,
    /// The arguments, as JSON.
    pub tool_input: JsonObject,
    /// Changes that would let such calls run without asking.
    pub permission_suggestions: Option<Vec<PermissionUpdate>>,
    /// The server of an MCP tool.
    pub mcp_server: Option<McpProvenance>,
}

/// Auto mode has denied a tool call.
#[apply(event)]
pub struct PermissionDenied {
    /// The tool.
    pub tool_name: String,
    /// The arguments, as JSON.
    pub tool_input: JsonObject,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// Why.
    pub reason: String,
    /// The server of an MCP tool.
    pub mcp_server: Option<McpProvenance>,
}

/// A shell command written into a skill is about to run.
#[apply(gate)]
pub struct PreSkillShellCommand {
    /// The tool that will run it.
    pub tool_name: String,
    /// Its arguments, with the `command`.
    pub tool_input: JsonObject,
    /// The call.
    pub tool_use_id: ToolUseId,
    /// The skill.
    pub command_name: String,
    /// Where the skill was defined.
    pub command_source: Option<String>,
    /// Who used it: `user`, `claude` or `other`.
    pub invoked_by: String,
}

/// A prompt is about to reach the model.
#[apply(gate)]
pub struct UserPromptSubmit {
    /// Its text.
    pub prompt: String,
    /// Who sent it, such as `sdk` or `system`.
    pub source: Option<String>,
    /// The session's title.
    pub session_title: Option<String>,
    /// Its pictures and documents.
    pub attachments: Option<Vec<PromptAttachment>>,
}

/// A picture or document in a prompt.
#[apply(record)]
pub struct PromptAttachment {
    /// `image` or `document`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its media type.
    pub media_type: Option<String>,
    /// The file that it came from.
    pub file_path: Option<PathBuf>,
}

/// A slash command is about to be expanded into a prompt.
#[apply(gate)]
pub struct UserPromptExpansion {
    /// `slash_command` or `mcp_prompt`.
    pub expansion_type: String,
    /// The command.
    pub command_name: String,
    /// Its arguments.
    pub command_args: String,
    /// Where it was defined.
    pub command_source: Option<String>,
    /// What the user wrote.
    pub prompt: String,
}

/// Some of the model's text is about to be shown.
#[apply(event)]
pub struct MessageDisplay {
    /// The turn.
    pub turn_id: String,
    /// The message.
    pub message_id: String,
    /// Which piece of it this is.
    pub index: u32,
    /// Whether it is the last.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// The text.
    pub delta: String,
}

/// The engine has something to tell the user.
#[apply(event)]
pub struct Notification {
    /// What it says.
    pub message: String,
    /// Its heading.
    pub title: Option<String>,
    /// Its kind, such as `permission_prompt`.
    pub notification_type: String,
}

/// The engine is preparing a repository. This is over before a host can register a hook, so only
/// hooks in settings hear of it.
#[apply(event)]
pub struct Setup {
    /// `init` or `maintenance`.
    pub trigger: String,
}

/// A conversation begins or carries on: at its first prompt, and after `/clear` or a compaction.
#[apply(event)]
pub struct SessionStart {
    /// `startup`, `resume`, `clear`, `compact` or `fork`.
    pub source: String,
    /// The session's title.
    pub session_title: Option<String>,
    /// How long ago the model last answered.
    #[serde(serialize_with = "number")]
    pub seconds_since_last_response: Option<f64>,
    /// The size of the conversation.
    pub context_tokens: Option<u64>,
    /// Whether its prompt is probably no longer cached.
    pub prompt_cache_likely_expired: Option<bool>,
    /// What caching it again would cost, in US dollars.
    #[serde(serialize_with = "number")]
    pub estimated_cache_write_usd: Option<f64>,
}

/// A conversation that had begun ends: at `/clear`, or once its engine has gone.
#[apply(event)]
pub struct SessionEnd {
    /// `clear` or `other`.
    pub reason: String,
}

/// The main agent is about to end its turn.
#[apply(event)]
pub struct Stop {
    /// Whether it is only still working because a Stop hook blocked.
    pub stop_hook_active: bool,
    /// Its last text.
    pub last_assistant_message: Option<String>,
    /// The work that goes on in the background.
    pub background_tasks: Option<Vec<RunningTask>>,
    /// The prompts that are scheduled.
    pub session_crons: Option<Vec<ScheduledPrompt>>,
}

/// Work that goes on in the background.
#[apply(record)]
pub struct RunningTask {
    /// The task.
    pub id: TaskId,
    /// Its kind.
    #[serde(rename = "type")]
    pub kind: String,
    /// Where it stands.
    pub status: String,
    /// What it does.
    pub description: String,
    /// A shell task's command.
    pub command: Option<String>,
    /// A subagent's kind.
    pub agent_type: Option<String>,
}

/// A prompt that is scheduled.
#[apply(record)]
pub struct ScheduledPrompt {
    /// Its id.
    pub id: String,
    /// When, as a cron expression.
    pub schedule: String,
    /// Whether it repeats.
    pub recurring: bool,
    /// The prompt.
    pub prompt: String,
}

/// A turn has ended because the API failed.
#[apply(event)]
pub struct StopFailure {
    /// The kind of failure.
    pub error: AssistantError,
    /// More about it.
    pub error_details: Option<String>,
    /// The text that the user was shown.
    pub last_assistant_message: Option<String>,
}

/// A turn was interrupted.
#[apply(event)]
pub struct Interrupt {
    /// By whom: `user`, `session` or `system`.
    pub source: String,
    /// Why: `stop`, `permission_denied`, `rewind` or `other`.
    pub reason: String,
    /// Through what: `terminal` or `client`.
    pub via: Option<String>,
}

/// A subagent begins. The context names it.
#[apply(event)]
pub struct SubagentStart {}

/// A subagent is about to finish. The context names it.
#[apply(event)]
pub struct SubagentStop {
    /// Whether it is only still working because such a hook blocked.
    pub stop_hook_active: bool,
    /// Its transcript.
    pub agent_transcript_path: PathBuf,
    /// Its last text.
    pub last_assistant_message: Option<String>,
    /// The work that goes on in the background.
    pub background_tasks: Option<Vec<RunningTask>>,
    /// The prompts that are scheduled.
    pub session_crons: Option<Vec<ScheduledPrompt>>,
}

/// The conversation is about to be compacted.
#[apply(gate)]
pub struct PreCompact {
    /// What began it.
    pub trigger: CompactTrigger,
    /// What the user added to `/compact`.
    pub custom_instructions: Option<String>,
}

/// The conversation has been compacted.
#[apply(event)]
pub struct PostCompact {
    /// What began it.
    pub trigger: CompactTrigger,
    /// The summary.
    pub compact_summary: String,
}

/// The model is about to change.
#[apply(gate)]
pub struct PreModelSwitch {
    /// The change.
    #[serde(flatten)]
    pub switch: ModelSwitch,
}

/// The model has changed.
#[apply(event)]
pub struct PostModelSwitch {
    /// The change.
    #[serde(flatten)]
    pub switch: ModelSwitch,
}

/// A change of model.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ModelSwitch {
    /// The model before.
    pub from_model: String,
    /// The model after.
    pub to_model: String,
    /// The name or alias that was asked for.
    pub requested_model: Option<String>,
    /// Who asked, such as `sdk` or `command`.
    pub source: String,
    /// The size of the conversation.
    pub context_tokens: u64,
    /// Whether it is cached for the model before.
    pub prompt_cache_warm: bool,
    /// How long it stays cached.
    pub cache_ttl: CacheTtl,
    /// What caching it for the model after costs, in US dollars.
    #[serde(serialize_with = "number")]
    pub estimated_cache_write_usd: f64,
    /// Where the price came from: `configured`, `catalog` or `default`.
    pub pricing: String,
}

/// A member of an agent team is about to go idle. Claude Code forms teams only in a terminal.
#[apply(event)]
pub struct TeammateIdle {
    /// The member.
    pub teammate_name: String,
    /// The team.
    pub team_name: String,
}

/// An item is being added to the task list.
#[apply(gate)]
pub struct TaskCreated {
    /// The item.
    #[serde(flatten)]
    pub task: ListedTask,
}

/// An item of the task list is being marked as done.
#[apply(event)]
pub struct TaskCompleted {
    /// The item.
    #[serde(flatten)]
    pub task: ListedTask,
}

/// An item of the task list.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ListedTask {
    /// Its id in the list.
    #[serde(rename = "task_id")]
    pub id: String,
    /// Its title.
    #[serde(rename = "task_subject")]
    pub subject: String,
    /// What is to be done.
    #[serde(rename = "task_description")]
    pub description: Option<String>,
    /// The member of an agent team who acts on it.
    pub teammate_name: Option<String>,
    /// That team.
    pub team_name: Option<String>,
}

/// An MCP server wants input from the user.
#[apply(gate)]
pub struct Elicitation {
    /// The server.
    pub mcp_server_name: String,
    /// What it asks.
    pub message: String,
    /// How the user answers.
    pub mode: Option<ElicitationMode>,
    /// The page to open.
    pub url: Option<String>,
    /// The request.
    pub elicitation_id: Option<String>,
    /// The JSON Schema of a form.
    pub requested_schema: Option<JsonObject>,
}

/// The user's answer is about to go to an MCP server.
#[apply(gate)]
pub struct ElicitationResult {
    /// The server.
    pub mcp_server_name: String,
    /// The request.
    pub elicitation_id: Option<String>,
    /// How the user answered.
    pub mode: Option<ElicitationMode>,
    /// What they did.
    pub action: ElicitationAction,
    /// The fields of the form.
    pub content: Option<JsonObject>,
}

/// A settings or skill file changed, and the change is about to take effect.
#[apply(gate)]
pub struct ConfigChange {
    /// Which, such as `project_settings` or `skills`.
    pub source: String,
    /// The file.
    pub file_path: Option<PathBuf>,
}

/// A `CLAUDE.md` or rules file was loaded.
#[apply(event)]
pub struct InstructionsLoaded {
    /// The file.
    pub file_path: PathBuf,
    /// Whose it is: `User`, `Project`, `Local` or `Managed`.
    pub memory_type: String,
    /// Why now, such as `session_start` or `nested_traversal`.
    pub load_reason: String,
    /// The paths that its rules are for.
    pub globs: Option<Vec<String>>,
    /// The file whose use caused it.
    pub trigger_file_path: Option<PathBuf>,
    /// The file that imports it.
    pub parent_file_path: Option<PathBuf>,
}

/// The engine needs a worktree, which this hook makes in place of git.
#[apply(gate)]
pub struct WorktreeCreate {
    /// A name for it.
    pub name: String,
}

/// The engine has finished with a worktree.
#[apply(event)]
pub struct WorktreeRemove {
    /// The worktree.
    pub worktree_path: PathBuf,
}

/// The working directory changed.
#[apply(event)]
pub struct CwdChanged {
    /// The directory before.
    pub old_cwd: PathBuf,
    /// The directory after.
    pub new_cwd: PathBuf,
}

/// A file changed that the hook's matcher names, as in `.env|config/app.toml`.
#[apply(event)]
pub struct FileChanged {
    /// The file.
    pub file_path: PathBuf,
    /// `change`, `add` or `unlink`.
    pub event: String,
}

/// A working directory was added.
#[apply(event)]
pub struct DirectoryAdded {
    /// The directory.
    pub directory: PathBuf,
    /// How: `slash_command` or `register_repo_root`.
    pub source: String,
}

/// The effort in force.
#[apply(record)]
pub struct EffortInForce {
    /// Its level.
    pub level: Effort,
}

/// A model's context window.
#[apply(record)]
pub struct ContextWindow {
    /// Its size, in tokens.
    pub context_window_size: u64,
}
