//! Works out what a shell command would run and touch, apart from any rule.

use std::path::{Path, PathBuf};

use path_clean::clean;

use super::expand::{UNKNOWN, expand};
use super::parse::{self, Command, Flaw};
use super::programs::{self, Effect, Mention};
use super::word::{self, Kind, Word};
use super::wrappers;
use crate::call::{Access, File};
use crate::state::Places;
use crate::{MAX_COMMAND_BYTES, MAX_COMMANDS, MAX_GLOB_MATCHES, MAX_NESTING};

/// How many directories a script might be in before its directory counts as unknown.
const MAX_DIRECTORIES: usize = 8;
/// Wrappers multiply the commands that a script may run.
const MAX_RUNS: usize = 4 * MAX_COMMANDS;
const MAX_TOUCHES: usize = 4 * MAX_GLOB_MATCHES;
const STREAMS: [&str; 4] = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

#[derive(Default)]
pub(super) struct Survey {
    /// The simple commands of the script itself, each of which must be approved.
    pub(super) parts: Vec<Part>,
    /// Everything that may run, at any depth.
    pub(super) runs: Vec<Run>,
    pub(super) touches: Vec<Touch>,
    pub(super) flaw: Option<Flaw>,
    /// Whether a part runs commands that cannot be seen, as `sh` does with its input. A rule may
    /// still approve that part.
    pub(super) hides_commands: bool,
}

pub(super) struct Part {
    pub(super) words: Vec<Word>,
    pub(super) effect: Effect,
}

pub(super) struct Run {
    /// As written.
    pub(super) raw: String,
    /// Without quotes or the program's directory, up to the first word that is not literal.
    pub(super) known: String,
    /// Whether `known` is all of it.
    pub(super) complete: bool,
}

/// One use of a file.
pub(super) struct Touch {
    /// The index of its part, unless it is only a guess at what another program would run.
    pub(super) part: Option<usize>,
    pub(super) access: Access,
    pub(super) written: PathBuf,
    /// `None` if the path is not known until the command runs.
    pub(super) resolved: Option<PathBuf>,
    pub(super) recursive: bool,
    pub(super) redirected: bool,
}

impl Touch {
    pub(super) fn file(&self) -> Option<File<'_>> {
        Some(File {
            access: self.access,
            written: &self.written,
            resolved: self.resolved.as_ref()?,
        })
    }
}

pub(super) fn survey(source: &str, cwd: &Path, places: &Places) -> Survey {
    let mut surveyor = Surveyor {
        places,
        start: cwd,
        dirs: vec![Some(cwd.to_owned())],
        parse_budget: 2 * MAX_COMMAND_BYTES,
        glob_budget: MAX_GLOB_MATCHES,
        found: Survey::default(),
    };
    surveyor.script(source, Scope::default());
    surveyor.found
}

struct Surveyor<'a> {
    places: &'a Places,
    start: &'a Path,
    /// Where the next command might run. `None` is a directory that is not known.
    dirs: Vec<Option<PathBuf>>,
    /// The bytes that may still be parsed, since `eval` and `sh -c` have text parsed again.
    parse_budget: usize,
    glob_budget: usize,
    found: Survey,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    depth: usize,
    part: Option<usize>,
    /// Whether these words are a guess at where a runner's command starts.
    guessed: bool,
    /// Whether later commands run only if this one succeeds, and in its shell.
    binding: bool,
}

