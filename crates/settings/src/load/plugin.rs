//! Local plugins.

use std::path::{Component, Path, PathBuf};

use longrein_protocol::JsonObject;
use serde_json::Value;

use super::Loader;
use crate::{Error, Settings, disk};

const MANIFEST: &str = ".claude-plugin/plugin.json";

/// A directory of commands, agents, skills, hooks, MCP servers and output styles.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plugin {
    /// What its parts' names begin with, before a colon.
    pub name: String,
    /// Its version.
    pub version: Option<String>,
    /// Where it is.
    pub dirs: PluginDirs,
    pub(super) skips_mcp: bool,
    // For its `Debug`, which hides the servers' secrets.
    manifest: Settings,
}

/// The directories of a plugin.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginDirs {
    /// `CLAUDE_PLUGIN_ROOT`
    pub root: PathBuf,
    /// `CLAUDE_PLUGIN_DATA`, for state that outlives an update. It may not exist yet.
    pub data: Option<PathBuf>,
}

impl PluginDirs {
    /// The variables that name them.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let data = self.data.as_deref().map(|dir| ("CLAUDE_PLUGIN_DATA", dir));
        [("CLAUDE_PLUGIN_ROOT", &*self.root)].into_iter().chain(data)
    }

    /// `text`, with each `${VARIABLE}` of [`variables`](Self::variables) filled in.
    pub fn fill(&self, text: &str) -> String {
        self.variables().fold(text.to_owned(), |text, (name, dir)| {
            text.replace(&format!("${{{name}}}"), &dir.to_string_lossy())
        })
    }
}

impl Loader {
    pub(super) fn add_plugin(&mut self, plugin: &longrein_protocol::Plugin) -> Result<(), Error> {
        let root: PathBuf = self.places.cwd.join(&plugin.path).components().collect();
        if self.policy_sets("disableSideloadFlags") {
            return Err(Error::refused(&root, "managed policy forbids local plugins"));
        }
        if plugin.kind != "local" || !disk::is_dir(&root)? {
            return Err(Error::refused(&root, "a plugin must be a local directory"));
        }
        let file = root.join(MANIFEST);
        let manifest = Settings::from(disk::read_json(&file)?.unwrap_or_default());
        let name = match manifest.get("name") {
            None => root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Some(Value::String(name)) if !name.is_empty() && !name.contains(' ') => name.clone(),
            Some(_) => return Err(Error::invalid(&file, "name")),
        };
        let folder = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let data = self.places.config_dir.as_ref();
        let data = data.map(|dir| dir.join("plugins/data").join(format!("{folder}-inline")));
        self.plugins.retain(|earlier| earlier.name != name);
        self.plugins.push(Plugin {
            name,
            version: manifest.get("version").and_then(Value::as_str).map(str::to_owned),
            dirs: PluginDirs { root, data },
            skips_mcp: plugin.skip_mcp_discovery == Some(true),
            manifest,
        });
        Ok(())
    }
}

impl Plugin {
    pub(super) fn qualify(&self, name: &str) -> String {
        format!("{}:{name}", self.name)
    }

    /// The paths that the manifest gives for `key`, or else the usual one.
    pub(super) fn paths(&self, key: &str, usual: &str) -> Result<Vec<PathBuf>, Error> {
        match self.manifest.get(key) {
            None => Ok(vec![self.dirs.root.join(usual)]),
            Some(_) => self.entries(key).map(|entry| self.path(key, entry)).collect(),
        }
    }

    /// The JSON of the usual file, then what the manifest has for `key`, inline or by path.
    pub(super) fn configs(
        &self,
        key: &str,
        usual: &str,
    ) -> Result<Vec<(PathBuf, JsonObject)>, Error> {
        let usual = self.dirs.root.join(usual);
        let mut configs = Vec::from_iter(disk::read_json(&usual)?.map(|json| (usual, json)));
        for entry in self.entries(key) {
            if let Value::Object(inline) = entry {
                configs.push((self.dirs.root.join(MANIFEST), inline.clone()));
            } else {
                let file = self.path(key, entry)?;
                configs.extend(disk::read_json(&file)?.map(|json| (file, json)));
            }
        }
        Ok(configs)
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = &Value> {
        let value = self.manifest.get(key).into_iter();
        value.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }

    /// What the manifest names must exist, inside the plugin.
    fn path(&self, key: &str, entry: &Value) -> Result<PathBuf, Error> {
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let path = entry.as_str().map(Path::new).filter(|path| path.components().all(descends));
        let path = path.map(|path| self.dirs.root.join(path).components().collect::<PathBuf>());
        path.filter(|path| path.exists())
            .ok_or_else(|| Error::invalid(&self.dirs.root.join(MANIFEST), key))
    }
}
