//! The tools with which the model lists and reads the resources of MCP servers.

use std::sync::Arc;

use futures_util::future::join_all;
use longrein_protocol::JsonObject;
use serde_json::{Value, json};

use super::server::Link;
use super::tool::rule_name;
use super::{Servers, content};
use crate::agent::Scope;
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, Simple};

pub(crate) fn both() -> [Simple; 2] {
    let text = json!({ "type": "string" });
    let list = "Lists the resources, such as documents and records, that MCP servers offer. Give \
        `server` to ask only one.";
    let read = "Reads a resource of an MCP server. Binary content is saved to a file.";
    let (filter, address) = (json!({ "server": text }), json!({ "server": text, "uri": text }));
    let has_resources = |scope: &Scope| !scope.session.mcp.with_resources().is_empty();
    [
        Simple::new("ListMcpResourcesTool", list, filter, &[], prepare_list),
        Simple::new("ReadMcpResourceTool", read, address, &["server", "uri"], prepare_read),
    ]
    .map(|tool| tool.offered_if(has_resources).in_parallel())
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

fn prepare_list(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let mcp = &call.scope.session.mcp;
    let servers = match text(input, "server") {
        Some(name) => vec![(name.to_owned(), link_to(mcp, name)?)],
        None => mcp.with_resources(),
    };
    Ok(Prepared::interruptible(Access::Harmless, call, list(servers)))
}

fn prepare_read(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let (name, uri) =
        text(input, "server").zip(text(input, "uri")).ok_or("Give both `server` and `uri`.")?;
    let link = link_to(&call.scope.session.mcp, name)?;
    let work = read(link, uri.to_owned(), Arc::clone(&call.scope));
    Ok(Prepared::interruptible(Access::Harmless, call, work))
}

fn text<'a>(input: &'a JsonObject, field: &str) -> Option<&'a str> {
    input.get(field)?.as_str().filter(|text| !text.is_empty())
}

fn link_to(mcp: &Servers, wanted: &str) -> Result<Arc<Link>, String> {
    let (names, links): (Vec<_>, Vec<_>) = mcp.with_resources().into_iter().unzip();
    let at = names.iter().position(|name| name == wanted);
    at.map(|at| Arc::clone(&links[at]))
        .ok_or_else(|| format!("The servers with resources are {names:?}."))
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
    Ok(Output { context: failures, ..Output::json(all.into()) })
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
    Ok(Output::json(json!({ "contents": contents })))
}

fn pick(object: &Value, fields: &[&str]) -> Value {
    fields.iter().filter_map(|&field| Some((field, object.get(field)?.clone()))).collect()
}
