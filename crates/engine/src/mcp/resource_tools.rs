//! The tools with which the model lists and reads the resources of MCP servers.

use std::sync::{Arc, LazyLock};

use futures_util::future::{BoxFuture, join_all, ready};
use longrein_protocol::JsonObject;
use serde_json::{Value, json};

use super::server::Link;
use super::tool::rule_name;
use super::{Servers, content};
use crate::agent::Scope;
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, Tool};

const LIST: &str = "ListMcpResourcesTool";
const READ: &str = "ReadMcpResourceTool";

static DEFINITIONS: LazyLock<[longrein_api::Tool; 2]> = LazyLock::new(|| {
    let text = json!({ "type": "string" });
    let list = "Lists the resources, such as documents and records, that MCP servers offer. Give \
        `server` to ask only one.";
    let read = "Reads a resource of an MCP server. Binary content is saved to a file.";
    let address = json!({ "server": text, "uri": text });
    let address = json!({ "type": "object", "properties": address, "required": ["server", "uri"] });
    let filter = json!({ "type": "object", "properties": { "server": text } });
    [longrein_api::Tool::new(LIST, list, &filter), longrein_api::Tool::new(READ, read, &address)]
});

#[derive(Clone, Copy)]
enum ResourceTool {
    List,
    Read,
}

pub(crate) fn both() -> [Arc<dyn Tool>; 2] {
    [Arc::new(ResourceTool::List), Arc::new(ResourceTool::Read)]
}

impl Servers {
    /// The connected servers that have resources, less those that a rule denies as a whole.
    fn with_resources(&self) -> Vec<(String, Arc<Link>)> {
        let main = self.main();
        let is_permitted = |name| main.as_ref().is_some_and(|m| m.policy.offers(&rule_name(name)));
        let servers = self.list();
        let links = servers.iter().filter_map(|server| {
            let (name, link) = (&server.entry.name, server.link().ok()?);
            (link.has("resources") && is_permitted(name)).then(|| (name.clone(), link))
        });
        links.collect()
    }
}

impl ResourceTool {
    fn check(self, input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
        let text = |field| input.get(field).and_then(Value::as_str).filter(|t| !t.is_empty());
        let mut servers = call.scope.session.mcp.with_resources();
        if let Some(wanted) = text("server") {
            let Some(at) = servers.iter().position(|(name, _)| name == wanted) else {
                let names = Vec::from_iter(servers.iter().map(|(name, _)| name));
                return Err(format!("The servers with resources are {names:?}.").into());
            };
            servers = vec![servers.swap_remove(at)];
        }
        match (self, text("server").and(servers.first()), text("uri")) {
            (Self::List, ..) => Ok(Prepared::interruptible(Access::Harmless, call, list(servers))),
            (Self::Read, Some((_, link)), Some(uri)) => {
                let work = read(Arc::clone(link), uri.to_owned(), Arc::clone(&call.scope));
                Ok(Prepared::interruptible(Access::Harmless, call, work))
            }
            (Self::Read, ..) => Err("Give both `server` and `uri`.".into()),
        }
    }
}

impl Tool for ResourceTool {
    fn name(&self) -> &str {
        [LIST, READ][*self as usize]
    }

    fn definition(&self) -> longrein_api::Tool {
        DEFINITIONS[*self as usize].clone()
    }

    fn is_offered(&self, scope: &Scope) -> bool {
        !scope.session.mcp.with_resources().is_empty()
    }

    fn runs_in_parallel(&self, _: &JsonObject) -> bool {
        true
    }

    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        Box::pin(ready(self.check(input, call)))
    }
}

async fn list(servers: Vec<(String, Arc<Link>)>) -> Result<Output, String> {
    let lists = join_all(servers.iter().map(|(_, link)| link.list("resources"))).await;
    let (mut all, mut failures) = (Vec::new(), Vec::new());
    for ((server, _), listed) in servers.iter().zip(lists) {
        match listed {
            Ok(listed) => all.extend(listed.iter().map(|resource| {
                let mut shown = pick(resource, &["uri", "name", "mimeType", "description"]);
                shown["server"] = json!(server);
                shown
            })),
            Err(error) => failures.push(format!("The server {server:?} gave no list: {error}")),
        }
    }
    if failures.len() == servers.len() {
        return Err(failures.join("\n"));
    }
    let data = Value::Array(all);
    Ok(Output { context: failures, ..Output::text(data.to_string(), data) })
}

async fn read(link: Arc<Link>, uri: String, scope: Arc<Scope>) -> Result<Output, String> {
    let mut contents = Vec::new();
    for part in link.read(&uri).await? {
        let mut shown = pick(&part, &["uri", "mimeType", "text"]);
        if let Some(blob) = part["blob"].as_str() {
            let (file, note) = content::save(&part, blob, &scope).await;
            shown["text"] = note.into();
            if let Some(file) = file {
                shown["blobSavedTo"] = file.to_string_lossy().into();
            }
        }
        contents.push(shown);
    }
    let data = json!({ "contents": contents });
    Ok(Output::text(data.to_string(), data))
}

fn pick(object: &Value, fields: &[&str]) -> Value {
    fields.iter().filter_map(|&field| Some((field, object.get(field)?.clone()))).collect()
}
