//! A session: what its agents share, and the task that serves its host.

mod clear;
mod commands;
mod controls;
mod files;
mod handshake;
mod intake;
mod ledger;
mod mentions;
mod queue;
mod report;
mod response;
mod serve;

use std::sync::Arc;

use longrein_api::{Client, Discarded, Request};
use longrein_protocol::{
    ApiMessage, Approver, Informational, PermissionDenial, SessionConfig, SessionId, SystemMessage,
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) use self::controls::set_model;
pub(crate) use self::ledger::{CostState, Ledger, add_usage};
pub(crate) use self::mentions::read_mentions;
pub(crate) use self::queue::{Activity, Hold, Queue};
pub use self::report::PROTOCOL_RELEASE;
pub(crate) use self::response::Refusal;
pub(crate) use self::serve::serve;
use crate::checklist::Checklist;
use crate::hooks::Hooks;
use crate::host::Host;
use crate::mcp::Servers;
use crate::project::Project;
use crate::setup::{Limits, Places};
use crate::tasks::Tasks;
use crate::tool::Tool;
use crate::transcript::{Store, Transcript};
use crate::wire::message;

/// What the agents of one session share. Nothing in it may hold an agent's scope, or neither would
/// ever be freed.
pub(crate) struct Session {
    /// With the `env` of the settings laid over it.
    pub(crate) config: SessionConfig,
    pub(crate) places: Places,
    pub(crate) limits: Limits,
    pub(crate) host: Arc<Host>,
    pub(crate) client: Client,
    pub(crate) queue: Queue,
    pub(crate) hooks: Hooks,
    pub(crate) mcp: Servers,
    pub(crate) project: Project,
    /// Those that belong to no MCP server.
    pub(crate) tools: Vec<Arc<dyn Tool>>,
    pub(crate) tasks: Tasks,
    pub(crate) checklist: Mutex<Checklist>,
    pub(crate) ledger: Mutex<Ledger>,
    /// The calls that were denied since the last result.
    pub(crate) denials: Mutex<Vec<PermissionDenial>>,
    pub(crate) store: Store,
    /// `/clear` replaces it.
    pub(crate) transcript: Mutex<Arc<Transcript>>,
    /// All work must end. Each turn's token is a child of this.
    pub(crate) stopped: CancellationToken,
    /// The host has dropped its link, which also stops the session.
    pub(crate) abandoned: CancellationToken,
}

/// How grave a line for the user is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Level {
    Notice,
    Warning,
    /// It says why the turn ends.
    Halt,
}

impl Session {
    pub(crate) fn id(&self) -> SessionId {
        self.transcript.lock().id().clone()
    }

    pub(crate) fn transcript(&self) -> Arc<Transcript> {
        Arc::clone(&self.transcript.lock())
    }

    pub(crate) fn all_tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut tools = self.tools.clone();
        tools.extend(self.mcp.tools());
        tools
    }

    /// Makes a request that is no part of any conversation, and counts its cost.
    pub(crate) async fn consult(
        &self,
        request: Request,
    ) -> Result<ApiMessage, longrein_api::Error> {
        let began = std::time::Instant::now();
        let can_retry = |attempt: &Discarded| {
            let mut ledger = self.ledger.lock();
            ledger.charge(&attempt.model, &attempt.usage);
            !ledger.is_spent()
        };
        let reply = self.client.stream(request).finish_while(can_retry).await;
        let mut ledger = self.ledger.lock();
        ledger.add_api_time(began.elapsed());
        let reply = reply?;
        ledger.charge(&reply.model, &reply.message.usage);
        Ok(reply.message)
    }

    /// Fails once a call has been denied, if the tool that is to approve calls does not exist.
    pub(crate) fn check_approver(&self) -> Result<(), String> {
        match &self.config.approver {
            Some(Approver::McpTool(name))
                if !self.denials.lock().is_empty()
                    && self.mcp.tools().iter().all(|tool| tool.name() != name) =>
            {
                Err(format!("no connected MCP server has the approver's tool {name}"))
            }
            _ => Ok(()),
        }
    }

    /// Shows the user a line that the model does not see.
    pub(crate) fn inform(&self, level: Level, content: String) {
        self.host.system(SystemMessage::Informational(message!(
            self,
            Informational {
                content,
                level: if level == Level::Notice { "notice" } else { "warning" }.to_owned(),
                prevent_continuation: (level == Level::Halt).then_some(true),
            }
        )));
    }
}
