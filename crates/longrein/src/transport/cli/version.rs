//! Whether a Claude Code is new enough.

use crate::{Error, Result};

/// The oldest Claude Code that longrein works with.
pub const MINIMUM_CLI_VERSION: &str = "2.1.358";

pub(super) fn check(version: Option<&str>) -> Result<()> {
    match version {
        Some(version) if numbers(version).ge(numbers(MINIMUM_CLI_VERSION)) => Ok(()),
        found => Err(Error::CliTooOld { found: found.map(str::to_owned) }),
    }
}

fn numbers(version: &str) -> impl Iterator<Item = u64> {
    version.split(['.', '-', '+', ' ']).map_while(|part| part.parse().ok())
}

/// Whether it exited over a flag that every supported version knows.
pub(super) fn rejects_our_flags(stderr: &str, extra_flags: &[String]) -> bool {
    let Some((_, rest)) = stderr.split_once("error: unknown option '--") else { return false };
    let flag = rest.split(['\'', '=']).next();
    !extra_flags.iter().any(|extra| flag == Some(extra))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        for version in ["2.1.358", "2.1.1000", "2.10.0", "3.0.0-beta.1"] {
            assert!(check(Some(version)).is_ok(), "{version}");
        }
        for version in [Some("2.1.99"), Some("1.9.999"), Some("dev"), None] {
            assert!(matches!(check(version), Err(Error::CliTooOld { .. })), "{version:?}");
        }
    }
}
