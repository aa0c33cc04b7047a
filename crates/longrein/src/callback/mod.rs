//! The user's code that takes part in a run.

mod approval;
mod context;
mod deferral;
mod dispatch;
mod handler;
mod hook;
mod hooks;
mod lifecycle;
mod matcher;
mod open;
mod pending;
mod preview;
mod project;
mod question;

pub use approval::Approval;
use context::CONTEXT;
pub use context::CallContext;
pub(crate) use deferral::Replay;
pub(crate) use dispatch::{Dispatcher, Outgoing, call_of, refusal};
pub(crate) use handler::{Handler, Panicked};
pub(crate) use hook::Hook;
use longrein_protocol::{
    Decision, DialogRequest, DialogResult, ElicitationRequest, ElicitationResult,
};
pub use matcher::Matcher;
pub use pending::PendingCall;
pub(crate) use project::{ProjectCheck, reloads};
pub use question::{Answer, AnswerError, Questions};

#[derive(Debug, Clone, Default)]
pub(crate) struct Callbacks {
    pub(crate) can_use_tool: Option<Handler<Approval, Decision>>,
    pub(crate) on_question: Option<Handler<Questions, Decision>>,
    pub(crate) on_elicitation: Option<Handler<ElicitationRequest, ElicitationResult>>,
    pub(crate) on_user_dialog: Option<Handler<DialogRequest, DialogResult>>,
    pub(crate) dialog_kinds: Vec<String>,
    pub(crate) hooks: Vec<Hook>,
}

impl Callbacks {
    pub(crate) fn answers_approvals(&self) -> bool {
        self.can_use_tool.is_some() || self.on_question.is_some()
    }
}
