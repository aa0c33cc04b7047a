//! Typed reads of a session's variables.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use longrein_protocol::Environment;

use crate::ConfigError;

/// A variable without the blanks around it. One that is empty counts as unset.
pub fn text(env: &Environment, name: &str) -> Option<String> {
    let value = env.get(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// A path, exactly as it is written. One that is empty counts as unset.
pub fn path(env: &Environment, name: &str) -> Option<PathBuf> {
    env.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The first of `names` that is set, and its value.
pub(crate) fn first(env: &Environment, names: &[&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|&name| Some((name, text(env, name)?)))
}

/// Whether a variable turns something on or off, if it says either.
pub fn switch(env: &Environment, name: &str) -> Option<bool> {
    match text(env, name)?.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Whether a variable turns something on.
pub fn is_on(env: &Environment, name: &str) -> bool {
    switch(env, name) == Some(true)
}

/// A whole number. Any other value is an error.
pub fn number<N: FromStr>(env: &Environment, name: &'static str) -> Result<Option<N>, ConfigError> {
    let parse = |value: String| {
        value.parse().map_err(|_| ConfigError::invalid(name, "it must be a whole number"))
    };
    text(env, name).map(parse).transpose()
}

/// A whole number of milliseconds. Any other value is an error.
pub fn millis(env: &Environment, name: &'static str) -> Result<Option<Duration>, ConfigError> {
    Ok(number(env, name)?.map(Duration::from_millis))
}

/// The typed option. Only without one is the variable read.
pub(crate) fn option_or<T>(
    option: Option<T>,
    variable: impl FnOnce() -> Result<Option<T>, ConfigError>,
) -> Result<Option<T>, ConfigError> {
    if option.is_some() { Ok(option) } else { variable() }
}
