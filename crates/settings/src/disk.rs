//! Reads files that a stranger may have written, in bounded time and memory.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use longrein_protocol::{JsonObject, parse_json};
use serde_json::Value;

use crate::Error;

const MIB: u64 = 1 << 20;
pub(crate) const MAX_TEXT_MIB: u64 = 2;
const MAX_LINKS: usize = 40;
const MAX_ENTRIES: usize = 10_000;
const MAX_DEPTH: usize = 16;
const MAX_PAGES_MIB: u64 = 64;
pub(crate) const SKILL_FILE: &str = "SKILL.md";

/// Turns "it is not there" into `None`.
fn optional<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>, Error> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(Error::unreadable(path, error)),
    }
}

/// What `path` leads to, if anything.
pub(crate) fn metadata(path: &Path) -> Result<Option<Metadata>, Error> {
    match optional(path, fs::symlink_metadata(path))? {
        Some(link) if link.is_symlink() => {
            refuse_process_links(path)?;
            optional(path, fs::metadata(path))
        }
        other => Ok(other),
    }
}

/// A link through `/proc/self/cwd` shows one file to this process and another to the engine.
fn refuse_process_links(link: &Path) -> Result<(), Error> {
    let mut pending = std::path::absolute(link).map_err(|error| Error::unreadable(link, error))?;
    'links: for _ in 0..MAX_LINKS {
        let mut resolved = PathBuf::new();
        let mut rest = pending.components();
        while let Some(part) = rest.next() {
            if part == Component::ParentDir {
                resolved.pop();
                continue;
            }
            resolved.push(part);
            if resolved.starts_with("/proc") {
                return Err(Error::refused(link, "it links into /proc"));
            }
            if let Ok(target) = fs::read_link(&resolved) {
                resolved.pop();
                pending = resolved.join(target).join(rest);
                continue 'links;
            }
        }
        return Ok(());
    }
    Err(Error::refused(link, "its symbolic links form a loop"))
}

pub(crate) fn is_dir(path: &Path) -> Result<bool, Error> {
    Ok(metadata(path)?.is_some_and(|found| found.is_dir()))
}

/// The paths in a directory, sorted. A missing directory has none.
pub(crate) fn list(dir: &Path) -> Result<Vec<PathBuf>, Error> {
    if !is_dir(dir)? {
        return Ok(Vec::new());
    }
    let mut paths = fs::read_dir(dir)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
        .map_err(|error| Error::unreadable(dir, error))?;
    paths.sort_unstable();
    Ok(paths)
}

/// The `.claude` directory in `dir`, if it has one that is not the user's own `config_dir`.
pub(crate) fn claude_dir(dir: &Path, config_dir: Option<&Path>) -> Result<Option<PathBuf>, Error> {
    let claude = dir.join(".claude");
    let is_users = |own: PathBuf| claude.canonicalize().is_ok_and(|real| real == own);
    let is_users = || config_dir.and_then(|own| own.canonicalize().ok()).is_some_and(is_users);
    Ok((is_dir(&claude)? && !is_users()).then_some(claude))
}

// Not `Path::extension`, which a file called just `.md` lacks.
pub(crate) fn is_markdown(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.last_chunk::<3>().is_some_and(|end| end.eq_ignore_ascii_case(b".md"))
}

/// Lists directories, up to limits on all their entries and pages together.
#[derive(Default)]
pub(crate) struct Walk {
    entries: usize,
    bytes: u64,
}

impl Walk {
    fn list(&mut self, dir: &Path) -> Result<Vec<PathBuf>, Error> {
        let paths = list(dir)?;
        self.entries += paths.len();
        if self.entries > MAX_ENTRIES {
            let reason = format!("the project has over {MAX_ENTRIES} agents, skills and commands");
            return Err(Error::refused(dir, reason));
        }
        Ok(paths)
    }

    /// The page of each skill in a directory of skills.
    pub(crate) fn skills(&mut self, dir: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut pages = Vec::new();
        for skill in self.list(dir)? {
            if is_dir(&skill)? {
                pages.push(self.page(skill.join(SKILL_FILE))?);
            }
        }
        Ok(pages)
    }

