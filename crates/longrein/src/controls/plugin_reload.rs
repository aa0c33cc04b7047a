//! The options of a reload of plugins.

use longrein_protocol::{HostRequest, Plugin, setters};

/// How [`Controls::reload_plugins`](crate::Controls::reload_plugins) goes about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PluginReload {
    hold_on_cache_impact: bool,
    refuse_if_busy: bool,
    add_plugins: Vec<Plugin>,
}

impl PluginReload {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Changes nothing if that would spoil the prompt cache.
        hold_on_cache_impact(value bool);
        /// Fails while a turn is running.
        refuse_if_busy(value bool);
        /// Loads these plugins too.
        add_plugins(extend Plugin);
    }

    pub(super) fn into_request(self) -> HostRequest {
        let Self { hold_on_cache_impact, refuse_if_busy, add_plugins } = self;
        HostRequest::ReloadPlugins { hold_on_cache_impact, refuse_if_busy, add_plugins }
    }
}
