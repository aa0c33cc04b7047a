//! Patterns for paths, in the style of gitignore.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use path_clean::clean;

use super::wildcard;
use crate::state::Places;

const ANY_DEPTH: &str = "**";

/// Matches a path if it matches the path itself or a directory above it.
#[derive(Debug, Clone)]
pub(crate) struct PathPattern {
    /// The part with no wildcards.
    base: PathBuf,
    /// Where `base` led when the rule was made, if elsewhere.
    real_base: Option<PathBuf>,
    /// A glob for each further component, joined by slashes.
    globs: Box<str>,
    /// Deny and ask rules are read widely, and allow rules narrowly.
    restricts: bool,
    /// Whether this is an exception to earlier rules.
    pub(crate) negated: bool,
}

impl PathPattern {
    /// `root` is what a single leading slash stands for.
    pub(super) fn new(
        text: &str,
        restricts: bool,
        root: &Path,
        places: &Places,
    ) -> Result<Self, &'static str> {
        let (negated, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
        let (mut base, rest) = if let Some(rest) = text.strip_prefix("//") {
            (PathBuf::from("/"), rest)
        } else if text == "~" || text.starts_with("~/") {
            (places.home.clone().ok_or("the home directory is not known")?, &text[1..])
        } else if let Some(rest) = text.strip_prefix('/') {
            (root.to_owned(), rest)
        } else {
            (places.cwd.clone(), text)
        };
        let mut parts = Vec::from_iter(rest.split('/').filter(|part| !matches!(*part, "" | ".")));
        let floats = rest == text
            && match parts[..] {
                [".."] | ["..", _] => false,
                [_] => restricts || !text.starts_with("./"),
                [_, ANY_DEPTH] => restricts,
                _ => false,
            };
        if floats {
            parts.insert(0, ANY_DEPTH);
        }
        let literal = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '\\'])).count();
        let (names, globs) = parts.split_at(literal);
        if globs.contains(&"..") {
            return Err("`..` cannot follow a wildcard");
        }
        if globs.iter().any(|glob| glob.contains("[:")) {
            return Err("named character classes are not supported");
        }
        base.extend(names);
        let base = clean(base);
        // A link in the project must not stretch an allow rule over its target.
        let follows_links = restricts || !base.starts_with(&places.cwd);
        let real_base = follows_links.then(|| places.disk.resolve(&base)).flatten();
        let real_base = real_base.filter(|real| *real != base);
        Ok(Self { base, real_base, globs: globs.join("/").into(), restricts, negated })
    }

    pub(crate) fn matches(&self, path: &Path) -> bool {
        self.bases().filter_map(|base| self.below(base, path)).any(|names| {
            let globs = self.globs.split_terminator('/').chain([ANY_DEPTH]);
            let accepts =
                |glob, name: &OsStr| wildcard::name(glob, &name.to_string_lossy(), self.restricts);
            wildcard::sequence(globs, names, |glob| *glob == ANY_DEPTH, accepts)
        })
    }

    /// Whether anything in `dir` could match.
    pub(crate) fn reaches_into(&self, dir: &Path) -> bool {
        self.bases().any(|base| self.below(base, dir).or_else(|| self.below(dir, base)).is_some())
    }

    /// Where its matches are, and how deep if that is bounded. A search of any depth that starts
    /// above some of `working` is kept to those, since it could otherwise cover the whole disk.
    pub(crate) fn areas(&self, working: &[PathBuf]) -> Vec<(PathBuf, Option<usize>)> {
        let globs = self.globs.split_terminator('/');
        let open_end = globs.clone().rev().take_while(|glob| *glob == ANY_DEPTH).count();
        let globs = globs.clone().take(globs.count() - open_end);
        let depth = globs.clone().all(|glob| glob != ANY_DEPTH).then(|| globs.count());
        let inside = working.iter().filter(|dir| depth.is_none() && dir.starts_with(&self.base));
        match Vec::from_iter(inside.map(|dir| (dir.clone(), None))) {
            areas if areas.is_empty() => vec![(self.base.clone(), depth)],
            areas => areas,
        }
    }

    fn bases(&self) -> impl Iterator<Item = &Path> {
        [Some(&*self.base), self.real_base.as_deref()].into_iter().flatten()
    }

    /// The components of `path` after `base`.
    fn below<'a>(&self, base: &Path, path: &'a Path) -> Option<std::path::Iter<'a>> {
        let mut names = path.iter();
        let same = |a: &OsStr, b| a == b || self.restricts && a.eq_ignore_ascii_case(b);
        base.iter().all(|a| names.next().is_some_and(|b| same(a, b))).then_some(names)
    }
}
