//! What the host asks about its servers.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use longrein_protocol::{JsonObject, McpServer, McpSetServersResult, PermissionMode};
use longrein_settings::load::Tier;
use serde_json::{Value, json};

use super::Servers;
use super::config::{Entry, MANAGED};
use super::in_process::InProcess;
use super::server::Server;
use crate::agent::Scope;

type Answer = Result<Value, String>;

impl Servers {
    pub(crate) async fn reconnect(&self, main: &Arc<Scope>, name: &str) -> Answer {
        connected(&self.install(self.named(name)?.entry.clone()), main).await
    }

    pub(crate) async fn toggle(&self, main: &Arc<Scope>, name: &str, is_enabled: bool) -> Answer {
        let mut server = self.named(name)?;
        if !is_enabled || server.link().is_err() {
            server = self.install(Entry { is_enabled, ..server.entry.clone() });
        }
        if is_enabled { connected(&server, main).await } else { Ok(json!({})) }
    }

    /// Replaces the host's in-process servers, and the others that such a request has named.
    pub(crate) async fn set(
        &self,
        main: &Arc<Scope>,
        wanted: BTreeMap<String, McpServer>,
    ) -> Value {
        let mut changes = McpSetServersResult::default();
        let before = std::mem::take(&mut *self.set_by_host.lock());
        self.all.lock().retain(|name, server| {
            let is_hosts =
                before.contains(name) || matches!(server.entry.config, McpServer::Sdk(_));
            let stays = wanted.contains_key(name) || !is_hosts;
            if !stays {
                server.close();
                changes.removed.push(name.clone());
            }
            stays
        });
        let (project, mut added) = (main.session.project.current(), Vec::new());
        for (name, config) in wanted {
            match self.named(&name) {
                Ok(known) if known.entry.tier == Tier::Managed => {
                    changes.errors.insert(name, MANAGED.to_owned());
                    continue;
                }
                Ok(known) if known.entry.config == config => {}
                _ => added.push(self.install(Entry::from_host(&name, config, &project.loader))),
            }
            self.set_by_host.lock().insert(name);
        }
        let outcomes = join_all(added.iter().map(|server| connected(server, main))).await;
        for (server, outcome) in added.iter().zip(outcomes) {
            changes.errors.extend(outcome.err().map(|error| (server.entry.name.clone(), error)));
            changes.added.push(server.entry.name.clone());
        }
        json!(changes)
    }

    pub(crate) async fn read_resource(&self, main: &Arc<Scope>, name: &str, uri: &str) -> Answer {
        if !uri.starts_with("ui://") {
            return Err("the host can read only `ui://` resources".to_owned());
        }
        let server = self.named(name)?;
        server.refresh(main).await;
        Ok(json!({ "contents": server.link()?.read(uri).await? }))
    }

    pub(crate) fn override_mode(&self, name: &str, mode: Option<PermissionMode>) -> Answer {
        match mode {
            Some(PermissionMode::Default) => self.held_to_default_mode.lock().insert(name.into()),
            None => self.held_to_default_mode.lock().remove(name),
            Some(mode) => return Err(format!("a server can be held to `default`, not `{mode}`")),
        };
        Ok(self.named(name).map_or_else(|warning| json!({ "warning": warning }), |_| json!({})))
    }

    /// Takes what an in-process server sent unasked.
    pub(crate) fn on_message(&self, main: &Scope, name: &str, message: &JsonObject) {
        match (message.get("method").and_then(Value::as_str), message.get("id")) {
            (Some("notifications/tools/list_changed"), _) => {
                self.named(name).iter().for_each(|server| server.on_tools_changed());
            }
            (Some(method), Some(id)) => InProcess::new(name, &main.session.host).answer(id, method),
            _ => {}
        }
    }
}

async fn connected(server: &Server, main: &Arc<Scope>) -> Answer {
    server.refresh(main).await;
    server.link().map(|_| json!({}))
}
