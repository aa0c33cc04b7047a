//! From tokens to dollars.

use longrein_protocol::Usage;

const MILLION: f64 = 1e6;

/// A model's prices in US dollars, for a million tokens unless said otherwise. The default is free.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Prices {
    /// Input that the cache has no part in.
    pub input: f64,
    /// Output.
    pub output: f64,
    /// Input read from the cache.
    pub cache_read: f64,
    /// Input cached for five minutes.
    pub cache_write_5m: f64,
    /// Input cached for an hour.
    pub cache_write_1h: f64,
    /// One web search.
    pub web_search: f64,
    /// What is added to the price of tokens when inference is kept in the US: 0.1 is a tenth.
    pub us_surcharge: f64,
    /// The higher price of a long prompt, if there is one.
    pub long_prompt: Option<LongPrompt>,
}

/// A higher price for every token of a request whose prompt is long.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LongPrompt {
    /// The most input tokens, cached or not, at the usual price.
    pub above_tokens: u64,
    /// What prices are multiplied by past that.
    pub factor: f64,
}

impl LongPrompt {
    /// Multiplies prices by `factor` for a prompt of more than `above_tokens`.
    pub fn new(above_tokens: u64, factor: f64) -> Self {
        Self { above_tokens, factor }
    }
}

impl Prices {
    /// These prices for input and output, and Anthropic's usual ones for everything else.
    pub fn new(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cache_read: input / 10.0,
            cache_write_5m: input * 1.25,
            cache_write_1h: input * 2.0,
            web_search: 0.01,
            us_surcharge: 0.1,
            long_prompt: None,
        }
    }

    /// The cost of one request.
    pub(super) fn cost(&self, usage: &Usage) -> f64 {
        let count = |tokens: Option<u64>| tokens.unwrap_or_default() as f64;
        let tiers = usage.cache_creation.as_ref();
        let hour = count(tiers.map(|tiers| tiers.ephemeral_1h_input_tokens));
        let minutes = count(tiers.map(|tiers| tiers.ephemeral_5m_input_tokens));
        // The total can grow after the tiers were reported. The excess has the default lifetime.
        let minutes = minutes.max(count(usage.cache_creation_input_tokens) - hour);
        let (input, read) = (count(usage.input_tokens), count(usage.cache_read_input_tokens));

        let mut tokens = input * self.input
            + read * self.cache_read
            + minutes * self.cache_write_5m
            + hour * self.cache_write_1h
            + usage.output_tokens as f64 * self.output;
        if let Some(long) = &self.long_prompt
            && input + read + minutes + hour > long.above_tokens as f64
        {
            tokens *= long.factor;
        }
        if usage.inference_geo.as_deref() == Some("us") {
            tokens *= 1.0 + self.us_surcharge;
        }
        let searches = usage.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests);
        tokens / MILLION + count(searches) * self.web_search
    }
}
