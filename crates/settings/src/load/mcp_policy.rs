//! Which MCP servers the settings permit.

use longrein_protocol::McpServer;
use serde_json::{Value, json};

use super::{Loader, Tier};

impl Loader {
    /// Whether `allowedMcpServers`, `deniedMcpServers` and `managed-mcp.json` let `tier` add this
    /// server. One that runs in the host is always permitted.
    pub fn permits_mcp_server(&self, name: &str, server: &McpServer, tier: Tier) -> bool {
        let (key, address) = match server {
            McpServer::Sdk(_) => return true,
            McpServer::Stdio(program) => {
                let args = program.args.iter().flat_map(|args| &args.0);
                ("serverCommand", json!(Vec::from_iter([&program.command].into_iter().chain(args))))
            }
            McpServer::Http(remote) | McpServer::Sse(remote) => ("serverUrl", json!(remote.url.0)),
            _ => ("serverName", json!(name)),
        };
        let has_address = |entry: &Value| match (entry[key].as_str(), address.as_str()) {
            (Some(pattern), Some(url)) if key == "serverUrl" => url_matches(pattern, url),
            _ => entry[key] == address,
        };
        let has_name = |entry: &Value| entry["serverName"] == name;

        // A project has no say on what an administrator provides.
        let binds = |by: Tier| tier != Tier::Managed || !matches!(by, Tier::Project | Tier::Local);
        let denied = self.entries("deniedMcpServers", binds).unwrap_or_default();
        if denied.into_iter().any(|entry| has_name(entry) || has_address(entry)) {
            return false;
        }
        if tier == Tier::Managed {
            return true;
        }
        let counts = |by| by == Tier::Managed || !self.policy_sets("allowManagedMcpServersOnly");
        let is_allowed = self.entries("allowedMcpServers", counts).is_none_or(|allowed| {
            // Anyone can choose a name, so it counts only where no address is listed.
            let lists_addresses = allowed.iter().any(|entry| !entry[key].is_null());
            allowed.into_iter().any(|e| if lists_addresses { has_address(e) } else { has_name(e) })
        });
        is_allowed && !self.exclusive_mcp_file().exists()
    }

    /// The entries of a list in the layers that count, unless none of those has the list.
    fn entries<'a>(
        &'a self,
        key: &'a str,
        counts: impl Fn(Tier) -> bool,
    ) -> Option<Vec<&'a Value>> {
        let lists = self.values(key).filter(|(tier, _)| counts(*tier));
        let mut lists = lists.filter_map(|(_, list)| list.as_array()).peekable();
        lists.peek().is_some().then(|| lists.flatten().collect())
    }
}

/// A `*` stays within the scheme, the host or the path. A pattern with no path allows any.
fn url_matches(pattern: &str, url: &str) -> bool {
    fn parts(url: &str) -> (String, String, &str) {
        let (scheme, rest) = url.split_once("://").unwrap_or(("*", url));
        let (authority, path) =
            rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or_default().trim_end_matches('.');
        (scheme.to_ascii_lowercase(), host.to_ascii_lowercase(), path)
    }
    let (pattern, url) = (parts(pattern), parts(url));
    let path = if url.2.is_empty() { "/" } else { url.2 };
    fits(&pattern.0, &url.0)
        && fits(&pattern.1, &url.1)
        && (pattern.2.is_empty() || fits(pattern.2, path))
}

fn fits(pattern: &str, text: &str) -> bool {
    let glob = Vec::from_iter(pattern.split('*').map(globset::escape)).join("*");
    globset::Glob::new(&glob).is_ok_and(|glob| glob.compile_matcher().is_match(text))
}
