//! What this engine does not do. Each is refused at the start, so that none is ignored.

use longrein_protocol::{Approver, PermissionMode, SessionConfig};
use serde_json::Value;

use super::Layers;
use crate::error::{Error, Result};

const CLI_ONLY: &str = "it needs the CLI engine";

/// Settings that guard, restrict or reroute a session.
const SETTINGS: &[&str] = &[
    "allowedProviders",
    "apiKeyHelper",
    "availableModels",
    "customHeadersHelper",
    "deniedModels",
    "enabledPlugins",
    "forceLoginGatewayUrl",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "forceRemoteSettingsRefresh",
    "lockedEffortLevel",
    "maxEffortLevel",
    "modelOverrides",
    "policyHelper",
    "processWrapper",
    "proxyAuthHelper",
];

pub(super) fn check_options(config: &SessionConfig) -> Result<()> {
    let has_known_approver = matches!(
        config.approver,
        None | Some(Approver::Host | Approver::Nobody | Approver::McpTool(_))
    );
    let refusals = [
        ("agent_progress_summaries", config.agent_progress_summaries, CLI_ONLY),
        (
            "permission_mode",
            config.permission_mode == Some(PermissionMode::Auto),
            "`auto` needs the CLI engine",
        ),
        ("ask_when_auto_mode_cannot_check", config.ask_when_auto_mode_cannot_check, CLI_ONLY),
        ("approver", !has_known_approver, CLI_ONLY),
        ("await_claim", config.await_claim, "a session starts at once, so it needs no spare"),
        ("prompt_suggestions", config.prompt_suggestions, CLI_ONLY),
        ("debug", config.debug, "it logs through `tracing`"),
        ("debug_file", config.debug_file.is_some(), "it logs through `tracing`"),
        ("extra_args", !config.extra_args.is_empty(), "it has no command line"),
    ];
    match refusals.into_iter().find(|(_, is_asked_for, _)| *is_asked_for) {
        Some((option, _, reason)) => Err(Error::Unsupported { option, reason }),
        None => Ok(()),
    }
}

pub(crate) fn check_settings(settings: &Layers) -> Result<()> {
    let asks = |key: &&&str| settings.all(key).any(|value| asks_for_something(key, value));
    match SETTINGS.iter().find(asks) {
        Some(option) => {
            Err(Error::Unsupported { option, reason: "this setting needs the CLI engine" })
        }
        None => Ok(()),
    }
}

fn asks_for_something(key: &str, value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        // An empty list of what is allowed allows nothing.
        Value::Array(items) => {
            !items.is_empty() || matches!(key, "availableModels" | "allowedProviders")
        }
        Value::Object(fields) => fields.values().any(|field| asks_for_something("", field)),
        _ => true,
    }
}
