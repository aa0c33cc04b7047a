//! Settings that the engine would drop without a word. One invalid value can void a whole layer,
//! deny rules and sandbox included.

use longrein_protocol::{JsonObject, SessionConfig};
use longrein_settings::Settings;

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

/// What is invalid in a layer, if anything. Values may be secret, so only the key is named.
pub(super) fn fault(layer: &JsonObject) -> Option<String> {
    let key = Settings::from(layer.clone()).invalid_key()?;
    Some(format!("the value of {key:?} is invalid"))
}
