//! Managed policy: the server's, the machine's and the host's, as one layer.

use std::path::{Path, PathBuf};

use longrein_protocol::JsonObject;
use serde_json::Value;

use super::merge::{overlay, underlay};
use super::{Layer, Origin, PolicyOrigin, ResolveOptions, host_policy, normalize, not_read};
use crate::schema::{self, KEYS, Scope};
use crate::{Error, Settings, Warning, WarningKind, disk};

pub(crate) const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

pub(super) struct Policy {
    pub(super) layer: Option<Layer>,
    /// How long an outranked policy still keeps transcripts.
    pub(super) min_cleanup_days: Option<u64>,
}

pub(super) fn resolve(
    options: &ResolveOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Policy, Error> {
    let dir = match &options.managed_dir {
        Some(dir) => dir,
        None => machine_dir(warnings)?,
    };
    let mut file = read_dir(dir, warnings)?;
    let mut server =
        validate(options.server_managed_settings.clone().unwrap_or_default(), None, warnings)?;
    let host = validate(options.managed_settings.clone(), None, warnings)?;
    let host = host_policy::restrictions(&host, &[&server, &file]);

    let merges = server.is("managedSourcesBehavior", "merge");
    for policy in [&mut server, &mut file] {
        // These say where to look for policy, and are none by themselves.
        policy.remove("managedSourcesBehavior");
        if policy.as_json().len() == 1 {
            policy.remove("wslInheritsWindowsSettings");
        }
    }
    let file_cleanup_days = file.cleanup_period_days();
    let (policy_origin, mut settings) = if !server.is_empty() {
        (PolicyOrigin::Remote, combine(server, file, merges))
    } else if !file.is_empty() {
        (PolicyOrigin::File, file)
    } else {
        (PolicyOrigin::Parent, Settings::default())
    };
    let takes_host = settings.is_empty() || settings.is("parentSettingsBehavior", "merge");
    if policy_origin == PolicyOrigin::Remote && settings.is("remoteControlAtStartup", true) {
        settings.remove("remoteControlAtStartup");
    }
    if takes_host {
        settings = host_policy::beneath(host, settings);
    }
    let min_cleanup_days = file_cleanup_days.filter(|_| settings.cleanup_period_days().is_none());
    let origin = Origin::Managed { policy_origin };
    let layer = (!settings.is_empty()).then_some(Layer { origin, settings });
    Ok(Policy { layer, min_cleanup_days })
}

/// The machine's managed directory, once it is known not to be outranked unnoticed.
fn machine_dir(warnings: &mut Vec<Warning>) -> Result<&'static Path, Error> {
    if cfg!(target_os = "macos") {
        refuse_mdm_profile(Path::new("/Library/Managed Preferences"))?;
    } else if cfg!(windows) {
        warnings.push(not_read(r"HKLM\SOFTWARE\Policies\ClaudeCode".into()));
    }
    Ok(Path::new(MANAGED_DIR))
}

/// A profile is in `preferences` if it is for the device, or one level down if it is for a user.
fn refuse_mdm_profile(preferences: &Path) -> Result<(), Error> {
    let dirs = disk::list(preferences)?.into_iter().chain([preferences.to_owned()]);
    let mut profiles = dirs.map(|dir| dir.join("com.anthropic.claudecode.plist"));
    profiles.find(|profile| profile.exists()).map_or(Ok(()), |profile| {
        let reason = "MDM profiles are not supported; give `managed_dir` the same policy as JSON";
        Err(Error::refused(&profile, reason))
    })
}

fn read_dir(dir: &Path, warnings: &mut Vec<Warning>) -> Result<Settings, Error> {
    let is_drop_in = |file: &PathBuf| {
        let is_hidden =
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && file.extension().is_some_and(|extension| extension == "json")
    };
    let drop_ins = disk::list(&dir.join("managed-settings.d"))?.into_iter().filter(is_drop_in);
    let mut policy = Settings::default();
    for file in [dir.join("managed-settings.json")].into_iter().chain(drop_ins) {
        if let Some(json) = disk::read_json(&file)? {
            overlay(&mut policy, validate(json.into(), Some(&file), warnings)?);
        }
    }
    Ok(policy)
}

/// Claude Code replaces an invalid policy value with a strict guess. To leave it out instead would
/// report a looser policy than the real one.
fn validate(
    mut policy: Settings,
    file: Option<&Path>,
    warnings: &mut Vec<Warning>,
) -> Result<Settings, Error> {
    policy.json_mut().retain(|name, value| !value.is_null() || schema::find(name).is_none());
    for warning in normalize(&mut policy, Scope::Policy, file) {
        if matches!(warning.kind, WarningKind::FileIgnored | WarningKind::ValueIgnored) {
            return Err(Error::InvalidPolicy {
                file: warning.file,
                key: warning.key.unwrap_or_default(),
            });
        }
        warnings.push(warning);
    }
    Ok(policy)
}

/// The server's policy, with what the machine's adds to it.
fn combine(mut server: Settings, mut file: Settings, merges: bool) -> Settings {
    if file.is("forceLoginMethod", "gateway") {
        file.remove("forceLoginMethod");
    }
    for path in ["forceLoginMethod", "forceLoginOrgUUID"] {
        if let Some(pin) = file.remove(path) {
            server.set(path, pin);
        }
    }
    if file.is("forceRemoteSettingsRefresh", true) {
        server.set("forceRemoteSettingsRefresh", Value::Bool(true));
    }
    // Telemetry is configured by one source, so that its credentials go to no other's endpoint.
    if server.env().any(|(name, _)| name.starts_with("OTEL_"))
        && let Some(Value::Object(env)) = file.json_mut().get_mut("env")
    {
        env.retain(|name, _| !name.starts_with("OTEL_"));
    }
    if merges {
        keep_restrictions(&mut server, &mut file);
    } else {
        file.json_mut().retain(|name, _| name == "env");
    }
    underlay(&mut server, file);
    server
}

/// Leaves each key only in the policy or policies that have a say on it.
fn keep_restrictions(upper: &mut Settings, lower: &mut Settings) {
    if upper.get("availableModels").is_some() {
        lower.remove("modelOverrides");
    }
    for key in KEYS {
        let Some(value) = lower.get(key.path) else { continue };
        let above = upper.get(key.path);
        let counts = match key.looseness(value) {
            Some(looseness) => {
                let restricts = looseness == 0 || key.path == "maxEffortLevel";
                let is_stricter =
                    above.map_or(restricts, |above| Some(looseness) < key.looseness(above));
                if is_stricter {
                    upper.remove(key.path);
                }
                is_stricter
            }
            None if key.is_top_policy_only() => false,
            None => above.is_none() || !key.is_owned_by_policy(),
        };
        if !counts {
            lower.remove(key.path);
        }
    }
    // A section may now be empty.
    schema::confine(lower, Scope::Policy);
    if lower.is("permissions", JsonObject::new()) {
        lower.remove("permissions");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_mdm_profile_is_not_passed_over() {
        let preferences = tempfile::tempdir().unwrap();
        let user = preferences.path().join("someone");
        std::fs::create_dir(&user).unwrap();
        refuse_mdm_profile(preferences.path()).unwrap();
        std::fs::write(user.join("com.anthropic.claudecode.plist"), "").unwrap();
        let error = refuse_mdm_profile(preferences.path()).unwrap_err();
        assert!(error.to_string().contains("MDM profiles"), "{error}");
    }
}
