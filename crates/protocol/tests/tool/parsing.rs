//! Names and shapes that a sound call does not produce.

use longrein_protocol::tool::*;
use serde_json::{Value, json};

use crate::session::checked_input;

fn input(tool: &str, input: &Value) -> ToolInput {
    ToolInput::parse(tool, input.as_object().unwrap())
}

#[test]
fn what_does_not_fit_is_kept_as_it_came() {
    let raw = json!({ "command": ["ls"] });
    for tool in ["Bash", "Read", "bash", "Later", "mcp__half"] {
        assert_eq!(input(tool, &raw), ToolInput::Unknown(raw.as_object().unwrap().clone()));
    }
    for raw in [json!("Error: no such file"), json!({ "type": "hologram" }), Value::Null] {
        for tool in ["Bash", "Read", "Agent", "Projects", "ListMcpResourcesTool", "Later"] {
            assert_eq!(ToolOutput::parse(tool, &raw), ToolOutput::Unknown(raw.clone()), "{tool}");
        }
    }
}

#[test]
fn new_fields_are_kept() {
    let ToolInput::Bash(bash) = checked_input("Bash", &json!({ "command": "ls", "later": ["1"] }))
    else {
        panic!()
    };
    assert_eq!(bash.extra.get("later"), Some(&json!(["1"])));
}

#[test]
fn loose_values_do_not_cost_a_call_its_type() {
    let loose = json!({ "pattern": "true", "-i": "true", "head_limit": "3", "-A": 1.5, "-B": -1 });
    let exact = json!({ "pattern": "true", "-i": true, "head_limit": 3, "-A": 1, "-B": 0 });
    assert_eq!(input("Grep", &loose), checked_input("Grep", &exact));

    let terse = json!({ "questions": [{ "question": "?", "header": "h", "options": [] }] });
    let ToolInput::AskUserQuestion(asked) = input("AskUserQuestion", &terse) else { panic!() };
    assert!(!asked.questions[0].multi_select);
}

#[test]
fn an_mcp_name_is_split_after_its_server() {
    let ToolInput::Mcp(call) = checked_input("mcp__my_db__run__sql", &json!({ "n": "1" })) else {
        panic!()
    };
    assert_eq!((&*call.server, &*call.tool), ("my_db", "run__sql"));
}
