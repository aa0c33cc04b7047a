//! `CLAUDE.md`, its imports, and rules.

use std::os::unix::fs::symlink;

use longrein::hook::InstructionsLoaded;
use longrein::{Matcher, SettingSource};
use longrein_testkit::Reply;

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn each_source_brings_its_own() {
    let scene = Scene::new([]).await;
    scene.write(scene.config_dir().join("CLAUDE.md"), "USERS").unwrap();
    scene.files(&[
        ("../CLAUDE.md", "PARENTS"),
        (".claude/CLAUDE.md", "PROJECTS"),
        (".claude/rules/deep/rule.md", "RULED"),
        ("CLAUDE.local.md", "LOCALS"),
    ]);
    let all = "USERS PARENTS PROJECTS RULED LOCALS";

    scene.finish(scene.options()).await;
    assert_eq!(scene.told(all), all);
    scene.finish(scene.options().setting_sources([SettingSource::Project])).await;
    assert_eq!(scene.told(all), "PARENTS PROJECTS RULED");
    scene.finish(scene.options().setting_sources([])).await;
    assert_eq!(scene.told(all), "");
}

#[apply(on_both_engines)]
async fn imports_are_followed_four_deep_and_never_from_code() {
    let scene = Scene::new([]).await;
    scene.files(&[
        (
            "CLAUDE.md",
            "\u{feff}See @docs/one.md and @café\\ notes.md.\r\n\r\n<!-- REMARK @no.md -->\r\n\r\n\
             `@no.md`, me@no.md, @missing\r\n```\r\n @no.md <!-- FENCED -->\r\n```",
        ),
        ("docs/one.md", "LEVEL1 @two.md @../CLAUDE.md"),
        ("docs/two.md", "LEVEL2 @three.md"),
        ("docs/three.md", "LEVEL3 @four.md"),
        ("docs/four.md", "LEVEL4 @five.md"),
        ("docs/five.md", "LEVEL5"),
        ("café notes.md", "SPACED"),
        ("no.md", "UNWANTED"),
    ]);
    scene.finish(scene.options()).await;
    let told = scene.told("LEVEL1 LEVEL4 LEVEL5 SPACED UNWANTED REMARK FENCED");
    assert_eq!(told, "LEVEL1 LEVEL4 SPACED FENCED");
}

#[apply(on_both_engines)]
async fn only_the_user_imports_from_outside_the_project() {
    let scene = Scene::new([]).await;
    scene.write(scene.home().join("key.md"), "SECRET").unwrap();
    scene.write(scene.home().join("mine.md"), "WANTED").unwrap();
    scene.write(scene.config_dir().join("CLAUDE.md"), "@~/mine.md").unwrap();
    scene.files(&[("CLAUDE.md", "@~/key.md @link.md"), (".claude/rules/a.md", "x")]);
    for link in ["link.md", ".claude/rules/link.md"] {
        symlink(scene.home().join("key.md"), scene.path(link)).unwrap();
    }
    scene.finish(scene.options()).await;
    assert_eq!(scene.told("SECRET WANTED"), "WANTED");
}

#[apply(on_both_engines)]
async fn reading_a_file_brings_its_instructions_once() {
    let scene = Scene::new([read("src/a/b.rs"), read("src/a/c.rs"), Reply::text("done")]).await;
    scene.files(&[
        ("src/CLAUDE.md", "NESTED"),
        ("docs/CLAUDE.md", "ELSEWHERE"),
        (".claude/rules/rust.md", "---\npaths: \"src/**/*.{rs,toml}, build.rs\"\n---\nFOR_RUST"),
        (".claude/rules/web.md", "---\npaths:\n  - \"*.ts\"\n---\nFOR_WEB"),
        ("src/a/b.rs", "b"),
        ("src/a/c.rs", "c"),
    ]);
    let reasons = Log::new();
    let log = reasons.clone();
    let note = async move |event: InstructionsLoaded| {
        log.push(event.load_reason.clone());
        Ok(event.proceed())
    };
    scene.finish(scene.options().hook(Matcher::any(), note)).await;

    assert!(!scene.api.requests()[0].mentions("NESTED"));
    assert_eq!(scene.told("NESTED ELSEWHERE FOR_RUST FOR_WEB"), "NESTED FOR_RUST");
    assert_eq!(scene.last_request().body().to_string().matches("FOR_RUST").count(), 1);
    let mut reasons = reasons.all();
    reasons.sort();
    assert_eq!(reasons, ["nested_traversal", "path_glob_match"]);
}

#[apply(on_both_engines)]
async fn agents_md_stands_in_for_claude_md() {
    let scene = Scene::new([]).await;
    scene.files(&[("AGENTS.md", "FOR_ANY")]);
    scene.finish(scene.options()).await;
    assert_eq!(scene.told("FOR_ANY"), "FOR_ANY");
    scene.files(&[("CLAUDE.md", "FOR_CLAUDE")]);
    scene.finish(scene.options()).await;
    assert_eq!(scene.told("FOR_ANY FOR_CLAUDE"), "FOR_CLAUDE");
}
