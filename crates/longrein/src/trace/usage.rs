//! Tokens and cost, as a span reports them.

use longrein_protocol::{ResultMessage, Usage};
use tracing::Span;

/// What an operation has used. What is not known is left off its span.
#[derive(Default)]
pub(super) struct Spent {
    uncached: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: Option<u64>,
    cost_usd: Option<f64>,
}

impl Spent {
    /// Adds all that the session has used since its previous result.
    pub(super) fn add(&mut self, result: &ResultMessage) {
        let add = |sum: &mut Option<u64>, more| *sum = Some(sum.unwrap_or(0).saturating_add(more));
        for (_, usage) in result.turn_model_usage.iter().flatten() {
            add(&mut self.uncached, usage.input_tokens);
            add(&mut self.cache_read, usage.cache_read_input_tokens);
            add(&mut self.cache_write, usage.cache_creation_input_tokens);
            add(&mut self.output, usage.output_tokens);
            *self.cost_usd.get_or_insert_default() += usage.cost_usd;
        }
    }

    /// Takes a reply's latest counts. That of its output means nothing until it `has_ended`.
    pub(super) fn update(&mut self, usage: &Usage, has_ended: bool) {
        self.uncached = usage.input_tokens.or(self.uncached);
        self.cache_read = usage.cache_read_input_tokens.or(self.cache_read);
        self.cache_write = usage.cache_creation_input_tokens.or(self.cache_write);
        self.output = has_ended.then_some(usage.output_tokens);
    }

    pub(super) fn record(&self, span: &Span) {
        // The conventions count cached tokens as input, and the API does not.
        let input = [self.uncached, self.cache_read, self.cache_write].into_iter().flatten();
        for (field, count) in [
            ("gen_ai.usage.input_tokens", input.reduce(u64::saturating_add)),
            ("gen_ai.usage.cache_read.input_tokens", self.cache_read),
            ("gen_ai.usage.cache_write.input_tokens", self.cache_write),
            ("gen_ai.usage.output_tokens", self.output),
        ] {
            // OpenTelemetry has no unsigned integers, and would get one as text.
            span.record(field, count.and_then(|count| i64::try_from(count).ok()));
        }
        span.record("longrein.cost_usd", self.cost_usd);
    }
}
