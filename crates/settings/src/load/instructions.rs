//! `CLAUDE.md` files and rules, with what they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::page::Page;
use super::{Loader, Tier, markdown};
use crate::disk::{self, Walk};
use crate::git::Checkout;
use crate::{Document, Error};

const MAX_IMPORT_DEPTH: usize = 4;
const MAX_FILES: usize = 1_000;
const MAX_TOTAL_MIB: usize = 4;

/// Standing instructions for the model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Instruction {
    /// The file.
    pub file: PathBuf,
    /// The file, with its links resolved.
    pub real_file: PathBuf,
    /// Whose it is.
    pub tier: Tier,
    /// Its text, without front matter and comments.
    pub text: String,
    /// The files that it is for. If there are none, it is for all.
    pub globs: Vec<String>,
    /// The file that imports it.
    pub parent: Option<PathBuf>,
}

/// A session's instructions.
#[derive(Debug, Default)]
pub struct Instructions {
    /// Those that always hold, from the most general to the most specific.
    pub always: Vec<Instruction>,
    /// Each rule that has `paths`, followed by its imports.
    conditional: Vec<(Gitignore, Vec<Instruction>)>,
}

impl Instructions {
    fn matching(&self, file: &Path) -> impl Iterator<Item = &Instruction> {
        let matches = |globs: &Gitignore| {
            let below = file.strip_prefix(globs.path());
            below.is_ok_and(|below| globs.matched_path_or_any_parents(below, false).is_ignore())
        };
        self.conditional.iter().filter(move |(globs, _)| matches(globs)).flat_map(|(_, rule)| rule)
    }
}

impl Loader {
    /// The instructions of policy, the user, and the working directory and its parents.
    pub fn instructions(&self) -> Result<Instructions, Error> {
        let cwd = &self.places.cwd;
        let mut reader = Reader::new(self)?;
        let managed = Owner { tier: Tier::Managed, dir: cwd, bounds: None };
        reader.file(&self.managed_dir.join("CLAUDE.md"), managed)?;
        reader.rules(&self.managed_dir.join(".claude/rules"), managed)?;
        let inline = self.policy("claudeMd").and_then(|text| text.as_str());
        reader.found.always.extend(inline.map(|text| Instruction {
            file: self.managed_dir.join("managed-settings.json"),
            real_file: self.managed_dir.join("managed-settings.json"),
            tier: Tier::Managed,
            text: text.to_owned(),
            globs: Vec::new(),
            parent: None,
        }));
        if let Some(dir) = self.places.config_dir.as_ref().filter(|_| self.loads(Tier::User)) {
            let user = Owner { tier: Tier::User, ..managed };
            reader.file(&dir.join("CLAUDE.md"), user)?;
            reader.rules(&dir.join("rules"), user)?;
        }
        let root = Checkout::around(cwd)?.map(|checkout| checkout.root);
        for dir in Vec::from_iter(cwd.ancestors()).into_iter().rev() {
            let is_in_checkout = root.as_ref().is_some_and(|root| dir.starts_with(root));
            reader.directory(dir, if is_in_checkout { dir } else { cwd })?;
        }
        Ok(reader.found)
    }

    /// What holds for one file besides: the instructions of the directories between the working
    /// directory and it, and the rules, of those and of `known`, whose `paths` match it.
    pub fn instructions_for(
        &self,
        known: &Instructions,
        file: &Path,
    ) -> Result<Vec<Instruction>, Error> {
        let cwd = &self.places.cwd;
        let mut reader = Reader::new(self)?;
        let between = file.ancestors().skip(1).take_while(|dir| dir.starts_with(cwd) && dir != cwd);
        for dir in Vec::from_iter(between).into_iter().rev() {
            reader.directory(dir, cwd)?;
        }
        let nested = reader.found;
        let all = nested.always.iter().chain(nested.matching(file)).chain(known.matching(file));
        let is_new =
            |new: &&Instruction| known.always.iter().all(|old| old.real_file != new.real_file);
        Ok(all.filter(is_new).cloned().collect())
    }

    fn approves_outside_imports(&self) -> Result<bool, Error> {
        let Some((_, state)) = self.user_state()? else { return Ok(false) };
        Ok(self.project_state(&state)?["hasClaudeMdExternalIncludesApproved"] == true)
    }
}

#[derive(Clone, Copy)]
struct Owner<'a> {
    tier: Tier,
    /// Where the `paths` of its rules start from.
    dir: &'a Path,
    /// The directory that its links and imports must not leave.
    bounds: Option<&'a Path>,
}

struct Reader<'a> {
    loader: &'a Loader,
    excluded: GlobSet,
    seen: HashSet<PathBuf>,
    bytes: usize,
    /// Whether the user lets the project reach outside itself, once that has been looked up.
    may_leave: Option<bool>,
    found: Instructions,
}

impl<'a> Reader<'a> {
    fn new(loader: &'a Loader) -> Result<Self, Error> {
        let globs = loader.texts("claudeMdExcludes");
        let globs = globs.map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
        let excluded = globs.collect::<Result<Vec<Glob>, _>>().and_then(GlobSet::new);
        let excluded =
            excluded.map_err(|_| Error::invalid(Path::new("settings"), "claudeMdExcludes"))?;
        let (seen, found) = Default::default();
        Ok(Self { loader, excluded, seen, bytes: 0, may_leave: None, found })
    }

