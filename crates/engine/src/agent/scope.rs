//! Who an agent is, and what it may use.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_api::{Model, ModelOptions};
use longrein_permissions::Policy;
use longrein_protocol::{PermissionMode, Status, SystemMessage, TaskId, ToolUseId};
use longrein_tools::Workspace;
use parking_lot::Mutex;

use crate::context::Meter;
use crate::prompt::Seen;
use crate::session::Session;
use crate::subagent::{AGENT, AGENT_ALIAS};
use crate::subagent::{Kind, Subagent};
use crate::tool::Tool;
use crate::wire::message;

/// The side of an agent that its tools, its hooks and the host's controls share while it runs.
pub(crate) struct Scope {
    pub(crate) session: Arc<Session>,
    pub(crate) policy: Policy,
    pub(crate) workspace: Workspace,
    pub(crate) model_options: Mutex<ModelOptions>,
    /// `None` for the main agent.
    pub(crate) subagent: Option<Subagent>,
    /// The definition that it follows.
    pub(crate) kind: Option<Arc<Kind>>,
    pub(crate) instructions_seen: Mutex<Seen>,
    /// What the model is to be told before its next request.
    pub(crate) notes: Mutex<Vec<String>>,
    pub(crate) meter: Mutex<Meter>,
    mode_before_plan: Mutex<PermissionMode>,
}

impl Scope {
    pub(crate) fn new(
        session: Arc<Session>,
        policy: Policy,
        workspace: Workspace,
        model_options: ModelOptions,
        subagent: Option<Subagent>,
    ) -> Self {
        Self {
            session,
            policy,
            workspace,
            model_options: Mutex::new(model_options),
            subagent,
            kind: None,
            instructions_seen: Mutex::default(),
            notes: Mutex::default(),
            meter: Mutex::default(),
            mode_before_plan: Mutex::default(),
        }
    }

    pub(crate) fn agent_id(&self) -> Option<TaskId> {
        self.subagent.as_ref().map(|subagent| subagent.id.clone())
    }

    pub(crate) fn parent_tool_use_id(&self) -> Option<ToolUseId> {
        self.subagent.as_ref().map(|subagent| subagent.call.clone())
    }

    pub(crate) fn model(&self) -> Model {
        self.session.client.model(self.model_options.lock().model.as_deref())
    }

    /// The tools that the model is offered now.
    pub(crate) fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut tools = self.session.all_tools();
        tools.retain(|tool| self.offers(&**tool));
        tools
    }

    /// The tool that a call of `name` reaches.
    pub(crate) fn tool(&self, name: &str) -> Option<Arc<dyn Tool>> {
        let name = self.session.config.tool_aliases.get(name).map_or(name, String::as_str);
        let name = if name == AGENT_ALIAS { AGENT } else { name };
        let mut tools = self.session.all_tools().into_iter();
        tools.find(|tool| tool.name() == name && self.offers(&**tool))
    }

    pub(crate) fn offers(&self, tool: &dyn Tool) -> bool {
        tool.is_offered(self) && self.policy.offers(tool.name())
    }

    /// `path` from the root, free of `~`, `.` and `..`. Links are left as they are.
    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        let joined = match (path.strip_prefix("~"), &self.session.places.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.workspace.cwd().join(path),
        };
        path_clean::clean(joined)
    }

    pub(crate) fn set_mode(&self, mode: PermissionMode) -> Result<(), longrein_permissions::Error> {
        let before = self.policy.mode();
        self.policy.set_mode(mode)?;
        self.report_mode(before);
        Ok(())
    }

    /// Goes back to the mode that plan mode replaced.
    pub(crate) fn leave_plan_mode(&self) -> Result<(), longrein_permissions::Error> {
        let mode = self.mode_before_plan.lock().clone();
        self.set_mode(mode)
    }

    /// Tells the host if the mode is no longer `before`.
    pub(crate) fn report_mode(&self, before: PermissionMode) {
        let mode = self.policy.mode();
        if mode != before {
            if mode == PermissionMode::Plan {
                *self.mode_before_plan.lock() = before;
            }
            let status = message!(self.session, Status { permission_mode: Some(mode) });
            self.session.host.system(SystemMessage::Status(status));
        }
    }
}
