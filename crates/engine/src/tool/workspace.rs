//! The tools that work on files and run commands.

use std::path::Path;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use longrein_protocol::hook::CwdChanged;
use longrein_protocol::{Content, JsonObject};
use longrein_tools::Tool as Kind;
use serde_json::{Value, json};

use super::{Access, CallContext, Invalid, Output, Prepared, Tool, as_content, guard};
use crate::agent::Scope;
use crate::tasks::run_command;

/// For the files that a prompt names, even in a session whose model has no Read tool.
pub(crate) static READ: LazyLock<WorkspaceTool> = LazyLock::new(|| WorkspaceTool::new(Kind::Read));

pub(crate) struct WorkspaceTool {
    kind: Kind,
    definition: longrein_api::Tool,
}

impl WorkspaceTool {
    pub(super) fn new(kind: Kind) -> Self {
        Self { kind, definition: kind.definition() }
    }
}

impl Tool for WorkspaceTool {
    fn name(&self) -> &str {
        self.kind.name()
    }

    fn definition(&self) -> longrein_api::Tool {
        self.definition.clone()
    }

    fn runs_in_parallel(&self, _: &JsonObject) -> bool {
        matches!(self.kind, Kind::Read | Kind::Glob | Kind::Grep)
    }

    /// These keep limits of their own, and Read must be able to show what was spilled.
    fn result_limit(&self) -> usize {
        usize::MAX
    }

    /// A hook that checks a prefix must not be misled by `..` or a relative path.
    fn normalize(&self, input: &mut JsonObject, scope: &Scope) {
        for field in ["file_path", "notebook_path"] {
            if let Some(Value::String(path)) = input.get_mut(field)
                && !path.is_empty()
                && let Some(absolute) = scope.absolute(Path::new(path)).to_str()
            {
                absolute.clone_into(path);
            }
        }
    }

    fn render(&self, data: &Value) -> Content {
        let fields: &[_] = match self.kind {
            Kind::Bash => &["/stdout", "/stderr"],
            Kind::Read => &["/file/content"],
            Kind::Grep => &["/content"],
            _ => &[],
        };
        let texts = fields.iter().filter_map(|field| data.pointer(field)?.as_str());
        match Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n") {
            text if text.is_empty() => as_content(data),
            text => Content::Text(text),
        }
    }

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(async move {
            let ready =
                call.scope.workspace.prepare(self.kind, input).await.map_err(|refusal| {
                    Invalid { message: refusal.message, access: refusal.access.map(Access::from) }
                })?;
            Ok(Prepared::new(ready.access().clone().into(), run(ready, call.clone())))
        })
    }
}

async fn run(ready: longrein_tools::Call, call: CallContext) -> Output {
    let (scope, cancel) = (&call.scope, &call.cancel);
    let (access, old_cwd) = (ready.access().clone(), scope.workspace.cwd());
    let outcome = match ready.command() {
        Some(handle) => {
            let cancel = cancel.child_token();
            run_command(&call, handle, &cancel, ready.run(guard(scope), &cancel)).await
        }
        None => ready.run(guard(scope), cancel).await,
    };
    let (content, is_error) = (outcome.content, outcome.is_error);
    let mut output = Output { content, data: outcome.output, is_error, ..Output::default() };
    let aftermath = async {
        let new_cwd = scope.workspace.cwd();
        match access {
            longrein_tools::Access::Read(target) if !is_error => {
                output.context = scope.instructions_for(&target.written).await;
            }
            longrein_tools::Access::Shell { .. } if new_cwd != old_cwd => {
                let fields = || json!({ "old_cwd": old_cwd, "new_cwd": new_cwd });
                scope.raise::<CwdChanged>(None, fields).await;
            }
            _ => {}
        }
    };
    cancel.run_until_cancelled(aftermath).await;
    output
}

impl From<longrein_tools::Access> for Access {
    fn from(access: longrein_tools::Access) -> Self {
        use longrein_tools::Access::{Fetch, Read, Shell, Write};
        match access {
            Read(target) => Self::Read(target),
            Write(target) => Self::Write(target),
            Shell { command, cwd, sandboxed } => Self::Shell { command, cwd, sandboxed },
            Fetch(url) => Self::Url(url.into()),
        }
    }
}
