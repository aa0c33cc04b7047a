//! Settings that the engine would drop without a word. One invalid value can void a whole layer,
//! deny rules and sandbox included.

use std::path::Path;

use longrein_protocol::{JsonObject, Secret, SessionConfig};
use longrein_settings::{ResolveOptions, Settings, resolve_settings};
use serde_json::{Value, json};

use crate::{Error, Result};

pub(super) fn check(config: &SessionConfig) -> Result<()> {
    let own = config.flag_settings();
    let policy = config.managed_settings.as_ref().and_then(|policy| policy.0.as_object());
    for (option, layer) in [("settings", own.as_ref()), ("managed_settings", policy)] {
        if let Some(fault) = layer.and_then(fault) {
            return Err(Error::invalid(format!("cannot use `{option}`: {fault}")));
        }
    }
    Ok(())
}

/// Claude Code goes on without a sandbox that a settings file asks for, unless it is told not to.
pub(super) fn insist_on_sandbox(
    config: &mut SessionConfig,
    cwd: &Path,
    config_dir: &Path,
) -> Result<()> {
    const KEY: &str = "failIfUnavailable";
    let project = config.project_config_root.as_deref().unwrap_or(cwd);
    let mut files = ResolveOptions::new().cwd(project).config_dir(config_dir);
    if let Some(sources) = config.setting_sources.clone() {
        files = files.setting_sources(sources);
    }
    // Files that cannot be resolved here, such as a macOS profile, are left to Claude Code.
    let files = resolve_settings(&files).unwrap_or_default().effective;
    if !files.get("sandbox").is_some_and(may_skip_sandbox) {
        return Ok(());
    }
    if let Some(sandbox) = &mut config.sandbox {
        sandbox.fail_if_unavailable.get_or_insert(true);
    } else if config.settings_file.is_some() {
        return Err(Error::invalid(format!(
            "beside `settings_file`, the settings that enable the sandbox need {KEY:?} too"
        )));
    } else {
        let own = &mut config.settings.get_or_insert_with(|| Secret(json!({}))).0;
        if own["sandbox"][KEY].is_null() {
            own["sandbox"][KEY] = true.into();
        }
    }
    Ok(())
}

/// Whether a sandbox is enabled, with no word on what happens if it cannot start.
pub(super) fn may_skip_sandbox(sandbox: &Value) -> bool {
    sandbox["enabled"] == true && sandbox["failIfUnavailable"].is_null()
}

/// What is invalid in a layer, if anything. Values may be secret, so only the key is named.
pub(super) fn fault(layer: &JsonObject) -> Option<String> {
    let key = Settings::from(layer.clone()).invalid_key()?;
    Some(format!("the value of {key:?} is invalid"))
}
