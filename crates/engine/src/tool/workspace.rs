//! The tools that work on files and run commands.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use futures_util::future::BoxFuture;
use longrein_permissions::Policy;
use longrein_protocol::hook::CwdChanged;
use longrein_protocol::{Content, JsonObject};
use longrein_tools::{Guard, HostAccess, Tool as Kind, Url};
use serde_json::{Value, json};

use super::{Access, CallContext, Invalid, Output, Prepared, Tool, as_content};
use crate::agent::Scope;
use crate::tasks::run_command;

pub(crate) static READ: LazyLock<Arc<dyn Tool>> =
    LazyLock::new(|| WorkspaceTool::shared(Kind::Read));

pub(super) fn all() -> Vec<Arc<dyn Tool>> {
    static ALL: LazyLock<[Arc<dyn Tool>; 7]> = LazyLock::new(|| {
        use Kind::{Bash, Edit, Glob, Grep, NotebookEdit, Read, Write};
        [Bash, Edit, Glob, Grep, NotebookEdit, Read, Write].map(WorkspaceTool::shared)
    });
    ALL.to_vec()
}

pub(super) struct WorkspaceTool {
    kind: Kind,
    definition: longrein_api::Tool,
}

impl WorkspaceTool {
    pub(super) fn shared(kind: Kind) -> Arc<dyn Tool> {
        let spec: Value = serde_json::from_str(kind.definition().get()).unwrap_or_default();
        let description = spec["description"].as_str().unwrap_or_default();
        let definition = longrein_api::Tool::new(kind.name(), description, &spec["input_schema"]);
        Arc::new(Self { kind, definition })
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
    let mut output = Output { content, data: json!(outcome.output), is_error, ..Output::default() };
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

/// An agent's rules, as its tools consult them while they run.
pub(crate) fn guard(scope: &Scope) -> Arc<dyn Guard> {
    Arc::new(Rules { hides: scope.policy.hidden(), policy: scope.policy.clone() })
}

struct Rules<H> {
    policy: Policy,
    hides: H,
}

impl<H: Fn(&Path) -> bool + Send + Sync + 'static> Guard for Rules<H> {
    fn hides(&self, path: &Path) -> bool {
        (self.hides)(path)
    }

    fn locks(&self, path: &Path) -> bool {
        self.policy.locks(path)
    }

    fn denied_areas(&self) -> Vec<(PathBuf, Option<usize>)> {
        self.policy.denied_areas()
    }

    fn host(&self, url: &Url) -> HostAccess {
        super::fetch::host_access(&self.policy, url)
    }

    fn is_additional_directory(&self, path: &Path) -> bool {
        self.policy.working_directories().iter().any(|directory| path.starts_with(directory))
    }
}
