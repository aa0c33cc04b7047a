//! The policy that a host program supplies, which can restrict but not widen.

use serde_json::{Value, json};

use super::merge::overlay;
use crate::Settings;
use crate::schema::{KEYS, Key};

/// An administrator's locks, and the lists that each closes to the host.
const LOCKS: &[(&str, &[&str])] = &[
    (
        "allowManagedPermissionRulesOnly",
        &["permissions.allow", "permissions.additionalDirectories"],
    ),
    ("sandbox.filesystem.allowManagedReadPathsOnly", &["sandbox.filesystem.allowRead"]),
    ("sandbox.network.allowManagedDomainsOnly", &["sandbox.network.allowedDomains"]),
];

/// The part of the host's settings that counts, beside the given administrators' policies.
pub(super) fn restrictions(host: &Settings, admins: &[&Settings]) -> Settings {
    let mut kept = Settings::default();
    for key in KEYS.iter().filter(|key| key.is_open_to_host() && !is_locked(key, admins)) {
        if let Some(value) = host.get(key.path).filter(|value| restricts(key, value)) {
            kept.set(key.path, value.clone());
        }
    }
    // The host cannot switch off the administrator's own hooks.
    if host.is("disableAllHooks", true) {
        kept.set("allowManagedHooksOnly", Value::Bool(true));
    }
    if host.is("attribution.commit", "") || host.is("includeCoAuthoredBy", false) {
        kept.set("attribution.commitTrailers", Value::Bool(false));
    }
    if host.is("attribution.sessionUrl", false) {
        kept.set("attribution.sessionUrl", Value::Bool(false));
    }
    kept
}

fn is_locked(key: &Key, admins: &[&Settings]) -> bool {
    let is_set = |lock| admins.iter().any(|admin| admin.is(lock, true));
    LOCKS.iter().any(|(lock, lists)| lists.contains(&key.path) && is_set(lock))
}

fn restricts(key: &Key, value: &Value) -> bool {
    match key.path {
        // These lists are joined with other sources', so any entry would widen them.
        "allowedHttpHookUrls" | "httpHookAllowedEnvVars" => *value == json!([]),
        "deniedModels" => *value != json!([]),
        _ => key.looseness(value).is_none_or(|looseness| looseness == 0),
    }
}

/// Lays an administrator's policy over the host's restrictions.
pub(super) fn beneath(mut host: Settings, mut admin: Settings) -> Settings {
    for key in KEYS {
        if key.is_won_by_host() && host.get(key.path).is_some() {
            admin.remove(key.path);
        } else if key.is_owned_by_policy() && admin.get(key.path).is_some() {
            host.remove(key.path);
        }
    }
    overlay(&mut host, admin);
    host
}
