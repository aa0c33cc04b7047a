//! Tokens, cost and rate limits.

use std::collections::BTreeMap;

use crate::json::number;
use crate::macros::{apply, keyword, record};

/// The tokens of one request or turn, as the API counts them.
#[apply(record)]
pub struct Usage {
    /// Input that was neither read from the cache nor written to it.
    pub input_tokens: Option<u64>,
    /// Output, thinking included.
    pub output_tokens: u64,
    /// Input written to the cache.
    pub cache_creation_input_tokens: Option<u64>,
    /// Input read from the cache.
    pub cache_read_input_tokens: Option<u64>,
    /// The cache writes, by lifetime.
    pub cache_creation: Option<CacheCreation>,
    /// What the output was spent on.
    pub output_tokens_details: Option<OutputTokensDetails>,
    /// Calls of the API's own tools.
    pub server_tool_use: Option<ServerToolUsage>,
    /// `standard`, `priority` or `batch`.
    pub service_tier: Option<String>,
    /// `standard` or `fast`.
    pub speed: Option<String>,
    /// Where the model ran.
    pub inference_geo: Option<String>,
    /// The usage of each pass, when the API sampled more than once.
    pub iterations: Option<Vec<Usage>>,
}

/// Cache writes, by lifetime.
#[apply(record)]
pub struct CacheCreation {
    /// Tokens cached for five minutes.
    pub ephemeral_5m_input_tokens: u64,
    /// Tokens cached for an hour.
    pub ephemeral_1h_input_tokens: u64,
}

/// What output tokens were spent on.
#[apply(record)]
pub struct OutputTokensDetails {
    /// Thinking.
    pub thinking_tokens: Option<u64>,
}

/// Calls of the API's own tools.
#[apply(record)]
pub struct ServerToolUsage {
    /// Web searches.
    pub web_search_requests: Option<u64>,
    /// Pages fetched.
    pub web_fetch_requests: Option<u64>,
}

/// Tokens and estimated cost for one model, subagents included.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct ModelUsage {
    /// Input that was neither read from the cache nor written to it.
    pub input_tokens: u64,
    /// Output, thinking included.
    pub output_tokens: u64,
    /// The thinking within the output.
    pub thinking_tokens: Option<u64>,
    /// Input read from the cache.
    pub cache_read_input_tokens: u64,
    /// Input written to the cache.
    pub cache_creation_input_tokens: u64,
    /// The writes that last five minutes.
    pub cache_creation_ephemeral_5m_input_tokens: Option<u64>,
    /// The writes that last an hour.
    pub cache_creation_ephemeral_1h_input_tokens: Option<u64>,
    /// Web searches.
    pub web_search_requests: u64,
    /// The engine's estimate of the cost, in US dollars.
    #[serde(rename = "costUSD", serialize_with = "number")]
    pub cost_usd: f64,
    /// The model's context window, in tokens.
    pub context_window: Option<u64>,
    /// The most that the model writes in one reply, in tokens.
    pub max_output_tokens: Option<u64>,
    /// The model's name without a provider's decoration.
    pub canonical_model: Option<String>,
    /// Who served it.
    pub provider: Option<String>,
    /// Where the prices came from: `list`, `managed` or `unknown`.
    pub cost_basis: Option<String>,
}

/// What a session has used so far, and the limits of its plan.
#[apply(record)]
#[doc(alias("SDKUsageReport", "SDKControlGetUsageResponse"))]
pub struct UsageReport {
    /// The session's totals.
    pub session: SessionUsage,
    /// The plan, for a subscription.
    pub subscription_type: Option<String>,
    /// The plan's limits, for a subscription.
    pub rate_limits: Option<PlanLimits>,
}

/// A session's totals.
#[apply(record)]
pub struct SessionUsage {
    /// The estimated cost, in US dollars.
    #[serde(serialize_with = "number")]
    pub total_cost_usd: f64,
    /// Time spent waiting for the API.
    pub total_api_duration_ms: u64,
    /// Time since the session began.
    pub total_duration_ms: u64,
    /// Lines that tools added to files.
    pub total_lines_added: u64,
    /// Lines that tools removed from files.
    pub total_lines_removed: u64,
    /// Usage by model.
    pub model_usage: BTreeMap<String, ModelUsage>,
}

/// The limits of a subscription.
#[apply(record)]
pub struct PlanLimits {
    /// Every limit.
    pub limits: Option<Vec<PlanLimit>>,
    /// The five-hour window.
    pub five_hour: Option<PlanLimit>,
    /// The seven-day window.
    pub seven_day: Option<PlanLimit>,
}

/// One limit of a subscription.
#[apply(record)]
pub struct PlanLimit {
    /// What it limits.
    pub kind: Option<String>,
    /// How much of an entry in [`PlanLimits::limits`] is used, from 0 to 100.
    #[serde(serialize_with = "number")]
    pub percent: Option<f64>,
    /// How much of a window is used, from 0 to 100.
    #[serde(serialize_with = "number")]
    pub utilization: Option<f64>,
    /// When it resets, in ISO 8601.
    pub resets_at: Option<String>,
}

/// Where an account stands against a rate limit.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct RateLimitInfo {
    /// Whether requests go through.
    pub status: RateLimitStatus,
    /// When the limit resets, in Unix seconds.
    pub resets_at: Option<u64>,
    /// Which limit this is.
    pub rate_limit_type: Option<RateLimitType>,
    /// How much is used, from 0 to 1.
    #[serde(serialize_with = "number")]
    pub utilization: Option<f64>,
    /// The warning threshold that was passed, from 0 to 1.
    #[serde(serialize_with = "number")]
    pub surpassed_threshold: Option<f64>,
    /// Whether paid usage beyond the plan goes through.
    pub overage_status: Option<RateLimitStatus>,
    /// When the limit on that usage resets, in Unix seconds.
    pub overage_resets_at: Option<u64>,
    /// Why that usage is off, such as `out_of_credits`.
    pub overage_disabled_reason: Option<String>,
    /// Whether requests now count as that usage.
    pub is_using_overage: Option<bool>,
    /// Whether any such usage has been drawn on.
    pub overage_in_use: Option<bool>,
    /// Whether the account has it switched on.
    pub overage_enabled: Option<bool>,
    /// Who shares the limit: `service`, `channel` or `group_pool`.
    pub limit_scope: Option<String>,
    /// What would lift a rejection, such as `credits_required`.
    pub error_code: Option<String>,
    /// Whether this user may buy credits.
    pub can_user_purchase_credits: Option<bool>,
    /// Whether the account has a way to pay for them.
    pub has_chargeable_saved_payment_method: Option<bool>,
}

/// Whether requests go through.
#[apply(keyword)]
pub enum RateLimitStatus {
    /// They do.
    Allowed = "allowed",
    /// They do, but the limit is near.
    AllowedWarning = "allowed_warning",
    /// They do not.
    Rejected = "rejected",
}

/// The window that a rate limit covers.
#[apply(keyword)]
pub enum RateLimitType {
    /// Five hours.
    FiveHour = "five_hour",
    /// Seven days.
    SevenDay = "seven_day",
    /// Seven days of Opus.
    SevenDayOpus = "seven_day_opus",
    /// Seven days of Sonnet.
    SevenDaySonnet = "seven_day_sonnet",
    /// Seven days, paid usage included.
    SevenDayOverageIncluded = "seven_day_overage_included",
    /// Paid usage beyond the plan.
    Overage = "overage",
}