    fn directory(&mut self, dir: &Path, bounds: &Path) -> Result<(), Error> {
        let project = Owner { tier: Tier::Project, dir, bounds: Some(bounds) };
        if self.loader.loads(Tier::Project) {
            let claude = self.loader.project_claude_dir(dir)?;
            let dirs = [dir].into_iter().chain(claude.as_deref());
            let files = dirs.map(|dir| dir.join("CLAUDE.md")).filter(|file| file.is_file());
            let mut files = Vec::from_iter(files);
            if files.is_empty() {
                files.push(dir.join("AGENTS.md"));
            }
            files.iter().try_for_each(|file| self.file(file, project))?;
            claude.iter().try_for_each(|claude| self.rules(&claude.join("rules"), project))?;
        }
        if self.loader.loads(Tier::Local) {
            self.file(&dir.join("CLAUDE.local.md"), Owner { tier: Tier::Local, ..project })?;
        }
        Ok(())
    }

    fn file(&mut self, file: &Path, owner: Owner<'_>) -> Result<(), Error> {
        let files = self.read(file, owner, None, 0)?;
        self.found.always.extend(files);
        Ok(())
    }

    fn rules(&mut self, dir: &Path, owner: Owner<'_>) -> Result<(), Error> {
        for file in Walk::default().markdown_below(dir)? {
            let rule = self.read(&file, owner, None, 0)?;
            let Some(first) = rule.first().filter(|first| !first.globs.is_empty()) else {
                self.found.always.extend(rule);
                continue;
            };
            let mut globs = GitignoreBuilder::new(owner.dir);
            let added =
                first.globs.iter().try_for_each(|glob| globs.add_line(None, glob).map(drop));
            let globs = added.and_then(|()| globs.build());
            self.found.conditional.push((globs.map_err(|_| Error::invalid(&file, "paths"))?, rule));
        }
        Ok(())
    }

    /// A file, then all that it imports.
    fn read(
        &mut self,
        file: &Path,
        owner: Owner<'_>,
        parent: Option<&Path>,
        depth: usize,
    ) -> Result<Vec<Instruction>, Error> {
        // Most words that start with `@` are not paths at all.
        let is_usable = file.is_file() && self.admit(file, owner, parent.is_some())?;
        let may_be_binary = parent.is_some() && !disk::is_markdown(file);
        let text = match is_usable.then(|| disk::read_text(file)) {
            Some(Err(Error::Malformed { .. })) if may_be_binary && is_binary(file)? => None,
            text => text.transpose()?.flatten(),
        };
        let Some(text) = text.filter(|text| parent.is_none() || !text.contains('\0')) else {
            return Ok(Vec::new());
        };
        self.bytes += text.len();
        if self.bytes > MAX_TOTAL_MIB << 20 || self.seen.len() > MAX_FILES {
            let limit =
                format!("instructions are limited to {MAX_FILES} files and {MAX_TOTAL_MIB} MiB");
            return Err(Error::refused(file, limit));
        }
        let (body, globs) = match Document::parse(file, text.clone()) {
            _ if !disk::is_markdown(file) => (text, Vec::new()),
            Ok(document) => {
                let page = Page { file: file.to_owned(), name: String::new(), document };
                (page.body(), page.list("paths", &[',']).unwrap_or_default())
            }
            // Prose may well start with a horizontal rule.
            Err(_) if !text.contains("\npaths:") => (text, Vec::new()),
            Err(error) => return Err(error),
        };
        let (text, imports) = markdown::digest(&body.replace("\r\n", "\n"));
        let parent = parent.map(Path::to_owned);
        let real_file = real(file)?;
        let mut all = vec![Instruction {
            file: file.into(),
            real_file,
            tier: owner.tier,
            text,
            globs,
            parent,
        }];
        for import in imports.iter().filter(|_| depth < MAX_IMPORT_DEPTH) {
            let path = match (import.strip_prefix("~/"), &self.loader.places.home) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => file.with_file_name("").join(import),
            };
            let path: PathBuf = path.components().collect();
            all.extend(self.read(&path, owner, Some(file), depth + 1)?);
        }
        Ok(all)
    }

    /// Whether the file is new, wanted, and not one that a project reaches for outside itself.
    fn admit(&mut self, file: &Path, owner: Owner<'_>, is_import: bool) -> Result<bool, Error> {
        let target = real(file)?;
        if owner.tier != Tier::Managed && self.excluded.is_match(file) {
            return Ok(false);
        }
        if let Some(bounds) = owner.bounds {
            let is_own = !is_import && target.starts_with(real(owner.dir)?);
            let is_inside = is_own || target.starts_with(real(bounds)?);
            if !is_inside && !self.may_leave()? {
                tracing::warn!(?file, "instructions from outside the project are left out");
                return Ok(false);
            }
        }
        Ok(self.seen.insert(target))
    }

    fn may_leave(&mut self) -> Result<bool, Error> {
        let known = self.may_leave.map_or_else(|| self.loader.approves_outside_imports(), Ok)?;
        Ok(*self.may_leave.insert(known))
    }
}

/// An import of a picture, say, is left out rather than refused.
fn is_binary(file: &Path) -> Result<bool, Error> {
    Ok(disk::read_bytes(file, disk::MAX_TEXT_MIB)?.is_some_and(|bytes| bytes.contains(&0)))
}

fn real(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|error| Error::unreadable(path, error))
}
