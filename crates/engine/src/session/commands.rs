//! Slash commands.

use std::sync::Arc;

use longrein_protocol::{SlashCommand, UserMessage};
use longrein_settings::load::Skill;

use super::Session;
use super::clear::clear;
use super::intake::is_typed;
use crate::agent::{Agent, Ending, Turn};
use crate::context;
use crate::project::describe_skill;
use crate::wire::record;

/// What a prompt that starts with `/name` does. It runs in a turn of its own, before `system/init`.
pub(super) enum Command {
    BuiltIn(BuiltIn),
    Skill(Arc<Skill>),
}

#[derive(Clone, Copy)]
pub(super) enum BuiltIn {
    Clear,
    Compact,
    Context,
}

impl BuiltIn {
    const ALL: [Self; 3] = [Self::Clear, Self::Compact, Self::Context];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Clear => "clear",
            Self::Compact => "compact",
            Self::Context => "context",
        }
    }

    /// Returns the turn's result.
    pub(super) async fn run(
        self,
        arguments: &str,
        agent: &mut Agent,
        turn: &mut Turn,
    ) -> Result<String, Ending> {
        match self {
            Self::Clear => clear(agent, turn).await.map(|()| String::new()),
            Self::Compact => context::compact(agent, turn, arguments).await,
            Self::Context => context::show_usage(agent, turn).await,
        }
    }

    fn aliases(self) -> &'static [&'static str] {
        match self {
            Self::Clear => &["reset", "new"],
            Self::Compact | Self::Context => &[],
        }
    }

    fn describe(self) -> SlashCommand {
        let (description, hint) = match self {
            Self::Clear => ("Start a new conversation, under a new session id", ""),
            Self::Compact => {
                ("Replace the conversation with a summary of it", "[what the summary should keep]")
            }
            Self::Context => ("Show what fills the context window", ""),
        };
        let aliases = Vec::from_iter(self.aliases().iter().map(ToString::to_string));
        record!(SlashCommand {
            name: self.name().to_owned(),
            description: description.to_owned(),
            argument_hint: Some(hint.to_owned()),
            aliases: Some(aliases).filter(|aliases| !aliases.is_empty()),
            builtin: Some(true),
        })
    }
}

impl Session {
    /// The command that a prompt invokes, and its arguments. An unknown name is ordinary text.
    pub(super) fn command_in(&self, prompt: &UserMessage) -> Option<(Command, String)> {
        let text = prompt.message.content.texts().last().filter(|_| is_typed(prompt))?;
        let line = text.trim_start().strip_prefix('/')?;
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let answers =
            |command: &BuiltIn| command.name() == name || command.aliases().contains(&name);
        let command = match BuiltIn::ALL.into_iter().find(answers) {
            Some(command) => Command::BuiltIn(command),
            None => Command::Skill(Arc::clone(self.project.current().skill(name)?)),
        };
        Some((command, arguments.trim().to_owned()))
    }

    pub(crate) fn command_list(&self) -> Vec<SlashCommand> {
        let project = self.project.current();
        let skills = project.skills.iter().filter(|skill| skill.is_for_user);
        let built_in = BuiltIn::ALL.into_iter().map(BuiltIn::describe);
        built_in.chain(skills.map(|skill| describe_skill(skill))).collect()
    }
}
