//! What a call would touch, and what it asks the engine while it runs.

use std::path::{Path, PathBuf};

use url::Url;

/// What a prepared call would touch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    /// It reads this file, or searches this file or directory.
    Read(Target),
    /// It creates or changes this file.
    Write(Target),
    /// It runs a shell command.
    Shell {
        /// The command, as the model wrote it.
        command: String,
        /// Where it starts.
        cwd: PathBuf,
        /// Whether it runs inside the sandbox.
        sandboxed: bool,
    },
    /// It fetches this address.
    Fetch(Url),
}

/// A path that a call names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// The path as written, made absolute and free of `.` and `..`.
    pub written: PathBuf,
    /// Where its symbolic links lead. The call opens this, and fails if a link has since
    /// appeared anywhere in it.
    pub resolved: PathBuf,
}

/// The questions that a running call has for the engine's rules. The defaults are those of a
/// session with no rules.
pub trait Guard: Send + Sync + 'static {
    /// Whether Glob, Grep and the sandbox must leave out this absolute path, and all under it.
    fn hides(&self, _path: &Path) -> bool {
        false
    }

    /// Whether a sandboxed command must not change this absolute path, or anything under it.
    fn locks(&self, _path: &Path) -> bool {
        false
    }

    /// Where the sandbox is to look for paths that are hidden or locked: in each of these, down to
    /// the given depth if there is one.
    fn denied_areas(&self) -> Vec<(PathBuf, Option<usize>)> {
        Vec::new()
    }

    /// Whether the shell may stay in this directory, which is outside the session's own.
    fn is_additional_directory(&self, _path: &Path) -> bool {
        false
    }

    /// What the rules say of an address. WebFetch asks before each request, redirects included.
    fn host(&self, _url: &Url) -> HostAccess {
        HostAccess::Unlisted
    }
}

/// What the rules say of an address that WebFetch is about to request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HostAccess {
    /// A rule names the host, so it may even be a private one.
    Named,
    /// It may be fetched if it is public.
    Allowed,
    /// It needs approval, which the call has for the origin that it named. A redirect elsewhere
    /// is not followed, but told to the model, which can ask for it in a new call.
    Unlisted,
    /// It must not be fetched.
    Denied,
}
