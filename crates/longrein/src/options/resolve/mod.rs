//! From options as they were written to options that a session can start with.

mod contradictions;
mod files;
mod names;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::{Approver, EngineInfo, PermissionMode};

use crate::callback::ProjectCheck;
use crate::{AnyMcpServer, Error, Options, Result};

const IGNORES_POLICIES: &str =
    "Claude Code ignores policies for single tools; use permission rules";

impl Options {
    /// Checks the options, and fills in the host's defaults.
    pub(crate) fn resolve(mut self) -> Result<Self> {
        if let Some(contradiction) = self.contradiction() {
            return Err(Error::invalid(contradiction));
        }
        self.check_engine()?;
        names::check(&self.config)?;
        settings::check(&self.config)?;
        self.config.output_schema.iter().try_for_each(crate::schema::check_output)?;
        let is_embedded = self.is_embedded();
        self.callbacks
            .hooks
            .iter()
            .try_for_each(|hook| hook.prepare(&mut self.config, is_embedded))?;
        for (name, server) in &self.servers {
            server.check(name)?;
            self.config.mcp_servers.insert(name.clone(), server.config(name));
        }
        if self.callbacks.answers_approvals() {
            self.config.approver = Some(Approver::Host);
            // Otherwise the mode may be `auto`, whose classifier answers in place of the callback.
            self.config.permission_mode.get_or_insert(PermissionMode::Default);
        }
        if self.is_local() {
            let cwd = check_directory(self.config.cwd.as_deref())?;
            files::locate(&mut self.config, &cwd)?;
            if !is_embedded {
                files::refuse_tool_policies(&self.config, &cwd)?;
            }
            if let Some(config_dir) = self.config_dir().filter(|_| !is_embedded) {
                settings::insist_on_sandbox(&mut self.config, &cwd, &cwd.join(config_dir))?;
            }
            self.config.cwd = Some(cwd);
        }
        // A spare's project is only known when it is claimed.
        if !self.config.await_claim {
            self.check_project(self.config.cwd.as_deref())?;
        }
        Ok(self)
    }

    /// Refuses the host's options that belong to the other engine.
    fn check_engine(&self) -> Result<()> {
        #[cfg(feature = "embedded")]
        if !self.is_embedded() && self.model_table.is_some() {
            return Err(Error::unsupported("model_table", "it is for the embedded engine"));
        }
        if !self.is_embedded()
            && self.connector.is_none()
            && self.servers.values().any(AnyMcpServer::has_tool_policies)
        {
            return Err(Error::unsupported("RemoteServer::tools", IGNORES_POLICIES));
        }
        let of_a_process = self.cli.first_set().or(self.connector.as_ref().map(|_| "transport"));
        match of_a_process.filter(|_| self.is_embedded()) {
            Some(option) => Err(Error::unsupported(option, "the embedded engine has no process")),
            None => Ok(()),
        }
    }

    /// Whether the engine sees the host's files.
    pub(crate) fn is_local(&self) -> bool {
        self.cli.spawn.is_none() && self.connector.is_none()
    }

    /// The engine's configuration directory, if it is on this machine.
    pub(crate) fn config_dir(&self) -> Option<PathBuf> {
        longrein_settings::config_dir(|name| self.config.env.get(name)).filter(|_| self.is_local())
    }

    /// Refuses a project that could act before the user has said that they trust it, and files
    /// that Claude Code would skip or misread. The embedded engine refuses those by itself.
    pub(crate) fn check_project(&self, cwd: Option<&Path>) -> Result<()> {
        ProjectCheck::of(self).map_or(Ok(()), |check| check.run(cwd))?;
        if let Some(cwd) = cwd.filter(|_| self.is_local() && !self.is_embedded()) {
            let project = self.config.project_config_root.as_deref().unwrap_or(cwd);
            let sources = self.config.setting_sources.as_deref();
            longrein_settings::check_files(project, self.config_dir().as_deref(), sources)?;
        }
        Ok(())
    }

    /// Refuses an engine that started without an agent which the options name or define.
    pub(crate) fn check_agents(&self, engine: &EngineInfo) -> Result<()> {
        let known: Vec<_> = engine.agents.iter().map(|agent| agent.name.as_str()).collect();
        if let Some(name) = self.config.agents.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(Error::invalid(format!(
                "the engine refused the `subagent` {name:?}: it needs a description, a prompt and valid values"
            )));
        }
        // A plugin's agent is listed as `plugin:agent`, and answers to its short name too.
        let is_known =
            |name| known.iter().any(|&full| full == name || full.rsplit(':').next() == Some(name));
        match self.config.agent.as_deref() {
            // A spare has not seen its project's agents yet.
            Some(name) if !self.config.await_claim && !is_known(name) => {
                Err(Error::invalid(format!("there is no `agent` {name:?}, only {known:?}")))
            }
            _ => Ok(()),
        }
    }
}

/// The real path of a working directory, by default the process's.
pub(crate) fn check_directory(directory: Option<&Path>) -> Result<PathBuf> {
    let path = directory.unwrap_or(Path::new("."));
    // The trailing slash makes it an error for anything but a directory.
    dunce::canonicalize(path.join(""))
        .map_err(|source| Error::Cwd { path: path.to_owned(), source: Arc::new(source) })
}
