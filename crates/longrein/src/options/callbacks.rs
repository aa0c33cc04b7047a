//! The options through which the host takes part in a run.

use longrein_protocol::hook::{HookEvent, HookOutput};
use longrein_protocol::{
    Decision, DialogRequest, DialogResult, ElicitationRequest, ElicitationResult,
};

use crate::callback::{Handler, Hook};
use crate::{Approval, BoxError, Matcher, Options, Questions};

/// # Callbacks
///
/// A callback is cloned for each call, which runs in a task of its own, so what it captures must be
/// cheap to clone, as an `Arc` is. [`CallContext`](crate::CallContext) tells it when its answer is no
/// longer wanted.
impl Options {
    /// Decides each tool call that the rules and the mode leave open.
    ///
    /// It may take as long as a person does. If it fails or panics, the call is denied.
    ///
    /// ```
    /// use longrein::{Options, ToolInput};
    ///
    /// let options = Options::new().can_use_tool(async |request| {
    ///     Ok(match request.input() {
    ///         ToolInput::Bash(bash) if bash.command.contains("rm ") => request.deny("Archive it"),
    ///         _ => request.allow(),
    ///     })
    /// });
    /// ```
    #[must_use]
    pub fn can_use_tool<F, Fut>(mut self, callback: F) -> Self
    where
        F: FnOnce(Approval) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<Decision, BoxError>> + Send + 'static,
    {
        self.callbacks.can_use_tool = Some(Handler::new(callback));
        self
    }

    /// Answers the model's questions. Without it they go to [`can_use_tool`](Self::can_use_tool).
    ///
    /// ```
    /// use longrein::{Answer, Options};
    ///
    /// let options = Options::new().on_question(async |questions| {
    ///     let first_options = questions.iter().map(|q| (q, Answer::choice(&q.options[0].label)));
    ///     Ok(questions.answer(first_options)?)
    /// });
    /// ```
    #[must_use]
    #[doc(alias = "AskUserQuestion")]
    pub fn on_question<F, Fut>(mut self, callback: F) -> Self
    where
        F: FnOnce(Questions) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<Decision, BoxError>> + Send + 'static,
    {
        self.callbacks.on_question = Some(Handler::new(callback));
        self
    }

    /// Adds a hook for the event that `callback` takes.
    ///
    /// Where the event guards an action, a hook that fails, panics or times out blocks it. A hook
    /// that could never be called fails the session's start.
    ///
    /// ```
    /// use longrein::hook::PreToolUse;
    /// use longrein::{Matcher, Options};
    ///
    /// let options = Options::new()
    ///     .hook(Matcher::tool("Edit|Write"), async |event: PreToolUse| Ok(event.defer()));
    /// ```
    #[must_use]
    #[doc(alias = "hooks")]
    pub fn hook<E: HookEvent, F, Fut>(mut self, matcher: Matcher, callback: F) -> Self
    where
        F: FnOnce(E) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<HookOutput<E>, BoxError>> + Send + 'static,
    {
        self.callbacks.hooks.push(Hook::new(matcher, callback));
        self
    }

    /// Answers when an MCP server wants input from the user. Without it, or if it fails, the server
    /// is told that the user declined.
    ///
    /// Claude Code takes such requests only from external servers, not from in-process ones.
    #[must_use]
    pub fn on_elicitation<F, Fut>(mut self, callback: F) -> Self
    where
        F: FnOnce(ElicitationRequest) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<ElicitationResult, BoxError>> + Send + 'static,
    {
        self.callbacks.on_elicitation = Some(Handler::new(callback));
        self
    }

    /// Shows the engine's dialogs of these kinds. It raises no others.
    #[must_use]
    #[doc(alias = "supported_dialog_kinds")]
    pub fn on_user_dialog<F, Fut>(
        mut self,
        kinds: impl IntoIterator<Item: Into<String>>,
        callback: F,
    ) -> Self
    where
        F: FnOnce(DialogRequest) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<DialogResult, BoxError>> + Send + 'static,
    {
        self.callbacks.dialog_kinds = kinds.into_iter().map(Into::into).collect();
        self.callbacks.on_user_dialog = Some(Handler::new(callback));
        self
    }
}
