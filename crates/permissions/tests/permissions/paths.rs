use serde_json::json;

use crate::support::Answer::{Allows, Asks, Denies};
use crate::support::{Project, asked};

#[test]
fn each_mode_decides_what_no_rule_does() {
    let project = Project::new();
    let calls = ["Read:a.txt", "Read:out.lnk", "Write:n", "Write:outdir/n", "Write:.git/x", "make"];
    for (mode, answers) in [
        ("default", [Allows, Asks, Asks, Asks, Asks, Asks]),
        ("acceptEdits", [Allows, Asks, Allows, Asks, Asks, Asks]),
        ("plan", [Allows, Asks, Asks, Asks, Asks, Asks]),
        ("dontAsk", [Allows, Denies, Denies, Denies, Denies, Denies]),
        ("bypassPermissions", [Allows; 6]),
    ] {
        let policy = project.policy(mode, json!({}));
        calls
            .iter()
            .zip(answers)
            .for_each(|(call, answer)| project.check(&policy, answer, &[call]));
    }
    let policy = project.policy("plan", json!({ "allow": ["Write", "Edit(**)", "Bash(touch *)"] }));
    project.check(&policy, Asks, &["Write:n", "Edit:a.txt", "echo > n"]);
    project.check(&policy, Allows, &["touch n"]);
}

#[test]
fn allow_patterns_are_read_narrowly() {
    let project = Project::new();
    let absolute = format!("Edit(/{}/outside/*.txt)", project.root.display());
    for (rule, allowed, others) in [
        ("Edit(src/**)", "src/a/n", &["n", "src/../n", "d/src/n", "SRC/n", "srcs/n"][..]),
        ("Edit(*.md)", "d/r.md", &["r.mdx", "../outside/r.md"]),
        ("Edit(./top)", "top", &["d/top"]),
        ("Edit(/d/*.rs)", "d/a.rs", &["d/e/a.rs", "x/d/a.rs"]),
        ("Edit(a/**/[x-z]?.rs)", "a/b/c/y1.rs", &["a/b1.rs", "a/y.rs"]),
        ("Edit(~/notes/)", "../home/notes/n", &["notes/n"]),
        ("Edit(../outside/**)", "outdir/n", &["n"]),
        (&absolute, "../outside/o.txt", &["../outside/o.md"]),
        ("Edit(**)", "d/n", &["outdir/n", "dangling", ".git/config"]),
    ] {
        let policy = project.policy("default", json!({ "allow": [rule] }));
        project.check(&policy, Allows, &[&format!("Write:{allowed}"), &format!("Edit:{allowed}")]);
        others.iter().for_each(|path| project.check(&policy, Asks, &[&format!("Write:{path}")]));
    }
    let rules = json!({ "allow": ["Write(ok)", "Edit", "Edit(/outdir/**)", "Read(ok)"] });
    project.check(&project.policy("default", rules), Asks, &["Write:ok", "Write:outdir/n"]);
}

#[test]
fn deny_patterns_are_read_widely() {
    let project = Project::new();
    for (rule, denied, other) in [
        (
            "Read(*.key)",
            &["Read:d/b.key", "Read:key.lnk", "Read:A.KEY", "Write:n.key"][..],
            "Read:a.txt",
        ),
        ("Read(./b.txt)", &["Read:b.txt", "Read:d/b.txt"], "Read:a.txt"),
        ("Read(src/**)", &["Read:src/a", "Read:d/src/a", "Grep:src"], "Grep:."),
        ("Read(/outdir/**)", &["Read:outdir/o.txt", "Read:../outside/o.txt"], "Read:a.txt"),
        ("Read(*.lnk)", &["Read:key.lnk"], "Read:secret.key"),
        ("Edit(d)", &["Write:d/n", "Edit:x/../d/b.txt"], "Read:d/b.txt"),
        ("Write(n)", &["Write:n"], "Edit:n"),
    ] {
        let policy = project.policy("bypassPermissions", json!({ "deny": [rule] }));
        project.check(&policy, Denies, denied);
        project.check(&policy, Allows, &[other]);
    }
}

