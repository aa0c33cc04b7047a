//! How a prompt gets into the main conversation, and how that conversation begins and ends.

use std::sync::Arc;

use longrein_protocol::hook::{SessionEnd, SessionStart, UserPromptSubmit};
use longrein_protocol::{CommandState, Content, MessageId, Origin, OriginKind, UserMessage};
use serde_json::json;

use super::{Level, read_mentions};
use crate::agent::{Agent, Ending, Turn};
use crate::blocking::unblock;
use crate::hooks::Answers;
use crate::project::Invocation;
use crate::tool::CallContext;
use crate::wire::into_blocks;

impl Agent {
    /// Raises SessionStart.
    pub(crate) async fn begin_conversation(&mut self, source: &str) {
        let title = self.log.transcript.title();
        let fields = || json!({ "source": source, "session_title": title });
        let answers = self.scope.raise::<SessionStart>(Some(source), fields).await;
        self.adopt(&answers);
    }

    /// Raises SessionEnd.
    pub(super) async fn end_conversation(&self, reason: &str) {
        self.scope.raise::<SessionEnd>(Some(reason), || json!({ "reason": reason })).await;
    }

    /// Lets the prompts that are waiting join the turn.
    pub(crate) async fn take_steering(&mut self, turn: &mut Turn) -> Result<(), Ending> {
        let session = Arc::clone(&self.scope.session);
        while let Some(prompt) = session.take_steering() {
            let (id, mut notices) = (prompt.uuid.clone(), Vec::new());
            turn.joined.extend(id.clone());
            let admitted = self.admit(turn, prompt, None, true, &mut notices).await;
            session.report_prompts(&id, CommandState::Started);
            notices.into_iter().for_each(|(_, text)| session.inform(Level::Notice, text));
            admitted?;
        }
        Ok(())
    }

    /// Adds a prompt, with that of the `skill` that it invokes. If a hook blocks it, returns why.
    ///
    /// `notices` gets lines for the user.
    pub(super) async fn admit(
        &mut self,
        turn: &mut Turn,
        prompt: UserMessage,
        skill: Option<Invocation>,
        steers: bool,
        notices: &mut Vec<(Level, String)>,
    ) -> Result<Option<String>, Ending> {
        let is_literal = !is_typed(&prompt);
        let (id, text) =
            (prompt.uuid.unwrap_or_else(MessageId::random), prompt.message.content.text());
        let mut answers = Answers::default();
        if prompt.should_query != Some(false) {
            let fields = || json!({ "prompt": text, "session_title": self.log.transcript.title() });
            answers = turn
                .unless_interrupted(self.scope.raise_quietly::<UserPromptSubmit>(None, fields))
                .await?;
        }
        notices.extend(answers.notices.drain(..).map(|line| (Level::Notice, line)));
        if let Some(why) = answers.veto() {
            let mut line = format!("A UserPromptSubmit hook blocked the prompt: {why}");
            if answers.last("suppressOriginalPrompt").is_none_or(|suppress| suppress != true) {
                line = format!("{line}\n\nThe prompt was: {text}");
            }
            notices.push((Level::Halt, line.clone()));
            return Ok(Some(line));
        }

        let mut hidden = match skill {
            Some(skill) => skill.for_user(&self.scope, turn, &text, notices).await?,
            None => Vec::new(),
        };
        if !is_literal {
            let (scope, cancel) = (Arc::clone(&self.scope), turn.cancel.clone());
            let call = CallContext { scope, id: Default::default(), cancel };
            let files = turn.unless_interrupted(read_mentions(&call, &text, true)).await?;
            hidden.retain(|content| !files.contains(content));
            hidden.extend(files);
        }
        let mut content = prompt.message.content;
        if let Some(pasted) = prompt.pasted_content {
            content = Content::Blocks(
                [content].into_iter().chain(pasted).flat_map(into_blocks).collect(),
            );
        }
        if let Some(checkpoints) = self.scope.workspace.config().checkpoints.clone() {
            let id = id.clone();
            let begun = unblock(move || checkpoints.begin(&id)).await;
            begun.map_err(|error| {
                Ending::Broken(format!("A checkpoint could not be made: {error}"))
            })?;
        }
        if steers {
            self.add_steering(&id, content);
        } else {
            turn.unless_interrupted(self.brief()).await?;
            self.add_prompt(&id, content);
        }
        hidden.into_iter().for_each(|content| self.add_hidden(content));
        self.adopt(&answers);
        Ok(None)
    }

    fn adopt(&mut self, answers: &Answers) {
        answers.context.iter().for_each(|note| self.add_note(note));
        if let Some(title) = answers.last("sessionTitle").and_then(|title| title.as_str()) {
            self.log.transcript.set_title(title);
        }
    }
}

/// What a task or another agent says must not be able to attach files or run commands.
pub(super) fn is_typed(prompt: &UserMessage) -> bool {
    let is_human = |origin: &Origin| origin.kind == OriginKind::Human;
    prompt.client_composed != Some(true) && prompt.origin.as_deref().is_none_or(is_human)
}
