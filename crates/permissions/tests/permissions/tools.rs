use longrein_permissions::Call;
use longrein_protocol::{AgentDefinition, PermissionMode};
use serde_json::{Value, json};

use crate::support::Answer::{Allows, Asks, Denies};
use crate::support::{Project, answer, asked};

#[test]
#[rustfmt::skip]
fn rules_name_servers_domains_agents_and_skills() {
    let project = Project::new();
    let policy = project.policy("acceptEdits", json!({
        "allow": ["mcp__calc", "mcp__db__get_*", "mcp__fs__read", "Skill(greet)", "Skill(review:*)",
            "WebFetch(domain:Example.com)", "WebFetch(domain:*.docs.test)", "WebFetch(domain:api.*)"],
        "deny": ["mcp__calc__wipe", "Task(Explore)", "WebFetch(domain:bad.docs.test)"],
    }));
    project.check(&policy, Allows, &[
        "mcp__calc__add", "mcp__db__get_row", "mcp__fs__read", "Skill:greet", "Skill:/review", "Agent:Plan",
        "WebFetch:https://EXAMPLE.com.:8443/a", "WebFetch:https://a.b.docs.test", "WebFetch:http://api.test",
    ]);
    project.check(&policy, Asks, &[
        "mcp__calculus__add", "mcp__db__put", "mcp__fs__read_all", "Skill:greeter",
        "WebFetch:https://www.example.com", "WebFetch:https://example.com@other.test",
        "WebFetch:https://other.test\\@example.com", "WebFetch:https://docs.test", "WebFetch:http://api.other.test",
    ]);
    project.check(&policy, Denies, &["mcp__calc__wipe", "Agent:Explore", "WebFetch:https://BAD.docs.test./"]);
}

#[test]
fn only_an_exact_allow_rule_names_a_host() {
    let allow =
        ["WebFetch", "WebFetch(domain:*)", "WebFetch(domain:127.0.0.1)", "WebFetch(domain:::1)"];
    let rules = json!({ "allow": allow, "ask": ["WebFetch(domain:localhost)"] });
    let policy = Project::new().policy("default", rules);
    let hosts = ["127.0.0.1", "[::1]", "::1", "localhost", "10.0.0.1"];
    assert_eq!(hosts.map(|host| policy.names_host(host)), [true, true, true, false, false]);
}

#[test]
fn a_bare_deny_rule_removes_the_tool() {
    let project = Project::new();
    let rules = json!({ "allow": ["Bash"], "deny": ["Bash(*)", "mcp__db", "Web*", "Read(a)"] });
    let policy = project.policy("default", rules);
    let tools = ["Bash", "mcp__db__get", "WebFetch", "Read", "mcp__dbx__get"];
    assert_eq!(tools.map(|tool| policy.offers(tool)), [false, false, false, true, true]);
    assert_eq!(answer(&policy.decide(&Call::shell("Monitor", "ls", &project.cwd))), Denies);
}

#[test]
fn hooks_yield_to_rules_and_protected_paths() {
    let project = Project::new();
    let policy = project.policy("default", json!({ "deny": ["Bash(rm *)"], "ask": ["Bash(ls)"] }));
    let shell = |command| Call::shell("Bash", command, &project.cwd);
    let allowed =
        ["make", "ls", "touch .git/x", "rm a"].map(|c| policy.decide(&shell(c).hook_allowed()));
    assert_eq!(allowed.each_ref().map(answer), [Allows, Asks, Asks, Denies]);

    policy.set_mode(PermissionMode::BypassPermissions).unwrap();
    let ask = asked(policy.decide(&shell("pwd").hook_asked(Some("Check this"))));
    assert_eq!(ask.reason.to_string(), "Check this");
    assert_eq!(answer(&policy.decide(&shell("rm a").hook_asked(None))), Denies);
    let question = Call::tool("AskUserQuestion").interactive().hook_allowed();
    assert_eq!(answer(&policy.decide(&question)), Asks);
}

fn agent(mut fields: Value) -> AgentDefinition {
    fields["description"] = "d".into();
    fields["prompt"] = "p".into();
    serde_json::from_value(fields).unwrap()
}

#[test]
fn a_subagent_never_exceeds_its_parent() {
    let project = Project::new();
    let parent = project.policy("default", json!({ "deny": ["Bash(rm *)"] }));
    let greedy = parent.subagent(&agent(json!({ "permissionMode": "bypassPermissions" }))).unwrap();
    greedy.allow_for_turn(["Write"]).unwrap();
    project.check(&greedy, Asks, &["Write:n", "make"]);
    project.check(&greedy, Denies, &["rm a"]);

    let planner = parent.subagent(&agent(json!({ "permissionMode": "plan" }))).unwrap();
    parent.set_mode(PermissionMode::AcceptEdits).unwrap();
    project.check(&greedy, Allows, &["Write:n"]);
    project.check(&planner, Asks, &["Write:n"]);
    parent.set_mode(PermissionMode::DontAsk).unwrap();
    project.check(&greedy, Denies, &["Write:n"]);
}

#[test]
fn a_subagents_limits_bind_its_own_subagents() {
    let project = Project::new();
    let parent = project.policy("bypassPermissions", json!({}));
    let limits =
        json!({ "tools": ["Read", "Bash", "Agent(a, b)"], "disallowedTools": ["Bash(make *)"] });
    let child = parent.subagent(&agent(limits)).unwrap();
    let grandchild = child.subagent(&agent(json!({ "tools": ["*"] }))).unwrap();
    project.check(&grandchild, Allows, &["Read:a.txt", "touch x", "Agent:b"]);
    project.check(&grandchild, Denies, &["Write:n", "make", "Agent:c"]);
    assert!(!grandchild.offers("Write") && grandchild.offers("Read"));
    project.check(&parent, Allows, &["Write:n", "make"]);
}

#[test]
fn a_turns_rules_end_with_it() {
    let project = Project::new();
    let policy = project.policy("default", json!({}));
    policy.allow_for_turn(["Bash(git add *, more), Bash(make) Write"]).unwrap();
    policy.subagent(&agent(json!({}))).unwrap().end_turn();
    project.check(&policy, Allows, &["make", "Write:n"]);
    policy.end_turn();
    project.check(&policy, Asks, &["make", "Write:n"]);
}
