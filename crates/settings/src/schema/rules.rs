//! Which permission rules Claude Code accepts.

const FILE_TOOLS: &[&str] = &["Edit", "Glob", "NotebookEdit", "Read", "Write"];

/// `allows` is whether the rule is in the allow list, where a wildcard cannot stand for any tool.
pub(super) fn is_valid(rule: &str, allows: bool) -> bool {
    let (tool, content) = match rule.split_once('(') {
        None if rule.trim().is_empty() || rule.contains(')') => return false,
        None => (rule, None),
        Some((tool, rest)) => match rest.strip_suffix(')') {
            Some(content) if !content.is_empty() && !ends_in_escape(content) => {
                (tool, Some(content))
            }
            _ => return false,
        },
    };
    let mcp = tool.strip_prefix("mcp__");
    let names_server =
        mcp.and_then(|name| name.split_once("__")).is_some_and(|(server, _)| !server.contains('*'));
    if allows && tool.contains('*') && !names_server {
        return false;
    }
    if tool.starts_with(char::is_lowercase) && !tool.contains('_') {
        return false;
    }
    match (tool, content) {
        (_, None) => true,
        _ if mcp.is_some() => false,
        (_, Some("*")) => true,
        ("Bash", Some(content)) => content != ":*",
        ("WebFetch", Some(content)) => content.starts_with("domain:") && !content.contains("://"),
        ("WebSearch", Some(content)) => !content.contains(['*', '?']),
        (_, Some(content)) => !(FILE_TOOLS.contains(&tool) && content.contains(":*")),
    }
}

fn ends_in_escape(text: &str) -> bool {
    (text.len() - text.trim_end_matches('\\').len()) % 2 == 1
}
