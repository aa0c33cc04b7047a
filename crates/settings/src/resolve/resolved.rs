//! The answer of `resolve_settings`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longrein_protocol::PermissionMode;
use serde::Serialize;

use crate::schema::Scope;
use crate::{Settings, Warning};

/// Merged settings, and where they came from. It serializes as the official SDK's answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ResolvedSettings {
    /// All the sources, merged.
    pub effective: Settings,
    /// For each top-level key, the source that had the last word on it.
    pub provenance: BTreeMap<String, Origin>,
    /// The sources that set anything, from the lowest precedence to the highest.
    pub sources: Vec<Layer>,
    /// What was left out, and where a session's settings may differ from these.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// One source's settings.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Layer {
    /// The source.
    #[serde(flatten)]
    pub origin: Origin,
    /// Its valid settings, including any that it has no say on.
    pub settings: Settings,
}

/// A source of settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "source", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[doc(alias = "ProvenanceEntry", alias = "ResolvedSettingSource")]
pub enum Origin {
    /// The user's `settings.json`.
    User {
        /// The file.
        path: PathBuf,
    },
    /// The project's `.claude/settings.json`.
    Project {
        /// The file.
        path: PathBuf,
    },
    /// The project's `.claude/settings.local.json`.
    Local {
        /// The file.
        path: PathBuf,
    },
    /// Managed policy.
    Managed {
        /// The highest policy that is present.
        policy_origin: PolicyOrigin,
    },
}

impl Origin {
    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::User { .. } => Scope::User,
            Self::Project { .. } => Scope::Project,
            Self::Local { .. } => Scope::Local,
            Self::Managed { .. } => Scope::Policy,
        }
    }
}

/// A source of managed policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[doc(alias = "PolicySettingsOrigin")]
pub enum PolicyOrigin {
    /// [`server_managed_settings`](crate::ResolveOptions::server_managed_settings).
    Remote,
    /// The managed directory.
    File,
    /// [`managed_settings`](crate::ResolveOptions::managed_settings).
    Parent,
}

impl ResolvedSettings {
    /// The effective settings, less a default mode that the project had no standing to set: `auto`
    /// or `bypassPermissions` from either of its files, or `acceptEdits` from the shared one.
    #[doc(alias = "filterEscalatingDefaultMode")]
    pub fn filter_escalating_default_mode(&self) -> Settings {
        use PermissionMode::{AcceptEdits, Auto, BypassPermissions};

        let mut settings = self.effective.clone();
        let setter = self
            .sources
            .iter()
            .rev()
            .find_map(|layer| Some((&layer.origin, layer.settings.default_mode()?)));
        if let Some(
            (Origin::Project { .. }, AcceptEdits)
            | (Origin::Project { .. } | Origin::Local { .. }, Auto | BypassPermissions),
        ) = setter
        {
            settings.remove("permissions.defaultMode");
        }
        settings
    }
}
