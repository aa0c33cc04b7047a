use std::path::Path;

use longrein_tools::{Access, Guard, Tool, limits};
use serde_json::json;

use crate::{Desk, assert_has, data, run_with};

fn project() -> Desk {
    let desk = Desk::new();
    desk.put(".git/HEAD", "needle");
    desk.put(".gitignore", "ignored.rs\n");
    desk.put("ignored.rs", "needle");
    desk.put(".hidden.md", "a needle");
    desk.put("binary", "\0needle");
    desk.put("a.rs", "\u{feff}one\r\nNeedle\r\nthree\r\n");
    desk.put("src/b.rs", "needle\nneedle again\n");
    desk.put("../outside/c.rs", "needle");
    desk.link("link", "../outside");
    desk
}

/// Makes `directory` a linked worktree of the repository at `common`.
fn link_worktree(desk: &Desk, directory: &str, common: &str) {
    let own = desk.path(".git/worktrees/w");
    desk.put(&format!("{directory}/.git"), format!("gitdir: {}\r\n", own.display()));
    desk.put(".git/worktrees/w/commondir", format!("{common}\n"));
}

#[tokio::test]
async fn glob_lists_files_in_order() {
    let desk = project();
    for (pattern, files) in [
        ("*.rs", json!(["a.rs", "ignored.rs", "src/b.rs"])),
        ("./*.rs", json!(["a.rs", "ignored.rs"])),
        ("**/{b.rs,*.md}", json!([".hidden.md", "src/b.rs"])),
        (desk.path("src/*").to_str().unwrap(), json!(["src/b.rs"])),
        ("src/b.rs", json!(["src/b.rs"])),
        ("none/*", json!([])),
    ] {
        let found = desk.ok(Tool::Glob, json!({ "pattern": pattern })).await;
        assert_eq!(found["filenames"], files, "{pattern}");
    }
    for pattern in ["../outside/*", "link/*"] {
        let call = desk.prepare(Tool::Glob, json!({ "pattern": pattern })).await.unwrap();
        assert!(matches!(call.access(), Access::Read(root) if root.resolved.ends_with("outside")));
    }
}

#[tokio::test]
async fn long_results_are_cut_to_the_first_by_path() {
    let desk = Desk::new();
    (0..1000).for_each(|number| desk.put(&format!("{}/{number:03}", number / 100), "x\nx\n"));
    let found = desk.ok(Tool::Glob, json!({ "pattern": "*" })).await;
    assert_eq!((&found["truncated"], &found["totalMatches"]), (&json!(true), &json!(1000)));
    assert_eq!(found["numFiles"], limits::GLOB_FILES);
    assert_eq!(found["filenames"][199], "1/199");
    let input = json!({ "pattern": "x", "output_mode": "content", "offset": 901, "head_limit": 2 });
    let found = desk.ok(Tool::Grep, input).await;
    assert_eq!(found["content"], "4/450:2:x\n4/451:1:x");
    assert_eq!((&found["appliedLimit"], &found["totalLines"]), (&json!(2), &json!(2000)));
}

#[tokio::test]
async fn grep_picks_files_as_ripgrep_does() {
    let desk = project();
    for (input, files) in [
        (json!({ "pattern": "needle" }), json!([".hidden.md", "src/b.rs"])),
        (json!({ "pattern": "needle", "glob": "*.md,*.txt" }), json!([".hidden.md"])),
        (json!({ "pattern": "needle", "type": "rust", "-i": true }), json!(["a.rs", "src/b.rs"])),
    ] {
        assert_eq!(desk.ok(Tool::Grep, input).await["filenames"], files);
    }
    assert_has(&desk.error(Tool::Grep, json!({ "pattern": "(" })).await, "unclosed group");
    assert_has(&desk.error(Tool::Grep, json!({ "pattern": "a", "path": "no" })).await, "not exist");
    let count = desk.ok(Tool::Grep, json!({ "pattern": "needle", "output_mode": "count" })).await;
    assert_eq!(count["content"], ".hidden.md:1\nsrc/b.rs:2");
    assert_eq!(count["numMatches"], 3);
}

