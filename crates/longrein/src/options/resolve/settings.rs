//! Settings that the engine would drop without a word. One invalid value can void a whole layer,
//! deny rules and sandbox included.

use std::io::Write;

use longrein_protocol::{JsonObject, SessionConfig, SettingSource};
use longrein_settings::{ResolveOptions, WarningKind, resolve_settings};
use serde_json::json;

use crate::{Error, Result};

pub(super) fn check(config: &SessionConfig) -> Result<()> {
    let own = config.flag_settings();
    let policy = config.managed_settings.as_ref().and_then(|policy| policy.0.as_object());
    for (option, layer) in [("settings", own.as_ref()), ("managed_settings", policy)] {
        if let Some(fault) = layer.map(fault).transpose()?.flatten() {
            return Err(Error::invalid(format!("cannot use `{option}`: {fault}")));
        }
    }
    Ok(())
}

/// What is invalid in a layer, if anything. Values may be secret, so only the key is named.
pub(super) fn fault(layer: &JsonObject) -> Result<Option<String>> {
    let unwritable = |error| Error::connection(format!("cannot write a temporary file: {error}"));
    let directory = tempfile::tempdir().map_err(unwritable)?;
    let path = directory.path();
    // The layer is resolved as the only file there is. A temporary file is for its owner alone.
    let file = tempfile::Builder::new().prefix("settings.json").rand_bytes(0).tempfile_in(path);
    let mut file = file.map_err(unwritable)?;
    file.write_all(json!(layer).to_string().as_bytes()).map_err(unwritable)?;
    let alone = ResolveOptions::new().cwd(path).config_dir(path).managed_dir(path);
    let warnings = resolve_settings(&alone.setting_sources([SettingSource::User]))?.warnings;
    let invalid = warnings.into_iter().find(|warning| {
        use WarningKind::{FileIgnored, ItemsIgnored, ValueIgnored};
        matches!(warning.kind, FileIgnored | ValueIgnored | ItemsIgnored)
    });
    Ok(invalid
        .map(|warning| format!("the value of {:?} is invalid", warning.key.unwrap_or_default())))
}
