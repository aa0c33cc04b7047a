//! The MCP servers that are configured in files.

use std::path::{Path, PathBuf};

use longrein_protocol::{JsonObject, McpServer};
use serde_json::Value;

use super::{Loader, Plugin, Tier, last_of_each};
use crate::{Error, disk};

const SERVERS: &str = "mcpServers";

/// A configured MCP server.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Server {
    /// Its name. That of a plugin's is `plugin:PLUGIN:NAME`.
    pub name: String,
    /// Whose it is.
    pub tier: Tier,
    /// How to reach it, with `${VARIABLE}` and `${VARIABLE:-default}` filled in.
    pub config: McpServer,
    /// The variables that it uses which have no value, and so were left as written.
    pub unset_variables: Vec<String>,
    /// Whether the user has switched it off for this project.
    pub is_disabled: bool,
}

impl Loader {
    /// The servers of plugins, the user, `.mcp.json` files, `mcp_config_files` and policy, less
    /// those that settings reject. Of one name, the later counts. Those of the `mcp_servers` option
    /// are the caller's to add, if [`permits_mcp_server`](Self::permits_mcp_server).
    pub fn mcp_servers(&self) -> Result<Vec<Server>, Error> {
        let mut all = Vec::new();
        let exclusive = self.exclusive_mcp_file();
        if let Some(json) = disk::read_json(&exclusive)? {
            all = self.servers_in(json.get(SERVERS), &exclusive, Tier::Managed, None)?;
        } else {
            if !self.strict_mcp {
                all = self.discovered_servers()?;
            }
            for file in &self.mcp_files {
                let missing = || Error::unreadable(file, std::io::ErrorKind::NotFound.into());
                let json = disk::read_json(file)?.ok_or_else(missing)?;
                let servers = json.get(SERVERS).ok_or_else(|| Error::invalid(file, SERVERS))?;
                all.extend(self.servers_in(Some(servers), file, Tier::Flag, None)?);
            }
        }
        let (provided, policy) = (self.policy("managedMcpServers"), Tier::Managed);
        all.extend(self.servers_in(provided, Path::new(policy.as_str()), policy, None)?);
        all.retain(|server| self.permits_mcp_server(&server.name, &server.config, server.tier));
        Ok(last_of_each(all, |server| &server.name))
    }

    /// If this file exists, its servers are the only ones.
    pub(super) fn exclusive_mcp_file(&self) -> PathBuf {
        self.managed_dir.join("managed-mcp.json")
    }

    fn discovered_servers(&self) -> Result<Vec<Server>, Error> {
        let mut all = Vec::new();
        for plugin in self.plugins.iter().filter(|plugin| !plugin.skips_mcp) {
            for (file, mut json) in plugin.configs(SERVERS, ".mcp.json")? {
                let servers = json.remove(SERVERS).unwrap_or_else(|| json.into());
                all.extend(self.servers_in(Some(&servers), &file, Tier::Plugin, Some(plugin))?);
            }
        }
        let wants_state = self.loads(Tier::User) || self.loads(Tier::Local);
        let (state_file, state) =
            if wants_state { self.user_state()? } else { None }.unwrap_or_default();
        let own = if state.is_empty() { &Value::Null } else { self.project_state(&state)? };
        let lists = |key: &str, name: &str| {
            own[key].as_array().is_some_and(|names| names.iter().any(|listed| listed == name))
        };
        all.extend(self.servers_in(state.get(SERVERS), &state_file, Tier::User, None)?);
        if self.admits(Tier::Project, "mcp") {
            let key = "disabledMcpjsonServers";
            for dir in Vec::from_iter(self.places.project.ancestors()).into_iter().rev() {
                let file = dir.join(".mcp.json");
                let json = disk::read_json(&file)?.unwrap_or_default();
                let servers = self.servers_in(json.get(SERVERS), &file, Tier::Project, None)?;
                all.extend(servers.into_iter().filter(|Server { name, .. }| {
                    !lists(key, name) && self.texts(key).all(|rejected| rejected != name)
                }));
            }
        }
        all.extend(self.servers_in(own.get(SERVERS), &state_file, Tier::Local, None)?);
        for server in &mut all {
            server.is_disabled = lists("disabledMcpServers", &server.name);
        }
        Ok(all)
    }

    fn servers_in(
        &self,
        servers: Option<&Value>,
        file: &Path,
        tier: Tier,
        plugin: Option<&Plugin>,
    ) -> Result<Vec<Server>, Error> {
        let Some(servers) = servers.filter(|all| !all.is_null() && self.admits(tier, "mcp")) else {
            return Ok(Vec::new());
        };
        let lookup = |name: &str| {
            let own = plugin.into_iter().flat_map(|plugin| plugin.dirs.variables());
            let mut dirs = own.chain([("CLAUDE_PROJECT_DIR", &*self.places.project)]);
            let dir = dirs.find(|(known, _)| *known == name).map(|(_, dir)| dir.into());
            dir.or_else(|| self.env.get(name)).map(|value| value.to_string_lossy().into_owned())
        };
        let read = |(name, json): (&String, &Value)| {
            let (mut json, mut unset_variables) = (json.clone(), Vec::new());
            expand(&mut json, &lookup, &mut unset_variables);
            let mut config =
                parse(json).ok_or_else(|| Error::invalid(file, format!("{SERVERS}.{name}")))?;
            if let (McpServer::Stdio(server), Some(plugin)) = (&mut config, plugin) {
                let dirs = plugin.dirs.variables();
                let dirs = dirs.map(|(name, dir)| (name.into(), dir.display().to_string()));
                server.env.get_or_insert_default().0.extend(dirs);
            }
            let name = plugin.map_or(name.clone(), |by| format!("plugin:{}", by.qualify(name)));
            Ok(Server { name, tier, config, unset_variables, is_disabled: false })
        };
        let servers: &JsonObject =
            servers.as_object().ok_or_else(|| Error::invalid(file, SERVERS))?;
        servers.iter().map(read).collect()
    }
}

/// A server as a file gives it. One of a type that this release does not know is kept as it came.
pub(super) fn parse(mut json: Value) -> Option<McpServer> {
    let kind = json.as_object_mut()?.entry("type").or_insert("stdio".into());
    if kind == "streamable-http" {
        *kind = "http".into();
    }
    let is_known = matches!(kind.as_str()?, "stdio" | "http" | "sse");
    match serde_json::from_value(json).ok()? {
        McpServer::Unknown(_) if is_known => None,
        // A file cannot speak for the host.
        McpServer::Sdk(_) => None,
        server => Some(server),
    }
}

fn expand(json: &mut Value, lookup: &impl Fn(&str) -> Option<String>, unset: &mut Vec<String>) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| expand(item, lookup, unset)),
        Value::Object(fields) => fields.values_mut().for_each(|item| expand(item, lookup, unset)),
        Value::String(text) => {
            let (mut filled, mut rest) = (String::new(), text.as_str());
            while let Some((before, after)) = rest.split_once("${")
                && let Some((place, after)) = after.split_once('}')
            {
                let (name, default) = place.split_once(":-").unzip();
                let value = lookup(name.unwrap_or(place)).or(default.map(str::to_owned));
                unset.extend(value.is_none().then(|| place.to_owned()));
                filled.extend([before, &value.unwrap_or_else(|| format!("${{{place}}}"))]);
                rest = after;
            }
            *text = filled + rest;
        }
        _ => {}
    }
}