impl Surveyor<'_> {
    fn script(&mut self, source: &str, outer: Scope) {
        let Some(left) = self.parse_budget.checked_sub(source.len()) else {
            return self.flag(Flaw::TooLarge);
        };
        self.parse_budget = left;
        let script = parse::parse(source);
        let is_top = outer.depth == 0;
        script.flaw.into_iter().for_each(|flaw| self.flag_in(flaw, is_top));
        let is_chain = is_top && script.flaw.is_none() && !script.survives_failure;
        for Command { words, redirects, piped } in script.commands {
            let part = is_top.then_some(self.found.parts.len());
            let scope =
                Scope { depth: outer.depth, part, guessed: false, binding: is_chain && !piped };
            for (access, target) in &redirects {
                self.redirect(*access, target, part);
            }
            let effect = self.command(&words, scope);
            if is_top {
                self.found.parts.push(Part { words, effect });
            }
        }
    }

    fn redirect(&mut self, access: Access, target: &Word, part: Option<usize>) {
        for dir in self.dirs.clone() {
            for path in self.expand(target, dir.as_deref()) {
                self.touch(Mention { access, path, recursive: false }, dir.as_deref(), part, true);
            }
        }
    }

    fn command(&mut self, words: &[Word], scope: Scope) -> Effect {
        let Some((program, arguments)) = words.split_first() else { return Effect::ReadOnly };
        if scope.depth > MAX_NESTING || self.found.runs.len() >= MAX_RUNS {
            self.flag(Flaw::TooLarge);
            return Effect::Other;
        }
        let inner = Scope { depth: scope.depth + 1, binding: false, ..scope };
        let name = program.text.rsplit('/').next().unwrap_or_default();
        self.note_run(name, words);
        if let Some(words) = wrappers::peel(words) {
            return self.command(words, inner);
        }
        if program.assigns().is_some() {
            let count = words.iter().take_while(|word| word.assigns().is_some()).count();
            return self.command(&words[count..], inner).max(Effect::Other);
        }
        if program.kind != Kind::Literal {
            self.flag_in(Flaw::Unreadable, scope.part.is_some());
            return Effect::Other;
        }
        if name != "echo" && arguments.iter().any(|word| word.kind == Kind::Status) {
            self.flag_in(Flaw::Elaborate, scope.part.is_some());
        }
        self.look_inside(name, arguments, Scope { part: None, ..inner });
        let effect = match name {
            "cd" | "pushd" | "popd" => self.change_directory(name, arguments, scope),
            _ => self.program(name, arguments, scope.part),
        };
        // `./ls` is not `ls`.
        if name == program.text { effect } else { effect.max(Effect::Other) }
    }

    fn note_run(&mut self, name: &str, words: &[Word]) {
        let arguments = words.iter().skip(1).map_while(Word::literal);
        let known = Vec::from_iter([name].into_iter().chain(arguments));
        let complete = known.len() == words.len();
        self.found.runs.push(Run { raw: word::spell(words), known: known.join(" "), complete });
    }

    fn look_inside(&mut self, name: &str, arguments: &[Word], scope: Scope) {
        match wrappers::scripts(name, arguments) {
            Some(scripts) => scripts.iter().for_each(|script| self.script(script, scope)),
            None => self.found.hides_commands = true,
        }
        // The outer runner's guesses already cover those of a runner within it.
        if scope.guessed && !matches!(name, "find" | "xargs") {
            return;
        }
        for start in wrappers::command_starts(name, arguments) {
            if self.found.flaw == Some(Flaw::TooLarge) {
                break;
            }
            let own = arguments[start..]
                .iter()
                .take_while(|word| !matches!(&*word.text, ";" | "+" | "{}"));
            let mut words = Vec::from_iter(own.cloned());
            if !words.is_empty() && matches!(name, "find" | "parallel" | "xargs") {
                words.push(Word::unknown());
            } else {
                words = arguments[start..].to_vec();
            }
            self.command(&words, Scope { guessed: true, ..scope });
        }
    }

    fn program(&mut self, name: &str, arguments: &[Word], part: Option<usize>) -> Effect {
        let mut effect = Effect::ReadOnly;
        for dir in self.dirs.clone() {
            let dir = dir.as_deref();
            let arguments =
                Vec::from_iter(arguments.iter().flat_map(|word| self.expand(word, dir)));
            // An earlier command may have made one.
            let changed = self.found.parts.iter().any(|part| part.effect != Effect::ReadOnly);
            let is_dir = |path: PathBuf| self.places.disk.is_dir(&path);
            let may_be_dir = |path: &str| changed || locate(path, dir).is_none_or(is_dir);
            let usage = programs::usage(name, &arguments, &may_be_dir);
            effect = effect.max(usage.effect);
            if name == "git" && effect == Effect::ReadOnly && !self.is_own_repository(dir) {
                effect = Effect::Other;
            }
            usage.files.into_iter().for_each(|file| self.touch(file, dir, part, false));
        }
        effect
    }

    /// A repository's configuration can name programs that even `git status` runs. One in another
    /// directory is not the user's choice, and a bare one is made of files that are not protected.
    fn is_own_repository(&self, dir: Option<&Path>) -> bool {
        let is_bare =
            |dir| self.places.disk.list(dir).iter().any(|name| name.eq_ignore_ascii_case("HEAD"));
        let mut in_project =
            self.start.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.places.cwd));
        dir == Some(self.start) && !is_bare(self.start) && !in_project.any(is_bare)
    }

    fn change_directory(&mut self, name: &str, arguments: &[Word], scope: Scope) -> Effect {
        let target = match arguments {
            [target]
                if name == "cd" && target.literal().is_some_and(|text| !text.starts_with('-')) =>
            {
                self.expand(target, None).pop()
            }
            _ => None,
        };
        let path = target.unwrap_or_else(|| UNKNOWN.to_string());
        let before = std::mem::take(&mut self.dirs);
        for dir in &before {
            // Bash drops `..` by text first, and only failing that asks the file system.
            let joined = locate(&path, dir.as_deref());
            let physical = joined
                .as_ref()
                .filter(|_| path.contains(".."))
                .map(|path| self.places.disk.resolve(path));
            for after in [joined.as_deref().map(clean)].into_iter().chain(physical) {
                let path = after
                    .as_deref()
                    .and_then(Path::to_str)
                    .map_or(UNKNOWN.to_string(), str::to_owned);
                self.touch(
                    Mention { access: Access::Read, path, recursive: false },
                    None,
                    scope.part,
                    false,
                );
                self.dirs.push(after);
            }
        }
        if !scope.binding {
            self.dirs.extend(before);
        }
        self.dirs.sort_unstable();
        self.dirs.dedup();
        if self.dirs.len() > MAX_DIRECTORIES {
            self.dirs = vec![None];
        }
        Effect::ReadOnly
    }

    fn expand(&mut self, word: &Word, dir: Option<&Path>) -> Vec<String> {
        expand(word, dir, self.places, &mut self.glob_budget).unwrap_or_else(|| {
            self.flag(Flaw::TooLarge);
            vec![UNKNOWN.to_string()]
        })
    }

    fn touch(&mut self, file: Mention, dir: Option<&Path>, part: Option<usize>, redirected: bool) {
        let Mention { access, path, recursive } = file;
        let is_stream = STREAMS.contains(&&*path) && (redirected || access == Access::Read);
        if is_stream || self.found.flaw == Some(Flaw::TooLarge) {
            return;
        }
        if self.found.touches.len() >= MAX_TOUCHES {
            return self.flag(Flaw::TooLarge);
        }
        let located = locate(&path, dir);
        let resolved = located.as_ref().and_then(|path| self.places.disk.resolve(path));
        let written = located.unwrap_or_else(|| path.replace(UNKNOWN, "").into());
        self.found.touches.push(Touch { part, access, written, resolved, recursive, redirected });
    }

    /// Only the script's own syntax decides whether a rule may approve it.
    fn flag_in(&mut self, flaw: Flaw, is_own: bool) {
        self.found.hides_commands |= flaw == Flaw::Unreadable;
        if is_own || flaw == Flaw::TooLarge {
            self.flag(flaw);
        }
    }

    fn flag(&mut self, flaw: Flaw) {
        self.found.flaw = self.found.flaw.max(Some(flaw));
    }
}

fn locate(path: &str, dir: Option<&Path>) -> Option<PathBuf> {
    let known = Some(Path::new(path)).filter(|_| !path.contains(UNKNOWN))?;
    if known.has_root() { Some(known.to_owned()) } else { Some(dir?.join(known)) }
}
