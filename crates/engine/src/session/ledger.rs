//! What a session has used, and its budget.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use longrein_api::Model;
use longrein_protocol::{ModelUsage, ServerToolUsage, SessionUsage, Usage};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::wire::{millis, record};

type ByModel = BTreeMap<String, ModelUsage>;

/// A session's totals, as Claude Code keeps them in a transcript. It needs every field.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CostState {
    #[serde(rename = "totalCostUSD")]
    pub(crate) total_cost_usd: f64,
    #[serde(rename = "totalAPIDuration")]
    total_api_duration: u64,
    #[serde(rename = "totalAPIDurationWithoutRetries")]
    total_api_duration_without_retries: u64,
    total_tool_duration: u64,
    total_lines_added: u64,
    total_lines_removed: u64,
    total_duration: u64,
    start_time: i64,
    pub(crate) model_usage: ByModel,
    has_unknown_model_cost: bool,
}

impl CostState {
    pub(crate) const KIND: &str = "cost-state";
}

pub(crate) struct Ledger {
    totals: CostState,
    since_result: ByModel,
    opened: Instant,
    /// What this run may spend, whatever earlier ones did.
    budget: Option<f64>,
    spent: f64,
}

impl Ledger {
    pub(crate) fn new(budget: Option<f64>) -> Result<Self> {
        if budget.is_some_and(|budget| budget.is_nan() || budget <= 0.0) {
            return Err(Error::invalid("`max_budget_usd` must be more than zero"));
        }
        let (totals, since_result) = Default::default();
        Ok(Self { totals, since_result, opened: Instant::now(), budget, spent: 0.0 })
    }

    /// Counts on from an earlier run's totals, or from zero. The budget is not renewed.
    pub(crate) fn resume(&mut self, totals: Option<CostState>) {
        let start_time = jiff::Timestamp::now().as_millisecond();
        self.totals = totals.unwrap_or(CostState { start_time, ..CostState::default() });
        (self.since_result, self.opened) = (ByModel::new(), Instant::now());
    }

    /// A budget cannot hold a model whose prices are not known.
    pub(crate) fn check_priced(&self, model: &Model) -> Result<(), String> {
        match self.budget.is_some() && model.prices.is_none() {
            true => Err(format!("`max_budget_usd` needs the prices of the model {:?}", model.name)),
            false => Ok(()),
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.budget.is_some_and(|budget| self.spent >= budget)
    }

    pub(crate) fn add_api_time(&mut self, time: Duration) {
        self.totals.total_api_duration += millis(time);
    }

    /// Counts what a tool's output says that it did to a file.
    pub(crate) fn add_patch(&mut self, output: &serde_json::Value) {
        let hunks = output["structuredPatch"].as_array().into_iter().flatten();
        for line in hunks.filter_map(|hunk| hunk["lines"].as_array()).flatten() {
            let starts = |sign| u64::from(line.as_str().is_some_and(|line| line.starts_with(sign)));
            self.totals.total_lines_added += starts('+');
            self.totals.total_lines_removed += starts('-');
        }
    }

    pub(crate) fn charge(&mut self, model: &Model, usage: &Usage) {
        let cost = model.cost(usage).unwrap_or_default();
        let [input, read, written] =
            [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens]
                .map(Option::unwrap_or_default);
        self.spent += cost;
        self.totals.total_cost_usd += cost;
        self.totals.has_unknown_model_cost |= model.prices.is_none();
        for by_model in [&mut self.totals.model_usage, &mut self.since_result] {
            let sum = by_model.entry(model.name.clone()).or_default();
            sum.input_tokens += input;
            sum.output_tokens += usage.output_tokens;
            sum.cache_read_input_tokens += read;
            sum.cache_creation_input_tokens += written;
            sum.web_search_requests += searches(usage);
            let thinking = usage.output_tokens_details.as_ref().and_then(|d| d.thinking_tokens);
            add(&mut sum.thinking_tokens, thinking);
            sum.cost_usd += cost;
            sum.context_window = Some(model.context_window);
            sum.max_output_tokens = Some(model.max_output_tokens.into());
            sum.cost_basis = Some(if model.prices.is_some() { "list" } else { "unknown" }.into());
        }
    }

    pub(crate) fn totals(&self) -> CostState {
        let total_duration = self.totals.total_duration + millis(self.opened.elapsed());
        CostState { total_duration, ..self.totals.clone() }
    }

    pub(crate) fn take_since_result(&mut self) -> ByModel {
        std::mem::take(&mut self.since_result)
    }

    pub(crate) fn report(&self) -> SessionUsage {
        let totals = self.totals();
        record!(SessionUsage {
            total_cost_usd: totals.total_cost_usd,
            total_api_duration_ms: totals.total_api_duration,
            total_duration_ms: totals.total_duration,
            total_lines_added: totals.total_lines_added,
            total_lines_removed: totals.total_lines_removed,
            model_usage: totals.model_usage,
        })
    }
}

pub(crate) fn add_usage(sum: &mut Usage, usage: &Usage) {
    add(&mut sum.input_tokens, usage.input_tokens);
    add(&mut sum.cache_read_input_tokens, usage.cache_read_input_tokens);
    add(&mut sum.cache_creation_input_tokens, usage.cache_creation_input_tokens);
    sum.output_tokens += usage.output_tokens;
    let web_search_requests = Some(searches(sum) + searches(usage));
    sum.server_tool_use = Some(record!(ServerToolUsage { web_search_requests }));
    sum.service_tier = usage.service_tier.clone().or(sum.service_tier.take());
}

fn add(sum: &mut Option<u64>, more: Option<u64>) {
    *sum.get_or_insert(0) += more.unwrap_or(0);
}

fn searches(usage: &Usage) -> u64 {
    usage.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests).unwrap_or(0)
}
