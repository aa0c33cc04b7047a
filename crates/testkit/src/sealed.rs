//! A temporary home, and an environment that holds nothing of the machine's.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tempfile::TempDir;

use crate::ScriptedApi;

/// Temporary directories and an environment in which an engine finds a [`ScriptedApi`], and none of
/// your settings or credentials. The directories are removed when it is dropped.
///
/// It is not a sandbox: the tools that a script calls run with your rights.
#[derive(Debug)]
pub struct Sealed {
    root: TempDir,
    home: PathBuf,
    config_dir: PathBuf,
    tmp: PathBuf,
    cwd: PathBuf,
    base_url: String,
}

impl Sealed {
    /// The dummy key in [`env`](Self::env).
    pub const API_KEY: &str = "scripted-not-a-key";

    /// Makes the directories for an engine that talks to `api`.
    pub fn new(api: &ScriptedApi) -> io::Result<Self> {
        // Engines report real paths, and on macOS the temporary directory is behind a link.
        let parent = dunce::canonicalize(env::temp_dir())?;
        let root = TempDir::with_prefix_in("longrein-", parent)?;
        let [home, tmp, cwd] = ["home", "tmp", "work"].map(|name| root.path().join(name));
        let config_dir = home.join(".claude");
        [&config_dir, &tmp, &cwd].into_iter().try_for_each(fs::create_dir_all)?;
        Ok(Self { root, home, config_dir, tmp, cwd, base_url: api.url() })
    }

    /// The whole environment for an engine. Clear the inherited one first.
    pub fn env(&self) -> Vec<(String, String)> {
        let [home, tmp, config_dir] =
            [&self.home, &self.tmp, &self.config_dir].map(|path| path.to_string_lossy());
        let mut variables = vec![
            ("LANG", "C.UTF-8"),
            ("HOME", &home),
            ("TMPDIR", &tmp),
            ("CLAUDE_CONFIG_DIR", &config_dir),
            ("ANTHROPIC_BASE_URL", &self.base_url),
            ("ANTHROPIC_API_KEY", Self::API_KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("DISABLE_TELEMETRY", "1"),
            ("DISABLE_ERROR_REPORTING", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ];
        let mut inherited = Vec::new();
        if cfg!(windows) {
            variables.extend([("USERPROFILE", &*home), ("TEMP", &tmp), ("TMP", &tmp)]);
            // Windows keeps its shells in no fixed place, and has no sockets without `SystemRoot`.
            inherited.extend(["PATH", "PATHEXT", "SystemRoot", "ComSpec"]);
        } else {
            variables.push(("PATH", "/usr/local/bin:/usr/bin:/bin"));
        }
        let inherited =
            inherited.iter().filter_map(|&name| Some((name.into(), env::var(name).ok()?)));
        variables
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .chain(inherited)
            .collect()
    }

    /// A command that runs in [`cwd`](Self::cwd) with [`env`](Self::env) and nothing else.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env()).current_dir(&self.cwd);
        command
    }

    /// The directory that holds the others. Its path has no symbolic links.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// The work directory, empty at first.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The engine's home directory.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Where the engine keeps user settings and transcripts: `.claude` in [`home`](Self::home).
    pub fn config_dir(&self) -> &Path {
        &self.config_dir
    }

    /// The absolute form of a path that is relative to the work directory.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(relative)
    }

    /// Writes the file at [`path`](Self::path), making its parents, and returns that path.
    pub fn write(
        &self,
        relative: impl AsRef<Path>,
        contents: impl AsRef<[u8]>,
    ) -> io::Result<PathBuf> {
        let path = self.path(relative);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, contents)?;
        Ok(path)
    }

    /// Reads the text file at [`path`](Self::path).
    pub fn read(&self, relative: impl AsRef<Path>) -> io::Result<String> {
        fs::read_to_string(self.path(relative))
    }
}
