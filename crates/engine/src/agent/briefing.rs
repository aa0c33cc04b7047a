//! What the model is told about its situation, whenever that has changed.

use super::Agent;
use crate::prompt;

impl Agent {
    /// Brings the model up to date on its surroundings, its instructions and the mode.
    pub(crate) async fn brief(&mut self) {
        if !self.scope.tools().is_empty()
            && let Some(text) = prompt::surroundings(&self.scope.policy.working_directories())
        {
            self.keep_informed("surroundings", &text);
        }
        self.explain_kinds();
        if self.scope.kind.as_ref().is_none_or(|kind| kind.definition.omit_claude_md != Some(true))
        {
            self.give_instructions().await;
        }
        self.explain_project();
        self.explain_servers();
        self.explain_mode();
    }

    pub(super) fn explain_servers(&mut self) {
        let text = self.scope.session.mcp.instructions(&self.scope);
        self.inform_or_retract("mcp", text, "The instructions of MCP servers no longer apply.");
    }

    pub(super) fn explain_mode(&mut self) {
        let text = prompt::mode(&self.scope.policy.mode(), &self.scope.session.config);
        self.inform_or_retract("mode", text, prompt::PLAN_OVER);
    }

    /// Keeps the model informed of `text`. With none, it takes back what was said before.
    pub(crate) fn inform_or_retract(
        &mut self,
        topic: &str,
        text: Option<String>,
        retraction: &str,
    ) {
        match text {
            Some(text) => _ = self.keep_informed(topic, &text),
            None if self.has_heard_of(topic) => _ = self.keep_informed(topic, retraction),
            None => {}
        }
    }
}
