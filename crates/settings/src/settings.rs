//! A set of settings, with typed access to the common keys.

use std::fmt;

use longrein_protocol::{JsonObject, PermissionMode};
use serde::Serialize;
use serde_json::Value;

/// Settings in the form of `settings.json`. `Debug` shows the keys only; serializing shows it all.
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Settings(JsonObject);

impl Settings {
    /// The value of any key, with dots between levels, as in `sandbox.network.allowedDomains`.
    pub fn get(&self, path: &str) -> Option<&Value> {
        let mut names = path.split('.');
        let top = self.0.get(names.next()?)?;
        names.try_fold(top, |value, name| value.get(name))
    }

    /// Every key, as JSON.
    pub fn as_json(&self) -> &JsonObject {
        &self.0
    }

    /// `model`
    pub fn model(&self) -> Option<&str> {
        self.get("model")?.as_str()
    }

    /// `effortLevel`
    pub fn effort_level(&self) -> Option<&str> {
        self.get("effortLevel")?.as_str()
    }

    /// `outputStyle`
    pub fn output_style(&self) -> Option<&str> {
        self.get("outputStyle")?.as_str()
    }

    /// `cleanupPeriodDays`: how long transcripts are kept.
    pub fn cleanup_period_days(&self) -> Option<u64> {
        self.get("cleanupPeriodDays")?.as_f64().map(|days| days as u64)
    }

    /// The names and values in `env`.
    pub fn env(&self) -> impl Iterator<Item = (&str, &str)> {
        let variables = self.get("env").and_then(Value::as_object).into_iter().flatten();
        variables.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// `permissions.defaultMode`
    pub fn default_mode(&self) -> Option<PermissionMode> {
        self.get("permissions.defaultMode")?.as_str().map(PermissionMode::from)
    }

    /// `permissions.allow`
    pub fn allow_rules(&self) -> impl Iterator<Item = &str> {
        self.texts("permissions.allow")
    }

    /// `permissions.ask`
    pub fn ask_rules(&self) -> impl Iterator<Item = &str> {
        self.texts("permissions.ask")
    }

    /// `permissions.deny`
    pub fn deny_rules(&self) -> impl Iterator<Item = &str> {
        self.texts("permissions.deny")
    }

    /// `permissions.additionalDirectories`, as written.
    pub fn additional_directories(&self) -> impl Iterator<Item = &str> {
        self.texts("permissions.additionalDirectories")
    }

    /// `sandbox.enabled`
    pub fn sandbox_enabled(&self) -> Option<bool> {
        self.get("sandbox.enabled")?.as_bool()
    }

    fn texts(&self, path: &'static str) -> impl Iterator<Item = &str> {
        self.get(path).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is(&self, path: &str, value: impl Into<Value>) -> bool {
        self.get(path) == Some(&value.into())
    }

    pub(crate) fn json_mut(&mut self) -> &mut JsonObject {
        &mut self.0
    }

    pub(crate) fn set(&mut self, path: &str, value: Value) {
        if let Some((section, name)) = self.section(path, true) {
            section.insert(name.into(), value);
        }
    }

    pub(crate) fn remove(&mut self, path: &str) -> Option<Value> {
        let (section, name) = self.section(path, false)?;
        section.shift_remove(name)
    }

    /// The object that holds a key, and the key's name in it.
    fn section<'a>(&mut self, path: &'a str, create: bool) -> Option<(&mut JsonObject, &'a str)> {
        let mut names = path.split('.');
        let last = names.next_back()?;
        let section = names.try_fold(&mut self.0, |section, name| {
            if create {
                section.entry(name).or_insert_with(|| JsonObject::new().into());
            }
            section.get_mut(name)?.as_object_mut()
        })?;
        Some((section, last))
    }
}

impl From<JsonObject> for Settings {
    fn from(json: JsonObject) -> Self {
        Self(json)
    }
}

impl From<Settings> for JsonObject {
    fn from(settings: Settings) -> Self {
        settings.0
    }
}

// Secrets turn up in `env`, helpers, hooks, rules and unknown keys alike.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("keys", &Vec::from_iter(self.0.keys()))
            .finish_non_exhaustive()
    }
}
