use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use longrein_permissions::{Ask, Call, Disk, Error, Policy, RealDisk, Setup, Verdict};
use longrein_protocol::{Secret, SessionConfig};
use longrein_settings::{ResolveOptions, resolve_settings};
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Answer {
    Allows,
    Asks,
    Denies,
}

pub(crate) fn answer(verdict: &Verdict) -> Answer {
    match verdict {
        Verdict::Allow(_) => Answer::Allows,
        Verdict::Ask(_) => Answer::Asks,
        Verdict::Deny(_) => Answer::Denies,
    }
}

pub(crate) fn asked(verdict: Verdict) -> Ask {
    match verdict {
        Verdict::Ask(ask) => ask,
        other => panic!("expected a question, got {other:?}"),
    }
}

/// A session in `mode`, with `permissions` as in a settings file.
pub(crate) fn config(mode: &str, permissions: Value) -> SessionConfig {
    let mut config = SessionConfig::default();
    config.permission_mode = Some(mode.into());
    config.allow_dangerously_skip_permissions = true;
    config.settings = Some(Secret(json!({ "permissions": permissions })));
    config
}

/// A working directory, with `outside`, `home` and `managed` beside it.
pub(crate) struct Project {
    _dir: TempDir,
    pub(crate) root: PathBuf,
    pub(crate) cwd: PathBuf,
}

impl Project {
    pub(crate) fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let project = Self { _dir: dir, cwd: root.join("work"), root };
        for file in ["a.txt", "secret.key", "d/b.txt", "../outside/o.txt", "../home/h.txt"] {
            project.file(file, "text");
        }
        for (link, target) in [
            ("out.lnk", "../outside/o.txt"),
            ("outdir", "../outside"),
            ("key.lnk", "secret.key"),
            ("dangling", "../outside/new"),
            ("hooks", ".git/hooks"),
            ("loop", "loop"),
        ] {
            symlink(target, project.cwd.join(link)).unwrap();
        }
        project
    }

    /// Replaces the session's own layer of settings.
    pub(crate) fn reload(&self, policy: &Policy, settings: &Value) {
        let mut config = SessionConfig::default();
        config.settings = Some(Secret(settings.clone()));
        policy.reload(Setup::new(&self.cwd, &config)).unwrap();
    }

    pub(crate) fn file(&self, path: &str, text: impl ToString) {
        let path = self.cwd.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.to_string()).unwrap();
    }

    pub(crate) fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&fs::read(self.cwd.join(path)).unwrap()).unwrap()
    }

    pub(crate) fn policy(&self, mode: &str, permissions: Value) -> Policy {
        self.load(&config(mode, permissions), false).unwrap()
    }

    pub(crate) fn load(&self, config: &SessionConfig, trusted: bool) -> Result<Policy, Error> {
        let (home, config_dir) = (self.root.join("home"), self.root.join("home/config"));
        let options = ResolveOptions::new().cwd(&self.cwd).config_dir(&config_dir);
        let settings = resolve_settings(&options.managed_dir(self.root.join("managed"))).unwrap();
        let setup = Setup::new(&self.cwd, config).home(&*home).config_dir(&*config_dir);
        Policy::new(setup.settings(&settings).trusted(trusted))
    }

    /// Decides `Tool:argument` for a file tool, `WebFetch`, `Agent` or `Skill`, an MCP tool's name,
    /// or else a shell command.
    pub(crate) fn decide(&self, policy: &Policy, call: &str) -> Verdict {
        match call.split_once(':') {
            Some((tool @ ("Read" | "Grep" | "Write" | "Edit"), path)) => {
                let written = self.cwd.join(path);
                let resolved = RealDisk.resolve(&written).unwrap();
                let describe =
                    if matches!(tool, "Read" | "Grep") { Call::read } else { Call::write };
                policy.decide(&describe(tool, &written, &resolved))
            }
            Some(("WebFetch", url)) => policy.decide(&Call::url("WebFetch", url)),
            Some(("Agent", kind)) => policy.decide(&Call::subject("Agent", kind).harmless()),
            Some(("Skill", name)) => policy.decide(&Call::subject("Skill", name)),
            _ if call.starts_with("mcp__") => policy.decide(&Call::tool(call)),
            _ => policy.decide(&Call::shell("Bash", call, &self.cwd)),
        }
    }

    #[track_caller]
    pub(crate) fn check(&self, policy: &Policy, expected: Answer, calls: &[&str]) {
        let verdicts = calls.iter().map(|call| (call, self.decide(policy, call)));
        let wrong = verdicts.filter(|(_, verdict)| answer(verdict) != expected);
        let wrong =
            Vec::from_iter(wrong.map(|(call, verdict)| format!("{call:.200?}: {verdict:?}")));
        assert!(wrong.is_empty(), "expected {expected:?}:\n{}", wrong.join("\n"));
    }
}