#[test]
fn an_exception_reaches_only_its_own_source() {
    let project = Project::new();
    project.file(
        "../home/config/settings.json",
        json!({ "permissions": { "deny": ["Read(*.key)"] } }),
    );
    let deny = json!(["Read(*.txt)", "Read(!a.txt)", "Read(!*.key)"]);
    let policy = project.policy("default", json!({ "deny": deny }));
    project.check(&policy, Allows, &["Read:a.txt"]);
    project.check(&policy, Denies, &["Read:d/b.txt", "Read:secret.key"]);
}

#[test]
fn denied_paths_are_hidden_from_searches() {
    let project = Project::new();
    let rules = json!({ "deny": ["Read(./private/**)", "Edit(a.txt)"] });
    let hidden = project.policy("default", rules).hidden();
    let paths = ["private", "private/p.txt", "a.txt"];
    assert_eq!(paths.map(|path| hidden(&project.cwd.join(path))), [true, true, false]);
}

#[test]
#[rustfmt::skip]
fn protected_paths_ask_despite_modes_and_rules() {
    let project = Project::new();
    let rules = json!({ "allow": ["Write", "Edit(.git/**)"], "additionalDirectories": ["~"] });
    let policy = project.policy("acceptEdits", rules);
    project.check(&policy, Asks, &[
        "Write:.git/config", "Write:d/.GIT/x", "Write:.claude/settings.json", "Write:.vscode/x",
        "Write:.bashrc", "Write:.mcp.json", "Write:hooks/pre-commit", "Write:../home/config/settings.json",
    ]);
    project.check(&policy, Allows, &["Write:.gitignore", "Write:.github/a.yml", "Read:.git/config"]);
}

#[test]
fn additional_directories_count_as_inside() {
    let project = Project::new();
    let policy = project.policy("default", json!({ "additionalDirectories": ["outdir"] }));
    project.check(&policy, Allows, &["Read:../outside/o.txt", "cat out.lnk"]);
    project.check(&policy, Asks, &["Write:../outside/n", "Read:../outside2/n"]);
    assert_eq!(policy.working_directories(), [project.cwd.clone(), project.root.join("outside")]);
}

#[test]
fn settings_can_confine_the_file_tools() {
    let project = Project::new();
    let rules = json!({ "blockReadsOutsideWorkingDirectories": true, "blockWritesOutsideWorkingDirectories": true });
    let policy = project.policy("bypassPermissions", rules);
    project.check(
        &policy,
        Denies,
        &["Read:out.lnk", "Write:dangling", "Write:.claude/settings.json"],
    );
    project.check(&policy, Asks, &["cat out.lnk"]);
    project.check(&policy, Allows, &["Read:a.txt", "Write:n"]);
}

#[test]
fn a_question_says_what_would_settle_it() {
    let project = Project::new();
    let ask = asked(project.decide(&project.policy("default", json!({})), "Read:out.lnk"));
    assert_eq!(ask.blocked_path, Some(project.root.join("outside/o.txt")));
    assert_eq!(ask.reason.kind(), "workingDir");

    for call in ["Read:../outside/o.txt", "Grep:../outside", "Write:n", "Write:../outside/n"] {
        let policy = project.policy("default", json!({}));
        policy.apply(&asked(project.decide(&policy, call)).suggestions).unwrap();
        project.check(&policy, Allows, &[call]);
        project.check(&policy, Asks, &["Read:../home/h.txt"]);
    }

    let policy = project.policy("default", json!({ "ask": ["Read(a.txt)"], "allow": ["Read"] }));
    assert_eq!(
        json!(asked(project.decide(&policy, "Read:a.txt")).matched_rule()),
        json!({ "source": "flagSettings", "tool_name": "Read", "rule_content": "a.txt" })
    );
}
