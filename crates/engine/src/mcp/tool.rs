//! A tool of an MCP server.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::{BoxFuture, ready};
use longrein_protocol::{
    Content, JsonObject, McpProvenance, McpToolHints, McpToolInfo, ToolPermission, ToolPolicy,
};
use serde_json::{Value, json};

use super::config::Entry;
use super::server::Link;
use super::{abridged, content};
use crate::agent::Scope;
use crate::tool::{Access, CallContext, Invalid, Prepared, RESULT_LIMIT, Tool, foreign_definition};
use crate::wire::record;

/// The longest name that the API takes for a tool.
const MAX_NAME: usize = 128;
/// The most characters that a tool may ask to keep in the conversation.
const MAX_RESULT_LIMIT: u64 = 500_000;

pub(super) struct McpTool {
    /// As the model calls it.
    name: String,
    /// The same, unless that would be too long or is taken.
    natural_name: String,
    definition: longrein_api::Tool,
    origin: McpProvenance,
    permission: Option<ToolPermission>,
    result_limit: usize,
    link: Arc<Link>,
    pub(super) info: McpToolInfo,
}

impl McpTool {
    /// `listed` holds the items of the server's `tools/list`.
    pub(super) fn all(entry: &Entry, link: &Arc<Link>, listed: &[Value]) -> Arc<[Arc<Self>]> {
        let own_names: HashSet<_> =
            listed.iter().filter_map(|tool| tool["name"].as_str()).collect();
        let prefix = rule_name(&entry.name);
        let mut taken = HashSet::new();
        let tool = |listed: &Value| {
            let info = info(listed)?;
            let plain = plain(&info.name);
            let natural_name = format!("{prefix}__{plain}");
            // Of `a.b` and `a_b`, the second has the better claim.
            let is_anothers = plain != info.name && own_names.contains(&*plain);
            let fits = !is_anothers && natural_name.len() <= MAX_NAME && taken.insert(plain);
            let name = if fits { natural_name.clone() } else { unique(&natural_name, &info.name) };
            let asked = listed["_meta"]["anthropic/maxResultSizeChars"].as_u64();
            let description = abridged(info.description.as_deref().unwrap_or_default());
            Some(Arc::new(Self {
                result_limit: asked.map_or(RESULT_LIMIT, |n| n.min(MAX_RESULT_LIMIT) as usize),
                definition: foreign_definition(&name, &description, &listed["inputSchema"]),
                origin: entry.origin(),
                permission: entry.policy(&info.name).and_then(permission),
                link: Arc::clone(link),
                name,
                natural_name,
                info,
            }))
        };
        listed.iter().filter_map(tool).collect()
    }

    fn access(&self, scope: &Scope) -> Access {
        let is_held = scope.session.mcp.held_to_default_mode.lock().contains(&self.origin.name);
        match self.permission {
            Some(ToolPermission::AlwaysAllow) => Access::Harmless,
            Some(_) => Access::AlwaysAsks,
            None if is_held => Access::NeverBypassed,
            None => Access::Tool,
        }
    }
}

impl Tool for McpTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn definition(&self) -> longrein_api::Tool {
        self.definition.clone()
    }

    fn is_offered(&self, scope: &Scope) -> bool {
        let is_renamed = self.name != self.natural_name;
        self.permission != Some(ToolPermission::AlwaysDeny)
            && (!is_renamed || scope.policy.offers(&self.natural_name))
    }

    fn runs_in_parallel(&self, _: &JsonObject) -> bool {
        self.info.annotations.as_ref().is_some_and(|hints| hints.read_only == Some(true))
    }

    fn result_limit(&self) -> usize {
        self.result_limit
    }

    fn mcp_server(&self) -> Option<McpProvenance> {
        Some(self.origin.clone())
    }

    /// The server checks the arguments.
    fn prepare<'a>(
        &'a self,
        input: &'a JsonObject,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Prepared, Invalid>> {
        let meta = json!({ "claudecode/toolUseId": call.id });
        let params = json!({ "name": self.info.name, "arguments": input, "_meta": meta });
        let (link, scope) = (Arc::clone(&self.link), Arc::clone(&call.scope));
        Box::pin(ready(Ok(Prepared::interruptible(self.access(&scope), call, async move {
            let result = link.request("tools/call", params, link.call_timeout).await?;
            Ok(content::output(result, &scope).await)
        }))))
    }

    fn render(&self, data: &Value) -> Content {
        content::content(data.get("content").unwrap_or(data))
    }
}

/// What permission rules call a whole server.
pub(super) fn rule_name(server: &str) -> String {
    format!("mcp__{}", plain(server))
}

fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// A name that fits, and is the same in every session. Its end is the FNV-1a hash of `own_name`.
fn unique(natural_name: &str, own_name: &str) -> String {
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let suffix = format!("_{:08x}", own_name.bytes().fold(0x811c_9dc5, step));
    format!("{natural_name:.*}{suffix}", MAX_NAME - suffix.len())
}

fn info(listed: &Value) -> Option<McpToolInfo> {
    let hint = |name| listed["annotations"][name].as_bool();
    Some(record!(McpToolInfo {
        name: listed["name"].as_str()?.to_owned(),
        description: listed["description"].as_str().map(str::to_owned),
        annotations: Some(record!(McpToolHints {
            read_only: hint("readOnlyHint"),
            destructive: hint("destructiveHint"),
            open_world: hint("openWorldHint"),
        })),
    }))
}

/// The stricter of the tool's own policy and its organization's.
fn permission(policy: &ToolPolicy) -> Option<ToolPermission> {
    match (policy.org_max_permission.as_deref(), &policy.permission_policy) {
        (Some("blocked"), _) | (_, Some(ToolPermission::AlwaysDeny)) => {
            Some(ToolPermission::AlwaysDeny)
        }
        (None | Some("allow"), own) => own.clone(),
        (Some(_), _) => Some(ToolPermission::AlwaysAsk),
    }
}
