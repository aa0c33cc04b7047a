//! The built-in figures.
//!
//! They are what Claude Code 2.1.358 reports in `modelUsage` and sends for each name. The prices
//! agree with Anthropic's "Pricing" page for the models that it lists. The output figure is the
//! `max_tokens` that Claude Code asks for, which for older models is less than they allow.

use longrein_protocol::Effort::{self, High, Low, Max, Medium};

use super::ThinkingSupport::{self, Adaptive, AlwaysOn, Budget};
use super::{ALL_EFFORTS, LongPrompt, Model, Prices};

pub(super) const ALIASES: [(&str, &str); 6] = [
    ("default", "opus"),
    ("best", "opus"),
    ("fable", "claude-fable-5-2"),
    ("opus", "claude-opus-5-6"),
    ("sonnet", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
];

const ALL: &[Effort] = &ALL_EFFORTS;
const NO_XHIGH: &[Effort] = &[Low, Medium, High, Max];
const TO_HIGH: &[Effort] = &[Low, Medium, High];

/// Name, window, output, thinking, effort, and the prices of input, output and cache reads.
type Row = (&'static str, u64, u32, ThinkingSupport, &'static [Effort], [f64; 3]);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("claude-fable-5-2",  1_000_000, 128_000, AlwaysOn, ALL,      [ 8.0, 40.0, 0.20]),
    ("claude-fable-5-1",  1_000_000,  64_000, AlwaysOn, ALL,      [10.0, 50.0, 0.25]),
    ("claude-fable-5",    1_000_000,  64_000, AlwaysOn, ALL,      [10.0, 50.0, 1.00]),
    ("claude-mythos-5-2", 1_000_000, 128_000, AlwaysOn, ALL,      [ 8.0, 40.0, 0.20]),
    ("claude-mythos-5-1", 1_000_000,  64_000, AlwaysOn, ALL,      [10.0, 50.0, 0.25]),
    ("claude-mythos-5",   1_000_000,  64_000, AlwaysOn, ALL,      [10.0, 50.0, 1.00]),
    ("claude-opus-5-6",   1_000_000, 128_000, AlwaysOn, ALL,      [ 4.0, 20.0, 0.20]),
    ("claude-opus-5-5",   1_000_000, 128_000, AlwaysOn, ALL,      [ 4.0, 20.0, 0.20]),
    ("claude-opus-5",     1_000_000,  64_000, Adaptive, ALL,      [ 5.0, 25.0, 0.50]),
    ("claude-opus-4-8",   1_000_000,  64_000, Adaptive, ALL,      [ 5.0, 25.0, 0.50]),
    ("claude-opus-4-7",   1_000_000,  64_000, Adaptive, ALL,      [ 5.0, 25.0, 0.50]),
    ("claude-opus-4-6",     200_000,  64_000, Adaptive, NO_XHIGH, [ 5.0, 25.0, 0.50]),
    ("claude-opus-4-5",     200_000,  32_000, Budget,   TO_HIGH,  [ 5.0, 25.0, 0.50]),
    ("claude-sonnet-5-6", 1_000_000, 128_000, AlwaysOn, ALL,      [ 2.0, 10.0, 0.10]),
    ("claude-sonnet-5-5", 1_000_000, 128_000, AlwaysOn, ALL,      [ 2.0, 10.0, 0.10]),
    ("claude-sonnet-5",   1_000_000,  64_000, Adaptive, ALL,      [ 2.0, 10.0, 0.20]),
    ("claude-sonnet-4-6",   200_000,  32_000, Adaptive, NO_XHIGH, [ 3.0, 15.0, 0.30]),
    ("claude-sonnet-4-5",   200_000,  32_000, Budget,   &[],      [ 3.0, 15.0, 0.30]),
    ("claude-haiku-5-5",  1_000_000, 128_000, AlwaysOn, ALL,      [ 0.1,  0.5, 0.01]),
    ("claude-haiku-4-5",    200_000,  32_000, Budget,   &[],      [ 1.0,  5.0, 0.10]),
];

pub(super) fn models() -> Vec<Model> {
    ROWS.iter().map(model).collect()
}

fn model(&(name, window, output, thinking, efforts, prices): &Row) -> Model {
    let [input_price, output_price, cache_read] = prices;
    let long_prompt = (name == "claude-haiku-5-5").then_some(LongPrompt::new(100_000, 5.0));
    Model {
        context_window: window,
        max_output_tokens: output,
        thinking,
        effort_levels: efforts.into(),
        max_effort_without_thinking: (name == "claude-opus-5").then_some(High),
        prices: Some(Prices { cache_read, long_prompt, ..Prices::new(input_price, output_price) }),
        ..Model::new(name)
    }
}