    /// Links can make thousands of pages out of one large file.
    fn page(&mut self, file: PathBuf) -> Result<PathBuf, Error> {
        self.bytes += metadata(&file)?.map_or(0, |found| found.len().min(MAX_TEXT_MIB * MIB));
        if self.bytes > MAX_PAGES_MIB * MIB {
            let reason = format!("agents, skills and commands come to over {MAX_PAGES_MIB} MiB");
            return Err(Error::refused(&file, reason));
        }
        Ok(file)
    }

    pub(crate) fn markdown_below(&mut self, dir: &Path) -> Result<Vec<PathBuf>, Error> {
        self.descend(dir, 0)
    }

    fn descend(&mut self, dir: &Path, depth: usize) -> Result<Vec<PathBuf>, Error> {
        if depth > MAX_DEPTH {
            let reason = format!("it is over {MAX_DEPTH} directories deep, or in a loop of links");
            return Err(Error::refused(dir, reason));
        }
        let mut files = Vec::new();
        for path in self.list(dir)? {
            if is_dir(&path)? {
                files.extend(self.descend(&path, depth + 1)?);
            } else if is_markdown(&path) {
                files.push(self.page(path)?);
            }
        }
        Ok(files)
    }
}

/// A sandbox puts one where its commands must create nothing, so it counts as nothing.
pub(crate) fn is_empty_dir(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

pub(crate) fn read_bytes(file: &Path, max_mib: u64) -> Result<Option<Vec<u8>>, Error> {
    let Some(found) = metadata(file)? else { return Ok(None) };
    if found.is_dir() && is_empty_dir(file) {
        return Ok(None);
    }
    // Opening a FIFO would block.
    if !found.is_file() {
        return Err(Error::refused(file, "it is not a regular file"));
    }
    if found.len() > max_mib * MIB {
        return Err(Error::refused(file, format!("it is larger than {max_mib} MiB")));
    }
    let mut bytes = Vec::with_capacity(found.len() as usize);
    let read = File::open(file).and_then(|opened| opened.take(found.len()).read_to_end(&mut bytes));
    Ok(optional(file, read)?.map(|_| bytes))
}

pub(crate) fn read_text(file: &Path) -> Result<Option<String>, Error> {
    read_text_within(file, MAX_TEXT_MIB)
}

fn read_text_within(file: &Path, max_mib: u64) -> Result<Option<String>, Error> {
    let Some(bytes) = read_bytes(file, max_mib)? else { return Ok(None) };
    // A replacement character in a deny rule would make it match nothing.
    let text = str::from_utf8(&bytes).map_err(|error| Error::Malformed {
        file: file.to_owned(),
        line: memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1,
        reason: "it is not UTF-8, so save it in that encoding".into(),
    })?;
    Ok(Some(text.trim_start_matches('\u{FEFF}').to_owned()))
}

/// The text of a file that an option names, under the same limits as those that are found.
pub fn read_named_file(file: &Path) -> Result<String, Error> {
    read_text(file)?.ok_or_else(|| Error::refused(file, "there is no such file"))
}

/// A blank file is an empty object.
pub(crate) fn read_json(file: &Path) -> Result<Option<JsonObject>, Error> {
    read_json_within(file, MAX_TEXT_MIB)
}

pub(crate) fn read_json_within(file: &Path, max_mib: u64) -> Result<Option<JsonObject>, Error> {
    let Some(text) = read_text_within(file, max_mib)? else { return Ok(None) };
    if text.trim().is_empty() {
        return Ok(Some(JsonObject::new()));
    }
    let malformed = |line, reason| Error::Malformed { file: file.to_owned(), line, reason };
    // Decoding straight into a map would quote a misplaced value, perhaps a secret, in the error.
    match parse_json(&text) {
        Ok(Value::Object(object)) => Ok(Some(object)),
        Ok(_) => Err(malformed(1, "expected a JSON object".into())),
        Err(error) => {
            let reason = error.to_string().replace(&format!(" line {}", error.line()), "");
            Err(malformed(error.line(), reason))
        }
    }
}
