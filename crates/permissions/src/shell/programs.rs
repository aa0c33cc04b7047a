//! What well-known programs do, and to which files.

use std::path::Path;

use super::options::{Arguments, Syntax};
use super::wrappers::is_listed;
use super::{git, sed};
use crate::call::Access;

/// What it takes to approve a command, from the least to the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// Nothing.
    #[default]
    ReadOnly,
    /// The mode `acceptEdits`, or a rule.
    Edits,
    /// A rule.
    Other,
    /// A rule with no wildcard, since an option makes it do more than its name suggests.
    Surprising,
}

/// A file that a command names.
pub(super) struct Mention {
    pub(super) access: Access,
    pub(super) path: String,
    /// Whether everything below it is read or removed too.
    pub(super) recursive: bool,
}

#[derive(Default)]
pub(super) struct Usage {
    pub(super) effect: Effect,
    pub(super) files: Vec<Mention>,
}

impl Usage {
    pub(super) fn of(effect: Effect) -> Self {
        Self { effect, files: Vec::new() }
    }

    pub(super) fn read_only_if(condition: bool) -> Self {
        Self::of(if condition { Effect::ReadOnly } else { Effect::Other })
    }

    pub(super) fn with(mut self, access: Access, paths: &[&str], recursive: bool) -> Self {
        let mention = |path: &&str| Mention { access, path: (*path).to_owned(), recursive };
        self.files.extend(paths.iter().map(mention));
        self
    }

    pub(super) fn reading(self, paths: &[&str]) -> Self {
        self.with(Access::Read, paths, false)
    }

    pub(super) fn writing(self, paths: &[&str]) -> Self {
        self.with(Access::Write, paths, false)
    }
}

/// Programs that open no file, whatever their arguments.
const INERT: &str = "basename dirname echo false id nproc pwd seq sleep tr true uname which whoami";

/// Programs that only print their version when given `--version` alone.
const VERSIONED: &str = "git node python python3";

/// Programs that read their operands: the name, the short options with a value that is no file,
/// those with a file, and the options that make it write, or read files that are not named.
const READERS: &[(&str, &str, &str, &str)] = &[
    ("base64", "w", "i", "-o --output"),
    ("cat", "", "", ""),
    ("cmp", "in", "", ""),
    ("comm", "", "", ""),
    ("cut", "bcdf", "", ""),
    ("df", "", "", ""),
    ("diff", "CUIx", "X", "-l --paginate"),
    ("du", "d", "X", "-L --dereference --files0-from"),
    ("file", "", "", "-Cfmz -Z --compile --files-from --magic-file --uncompress"),
    ("grep", "ABCemdD", "f", "-RS --dereference-recursive"),
    ("head", "cn", "", ""),
    ("jq", "", "", "-fL --from-file --library-path --run-tests"),
    ("ls", "", "", "-L --dereference"),
    ("md5sum", "", "", "-c --check"),
    ("nl", "", "", ""),
    ("od", "", "", ""),
    ("paste", "d", "", ""),
    ("readlink", "", "", ""),
    ("realpath", "", "", ""),
    ("rev", "", "", ""),
    ("rg", "ABCEMTdegjmrt", "f", "-Lz --follow --search-zip"),
    ("sha1sum", "", "", "-c --check"),
    ("sha256sum", "", "", "-c --check"),
    ("sort", "kt", "", "-oT --output --temporary-directory --files0-from"),
    ("stat", "c", "", ""),
    ("tac", "s", "", ""),
    ("tail", "cn", "", ""),
    ("tree", "", "", "-loR"),
    ("uniq", "fsw", "", ""),
    ("wc", "", "", "--files0-from"),
];

/// Options that name another program to run.
const LAUNCHING: &str = "--compress-program --hostname-bin --pre";

pub(super) fn usage(name: &str, words: &[String], may_be_dir: &dyn Fn(&str) -> bool) -> Usage {
    let options = |valued, reading| Arguments::new(words, Syntax { valued, reading });
    match name {
        _ if is_listed(INERT, name) => Usage::default(),
        _ if words == ["--version"] && is_listed(VERSIONED, name) => Usage::default(),
        "printf" => printf(words),
        "date" => {
            Usage::read_only_if(words.iter().all(|word| word.starts_with('+') || word == "-u"))
        }
        "test" => test(words),
        "find" => find(words),
        "git" => git::usage(words),
        "sed" => sed::usage(&options("e", "f")),
        "mkdir" => edit(&options("m", ""), "pv"),
        "touch" => edit(&options("dt", "r"), "acdmrt"),
        "rmdir" => edit(&options("", ""), "v"),
        "rm" => remove(&options("", "")),
        "cp" | "mv" => transfer(name, &options("S", "t"), may_be_dir),
        "tee" => Usage::of(Effect::Other).writing(&options("", "").operands),
        _ => match READERS.iter().find(|(reader, ..)| *reader == name) {
            Some((_, valued, reading, unsafe_options)) => {
                read(name, &options(valued, reading), unsafe_options, may_be_dir)
            }
            None => Usage::of(Effect::Other),
        },
    }
}

