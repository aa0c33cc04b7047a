//! A call, from its input to its outcome.

use std::sync::Arc;

use longrein_protocol::JsonObject;
use longrein_protocol::tool::read_input;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::files::{Change, FileChange, Read};
use crate::outcome::{Failure, Result};
use crate::search::{Glob, Grep};
use crate::shell::{Bash, CommandHandle};
use crate::web::Fetch;
use crate::{Access, Guard, Outcome, Tool, Workspace};

/// A call that has passed its tool's checks, and has changed nothing yet.
///
/// It is bound to the working directory and the symbolic links of the moment, so prepare it after
/// the changing calls before it have run, and again if its input is replaced.
#[derive(Debug)]
pub struct Call {
    workspace: Workspace,
    access: Access,
    action: Action,
}

#[derive(Debug)]
enum Action {
    Read(Read),
    Change(Arc<FileChange>),
    Glob(Glob),
    Grep(Box<Grep>),
    Bash(Bash),
    Fetch(Fetch),
}

/// Why a call could not be prepared.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Refusal {
    /// What to tell the model.
    pub message: String,
    /// Present when the message rests on what a file holds. If the rules deny this access, report
    /// the denial instead, or the model could guess at the file's text.
    pub access: Option<Access>,
}

impl From<Failure> for Refusal {
    fn from(Failure(message): Failure) -> Self {
        Self { message, access: None }
    }
}

impl Workspace {
    /// Checks a call's input, and finds out what it would touch.
    pub async fn prepare(&self, tool: Tool, input: &JsonObject) -> Result<Call, Refusal> {
        let action = Action::new(self, tool, input)?;
        let access = action.access();
        if let Action::Change(change) = &action
            && let Err(Failure(message)) = change.check(self).await
        {
            return Err(Refusal { message, access: Some(access) });
        }
        Ok(Call { workspace: self.clone(), access, action })
    }
}

impl Action {
    fn new(workspace: &Workspace, tool: Tool, input: &JsonObject) -> Result<Self> {
        tool.check_fields(input)?;
        let change = |change| FileChange::new(workspace, change).map(Arc::new).map(Self::Change);
        match tool {
            Tool::Read => Read::new(workspace, typed(input)?).map(Self::Read),
            Tool::Write => change(Change::Write(typed(input)?)),
            Tool::Edit => change(Change::Edit(typed(input)?)),
            Tool::NotebookEdit => change(Change::Cell(typed(input)?)),
            Tool::Glob => Glob::new(workspace, &typed(input)?).map(Self::Glob),
            Tool::Grep => Grep::new(workspace, typed(input)?).map(Box::new).map(Self::Grep),
            Tool::Bash => Bash::new(workspace, typed(input)?).map(Self::Bash),
            Tool::WebFetch => Fetch::new(&typed(input)?).map(Self::Fetch),
        }
    }

    fn access(&self) -> Access {
        match self {
            Self::Read(read) => Access::Read(read.target.clone()),
            Self::Change(change) => Access::Write(change.target.clone()),
            Self::Glob(glob) => Access::Read(glob.tree.root.clone()),
            Self::Grep(grep) => Access::Read(grep.tree.root.clone()),
            Self::Bash(bash) => bash.access(),
            Self::Fetch(fetch) => Access::Fetch(fetch.url.clone()),
        }
    }
}

fn typed<T: DeserializeOwned>(input: &JsonObject) -> Result<T> {
    read_input(input).map_err(Failure)
}

impl Call {
    /// What it would touch.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Its handle, if it is a shell command.
    pub fn command(&self) -> Option<CommandHandle> {
        match &self.action {
            Action::Bash(bash) => Some(bash.handle()),
            _ => None,
        }
    }

    /// Runs it. Cancelling, or dropping the future, ends a command and stops a search or a fetch;
    /// a file is changed wholly or not at all.
    pub async fn run(self, guard: Arc<dyn Guard>, cancel: &CancellationToken) -> Outcome {
        if cancel.is_cancelled() {
            return Failure::interrupted().into();
        }
        let workspace = &self.workspace;
        // The large futures are boxed, so that a session's task does not carry their size.
        let result = match self.action {
            Action::Change(change) => Some(change.run(workspace).await),
            Action::Bash(bash) => Some(Box::pin(bash.run(workspace, guard, cancel)).await),
            Action::Read(read) => cancel.run_until_cancelled(Box::pin(read.run(workspace))).await,
            Action::Glob(glob) => cancel.run_until_cancelled(Box::pin(glob.run(guard))).await,
            Action::Grep(grep) => cancel.run_until_cancelled(Box::pin(grep.run(guard))).await,
            Action::Fetch(fetch) => cancel.run_until_cancelled(Box::pin(fetch.run(&*guard))).await,
        };
        result.unwrap_or_else(|| Err(Failure::interrupted())).unwrap_or_else(Outcome::from)
    }
}
