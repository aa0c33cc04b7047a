//! What a request asks of the model, and how each model is asked for it.

use longrein_protocol::{Effort, Environment, SessionConfig, Thinking, ThinkingDisplay};
use serde_json::{Value, json};

use crate::{ConfigError, Model, ThinkingSupport, env};

/// The least that the API takes.
const MIN_THINKING_BUDGET: u32 = 1024;

/// Which model a request is for, and how it should work. The default is the default model's.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelOptions {
    /// A model's name or alias. Without one, it is the alias `default`.
    pub model: Option<String>,
    /// The models to try, in order, when that one is overloaded, failing or unknown to the API.
    pub fallback_models: Vec<String>,
    /// How the model thinks, as nearly as it can. Without a choice, a model that can think does.
    pub thinking: Option<Thinking>,
    /// How much of the thinking is returned.
    pub thinking_display: Option<ThinkingDisplay>,
    /// How hard the model works. A level that it lacks becomes the highest one below.
    pub effort: Option<Effort>,
    /// The tokens that the model is told it has for the task.
    pub task_budget: Option<u64>,
    /// How many of those are left, once compaction has hidden some of the work.
    pub task_budget_remaining: Option<u64>,
    /// The longest reply, in tokens. Without a limit, it is the model's own.
    pub max_tokens: Option<u32>,
    /// The API's beta features to use, beside those that these options need.
    pub betas: Vec<String>,
    /// Whether the model must answer without a tool. The tools are still sent.
    pub forbid_tool_calls: bool,
    /// Whether the request goes without cache marks, as suits one that will not be continued.
    pub skip_cache: bool,
}

impl ModelOptions {
    /// A session's options. Claude Code's variables fill in for those that are not set.
    pub fn from_config(config: &SessionConfig) -> Result<Self, ConfigError> {
        let env = &config.env;
        let budget =
            |tokens| if tokens == 0 { Thinking::Disabled } else { Thinking::Budget(tokens) };
        let mut betas = config.betas.clone();
        betas.extend(list(env::text(env, "ANTHROPIC_BETAS").as_deref()));
        Ok(Self {
            model: config.model.clone().or_else(|| env::text(env, "ANTHROPIC_MODEL")),
            fallback_models: list(config.fallback_model.as_deref()).collect(),
            thinking: env::option_or(config.thinking, || {
                Ok(env::number(env, "MAX_THINKING_TOKENS")?.map(budget))
            })?,
            thinking_display: config.thinking_display.clone(),
            effort: env::option_or(config.effort.clone(), || effort_variable(env))?,
            task_budget: config.task_budget,
            task_budget_remaining: None,
            max_tokens: env::number(env, "CLAUDE_CODE_MAX_OUTPUT_TOKENS")?,
            betas,
            forbid_tool_calls: false,
            skip_cache: env::is_on(env, "DISABLE_PROMPT_CACHING"),
        })
    }

    pub(crate) fn max_tokens_for(&self, model: &Model) -> u32 {
        self.max_tokens.unwrap_or(model.max_output_tokens)
    }

    /// The fields that a request for a message and one for a count have in common, and the betas.
    pub(crate) fn fields_for(&self, model: &Model) -> (Value, Vec<&str>) {
        let mut fields = json!({ "model": model.name });
        let mut betas: Vec<_> = self.betas.iter().map(String::as_str).collect();
        let thinking = self.thinking_for(model);
        match thinking {
            None => {}
            Some(Thinking::Disabled) => fields["thinking"] = json!({ "type": "disabled" }),
            Some(Thinking::Budget(tokens)) => {
                fields["thinking"] = json!({ "type": "enabled", "budget_tokens": tokens });
                betas.push("interleaved-thinking-2025-05-14");
            }
            Some(_) => fields["thinking"] = json!({ "type": "adaptive" }),
        }
        if let Some(display) = &self.thinking_display
            && thinking.is_some_and(|thinking| thinking != Thinking::Disabled)
        {
            fields["thinking"]["display"] = display.as_str().into();
        }
        if let Some(effort) = self.effort_for(model, thinking) {
            fields["output_config"]["effort"] = effort.as_str().into();
        }
        if let Some(total) = self.task_budget {
            let budget = &mut fields["output_config"]["task_budget"];
            *budget = json!({ "type": "tokens", "total": total });
            if let Some(remaining) = self.task_budget_remaining {
                budget["remaining"] = remaining.into();
            }
            betas.push("task-budgets-2026-03-13");
        }
        if model.extended_context {
            betas.push("context-1m-2025-08-07");
        }
        betas.sort_unstable();
        betas.dedup();
        (fields, betas)
    }

    fn thinking_for(&self, model: &Model) -> Option<Thinking> {
        // A budget must be less than `max_tokens`.
        let most = self.max_tokens_for(model).saturating_sub(1);
        let within = |tokens: u32| {
            let fits = most >= MIN_THINKING_BUDGET;
            fits.then(|| Thinking::Budget(tokens.clamp(MIN_THINKING_BUDGET, most)))
        };
        match (model.thinking, self.thinking) {
            (ThinkingSupport::None, _) => None,
            (ThinkingSupport::AlwaysOn, _) => Some(Thinking::Adaptive),
            (_, Some(Thinking::Disabled | Thinking::Budget(0))) => Some(Thinking::Disabled),
            (ThinkingSupport::Adaptive, _) => Some(Thinking::Adaptive),
            (_, Some(Thinking::Budget(tokens))) => within(tokens),
            (ThinkingSupport::Budget, _) => within(most),
            (ThinkingSupport::Unknown, asked) => asked,
        }
    }

    fn effort_for(&self, model: &Model, thinking: Option<Thinking>) -> Option<Effort> {
        let ceiling = match thinking {
            Some(Thinking::Disabled) => model.max_effort_without_thinking.as_ref(),
            _ => None,
        };
        let asked = self.effort.as_ref()?;
        let Some(wanted) = rank(asked) else { return Some(asked.clone()) };
        let limit = Some(ceiling.and_then(rank).map_or(wanted, |ceiling| ceiling.min(wanted)));
        let allowed = model.effort_levels.iter().filter(|level| rank(level) <= limit);
        allowed.max_by_key(|level| rank(level)).cloned()
    }
}

fn rank(effort: &Effort) -> Option<usize> {
    crate::model::ALL_EFFORTS.iter().position(|level| level == effort)
}

fn effort_variable(env: &Environment) -> Result<Option<Effort>, ConfigError> {
    const VARIABLE: &str = "CLAUDE_CODE_EFFORT_LEVEL";
    let level = env::text(env, VARIABLE).map(|level| level.to_lowercase());
    match level.as_deref().filter(|&level| level != "auto").map(Effort::from) {
        Some(Effort::Unknown(_)) => {
            Err(ConfigError::invalid(VARIABLE, "it must be low, medium, high, xhigh, max or auto"))
        }
        level => Ok(level),
    }
}

fn list(text: Option<&str>) -> impl Iterator<Item = String> {
    let items = text.unwrap_or_default().split(',').map(str::trim);
    items.filter(|item| !item.is_empty()).map(str::to_owned)
}
