//! What is known about each model.

mod prices;
mod table;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use longrein_protocol::{Effort, Usage};

pub use prices::{LongPrompt, Prices};

pub(crate) const ALL_EFFORTS: [Effort; 5] =
    [Effort::Low, Effort::Medium, Effort::High, Effort::XHigh, Effort::Max];

/// After a name, this asks for a window of a million tokens.
const EXTENDED_SUFFIX: &str = "[1m]";
const EXTENDED_WINDOW: u64 = 1_000_000;

/// A model's limits, abilities and prices.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// The name that the API knows it by.
    pub name: String,
    /// Its context window, in tokens.
    pub context_window: u64,
    /// Whether that window has to be asked for, with the beta for a million tokens.
    pub extended_context: bool,
    /// The `max_tokens` of its requests, unless one sets its own.
    pub max_output_tokens: u32,
    /// How it can think.
    pub thinking: ThinkingSupport,
    /// The effort levels that it takes.
    pub effort_levels: Vec<Effort>,
    /// The highest of those while thinking is off, if that makes a difference.
    pub max_effort_without_thinking: Option<Effort>,
    /// Its prices. `None` means that they are not known, not that it is free.
    pub prices: Option<Prices>,
}

impl Model {
    /// A model of which only the name is known: modest limits, no prices, and thinking and effort
    /// sent as they are asked for.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            context_window: 200_000,
            extended_context: false,
            max_output_tokens: 32_000,
            thinking: ThinkingSupport::Unknown,
            effort_levels: ALL_EFFORTS.into(),
            max_effort_without_thinking: None,
            prices: None,
        }
    }

    /// The cost of one request in US dollars, if the prices are known.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        Some(self.prices.as_ref()?.cost(usage))
    }
}

/// How a model can think.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ThinkingSupport {
    /// Nothing is known, so it is sent what was asked for.
    Unknown,
    /// It cannot.
    None,
    /// Within a budget of tokens, or not at all.
    Budget,
    /// As much as it sees fit, or not at all.
    Adaptive,
    /// As much as it sees fit. That cannot be switched off.
    AlwaysOn,
}

impl ThinkingSupport {
    /// Whether the model decides for itself how much to think.
    pub fn is_adaptive(self) -> bool {
        matches!(self, Self::Adaptive | Self::AlwaysOn)
    }
}

/// The table of models and aliases. The default is the built-in one, and clones are cheap.
///
/// ```
/// # use longrein_api::{Model, Models, Prices};
/// let mut house = Model::new("house-model");
/// house.prices = Some(Prices::new(1.0, 4.0));
/// let mut models = Models::default();
/// models.insert(house.clone());
/// models.set_alias("default", "house-model");
/// assert_eq!(models.resolve("default"), house);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Models {
    models: Arc<Vec<Model>>,
    aliases: Arc<BTreeMap<String, String>>,
}

impl Default for Models {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Models> = LazyLock::new(|| Models {
            models: Arc::new(table::models()),
            aliases: Arc::new(table::ALIASES.map(|(from, to)| (from.into(), to.into())).into()),
        });
        BUILT_IN.clone()
    }
}

impl Models {
    /// Adds a model, or replaces the one of the same name.
    pub fn insert(&mut self, model: Model) {
        let models = Arc::make_mut(&mut self.models);
        match models.iter_mut().find(|known| known.name == model.name) {
            Some(known) => *known = model,
            None => models.push(model),
        }
    }

    /// Makes `alias` stand for a model's name, or for another alias.
    pub fn set_alias(&mut self, alias: impl Into<String>, name: impl Into<String>) {
        Arc::make_mut(&mut self.aliases).insert(alias.into(), name.into());
    }

    /// Every model.
    pub fn iter(&self) -> impl Iterator<Item = &Model> {
        self.models.iter()
    }

    /// Every alias.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.aliases.keys().map(String::as_str)
    }

    /// The model that a name or alias selects, with `[1m]` after it for a million tokens.
    ///
    /// A dated snapshot has its model's figures. Any other name gives [`Model::new`].
    pub fn resolve<'a>(&'a self, mut name: &'a str) -> Model {
        let mut extended = false;
        // Bounded, since aliases can form a ring.
        for _ in 0..=self.aliases.len() {
            if let Some(bare) = name.strip_suffix(EXTENDED_SUFFIX) {
                (name, extended) = (bare, true);
            }
            let Some(target) = self.aliases.get(name) else { break };
            name = target;
        }
        let find = |name| self.iter().find(|model| model.name == name);
        let mut model = match find(name).or_else(|| find(without_date(name)?)) {
            Some(known) => Model { name: name.to_owned(), ..known.clone() },
            None => Model::new(name),
        };
        if extended && model.context_window < EXTENDED_WINDOW {
            (model.context_window, model.extended_context) = (EXTENDED_WINDOW, true);
        }
        model
    }
}

fn without_date(name: &str) -> Option<&str> {
    let (model, date) = name.rsplit_once('-')?;
    (date.len() == "YYYYMMDD".len() && date.bytes().all(|b| b.is_ascii_digit())).then_some(model)
}
