//! Carrying a session's MCP messages to the servers in this process, and back.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use longrein_protocol::JsonObject;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::json_rpc::{METHOD_NOT_FOUND, failure, success};
use super::{AnyMcpServer, Kind, Link};

/// One session's links to its in-process servers.
pub(crate) struct Servers {
    links: HashMap<String, Box<dyn Link>>,
    sender: mpsc::UnboundedSender<(String, JsonObject)>,
    unasked: mpsc::UnboundedReceiver<(String, JsonObject)>,
}

impl Default for Servers {
    fn default() -> Self {
        let (sender, unasked) = mpsc::unbounded_channel();
        Self { links: HashMap::new(), sender, unasked }
    }
}

impl Servers {
    /// The engine keeps its connection to a name that it already knows, so its link is kept too.
    pub(crate) fn set(&mut self, servers: &BTreeMap<String, AnyMcpServer>) {
        let mut known = std::mem::take(&mut self.links);
        for (name, server) in servers {
            let Kind::InProcess(server) = &server.0 else { continue };
            let link = known.remove(name).unwrap_or_else(|| {
                let (sender, name) = (self.sender.clone(), name.clone());
                Arc::clone(server)
                    .link(Box::new(move |message| _ = sender.send((name.clone(), message))))
            });
            self.links.insert(name.clone(), link);
        }
    }

    pub(crate) fn handle(
        &mut self,
        server: &str,
        message: JsonObject,
    ) -> BoxFuture<'static, Value> {
        let id = message.get("id").cloned().unwrap_or(json!(0));
        match self.links.get_mut(server) {
            // The engine wants an answer even to a notification.
            Some(link) => link
                .handle(message)
                .map(move |response| response.unwrap_or_else(|| success(&id, json!({}))))
                .boxed(),
            None => {
                std::future::ready(failure(&id, METHOD_NOT_FOUND, "the host has no such server"))
                    .boxed()
            }
        }
    }

    pub(crate) async fn unasked(&mut self) -> (String, JsonObject) {
        match self.unasked.recv().await {
            Some(message) => message,
            None => std::future::pending().await,
        }
    }
}
