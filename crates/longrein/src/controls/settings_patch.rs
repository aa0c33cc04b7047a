//! Changes to a session's own layer of settings.

use longrein_protocol::{JsonObject, Secret};
use serde_json::Value;

/// Changes to top-level settings. A key that is not mentioned is left as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SettingsPatch(pub(super) Secret<JsonObject>);

impl SettingsPatch {
    /// No changes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the whole value of `key`.
    #[must_use]
    pub fn set(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.0.insert(key.into(), value.into());
        self
    }

    /// Removes `key`, so that the layers below decide it again.
    #[must_use]
    pub fn clear(self, key: impl Into<String>) -> Self {
        self.set(key, Value::Null)
    }

    /// The keys to change. A null value clears its key.
    pub(crate) fn changes(&self) -> &JsonObject {
        &self.0.0
    }
}