#[tokio::test]
async fn an_ignore_file_that_has_no_end_or_is_huge_is_named() {
    let search = json!({ "pattern": "needle", "path": "src" });
    let of_worktree = [".git/worktrees/w/commondir", "main/info/exclude"];
    let plain = [".ignore", ".git/info/exclude", "src/.rgignore", "src/deep/.gitignore"];
    for name in plain.into_iter().chain(of_worktree) {
        let desk = project();
        link_worktree(&desk, "src/deep", desk.path("main").to_str().unwrap());
        desk.put(name, "#".repeat(limits::IGNORE_FILE + 1));
        let error = desk.error(Tool::Grep, search.clone()).await;
        assert_has(&error, &format!("{name}: it is over the limit"));

        std::fs::remove_file(desk.path(name)).unwrap();
        desk.stdout(&format!("mkfifo ../pipe && ln -s \"$PWD/../pipe\" {name}")).await;
        assert_has(&desk.error(Tool::Grep, search.clone()).await, &format!("{name}: it is a pipe"));
    }
}

#[tokio::test]
async fn a_worktree_has_the_exclusions_of_its_repository() {
    let (desk, search) = (project(), json!({ "pattern": "needle", "path": "src" }));
    link_worktree(&desk, "src", "../..");
    desk.put("src/c.rs", "needle");
    desk.put(".git/info/exclude", "b.rs\n");
    assert_eq!(desk.ok(Tool::Grep, search.clone()).await["filenames"], json!(["src/c.rs"]));

    // Only the worktree's own files lead here.
    link_worktree(&desk, "src", "../../other");
    for name in [".git/other/info/exclude", "src/.git"] {
        desk.put(name, "#".repeat(limits::IGNORE_FILE + 1));
        assert_has(&desk.error(Tool::Grep, search.clone()).await, "it is over the limit");
        std::fs::remove_file(desk.path(name)).unwrap();
    }
}

#[tokio::test]
async fn an_ignore_file_may_be_a_link_and_a_directory_may_have_its_name() {
    let desk = project();
    desk.put("../rules", "src\n");
    desk.link(".rgignore", "../rules");
    desk.put(".ignore/note", "needle");
    let found = desk.ok(Tool::Grep, json!({ "pattern": "needle" })).await;
    assert_eq!(found["filenames"], json!([".hidden.md", ".ignore/note"]));
}

#[tokio::test]
async fn grep_prints_lines_as_ripgrep_does() {
    let desk = project();
    for (mut input, content) in [
        (json!({ "pattern": "^one$" }), "a.rs:1:one"),
        (json!({ "pattern": "one", "path": "a.rs", "-n": false }), "one"),
        (json!({ "pattern": "ag.", "-o": true }), "src/b.rs:2:aga"),
        (json!({ "pattern": "one.*Nee", "multiline": true }), "a.rs:1:one\na.rs:2:Needle"),
        (
            json!({ "pattern": "three|again", "-B": 1 }),
            "a.rs-2-Needle\na.rs:3:three\n--\nsrc/b.rs-1-needle\nsrc/b.rs:2:needle again",
        ),
    ] {
        input["output_mode"] = "content".into();
        assert_eq!(desk.ok(Tool::Grep, input).await["content"], content);
    }
}

#[tokio::test]
async fn hidden_paths_are_neither_listed_nor_counted() {
    struct HidesRust;
    impl Guard for HidesRust {
        fn hides(&self, path: &Path) -> bool {
            path.ends_with("src") || path.ends_with("a.rs") || path.ends_with("ignored.rs")
        }
    }
    let desk = project();
    for (tool, pattern, total) in
        [(Tool::Grep, "eedle", "totalFiles"), (Tool::Glob, "*.{rs,md}", "totalMatches")]
    {
        let call = desk.prepare(tool, json!({ "pattern": pattern })).await.unwrap();
        let found = data(&run_with(call, HidesRust).await);
        assert_eq!((&found["filenames"], &found[total]), (&json!([".hidden.md"]), &json!(1)));
    }
}
