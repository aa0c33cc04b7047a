//! Cases for merging, source subsets, policy and invalid values.

use serde_json::{Value, json};

pub(super) fn all() -> Vec<Value> {
    let written: Vec<Value> = serde_json::from_str(include_str!("cases.json")).unwrap();
    written.into_iter().chain(source_subsets()).chain(default_modes()).chain(rules()).collect()
}

fn source_subsets() -> impl Iterator<Item = Value> {
    let layer = |name: &str| json!({ "model": name, "env": { name: "1", "LAST": name }, "list": [name, "all"] });
    (0..8).map(move |subset| {
        let all = ["local", "user", "project"].into_iter().enumerate();
        let sources =
            Vec::from_iter(all.filter(|(at, _)| subset >> at & 1 == 1).map(|(_, name)| name));
        json!({
            "sources": sources, "user": layer("user"), "project": layer("project"),
            "local": layer("local"), "server": { "list": ["server"] },
        })
    })
}

fn default_modes() -> impl Iterator<Item = Value> {
    let mode = |mode| json!({ "permissions": { "defaultMode": mode } });
    let modes =
        ["default", "manual", "plan", "dontAsk", "acceptEdits", "auto", "bypassPermissions"];
    modes.into_iter().flat_map(move |name| {
        ["user", "project", "local", "server"].map(|source| {
            let mut case =
                json!({ "user": mode("plan"), "local": { "permissions": { "deny": ["Bash"] } } });
            case[source] = mode(name);
            case
        })
    })
}

fn rules() -> impl Iterator<Item = Value> {
    let rules = r#"Read|bash|a_b|é| |*|B*|Bash(|Bash()|Bash)|Bash(a) b|Bash(a(b)|Bash(a))|Bash(a\))|Bash(a\)|Bash(a\\)|
        Bash(*)|Bash(:*)|Bash(a:*)|Bash(a:* b)|Bash("a)|Read(a:*)|Edit(a:*)|Write(a:*)|Glob(a:*)|Grep(a:*)|
        mcp__a|mcp__*|mcp__a__*|mcp__a*__b|mcp__a__b(*)|WebFetch(*)|WebFetch(a.com)|WebFetch(domain:a.com)|
        WebFetch(domain:https://a.com)|WebSearch(*)|WebSearch(a*)|WebSearch(a)|Agent(Explore)|Read(~/.ssh/**)"#;
    rules.split('|').map(|rule| {
        let rules = json!([rule.trim(), 7, "Task"]);
        json!({ "user": { "permissions": { "allow": rules, "ask": rules, "deny": rules } } })
    })
}
