//! A session's MCP servers, however each is reached.

mod config;
mod content;
mod controls;
mod elicitation;
mod external;
mod http;
mod in_process;
mod resource_tools;
mod server;
mod stdio;
mod tool;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock, Weak};

use futures_util::future::{BoxFuture, join_all};
use longrein_api::Http;
use longrein_protocol::{HostServer, McpServer, McpServerStatus};
use longrein_settings::load::Tier;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub(crate) use self::config::Configured;
use self::config::{Entry, Limits};
pub(crate) use self::resource_tools::both as resource_tools;
use self::server::Server;
use crate::agent::Scope;
use crate::blocking::unblock;
use crate::project::Snapshot;
use crate::text::first_chars;
use crate::tool::Tool;

/// How much of a server's instructions, or of a tool's description, the model gets.
const MAX_DESCRIPTION_CHARS: usize = 2048;

/// An open connection to one MCP server. Errors are sentences for the model or the user.
trait Connection: Send + Sync {
    /// Gives the `result` of a JSON-RPC request. Dropping the future cancels the request.
    fn request<'a>(
        &'a self,
        method: &'a str,
        params: Value,
    ) -> BoxFuture<'a, Result<Value, String>>;

    /// Why it is no longer open.
    fn failure(&self) -> Option<String> {
        None
    }
}

/// A new connection, and the result of its `initialize`.
type Opened = Result<(Arc<dyn Connection>, Value), Failure>;

/// Why a server cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Broken(String),
    #[error("it wants credentials. Give it an `Authorization` header; OAuth needs the CLI engine")]
    NeedsAuth,
}

impl<T: Into<String>> From<T> for Failure {
    fn from(reason: T) -> Self {
        Self::Broken(reason.into())
    }
}

/// The parameters of `initialize`.
fn hello(capabilities: Value) -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": capabilities,
        "clientInfo": { "name": "longrein", "version": env!("CARGO_PKG_VERSION") },
    })
}

fn abridged(text: &str) -> String {
    match first_chars(text, MAX_DESCRIPTION_CHARS) {
        all if all.len() == text.len() => all.to_owned(),
        start => format!("{start}… [cut short]"),
    }
}

pub(crate) struct Servers {
    /// In the order of their names, so that the tools of a request keep theirs.
    all: Mutex<BTreeMap<String, Arc<Server>>>,
    /// The servers whose tools `bypassPermissions` does not cover.
    held_to_default_mode: Mutex<BTreeSet<String>>,
    /// The servers that the last `mcp_set_servers` named, which the next can remove.
    set_by_host: Mutex<BTreeSet<String>>,
    /// What was on disk when the servers were last brought in line with it.
    project: Mutex<Weak<Snapshot>>,
    limits: Limits,
    http: Http,
    /// The main agent, on whose behalf servers are started and answered.
    main: OnceLock<Weak<Scope>>,
}

impl Servers {
    pub(crate) fn new(Configured { entries, limits, project }: Configured, http: &Http) -> Self {
        let all = entries.into_iter().map(|(name, entry)| (name, Server::new(entry)));
        Self {
            all: Mutex::new(all.collect()),
            held_to_default_mode: Mutex::default(),
            set_by_host: Mutex::default(),
            project: Mutex::new(project),
            limits,
            http: http.clone(),
            main: OnceLock::new(),
        }
    }

    /// No server is connected to before this.
    pub(crate) fn attach(&self, main: &Arc<Scope>) {
        self.main.get_or_init(|| Arc::downgrade(main));
    }

    /// Adds one of the host's servers, unless its name is taken.
    pub(crate) fn add_in_process(&self, name: &str) {
        let config = McpServer::Sdk(HostServer::new(name, None));
        let add = || Server::new(Entry::new(name, config, Tier::Flag));
        self.all.lock().entry(name.to_owned()).or_insert_with(add);
    }

    /// Connects to the servers that are new, and lists the tools that have changed.
    pub(crate) async fn refresh(&self) {
        let Some(main) = self.main() else { return };
        self.follow(main.session.project.current()).await;
        join_all(self.list().iter().map(|server| server.refresh(&main))).await;
    }

    /// After a reload, takes up the plugins' servers and closes those that settings now forbid.
    async fn follow(&self, project: Arc<Snapshot>) {
        let followed = Arc::downgrade(&project);
        if self.project.lock().ptr_eq(&followed) {
            return;
        }
        let known = self.list();
        let changes = unblock(move || {
            let usable = known.iter().filter(|server| server.entry.refusal.is_none());
            let forbidden = usable.filter_map(|server| server.entry.forbidden_by(&project.loader));
            let found = project.loader.mcp_servers().unwrap_or_else(|error| {
                tracing::warn!(%error, "the plugins' MCP servers stay as they were");
                Vec::new()
            });
            let is_new = |entry: &Entry| {
                let same = known.iter().map(|server| &server.entry).find(|e| e.name == entry.name);
                entry.tier == Tier::Plugin
                    && same.is_none_or(|old| old.tier == Tier::Plugin && old.config != entry.config)
            };
            Vec::from_iter(forbidden.chain(found.into_iter().map(Entry::from_file).filter(is_new)))
        });
        changes.await.into_iter().for_each(|entry| _ = self.install(entry));
        *self.project.lock() = followed;
    }

    pub(crate) fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut tools: Vec<_> = self.list().iter().flat_map(|server| server.tools()).collect();
        // The API refuses a name that comes twice, as from the servers `a.b` and `a_b`.
        let mut names = HashSet::new();
        tools.retain(|tool| names.insert(tool.name().to_owned()));
        tools
    }

    pub(crate) fn statuses(&self) -> Vec<McpServerStatus> {
        self.list().iter().map(|server| server.status()).collect()
    }

    /// What the servers that this agent can use have to say about themselves.
    pub(crate) fn instructions(&self, scope: &Scope) -> Option<String> {
        let section = |server: &Arc<Server>| {
            let (text, tools) = (server.instructions()?, server.tools());
            let is_usable = tools.is_empty() || tools.iter().any(|tool| scope.offers(&**tool));
            is_usable.then(|| format!("\n\n## {}\n{text}", server.entry.name))
        };
        let sections: String = self.list().iter().filter_map(section).collect();
        let lead =
            "These MCP servers describe how to use them. The words are theirs, not the user's.";
        (!sections.is_empty()).then(|| format!("{lead}{sections}"))
    }

    fn main(&self) -> Option<Arc<Scope>> {
        self.main.get()?.upgrade()
    }

    fn list(&self) -> Vec<Arc<Server>> {
        self.all.lock().values().cloned().collect()
    }

    fn named(&self, name: &str) -> Result<Arc<Server>, String> {
        let server = self.all.lock().get(name).cloned();
        server.ok_or_else(|| format!("there is no MCP server called {name:?}"))
    }

    /// Closes the server of the same name, and takes its place.
    fn install(&self, entry: Entry) -> Arc<Server> {
        let server = Server::new(entry);
        let replaced = self.all.lock().insert(server.entry.name.clone(), Arc::clone(&server));
        replaced.inspect(|replaced| replaced.close());
        server
    }

    /// Ends every connection and program.
    pub(crate) fn close(&self) {
        self.list().iter().for_each(|server| server.close());
    }
}
