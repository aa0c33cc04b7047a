//! The kinds of span, named as in OpenTelemetry's conventions for generative AI.

use longrein_protocol::{SessionId, TaskId, ToolUseId};
use tracing::field::Empty;
use tracing::{Level, Span};

use super::ending::Ending;

const TARGET: &str = "longrein::trace";

/// A span with the fields that every operation has, and these.
macro_rules! operation {
    ($name:literal, $parent:expr, $($fields:tt)*) => {
        Operation(tracing::info_span!(
            target: TARGET,
            parent: $parent,
            $name,
            "gen_ai.operation.name" = $name,
            "longrein.outcome" = Empty,
            "error.type" = Empty,
            "otel.status_code" = Empty,
            $($fields)*
        ))
    };
}

/// The same, for an operation that uses the model.
macro_rules! metered {
    ($name:literal, $parent:expr, $($fields:tt)*) => {
        operation!(
            $name,
            $parent,
            "gen_ai.provider.name" = "anthropic",
            "gen_ai.conversation.id" = Empty,
            "gen_ai.request.model" = Empty,
            "gen_ai.usage.input_tokens" = Empty,
            "gen_ai.usage.cache_read.input_tokens" = Empty,
            "gen_ai.usage.cache_write.input_tokens" = Empty,
            "gen_ai.usage.output_tokens" = Empty,
            "longrein.cost_usd" = Empty,
            $($fields)*
        )
    };
}

/// Whether a subscriber takes these spans.
pub(super) fn is_wanted() -> bool {
    tracing::span_enabled!(target: TARGET, Level::INFO)
}

/// An open span. No field of it holds anything that was said to the model, or by it.
pub(super) struct Operation(Span);

impl Operation {
    pub(super) fn run() -> Self {
        metered!("invoke_workflow", &Span::current(),)
    }

    pub(super) fn turn(parent: &Span) -> Self {
        metered!("invoke_agent", parent,)
    }

    pub(super) fn subagent(parent: &Span, kind: &str, id: &TaskId) -> Self {
        metered!(
            "invoke_agent",
            parent,
            "otel.name" = format!("invoke_agent {kind}"),
            "gen_ai.agent.name" = kind,
            "longrein.task.id" = id.as_str(),
        )
    }

    pub(super) fn model_call(parent: &Span) -> Self {
        metered!(
            "chat",
            parent,
            "otel.name" = Empty,
            "otel.kind" = "client",
            "gen_ai.response.id" = Empty,
            "gen_ai.response.model" = Empty,
            "gen_ai.response.finish_reasons" = Empty,
            "gen_ai.response.time_to_first_chunk" = Empty,
        )
    }

    pub(super) fn tool(parent: &Span, name: &str, id: &ToolUseId) -> Self {
        operation!(
            "execute_tool",
            parent,
            "otel.name" = format!("execute_tool {name}"),
            "gen_ai.tool.name" = name,
            "gen_ai.tool.call.id" = id.as_str(),
        )
    }

    pub(super) fn span(&self) -> &Span {
        &self.0
    }

    pub(super) fn record_session(&self, id: Option<&SessionId>) {
        self.0.record("gen_ai.conversation.id", id.map(SessionId::as_str));
    }

    pub(super) fn end(self, ending: &Ending) {
        self.0.record("longrein.outcome", ending.name());
        if let Some(error) = ending.error_type() {
            self.0.record("error.type", error).record("otel.status_code", "error");
        }
        // `tracing-opentelemetry` ends a span where it was last left, which would be in a callback.
        self.0.in_scope(|| ());
    }
}

/// A span that no subscriber hears of.
impl Default for Operation {
    fn default() -> Self {
        Self(Span::none())
    }
}
