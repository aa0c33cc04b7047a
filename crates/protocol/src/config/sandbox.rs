//! The sandbox that commands run in.

use std::collections::BTreeMap;

use crate::macros::{apply, record};
use crate::setters;

/// The sandbox that commands run in. Claude Code's rarer keys go in the `extra` of each level.
#[apply(record)]
#[serde(rename_all = "camelCase")]
pub struct SandboxSettings {
    /// Whether it is on.
    pub enabled: Option<bool>,
    /// Whether start-up fails without it.
    pub fail_if_unavailable: Option<bool>,
    /// Whether sandboxed commands run without approval.
    pub auto_allow_bash_if_sandboxed: Option<bool>,
    /// Whether the model may ask to leave it.
    pub allow_unsandboxed_commands: Option<bool>,
    /// Commands that always run outside it.
    pub excluded_commands: Option<Vec<String>>,
    /// Its network rules.
    pub network: Option<SandboxNetwork>,
    /// Its file rules.
    pub filesystem: Option<SandboxFilesystem>,
    /// Violations not to report, by command pattern.
    pub ignore_violations: Option<BTreeMap<String, Vec<String>>>,
    /// Whether it may be weaker, to run inside a container.
    pub enable_weaker_nested_sandbox: Option<bool>,
}

impl SandboxSettings {
    /// A sandbox that is on. Start-up fails if it cannot be had.
    pub fn enabled() -> Self {
        Self { enabled: Some(true), ..Self::default() }
    }

    setters! {
        /// With `false`, commands run unsandboxed where the sandbox cannot be had.
        fail_if_unavailable(value bool);
        /// Runs sandboxed commands without approval.
        auto_allow_bash_if_sandboxed(value bool);
        /// Lets the model ask to run a command outside. The request needs approval.
        allow_unsandboxed_commands(value bool);
        /// Always runs these commands outside.
        excluded_commands(list String);
        /// Sets the network rules.
        network(value SandboxNetwork);
        /// Sets the file rules.
        filesystem(value SandboxFilesystem);
        /// Leaves these violations unreported, by command pattern.
        ignore_violations(value BTreeMap<String, Vec<String>>);
        /// Accepts a weaker sandbox, to run inside an unprivileged container.
        enable_weaker_nested_sandbox(value bool);
    }
}

/// What sandboxed commands may connect to.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "SandboxNetworkConfig")]
pub struct SandboxNetwork {
    /// Domains that are open.
    pub allowed_domains: Option<Vec<String>>,
    /// Domains that are closed.
    pub denied_domains: Option<Vec<String>>,
    /// Whether other domains are denied without asking.
    pub strict_allowlist: Option<bool>,
    /// Unix sockets that are open.
    pub allow_unix_sockets: Option<Vec<String>>,
    /// Whether all Unix sockets are.
    pub allow_all_unix_sockets: Option<bool>,
    /// Whether commands may listen on local ports.
    pub allow_local_binding: Option<bool>,
    /// The port of your own HTTP proxy.
    pub http_proxy_port: Option<u16>,
    /// The port of your own SOCKS proxy.
    pub socks_proxy_port: Option<u16>,
}

impl SandboxNetwork {
    setters! {
        /// Opens these domains.
        allowed_domains(list String);
        /// Closes these domains, even if they are also opened.
        denied_domains(list String);
        /// Denies other domains without asking.
        strict_allowlist(value bool);
        /// Opens these Unix sockets.
        allow_unix_sockets(list String);
        /// Opens all Unix sockets.
        allow_all_unix_sockets(value bool);
        /// Lets commands listen on local ports.
        allow_local_binding(value bool);
        /// Sends HTTP through your own proxy.
        http_proxy_port(value u16);
        /// Sends other traffic through your own SOCKS proxy.
        socks_proxy_port(value u16);
    }
}

/// What sandboxed commands may read and write, as path patterns.
#[apply(record)]
#[serde(rename_all = "camelCase")]
#[doc(alias = "SandboxFilesystemConfig")]
pub struct SandboxFilesystem {
    /// Writable, beside the working directories.
    pub allow_write: Option<Vec<String>>,
    /// Not writable.
    pub deny_write: Option<Vec<String>>,
    /// Not readable.
    pub deny_read: Option<Vec<String>>,
    /// Readable, though inside `deny_read`.
    pub allow_read: Option<Vec<String>>,
}

impl SandboxFilesystem {
    setters! {
        /// Makes these writable, beside the working directories.
        allow_write(list String);
        /// Keeps these from being written.
        deny_write(list String);
        /// Keeps these from being read.
        deny_read(list String);
        /// Makes these readable, though they are inside a denied path.
        allow_read(list String);
    }
}
