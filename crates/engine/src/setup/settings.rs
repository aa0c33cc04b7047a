//! The settings of one session.

use std::path::Path;

use longrein_protocol::{JsonObject, SandboxSettings, SessionConfig, SettingSource, parse_json};
use longrein_settings::{
    Origin, ResolveOptions, ResolvedSettings, Settings, WarningKind, resolve_settings,
};
use serde_json::Value;

use super::Places;
use crate::error::{Error, Result};

/// What is on disk, and the session's own layer.
pub(crate) struct Layers {
    pub(crate) resolved: ResolvedSettings,
    pub(crate) flag: Settings,
}

impl Layers {
    /// Blocks on the file system.
    pub(crate) fn load(config: &SessionConfig, places: &Places) -> Result<Self> {
        let Places { cwd, project, config_dir, .. } = places;
        let config_dir = config_dir.as_deref();
        // With no directory of its own, a session must not fall back on the process's.
        let user = config_dir.map_or_else(|| project.join(".claude"), Path::to_owned);
        let mut options = ResolveOptions::new().cwd(project).config_dir(user);
        options = options.setting_sources(sources(config, config_dir));
        if let Some(policy) = &config.managed_settings {
            options = options.managed_settings(object("managed_settings", &policy.0)?);
        }
        let mut resolved = resolve_settings(&options)?;
        heed_warnings(&mut resolved, &options)?;
        Ok(Self { resolved, flag: flag_layer(config, cwd)?.into() })
    }

    /// Each layer's value for a key, from the lowest precedence to the highest.
    pub(crate) fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Value> {
        let files = move |managed| {
            let layers = self.resolved.sources.iter();
            layers
                .filter(move |layer| matches!(layer.origin, Origin::Managed { .. }) == managed)
                .map(|layer| &layer.settings)
        };
        files(false).chain([&self.flag]).chain(files(true)).filter_map(move |layer| layer.get(key))
    }

    /// The value that the highest layer gives a key.
    pub(crate) fn get<'a>(&'a self, key: &'a str) -> Option<&'a Value> {
        self.all(key).last()
    }

    pub(crate) fn text<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    /// Lays the settings over the options that they stand in for.
    pub(crate) fn apply(&self, config: &mut SessionConfig) {
        for (name, value) in self.all("env").filter_map(Value::as_object).flatten() {
            config.env.set(name, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
    }

    pub(crate) fn sandbox(&self) -> Result<SandboxSettings> {
        let mut merged = Value::Object(JsonObject::new());
        // The files are taken as merged, since a project may not loosen what the user has set.
        let managed = self.resolved.sources.iter().filter_map(|layer| {
            matches!(layer.origin, Origin::Managed { .. }).then_some(&layer.settings)
        });
        for layer in [&self.resolved.effective, &self.flag].into_iter().chain(managed) {
            layer.get("sandbox").into_iter().for_each(|upper| overlay(&mut merged, upper));
        }
        serde_json::from_value(merged)
            .map_err(|error| Error::invalid(format!("the sandbox settings are invalid: {error}")))
    }
}

/// The sources that the session loads.
fn sources(config: &SessionConfig, config_dir: Option<&Path>) -> Vec<SettingSource> {
    let all = || vec![SettingSource::User, SettingSource::Project, SettingSource::Local];
    let mut sources = config.setting_sources.clone().unwrap_or_else(all);
    sources.retain(|source| *source != SettingSource::User || config_dir.is_some());
    sources
}

/// A file that was left out may hold deny rules, so it is read after all, or the start fails.
fn heed_warnings(resolved: &mut ResolvedSettings, options: &ResolveOptions) -> Result<()> {
    let mut lesser = Vec::new();
    while let Some(warning) = resolved.warnings.pop() {
        let local = warning.file.as_deref().filter(|file| file.ends_with("settings.local.json"));
        match (warning.kind, local.and_then(|file| file.ancestors().nth(2))) {
            (WarningKind::FileIgnored, _) => return Err(Error::invalid(warning)),
            (WarningKind::NotRead, Some(repository)) => {
                let options = options.clone().cwd(repository);
                let more = resolve_settings(&options.setting_sources([SettingSource::Local]))?;
                let is_local = |origin: &Origin| matches!(origin, Origin::Local { .. });
                let layers = more.sources.into_iter().filter(|layer| is_local(&layer.origin));
                resolved.sources.extend(layers);
                let ignored = more.warnings.into_iter();
                resolved.warnings.extend(ignored.filter(|w| w.kind != WarningKind::NotRead));
            }
            (WarningKind::NotRead, None) => {
                tracing::error!(%warning, "settings");
                let reason = "an organization's remote policy needs the CLI engine";
                return Err(Error::Unsupported { option: "managed settings", reason });
            }
            _ => {
                tracing::warn!(%warning, "settings");
                lesser.push(warning.clone());
            }
        }
    }
    // The policy looks among these for rules that were left out.
    resolved.warnings = lesser;
    Ok(())
}

fn flag_layer(config: &SessionConfig, cwd: &Path) -> Result<JsonObject> {
    config.settings.as_ref().map(|settings| object("settings", &settings.0)).transpose()?;
    let inline = config.flag_settings().unwrap_or_default();
    let Some(file) = &config.settings_file else { return Ok(inline) };
    let text = super::read_text(&cwd.join(file))?;
    let mut layer = parse_json(&text)
        .map_err(|error| Error::invalid(format!("{file:?} is not valid JSON: {error}")))?;
    object("settings_file", &layer)?;
    overlay(&mut layer, &inline.into());
    object("settings_file", &layer)
}

fn object(option: &str, value: &Value) -> Result<JsonObject> {
    let invalid = || Error::invalid(format!("`{option}` must be a JSON object"));
    value.as_object().cloned().ok_or_else(invalid)
}

/// Objects merge by key, and lists are joined. Otherwise `upper` wins.
fn overlay(lower: &mut Value, upper: &Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (name, value) in upper {
                overlay(lower.entry(name).or_insert(Value::Null), value);
            }
        }
        (Value::Array(lower), Value::Array(upper)) => lower.extend(upper.iter().cloned()),
        (lower, upper) => *lower = upper.clone(),
    }
}
