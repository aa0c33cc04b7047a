//! A temporary directory tree.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use longrein_settings::{Error, check_project};
use tempfile::TempDir;

pub(crate) const HOOKS: &str =
    r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;

pub(crate) struct Tree(TempDir);

impl Tree {
    pub(crate) fn new() -> Self {
        Self(TempDir::new_in(std::env::temp_dir().canonicalize().unwrap()).unwrap())
    }

    pub(crate) fn with(file: &str, contents: impl AsRef<[u8]>) -> Self {
        let tree = Self::new();
        tree.write(file, contents);
        tree
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn dir(&self, relative: &str) -> PathBuf {
        fs::create_dir_all(self.path(relative)).unwrap();
        self.path(relative)
    }

    pub(crate) fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path(relative);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, contents).unwrap();
        file
    }

    /// The key that stops a session in `cwd`, if one does.
    pub(crate) fn finding(&self, cwd: &str) -> Option<String> {
        match check_project(&self.dir(cwd), None) {
            Ok(()) => None,
            Err(Error::Untrusted { key, .. }) => Some(key),
            Err(error) => panic!("{error}"),
        }
    }

    pub(crate) fn git(&self, arguments: &str) {
        git(self.0.path(), arguments);
    }
}

pub(crate) fn git(dir: &Path, arguments: &str) {
    let output = Command::new("git")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments.split(' '))
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments}: {output:?}");
}
