//! The names under which transcripts are kept. Each is safe to use in a path.

use std::fmt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::SessionId;

use crate::error::{Error, IoContext, Result};

pub(crate) const TRANSCRIPT_SUFFIX: &str = ".jsonl";
const METADATA_SUFFIX: &str = ".meta.json";
/// Stores index it, and PostgreSQL takes a key of about 2,700 bytes.
const MAX_PART_BYTES: usize = 1024;

/// Names a group of sessions: those of one working directory, or of one tenant or job.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProjectKey(Arc<str>);

impl ProjectKey {
    /// A key of your own choosing: 1 to 255 bytes, without `..`, `/`, `\`, `:` or control characters.
    pub fn new(key: &str) -> Result<Self> {
        check_name("project key", key).map(|()| Self(key.into()))
    }

    /// The key that Claude Code gives to sessions that start in `dir`.
    pub fn for_dir(dir: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::for_real_path(&real_path(dir.as_ref())?.to_string_lossy()))
    }

    pub(crate) fn for_real_path(path: &str) -> Self {
        const LONGEST: usize = 200;
        // JavaScript works in UTF-16, so a character outside the basic plane becomes two dashes.
        let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
        let mut key: String =
            path.encode_utf16().map(|unit| letter(unit).map_or('-', char::from)).collect();
        if key.len() > LONGEST {
            let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
            let hash = path.encode_utf16().fold(0, step).unsigned_abs();
            let places = (0..=hash.checked_ilog(36).unwrap_or(0)).rev();
            key.replace_range(LONGEST.., "-");
            key.extend(
                places.filter_map(|place| char::from_digit(hash / 36u32.pow(place) % 36, 36)),
            );
        }
        Self(key.into())
    }

    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ProjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Names one session in a store.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionKey {
    project: ProjectKey,
    id: SessionId,
}

impl SessionKey {
    /// Fails unless `id` is a UUID.
    pub fn new(project: ProjectKey, id: impl Into<SessionId>) -> Result<Self> {
        let id = id.into();
        check_id(&id).map(|()| Self { project, id })
    }

    /// The project that the session belongs to.
    pub fn project(&self) -> &ProjectKey {
        &self.project
    }

    /// The session's id.
    pub fn id(&self) -> &SessionId {
        &self.id
    }
}

/// Names one list of entries in a session: the main transcript, a subagent's, or its metadata.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part(String);

impl Part {
    /// The main transcript. As text it is empty.
    pub const MAIN: Self = Self(String::new());

    /// A part by its path in the session's folder, such as `subagents/agent-a1.jsonl`.
    ///
    /// The path ends in `.jsonl`, or in `.meta.json` for metadata, where only the last entry counts.
    pub fn new(path: &str) -> Result<Self> {
        path.split('/').try_for_each(|name| check_name("part of a session", name))?;
        if path.len() > MAX_PART_BYTES {
            return Err(Error::invalid(
                "part of a session",
                format!("it is over {MAX_PART_BYTES} bytes"),
            ));
        }
        if !path.ends_with(TRANSCRIPT_SUFFIX) && !path.ends_with(METADATA_SUFFIX) {
            let reason = format!("{path:?} must end in {TRANSCRIPT_SUFFIX} or {METADATA_SUFFIX}");
            return Err(Error::invalid("part of a session", reason));
        }
        Ok(Self(path.into()))
    }

    /// The part as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is [`Part::MAIN`].
    pub fn is_main(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_metadata(&self) -> bool {
        self.0.ends_with(METADATA_SUFFIX)
    }

    /// The metadata that goes with a subagent's transcript.
    pub(crate) fn metadata(&self) -> Option<Self> {
        Some(Self(format!("{}{METADATA_SUFFIX}", self.0.strip_suffix(TRANSCRIPT_SUFFIX)?)))
    }

    /// The subagent whose transcript this is.
    pub(crate) fn subagent(&self) -> Option<&str> {
        let name = self.0.strip_prefix("subagents/")?.rsplit('/').next()?;
        name.strip_prefix("agent-")?.strip_suffix(TRANSCRIPT_SUFFIX)
    }
}

pub(crate) fn check_id(id: &SessionId) -> Result<()> {
    match id.as_str().parse::<uuid::fmt::Hyphenated>() {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::invalid("session id", format!("{:?} is not a UUID", id.as_str()))),
    }
}

fn check_name(what: &'static str, name: &str) -> Result<()> {
    let forbidden = |c: char| matches!(c, '/' | '\\' | ':') || c.is_control();
    let fault = if name.is_empty() || name.len() > 255 {
        "must be 1 to 255 bytes long"
    } else if name == "." || name.contains("..") || name.contains(forbidden) {
        r"must not be `.` or hold `..`, `/`, `\`, `:` or a control character"
    } else {
        return Ok(());
    };
    Err(Error::invalid(what, format!("{name:?} {fault}")))
}

/// Resolves links. A directory that is gone still has sessions, so it need not exist.
pub(crate) fn real_path(dir: &Path) -> Result<PathBuf> {
    match dunce::canonicalize(dir).if_present(dir)? {
        Some(real) => Ok(real),
        None => Ok(path::absolute(dir).at(dir)?.components().collect()),
    }
}
