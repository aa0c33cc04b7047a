//! The files and directories that options name. The engine would go on without most of them.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use longrein_protocol::{JsonObject, PromptBase, SessionConfig, SettingSource, parse_json};
use serde_json::Value;

use super::{IGNORES_POLICIES, settings};
use crate::{Error, Result};

/// Makes each path absolute, and checks that it holds what its option needs.
pub(super) fn locate(config: &mut SessionConfig, cwd: &Path) -> Result<()> {
    for path in &mut config.additional_directories {
        Named::new("additional_directories", cwd, path).check_directory()?;
    }
    if let Some(path) = &mut config.project_config_root {
        Named::new("project_config_root", cwd, path).check_directory()?;
    }
    if let PromptBase::File(path) = &mut config.system_prompt.base {
        Named::new("system_prompt", cwd, path).read_text()?;
    }
    for plugin in &mut config.plugins {
        Named::new("plugins", cwd, &mut plugin.path).check_plugin()?;
    }
    for path in &mut config.mcp_config_files {
        Named::new("mcp_config_files", cwd, path).check_mcp_servers()?;
    }
    if let Some(path) = &mut config.settings_file {
        Named::new("settings_file", cwd, path).check_settings()?;
    }
    Ok(())
}

/// Refuses a file of MCP servers with `tools` policies, since Claude Code would run a denied tool.
pub(super) fn refuse_tool_policies(config: &SessionConfig, cwd: &Path) -> Result<()> {
    let mut files = config.mcp_config_files.clone();
    if !config.strict_mcp_config {
        let project = config.project_config_root.as_deref().unwrap_or(cwd);
        let mut sources = config.setting_sources.iter().flatten();
        let loads_project = sources.any(|source| *source == SettingSource::Project);
        let plugins =
            config.plugins.iter().filter(|plugin| plugin.skip_mcp_discovery != Some(true));
        let plugins = plugins.map(|plugin| plugin.path.as_path());
        let directories = project.ancestors().filter(|_| loads_project).chain(plugins);
        files.extend(directories.map(|directory| directory.join(".mcp.json")));
    }
    for path in &files {
        // One that is missing or malformed is the engine's to report.
        let Ok(file) = (Named { option: "mcp_config_files", path }).read_json() else { continue };
        let servers = file.get("mcpServers").and_then(Value::as_object).unwrap_or(&file);
        if let Some((name, _)) = servers.iter().find(|(_, server)| server["tools"][0].is_object()) {
            let reason = format!("the MCP server {name:?} in {path:?} has it. {IGNORES_POLICIES}");
            return Err(Error::unsupported("tools", reason));
        }
    }
    Ok(())
}

/// A path, and the option that gave it.
struct Named<'a> {
    option: &'static str,
    path: &'a Path,
}

impl<'a> Named<'a> {
    fn new(option: &'static str, cwd: &Path, path: &'a mut PathBuf) -> Self {
        *path = cwd.join(&*path);
        Self { option, path }
    }

    fn refuse(&self, why: impl Display) -> Error {
        Error::invalid(format!("cannot use {:?} for `{}`: {why}", self.path, self.option))
    }

    fn require(&self, holds: bool, otherwise: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.refuse(otherwise)) }
    }

    fn metadata(&self) -> Result<fs::Metadata> {
        fs::metadata(self.path).map_err(|error| self.refuse(error))
    }

    fn check_directory(&self) -> Result<()> {
        self.require(self.metadata()?.is_dir(), "it is not a directory")
    }

    fn read_text(&self) -> Result<String> {
        self.metadata()?;
        longrein_settings::read_named_file(self.path)
            .map_err(|error| Error::invalid(format!("cannot use `{}`: {error}", self.option)))
    }

    fn read_json(&self) -> Result<JsonObject> {
        match parse_json(&self.read_text()?) {
            Ok(Value::Object(object)) => Ok(object),
            Ok(_) => Err(self.refuse("it is not a JSON object")),
            Err(error) => Err(self.refuse(error)),
        }
    }

    /// A plugin may be an archive, and need not have a manifest.
    fn check_plugin(&self) -> Result<()> {
        self.metadata()?;
        let manifest = self.path.join(".claude-plugin/plugin.json");
        if manifest.exists() {
            Named { path: &manifest, ..*self }.read_json()?;
        }
        Ok(())
    }

    fn check_mcp_servers(&self) -> Result<()> {
        let file = self.read_json()?;
        let servers = file.get("mcpServers").and_then(Value::as_object);
        for (name, server) in servers.ok_or_else(|| self.refuse(r#"it has no "mcpServers""#))? {
            let has = |key| server[key].is_string();
            self.require(
                has("command") || (has("type") && has("url")),
                format_args!(r#"{name:?} needs a "command", or a "type" and a "url""#),
            )?;
        }
        Ok(())
    }

    fn check_settings(&self) -> Result<()> {
        let file = self.read_json()?;
        // Other settings get this key by default, but a file goes to the engine as it is.
        self.require(
            !file.get("sandbox").is_some_and(settings::may_skip_sandbox),
            r#"its sandbox needs "failIfUnavailable": with false, commands may run outside it"#,
        )?;
        settings::fault(&file).map_or(Ok(()), |fault| Err(self.refuse(fault)))
    }
}
