//! `longrein sessions`.

use std::io;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use longrein::sessions::{
    ForkOptions, ListOptions, MessageKind, MessageOptions, SessionInfo, SessionMessage, Sessions,
};
use longrein::{BoxError, ContentBlock, SessionId};

use crate::output;

/// List, read and change the sessions on this machine.
#[derive(Debug, Args)]
pub(crate) struct Manage {
    /// Print one session or message a line, as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// List sessions, latest first
    List {
        /// Only those of this directory and its git worktrees
        #[arg(long, value_name = "DIR")]
        cwd: Option<PathBuf>,
    },
    /// Print a session's conversation
    Show { id: SessionId },
    /// Copy a session, and print the id of the copy
    Fork {
        id: SessionId,
        /// Copy only up to this message, whose `uuid` is in `show --json`
        #[arg(long, value_name = "MESSAGE")]
        at: Option<String>,
    },
    /// Set a session's title
    Rename { id: SessionId, title: String },
    /// Set or remove a session's tag
    Tag {
        id: SessionId,
        #[arg(required_unless_present = "remove")]
        tag: Option<String>,
        /// Remove the tag
        #[arg(long, conflicts_with = "tag")]
        remove: bool,
    },
    /// Delete a session that is not running
    Delete { id: SessionId },
}

impl Manage {
    pub(crate) async fn execute(self) -> Result<(), BoxError> {
        let sessions = Sessions::local()?;
        match &self.action {
            Action::List { cwd } => {
                let options = cwd.iter().fold(ListOptions::new(), ListOptions::dir);
                sessions.list(options).await?.iter().try_for_each(|info| self.print(info))?;
            }
            Action::Show { id } => {
                let mut messages = sessions.stream_messages(id, MessageOptions::new()).await?;
                for damage in messages.damage() {
                    output::note(&format!("longrein: {damage}"));
                }
                while let Some(message) = messages.next().await {
                    self.print_message(&message?)?;
                }
            }
            Action::Fork { id, at } => {
                let options = at.iter().fold(ForkOptions::new(), |options, message| {
                    options.up_to_message_id(message.as_str())
                });
                let copy = sessions.fork(id, options).await?;
                if self.json {
                    self.print(&sessions.info(copy).await?)?;
                } else {
                    output::line(copy.as_str())?;
                }
            }
            Action::Rename { id, title } => {
                sessions.rename(id, title).await?;
                self.print(&sessions.info(id).await?)?;
            }
            Action::Tag { id, tag, .. } => {
                sessions.tag(id, tag.as_deref()).await?;
                self.print(&sessions.info(id).await?)?;
            }
            Action::Delete { id } => {
                let deleted = sessions.info(id).await?;
                sessions.delete(id).await?;
                self.print(&deleted)?;
            }
        }
        Ok(())
    }

    fn print(&self, info: &SessionInfo) -> io::Result<()> {
        if self.json {
            return output::json(info);
        }
        let modified = humantime::format_rfc3339_seconds(info.last_modified);
        let tag = info.tag.as_ref().map(|tag| format!("[{tag}] ")).unwrap_or_default();
        let about = output::excerpt(&format!("{tag}{}", info.summary));
        output::line(&format!("{}  {modified}  {about}", info.session_id))
    }

    fn print_message(&self, message: &SessionMessage) -> Result<(), BoxError> {
        if self.json {
            return Ok(output::json(message)?);
        }
        for block in message.content()? {
            match block {
                ContentBlock::Text(prompt) if message.kind == MessageKind::User => {
                    output::line(&format!("> {}", prompt.text.replace('\n', "\n> ")))?;
                }
                ContentBlock::Text(reply) => output::line(&reply.text)?,
                ContentBlock::ToolUse(call) => output::line(&output::call(&call))?,
                _ => {}
            }
        }
        Ok(())
    }
}
