//! The little that is needed of git, read from its files: running `git` in a stranger's repository
//! can run programs that the repository names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::{Error, disk};

const MAX_INDEX_MIB: u64 = 512;

/// The branch that is checked out in `dir`, if it is in a repository and on one.
pub fn git_branch(dir: &Path) -> Option<String> {
    let head = disk::read_text(&Checkout::around(dir).ok()??.git_dir.join("HEAD")).ok()??;
    head.trim().strip_prefix("ref: refs/heads/").map(str::to_owned)
}

/// A working tree.
pub(crate) struct Checkout {
    pub(crate) root: PathBuf,
    git_dir: PathBuf,
}

impl Checkout {
    /// The nearest one that holds `dir`.
    pub(crate) fn around(dir: &Path) -> Result<Option<Self>, Error> {
        dir.ancestors().find_map(|root| Self::at(root).transpose()).transpose()
    }

    fn at(root: &Path) -> Result<Option<Self>, Error> {
        let mut git_dir = root.join(".git");
        let Some(found) = disk::metadata(&git_dir)? else { return Ok(None) };
        if disk::is_empty_dir(&git_dir) {
            return Ok(None);
        }
        if found.is_file()
            && let Some(pointer) = disk::read_text(&git_dir)?
            && let Some(target) = pointer.strip_prefix("gitdir:")
        {
            git_dir = root.join(target.trim());
        }
        Ok(Some(Self { root: root.to_owned(), git_dir }))
    }

    /// The root of the main checkout, if this is a linked worktree.
    pub(crate) fn main_root(&self) -> Result<Option<PathBuf>, Error> {
        let Some(pointer) = disk::read_text(&self.git_dir.join("commondir"))? else {
            return Ok(None);
        };
        let Ok(mut common) = self.git_dir.join(pointer.trim()).canonicalize() else {
            return Ok(None);
        };
        if common.ends_with(".git") {
            common.pop();
        }
        Ok(Some(common))
    }

    pub(crate) fn tracked(&self) -> Result<Tracked, Error> {
        let mut paths = Vec::new();
        if let Some(shared) = read_index(&self.git_dir.join("index"), &mut paths)? {
            read_index(&self.git_dir.join(shared), &mut paths)?;
        }
        Ok(Tracked(paths.iter().map(|path| self.root.join(path)).collect()))
    }
}

/// The tracked paths that have a component called `.claude`. Case is ignored, as some file systems
/// ignore it.
#[derive(Default)]
pub(crate) struct Tracked(Vec<PathBuf>);

impl Tracked {
    /// Whether git supplies `file`: itself, or through a link or submodule above it.
    pub(crate) fn covers(&self, file: &Path) -> bool {
        let mut candidates = file.ancestors().map(Path::as_os_str);
        candidates.any(|path| self.0.iter().any(|tracked| path.eq_ignore_ascii_case(tracked)))
    }

    /// The directories that hold a `.claude`.
    pub(crate) fn projects(&self) -> BTreeSet<&Path> {
        (self.0.iter().flat_map(|path| path.ancestors()))
            .filter(|path| {
                path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".claude"))
            })
            .filter_map(Path::parent)
            .collect()
    }
}

/// Adds an index's `.claude` paths. If it is split, returns the name of the file with the rest.
fn read_index(file: &Path, paths: &mut Vec<PathBuf>) -> Result<Option<String>, Error> {
    let Some(bytes) = disk::read_bytes(file, MAX_INDEX_MIB)? else { return Ok(None) };
    let reason = "it is not a git index of version 2, 3 or 4 whose paths are under 4 KiB";
    // The file does not say whether it holds SHA-1 or SHA-256 ids, but only one length fits.
    let index = [20, 32]
        .into_iter()
        .find_map(|id_len| Index::parse(&bytes, id_len))
        .ok_or_else(|| Error::refused(file, reason))?;
    paths.extend(index.claude_paths);
    Ok(index.shared)
}

/// The format is in `gitformat-index(5)`.
#[derive(Default)]
struct Index {
    claude_paths: Vec<PathBuf>,
    shared: Option<String>,
}

impl Index {
    fn parse(bytes: &[u8], id_len: usize) -> Option<Self> {
        const STAT_LEN: usize = 40;
        const EXTENDED: u16 = 0x4000;
        const NAME_LEN: u16 = 0x0FFF;

        let mut rest = bytes.strip_prefix(b"DIRC")?;
        let version = take(&mut rest).map(u32::from_be_bytes).filter(|v| (2..=4).contains(v))?;
        let mut index = Self::default();
        let mut path = Vec::new();
        for _ in 0..u32::from_be_bytes(take(&mut rest)?) {
            let start = rest.len();
            rest.split_off(..STAT_LEN + id_len)?;
            let flags = u16::from_be_bytes(take(&mut rest)?);
            if flags & EXTENDED != 0 {
                rest.split_off(..2)?;
            }
            // Version 4 writes how much of the previous path to drop, then what follows.
            let kept = if version == 4 { path.len().checked_sub(varint(&mut rest)?)? } else { 0 };
            path.truncate(kept);
            path.extend_from_slice(rest.split_off(..memchr::memchr(0, rest)?)?);
            // Git allows a path too long for this field, but Linux does not, and in version 4 each
            // small entry could then stand for megabytes.
            if path.len() != usize::from(flags & NAME_LEN) {
                return None;
            }
            let nuls = if version == 4 { 1 } else { 8 - (start - rest.len()) % 8 };
            rest.split_off(..nuls)?;
            if has_claude_component(&path) {
                index.claude_paths.push(String::from_utf8_lossy(&path).into_owned().into());
            }
        }
        while rest.len() != id_len {
            let name: [u8; 4] = take(&mut rest)?;
            let len = u32::from_be_bytes(take(&mut rest)?);
            let data = rest.split_off(..len as usize)?;
            if &name == b"link" {
                let id: String =
                    data.get(..id_len)?.iter().map(|byte| format!("{byte:02x}")).collect();
                index.shared = Some(format!("sharedindex.{id}"));
            }
        }
        Some(index)
    }
}

fn has_claude_component(path: &[u8]) -> bool {
    path.split(|&byte| byte == b'/').any(|part| part.eq_ignore_ascii_case(b".claude"))
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = take(rest)?;
        value |= usize::from(byte & 0x7F);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
