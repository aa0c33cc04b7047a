//! The hooks in settings, plugins and front matter.

use std::collections::BTreeMap;
use std::path::Path;

use longrein_protocol::{JsonObject, Secret};
use serde::Deserialize;
use serde_json::Value;

use super::{Loader, Plugin, PluginDirs, Tier};
use crate::{Error, Settings};

/// One configured hook.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Hook {
    /// The event's name.
    pub event: String,
    /// Which occurrences it is for.
    pub matcher: Option<String>,
    /// What it does.
    pub action: Action,
    /// The plugin that it belongs to.
    pub plugin: Option<PluginDirs>,
}

/// What a hook does. The fields are those of a command.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Action {
    /// `command`, `http`, `prompt`, `agent` or `mcp_tool`.
    #[serde(rename = "type")]
    pub kind: String,
    /// A line for the shell, or a program if there are `args`.
    pub command: Secret<String>,
    /// The program's arguments.
    pub args: Option<Secret<Vec<String>>>,
    /// A permission rule that the call must match.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// `bash` or `powershell`.
    pub shell: Option<String>,
    /// How long it may take, in seconds.
    pub timeout: Option<f64>,
    /// `continue` or `block`.
    pub on_failure: Option<String>,
    /// Whether it runs only the first time.
    pub once: bool,
    /// Whether the session goes on without waiting for it.
    #[serde(rename = "async")]
    pub is_async: bool,
    /// Whether it runs in the background, and wakes the model if it objects.
    pub async_rewake: bool,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Action>,
}

impl Loader {
    /// The hooks of settings and plugins that policy lets run. One that is given twice runs once.
    pub fn hooks(&self) -> Result<Vec<Hook>, Error> {
        let mut all = Vec::new();
        for (tier, events) in self.values("hooks") {
            all.extend(self.hooks_in(
                Some(events.clone()),
                Path::new(tier.as_str()),
                tier,
                None,
            )?);
        }
        for plugin in &self.plugins {
            for (file, mut json) in plugin.configs("hooks", "hooks/hooks.json")? {
                let events = json.remove("hooks").unwrap_or_else(|| json.into());
                all.extend(self.hooks_in(Some(events), &file, Tier::Plugin, Some(plugin))?);
            }
        }
        let mut hooks = Vec::new();
        for hook in all {
            if !hooks.contains(&hook) {
                hooks.push(hook);
            }
        }
        Ok(hooks)
    }

    /// The hooks in the value of a `hooks` key.
    pub(super) fn hooks_in(
        &self,
        events: Option<Value>,
        file: &Path,
        tier: Tier,
        plugin: Option<&Plugin>,
    ) -> Result<Vec<Hook>, Error> {
        let Some(events) = events.filter(|_| self.runs_hooks_of(tier)) else {
            return Ok(Vec::new());
        };
        let groups = BTreeMap::<String, Vec<Group>>::deserialize(&events);
        let layer = Settings::from(JsonObject::from_iter([("hooks".to_owned(), events)]));
        if let Some(key) = layer.invalid_key() {
            return Err(Error::invalid(file, key));
        }
        let mut hooks = Vec::new();
        for (event, groups) in groups.map_err(|_| Error::invalid(file, "hooks"))? {
            for Group { matcher, hooks: actions } in groups {
                hooks.extend(actions.into_iter().map(|action| Hook {
                    event: event.clone(),
                    matcher: matcher.clone(),
                    action,
                    plugin: plugin.map(|plugin| plugin.dirs.clone()),
                }));
            }
        }
        Ok(hooks)
    }

    /// Only policy can switch off the hooks of policy.
    fn runs_hooks_of(&self, tier: Tier) -> bool {
        if tier == Tier::Managed {
            return !self.policy_sets("disableAllHooks");
        }
        self.admits(tier, "hooks")
            && !self.policy_sets("allowManagedHooksOnly")
            && self.setting("disableAllHooks").is_none_or(|off| off != true)
    }
}
