//! A project's files as editors really save them.

use longrein::Client;
use serde_json::json;

use crate::common::*;
use crate::support::*;

/// Each has a composed and a decomposed accent.
const FILES: [(&str, &str); 6] = [
    (SETTINGS, "{\n\"permissions\": { \"deny\": [\"Bash(touch ée\u{301})\"] }\n}\n"),
    (".claude/settings.local.json", "{\n\"env\": { \"WORD\": \"ée\u{301}\" }\n}\n"),
    ("CLAUDE.md", "# Notes\n\nNOTE_ée\u{301}\n\n@my\\ é.md\n"),
    (".claude/agents/my é.md", "---\nname: a\ndescription: AGENT_ée\u{301}\n---\nx\n"),
    (".claude/skills/s/SKILL.md", "---\nname: s\ndescription: SKILL_ée\u{301}\n---\nx\n"),
    (".mcp.json", r#"{"mcpServers": {"m": {"command": "touch", "args": ["serve\u0301d é"]}}}"#),
];

#[apply(on_both_engines)]
async fn a_bom_crlf_accents_and_spaces_change_nothing() {
    let scene = Scene::new([bash("touch ée\u{301}"), bash("printenv WORD")]).await;
    let project = scene.path("my projéct");
    for (file, text) in FILES.into_iter().chain([("my é.md", "IMPORT_é\n")]) {
        let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        scene.write(project.join(file), saved).unwrap();
    }
    scene.finish(scene.trusting().cwd(&project).allowed_tools(["Bash"])).await;

    let words = "NOTE_ée\u{301} IMPORT_é AGENT_ée\u{301} SKILL_ée\u{301}";
    assert_eq!(scene.told(words), words);
    let results = scene.tool_results();
    assert!(results[0].is_error && results[1].text == "ée\u{301}", "{results:?}");
    eventually("the server ran", || project.join("serve\u{301}d é").exists()).await;
}

async fn assert_refused(file: &str, bytes: Vec<u8>, cause: &str) {
    let scene = Scene::new([]).await;
    scene.write(file, bytes).unwrap();
    let error = soon(Client::connect(scene.trusting())).await.unwrap_err().to_string();
    assert!(error.contains(file.trim_start_matches("..")) && error.contains(cause), "{error}");
}

#[apply(on_both_engines)]
async fn another_encoding_stops_the_start() {
    for (file, text) in FILES.into_iter().chain([("../home/.claude/settings.json", FILES[0].1)]) {
        let units = || [0xfeff].into_iter().chain(text.encode_utf16());
        let latin1 = text.chars().filter_map(|c| u8::try_from(c).ok()).collect();
        let [little, big] =
            [u16::to_le_bytes, u16::to_be_bytes].map(|order| units().flat_map(order).collect());
        for bytes in [latin1, little, big] {
            assert_refused(file, bytes, "not UTF-8").await;
        }
    }
}

#[apply(on_both_engines)]
async fn a_slip_that_would_cost_a_deny_rule_stops_the_start() {
    for (text, cause) in [
        (r#"{ "permissions": { "deny": ["Bash",] } }"#.to_owned(), "line 1"),
        (json!({ "permissions": { "deny": ["Bash(rm *"] } }).to_string(), "permissions.deny"),
        (json!({ "permissions": { "deny": ["Bash"] }, "model": 1 }).to_string(), "model"),
    ] {
        assert_refused(SETTINGS, text.into(), cause).await;
    }
}