fn read(
    name: &str,
    given: &Arguments<'_>,
    unsafe_options: &str,
    may_be_dir: &dyn Fn(&str) -> bool,
) -> Usage {
    let mut operands = &given.operands[..];
    let starts_with_pattern = match name {
        "grep" | "rg" => !given.has("-ef --regexp --file --files"),
        _ => name == "jq",
    };
    let pattern = operands.first().filter(|_| starts_with_pattern);
    if pattern.is_some() && !given.ambiguous {
        operands = &operands[1..];
    }
    let recursive = match name {
        "grep" => given.has("-rRd --recursive --dereference-recursive --directories"),
        _ => name == "rg",
    };
    // A filter can import files, and print the environment.
    let reaches_out = |filter: &&str| {
        ["import", "include", "env", "ENV"].iter().any(|word| filter.contains(word))
    };
    let is_unsafe = given.has(unsafe_options)
        || name == "jq" && given.operands.iter().any(reaches_out)
        // It follows the links in a directory.
        || name == "diff" && operands.iter().any(|path| may_be_dir(path));
    let mut usage = Usage::read_only_if(!is_unsafe).reading(&given.files);
    if matches!(name, "rg" | "sort") && given.has(LAUNCHING) {
        usage.effect = Effect::Surprising;
    }
    if let ("uniq", [_, output @ ..]) = (name, operands)
        && !output.is_empty()
    {
        usage.effect = Effect::Other;
        usage = usage.writing(output);
    }
    let walks = recursive || matches!(name, "du" | "ls" | "tree");
    let here = (walks && (operands.is_empty() || given.ambiguous)).then_some(".");
    usage.with(Access::Read, operands, recursive).with(Access::Read, here.as_slice(), recursive)
}

/// `-v` and `%n` assign variables, and a subscript in a variable's name runs substitutions.
fn printf(words: &[String]) -> Usage {
    let assigns = |format: &String| {
        let conversion =
            |spec: &str| spec.chars().find(|c| c.is_alphabetic() && !"hjlLtz".contains(*c));
        format.starts_with('-')
            || format.split('%').skip(1).any(|spec| conversion(spec) == Some('n'))
    };
    Usage::of(if words.first().is_some_and(assigns) {
        Effect::Surprising
    } else {
        Effect::ReadOnly
    })
}

fn test(words: &[String]) -> Usage {
    match words {
        _ if words.iter().any(|word| matches!(&**word, "-v" | "-R")) => {
            Usage::of(Effect::Surprising)
        }
        [check, file] if is_listed("-d -e -f -r -s -w -x -L", check) => {
            Usage::default().reading(&[file])
        }
        [_, comparison, _] => {
            Usage::read_only_if(is_listed("= != -eq -ne -lt -le -gt -ge", comparison))
        }
        _ => Usage::of(Effect::Other),
    }
}

fn find(words: &[String]) -> Usage {
    const ACTING: &str = "-delete -exec -execdir -fls -fprint -fprint0 -fprintf -ok -okdir";
    const HARMLESS: &str = "-a -and -atime -ctime -depth -empty -executable -false -group -iname \
        -ipath -iregex -links -ls -maxdepth -mindepth -mmin -mtime -name -not -o -or -path -perm \
        -print -print0 -printf -prune -quit -readable -regex -regextype -size -true -type -user \
        -wholename -writable -xdev";

    let words = Vec::from_iter(words.iter().map(String::as_str));
    let count =
        words.iter().take_while(|word| !word.starts_with('-') && !is_listed("! (", word)).count();
    let (roots, expression) = words.split_at(count);
    let effect = |word: &&str| match word.strip_prefix('-') {
        _ if is_listed(ACTING, word) => Effect::Surprising,
        Some(test)
            if !test.starts_with(|c: char| c.is_ascii_digit()) && !is_listed(HARMLESS, word) =>
        {
            Effect::Other
        }
        _ => Effect::ReadOnly,
    };
    let usage = Usage::of(expression.iter().map(effect).max().unwrap_or_default());
    usage.reading(if roots.is_empty() { &["."] } else { roots })
}

fn edits_if(condition: bool) -> Usage {
    Usage::of(if condition { Effect::Edits } else { Effect::Other })
}

fn edit(given: &Arguments<'_>, plain_options: &str) -> Usage {
    edits_if(given.has_only(plain_options)).reading(&given.files).writing(&given.operands)
}

fn remove(given: &Arguments<'_>) -> Usage {
    let recursive = given.has("-rR --recursive");
    edits_if(given.has_only("dfrRv")).with(Access::Write, &given.operands, recursive)
}

/// Moving or copying a tree can put a link where a later command writes, so both need a rule.
fn transfer(name: &str, given: &Arguments<'_>, may_be_dir: &dyn Fn(&str) -> bool) -> Usage {
    let moves = name == "mv";
    let (sources, targets) = match given.operands.split_last() {
        Some((target, sources)) if given.files.is_empty() => {
            (sources, std::slice::from_ref(target))
        }
        _ => (&given.operands[..], &given.files[..]),
    };
    let recursive = moves || given.has("-arR --archive --recursive");
    let mut usage = edits_if(!moves && given.has_only("fnpv"))
        .with(if moves { Access::Write } else { Access::Read }, sources, recursive)
        .writing(targets);
    let names = sources.iter().filter_map(|source| Path::new(source).file_name()?.to_str());
    if let Some(target) = targets.last().filter(|target| may_be_dir(target)) {
        for name in names {
            usage = usage.writing(&[&format!("{target}/{name}")]);
        }
    }
    usage
}
