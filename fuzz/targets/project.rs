//! The input is a project's settings if it starts with `{`, and otherwise its instructions, a
//! command and an agent.

#![no_main]

use std::fs;
use std::path::Path;

use longrein_protocol::SessionConfig;
use longrein_settings::load::{Loader, Piece, Places};
use longrein_settings::{ResolveOptions, Settings, check_project, resolve_settings};

const PAGES: &[&str] = &["CLAUDE.md", ".claude/commands/c.md", ".claude/agents/a.md"];
const SETTINGS: &[&str] = &[".claude/settings.json", ".mcp.json"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().canonicalize().unwrap();
    let files = if text.starts_with('{') { SETTINGS } else { PAGES };
    let save = |text: &str| {
        for file in files.iter().map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        load(&root, text)
    };
    let clean = save(text);
    if !text.contains(['\r', '\u{feff}']) {
        let windows = save(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(windows, clean, "how a file is saved changes nothing");
    }
});

/// All that a session would load, as text.
fn load(root: &Path, arguments: &str) -> Option<String> {
    let (none, is_inert) = (root.join("none"), check_project(root, None).is_ok());
    let options = ResolveOptions::new().cwd(root).config_dir(&none).managed_dir(&none);
    let resolved = resolve_settings(&options).ok()?;
    let places = Places { cwd: root.into(), project: root.into(), home: None, config_dir: None };
    let mut config = SessionConfig::default();
    config.env.cleared = true;
    let loader = Loader::new(places, &config, &resolved, &Settings::default()).ok()?;
    let loader = loader.managed_dir(none);

    let (skills, agents) = (loader.skills().ok(), loader.agents().ok());
    for skill in skills.iter().flatten() {
        let commands = |arguments| {
            let pieces = skill.expand(arguments, "id")?;
            Some(pieces.iter().filter(|piece| matches!(piece, Piece::Shell(_))).count())
        };
        let own = commands("").unwrap();
        assert!(commands(arguments).is_none_or(|all| all == own), "arguments add no command");
        let acts = own > 0 || !skill.hooks.is_empty() || !skill.allowed_tools.is_empty();
        assert!(!(is_inert && acts), "an inert project runs and grants nothing");
    }
    let servers = loader.mcp_servers().ok().map(|servers| servers.len());
    assert!(!is_inert || servers.unwrap_or_default() == 0);
    let instructions = loader.instructions().ok().map(|found| found.always);
    assert!(instructions.iter().flatten().all(|found| found.real_file.starts_with(root)));
    Some(format!("{is_inert} {skills:?} {agents:?} {servers:?} {instructions:?}"))
}
