//! Settings on real files, beside real git, the real CLI and the official SDK.

#![cfg(test)]

mod front_matter;
#[cfg(feature = "load")]
mod load;
#[cfg(target_os = "linux")]
mod official;
mod resolve;
mod tree;
mod trust;
#[cfg(unix)]
mod trust_cli;
mod trust_git;
