//! Which answers each event takes.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::HookOutput;
use super::events::*;
use crate::Decision;
use crate::tool::{ToolInput, ToolOutput};

/// Gives each of the types the same methods.
macro_rules! each {
    ([$($ty:ty),+ $(,)?] $methods:tt) => { $(impl $ty $methods)+ };
}

each!([PreToolUse, PostToolUse, PostToolUseFailure, PermissionRequest, PermissionDenied, FinishedCall] {
    /// The arguments, in the type of the tool.
    #[inline]
    pub fn input(&self) -> ToolInput {
        ToolInput::parse(&self.tool_name, &self.tool_input)
    }
});

each!([PreToolUse, PreModelSwitch, PreSkillShellCommand] {
    /// Refuses it, and says why.
    pub fn deny(&self, reason: impl AsRef<str>) -> HookOutput<Self> {
        self.proceed().decide("deny", reason.as_ref())
    }
});

each!([UserPromptSubmit, UserPromptExpansion, PreCompact, ConfigChange, TaskCreated, TaskCompleted] {
    /// Refuses it, and says why.
    pub fn block(&self, reason: impl Into<String>) -> HookOutput<Self> {
        self.proceed().block(reason.into())
    }
});

each!([Stop, SubagentStop] {
    /// Keeps the agent working, and tells it why.
    #[doc(alias = "block")]
    pub fn keep_working(&self, reason: impl Into<String>) -> HookOutput<Self> {
        self.proceed().block(reason.into())
    }
});

each!([Elicitation, ElicitationResult] {
    /// Tells the server that the user declined. Claude Code takes no other answer from a host's hook.
    #[doc(alias = "block")]
    pub fn decline(&self, reason: impl Into<String>) -> HookOutput<Self> {
        self.proceed().block(reason.into())
    }
});

each!([
    HookOutput<PreToolUse>, HookOutput<PostToolUse>, HookOutput<PostToolUseFailure>,
    HookOutput<PostToolBatch>, HookOutput<UserPromptSubmit>, HookOutput<UserPromptExpansion>,
    HookOutput<SessionStart>, HookOutput<Stop>,
    HookOutput<SubagentStart>, HookOutput<SubagentStop>, HookOutput<PostModelSwitch>,
] {
    /// Also tells the model this.
    pub fn additional_context(self, text: impl Into<String>) -> Self {
        self.with_specific("additionalContext", text.into())
    }
});

each!([HookOutput<UserPromptSubmit>, HookOutput<SessionStart>] {
    /// Also sets the session's title.
    pub fn session_title(self, title: impl Into<String>) -> Self {
        self.with_specific("sessionTitle", title.into())
    }
});

each!([HookOutput<UserPromptSubmit>, HookOutput<UserPromptExpansion>] {
    /// Leaves the prompt's text out of the notice that it was blocked.
    pub fn suppress_original_prompt(self) -> Self {
        self.with_specific("suppressOriginalPrompt", true)
    }
});

each!([
    HookOutput<PreToolUse>, HookOutput<PostToolUse>, HookOutput<PostToolBatch>,
    HookOutput<UserPromptSubmit>, HookOutput<UserPromptExpansion>, HookOutput<Stop>,
] {
    /// Also ends the turn, which then counts as interrupted. A tool that was about to run does not.
    #[doc(alias = "continue")]
    pub fn stop_turn(self, reason: impl Into<String>) -> Self {
        self.stop(reason.into())
    }
});

each!([
    HookOutput<PreToolUse>, HookOutput<PostToolUse>, HookOutput<PostToolUseFailure>,
    HookOutput<PostToolBatch>, HookOutput<PreSkillShellCommand>, HookOutput<UserPromptSubmit>,
    HookOutput<UserPromptExpansion>, HookOutput<SessionStart>, HookOutput<Stop>,
    HookOutput<PreCompact>, HookOutput<PostCompact>, HookOutput<PreModelSwitch>,
    HookOutput<PostModelSwitch>,
] {
    /// Also puts a line for the user among the messages.
    pub fn system_message(self, text: impl Into<String>) -> Self {
        self.with("systemMessage", text.into())
    }
});

impl PreToolUse {
    /// Runs the call without approval. Deny and ask rules still apply.
    pub fn allow(&self) -> HookOutput<Self> {
        self.proceed().decide("allow", "")
    }

    /// Puts the call up for approval, whatever the rules allow.
    pub fn ask(&self, reason: impl AsRef<str>) -> HookOutput<Self> {
        self.proceed().decide("ask", reason.as_ref())
    }

    /// Ends the turn with the call pending, to be decided later by any process.
    pub fn defer(&self) -> HookOutput<Self> {
        self.proceed().decide("defer", "")
    }
}

impl HookOutput<PreToolUse> {
    /// Replaces the arguments. If they do not make a JSON object with a field, the call is denied.
    pub fn updated_input(self, input: impl Serialize) -> Self {
        match Decision::edited_input(input) {
            Ok(input) => self.with_specific("updatedInput", input),
            Err(reason) => self.decide("deny", reason),
        }
    }
}

impl PostToolUse {
    /// What the tool returned, in the type of the tool.
    #[inline]
    pub fn output(&self) -> ToolOutput {
        ToolOutput::parse(&self.tool_name, &self.tool_response)
    }

    /// Tells the model that something is wrong with the call, which has already run.
    #[doc(alias = "block")]
    pub fn object(&self, reason: impl Into<String>) -> HookOutput<Self> {
        self.proceed().block(reason.into())
    }
}

impl HookOutput<PostToolUse> {
    /// Shows the model this in place of the tool's output. It must have that output's shape.
    #[doc(alias = "updatedMCPToolOutput")]
    pub fn updated_tool_output(self, output: Value) -> Self {
        self.with_specific("updatedToolOutput", output)
    }

    /// Also tells auto mode's classifier this.
    pub fn classifier_context(self, text: impl Into<String>) -> Self {
        self.with_specific("classifierContext", text.into())
    }
}

impl PermissionRequest {
    /// Decides in place of the approval callback.
    pub fn decide(&self, decision: Decision) -> HookOutput<Self> {
        self.proceed().with_specific("decision", json!(decision))
    }
}

impl PermissionDenied {
    /// Tells the model that it may try the call again.
    pub fn retry(&self) -> HookOutput<Self> {
        self.proceed().with_specific("retry", true)
    }
}

impl MessageDisplay {
    /// Shows this text instead. The model and the transcript keep the original.
    pub fn display(&self, text: impl Into<String>) -> HookOutput<Self> {
        self.proceed().with_specific("displayContent", text.into())
    }
}

impl WorktreeCreate {
    /// The absolute path of the worktree that the hook made.
    pub fn created(&self, path: impl AsRef<Path>) -> HookOutput<Self> {
        self.proceed().with_specific("worktreePath", path.as_ref().to_string_lossy())
    }
}
