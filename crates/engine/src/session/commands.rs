//! Slash commands.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use longrein_protocol::{ConversationReset, Message, SessionId, SlashCommand, UserMessage};

use super::Session;
use super::intake::is_typed;
use crate::agent::{Agent, Ending, Turn};
use crate::context::{Compact, Context};
use crate::project::{Invocation, SkillCommand};
use crate::tasks::Entry;
use crate::transcript::Log;
use crate::wire::{message, record};

/// What a prompt that starts with `/name` does. It runs in a turn of its own, before `system/init`.
pub(crate) trait Command: Send + Sync {
    fn info(&self) -> SlashCommand;

    fn is_listed(&self) -> bool {
        true
    }

    fn run<'a>(
        &'a self,
        arguments: &'a str,
        agent: &'a mut Agent,
        turn: &'a mut Turn,
    ) -> BoxFuture<'a, Result<Invoked, Ending>>;
}

pub(crate) enum Invoked {
    /// It has done its work, and this is the turn's result.
    Done(String),
    /// The model gets its prompt, after what the user wrote.
    Skill(Invocation),
}

pub(crate) fn built_in() -> Vec<Arc<dyn Command>> {
    vec![Arc::new(Clear), Arc::new(Compact), Arc::new(Context)]
}

impl Session {
    /// The command that a prompt invokes, and its arguments. An unknown name is ordinary text.
    pub(super) fn command_in(&self, prompt: &UserMessage) -> Option<(Arc<dyn Command>, String)> {
        let text = prompt.message.content.texts().last().filter(|_| is_typed(prompt))?;
        let line = text.trim_start().strip_prefix('/')?;
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let answers_to = |command: &&Arc<dyn Command>| {
            let info = command.info();
            info.name == name || info.aliases.iter().flatten().any(|alias| alias == name)
        };
        let command = self.all_commands().iter().find(answers_to).cloned()?;
        Some((command, arguments.trim().to_owned()))
    }

    pub(crate) fn command_list(&self) -> Vec<SlashCommand> {
        let listed = self.all_commands().into_iter().filter(|command| command.is_listed());
        listed.map(|command| command.info()).collect()
    }

    fn all_commands(&self) -> Vec<Arc<dyn Command>> {
        let mut all = self.commands.lock().clone();
        let project = self.project.current();
        all.extend(
            project.skills.iter().map(|skill| Arc::new(SkillCommand(Arc::clone(skill))) as _),
        );
        all
    }
}

struct Clear;

impl Command for Clear {
    fn info(&self) -> SlashCommand {
        record!(SlashCommand {
            name: "clear".to_owned(),
            description: "Start a new conversation, under a new session id".to_owned(),
            argument_hint: Some(String::new()),
            aliases: Some(vec!["reset".to_owned(), "new".to_owned()]),
            builtin: Some(true),
        })
    }

    fn run<'a>(
        &'a self,
        _: &'a str,
        agent: &'a mut Agent,
        turn: &'a mut Turn,
    ) -> BoxFuture<'a, Result<Invoked, Ending>> {
        Box::pin(async move {
            let session = Arc::clone(&agent.scope.session);
            turn.unless_interrupted(agent.end_conversation("clear")).await?;
            // A subagent writes to the transcript that is about to be closed.
            session.tasks.stop(Entry::is_subagent).await;
            let next = session.store.create(SessionId::random()).await;
            let next = Arc::new(next.map_err(|error| Ending::Broken(error.to_string()))?);
            session.host.message(Message::ConversationReset(message!(
                session,
                ConversationReset {
                    new_conversation_id: next.id().to_string(),
                    trigger: Some("clear".to_owned()),
                    user_message_uuid: turn.prompts.first().cloned(),
                }
            )));
            let previous = std::mem::replace(&mut *session.transcript.lock(), Arc::clone(&next));
            previous.close().await;
            session.ledger.lock().resume(None);
            let (workspace, folder) = (&agent.scope.workspace, &session.store.folder);
            workspace.set_output_dir(folder.output(&next));
            workspace.config().checkpoints.iter().for_each(|c| c.restart(folder.backups(&next)));
            session.checklist.lock().clear();
            agent.log = Log::main(next);
            agent.forget();
            turn.unless_interrupted(agent.begin_conversation("clear")).await?;
            Ok(Invoked::Done(String::new()))
        })
    }
}
