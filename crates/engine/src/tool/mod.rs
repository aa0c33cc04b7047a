//! What a tool is to the engine.

mod built_in;
mod fetch;
mod guard;
mod output;
mod plan;
mod question;
mod search;
mod simple;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use longrein_protocol::{Approver, Content, JsonObject, McpProvenance, ToolUseId};
use longrein_tools::Target;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub(crate) use self::built_in::built_in;
pub(crate) use self::guard::guard;
pub(crate) use self::output::STRUCTURED_OUTPUT;
pub(crate) use self::simple::{Simple, definition};
pub(crate) use self::workspace::READ;
use crate::agent::Scope;

/// The most characters of a result that stay in the conversation, unless its tool says otherwise.
pub(crate) const RESULT_LIMIT: usize = 50_000;

/// Something that the model can call. Every call takes the path in [`crate::pipeline`].
pub(crate) trait Tool: Send + Sync {
    fn name(&self) -> &str;

    /// Its entry in a request, which it should serialise only once.
    fn definition(&self) -> longrein_api::Tool;

    /// Whether this agent gets it. Permission rules are applied besides.
    fn is_offered(&self, _scope: &Scope) -> bool {
        true
    }

    /// Whether the call may run beside its like in the same reply.
    fn runs_in_parallel(&self, _input: &JsonObject) -> bool {
        false
    }

    fn mcp_server(&self) -> Option<McpProvenance> {
        None
    }

    /// The most characters of a result that stay in the conversation. More go to a file.
    fn result_limit(&self) -> usize {
        RESULT_LIMIT
    }

    /// Tidies what the model wrote, before hooks and the host see it.
    fn normalize(&self, _input: &mut JsonObject, _scope: &Scope) {}

    /// Checks the input, and changes nothing. It is called again if the input is replaced.
    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>>;

    /// What the model is shown when a hook replaces the structured output.
    fn render(&self, data: &Value) -> Content {
        as_content(data)
    }
}

/// The definition of a tool whose schema comes from outside, and may be in any draft or in none.
pub(crate) fn foreign_definition(name: &str, purpose: &str, schema: &Value) -> longrein_api::Tool {
    // The API refuses the whole request for one schema that is not valid in this draft.
    match schema.is_object() && !jsonschema::draft202012::meta::is_valid(schema) {
        true => longrein_api::Tool::described(name, purpose, schema),
        false => longrein_api::Tool::new(name, purpose, schema),
    }
}

fn as_content(data: &Value) -> Content {
    Content::Text(data.as_str().map_or_else(|| data.to_string(), str::to_owned))
}

/// One call, and the agent that made it.
#[derive(Clone)]
pub(crate) struct CallContext {
    pub(crate) scope: Arc<Scope>,
    pub(crate) id: ToolUseId,
    /// The turn's token.
    pub(crate) cancel: CancellationToken,
}

/// A call that is ready, and waits for permission.
pub(crate) struct Prepared {
    pub(crate) access: Access,
    /// Polled only once the call is allowed, and then to its end: it must return soon after
    /// [`CallContext::cancel`] fires.
    pub(crate) run: BoxFuture<'static, Output>,
}

impl Prepared {
    pub(crate) fn new(access: Access, run: impl Future<Output = Output> + Send + 'static) -> Self {
        Self { access, run: Box::pin(run) }
    }

    /// A call that does `work` unless its turn is interrupted.
    pub(crate) fn interruptible(
        access: Access,
        call: &CallContext,
        work: impl Future<Output = Result<Output, String>> + Send + 'static,
    ) -> Self {
        let cancel = call.cancel.clone();
        Self::new(access, async move {
            match cancel.run_until_cancelled(work).await {
                Some(output) => output.unwrap_or_else(Output::error),
                None => Output::error("The call was interrupted."),
            }
        })
    }
}

/// What the permission rules judge a call by.
#[derive(Debug, Clone)]
pub(crate) enum Access {
    /// The tool's name. It needs permission.
    Tool,
    /// The tool's name. It runs unless a rule or a hook objects.
    Harmless,
    /// The tool's name. It needs permission, which `bypassPermissions` does not give.
    NeverBypassed,
    /// The tool's name. No mode or rule spares it the approver.
    AlwaysAsks,
    /// The call exists to get the host's answer.
    Interactive,
    Read(Target),
    Write(Target),
    Shell {
        command: String,
        cwd: PathBuf,
        sandboxed: bool,
    },
    Url(String),
    /// One named thing, such as a skill.
    Subject {
        name: String,
        harmless: bool,
    },
}

/// Why a call's input was refused.
#[derive(Debug)]
pub(crate) struct Invalid {
    pub(crate) message: String,
    /// What the message rests on. If the rules deny that, the model hears the denial instead.
    pub(crate) access: Option<Access>,
}

impl<T: Into<String>> From<T> for Invalid {
    fn from(message: T) -> Self {
        Self { message: message.into(), access: None }
    }
}

/// What came of a call.
#[derive(Debug, Default)]
pub(crate) struct Output {
    /// What the model is shown.
    pub(crate) content: Content,
    /// What the host and hooks get.
    pub(crate) data: Value,
    pub(crate) is_error: bool,
    /// Messages for the model that the host sees too, which follow the results of the whole reply.
    pub(crate) messages: Vec<String>,
    /// Notes for the model, which follow the results of the whole reply.
    pub(crate) context: Vec<String>,
    /// The turn's structured answer, which ends it.
    pub(crate) answer: Option<Value>,
}

impl Output {
    pub(crate) fn text(text: impl Into<String>, data: Value) -> Self {
        Self { content: Content::Text(text.into()), data, ..Self::default() }
    }

    /// The model is shown the data itself.
    pub(crate) fn json(data: Value) -> Self {
        Self::text(data.to_string(), data)
    }

    pub(crate) fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        let data = format!("Error: {message}").into();
        Self { is_error: true, ..Self::text(message, data) }
    }
}

/// Whether this is the main agent, and somebody is there to answer it.
fn has_user(scope: &Scope) -> bool {
    let approver = &scope.session.config.approver;
    scope.subagent.is_none() && !matches!(approver, None | Some(Approver::Nobody))
}
