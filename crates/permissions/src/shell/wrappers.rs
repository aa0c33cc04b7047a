//! Commands that run other commands.

use super::parse::{has_substitution, is_number};
use super::word::{Kind, Word};

/// Variables that change how a program reports, but not what it runs or opens.
const INERT_VARIABLES: &str = "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC \
    LC_TIME TZ TERM COLUMNS NO_COLOR FORCE_COLOR CI NODE_ENV RUST_BACKTRACE RUST_LOG \
    PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE";

/// Programs and keywords that are followed, somewhere, by a command.
const RUNNERS: &str = "! { builtin busybox chroot chrt command coproc do doas elif else env exec \
    flock if ionice ltrace nice nohup nsenter parallel setsid stdbuf strace sudo taskset then time \
    timeout unshare until watch while xargs";

const SHELLS: &str = "ash bash dash fish ksh sh su zsh";

/// Programs that take shell text as an argument.
const EVALUATORS: &str = "alias eval trap watch";

/// Built-ins that expand an array's subscript in a name or a value, even one in quotes.
const SUBSCRIPTING: &str =
    "[ declare export let local printf read readonly test typeset unset wait";

pub(super) fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub(super) fn runs_commands(name: &str) -> bool {
    [RUNNERS, SHELLS, EVALUATORS].iter().any(|list| is_listed(list, name))
}

/// The command inside one transparent wrapper, which allow rules may look through.
pub(super) fn peel(words: &[Word]) -> Option<&[Word]> {
    let (first, rest) = words.split_first()?;
    if let Some(name) = first.assigns() {
        let is_plain = !first.literal()?.contains(['/', '$', '`', '[']);
        return (is_plain && is_listed(INERT_VARIABLES, name) && !rest.is_empty()).then_some(rest);
    }
    let arguments = Vec::from_iter(rest.iter().map_while(Word::literal));
    let is_duration =
        |text: &str| text.trim_end_matches(['s', 'm', 'h', 'd']).split('.').all(is_number);
    let is_niceness = |text: &str| is_number(text.trim_start_matches('-'));
    let is_buffering = |text: &&&str| matches!(**text, "-i0" | "-o0" | "-oL" | "-e0" | "-eL");
    let own = match (&*first.raw, &arguments[..]) {
        ("timeout", ["-k" | "-s", _, limit, ..]) if is_duration(limit) => 3,
        ("timeout", [limit, ..]) if is_duration(limit) => 1,
        ("nice", ["-n", niceness, ..]) if is_niceness(niceness) => 2,
        ("stdbuf", options) => options.iter().take_while(is_buffering).count(),
        // To the keyword, an option in quotes is the program.
        ("time", ["-p", ..]) if rest[0].raw == "-p" => 1,
        ("command" | "nice" | "nohup" | "time", _) => 0,
        _ => return None,
    };
    let inner = rest.get(own..)?;
    let program = inner.first()?;
    (program.assigns().is_none() && !program.text.starts_with('-')).then_some(inner)
}

/// Where a command may start among the `arguments` of the program `name`. Each runner has options
/// of its own, so every word that is not one is a candidate.
pub(super) fn command_starts(name: &str, arguments: &[Word]) -> Vec<usize> {
    let positions = arguments.iter().enumerate();
    let only_looks_up = arguments.first().is_some_and(|word| matches!(&*word.text, "-v" | "-V"));
    match name {
        "find" => {
            let runs = |word: &Word| is_listed("-exec -execdir -ok -okdir", &word.text);
            positions.filter(|(_, word)| runs(word)).map(|(at, _)| at + 1).collect()
        }
        "command" if only_looks_up => Vec::new(),
        _ if is_listed(RUNNERS, name) => {
            let is_program = |word: &Word| !word.text.starts_with('-') && word.assigns().is_none();
            positions.filter(|(_, word)| is_program(word)).map(|(at, _)| at).collect()
        }
        _ => Vec::new(),
    }
}

/// The shell text that the program `name` would run, or `None` if that cannot be known.
pub(super) fn scripts(name: &str, arguments: &[Word]) -> Option<Vec<String>> {
    let is_option = |word: &&Word| word.text.starts_with(['-', '+']);
    let has = |letter| arguments.iter().filter(is_option).any(|word| word.text.contains(letter));
    let operands = || arguments.iter().filter(|word| !is_option(word));
    let known = |word: &Word| (word.kind <= Kind::Status).then(|| word.text.clone());
    let is_shell = is_listed(SHELLS, name);
    let runs_subscript = |word: &Word| word.text.contains('[') && has_substitution(&word.text);
    match name {
        _ if is_listed(SUBSCRIPTING, name) && arguments.iter().any(runs_subscript) => None,
        "env" if has('S') || arguments.iter().any(|word| word.text.starts_with("--s")) => None,
        "alias" | "hash" if !arguments.is_empty() => None,
        "eval" | "watch" => {
            Some(vec![operands().map(known).collect::<Option<Vec<_>>>()?.join(" ")])
        }
        _ if name == "trap" || has('c') && (is_shell || name == "flock") => {
            operands().map(known).collect()
        }
        // With no script to open, a shell runs its input.
        _ if is_shell || matches!(name, "source" | ".") => {
            let script = operands().next()?.literal()?;
            (!has('s') && !script.starts_with("/dev/")).then(Vec::new)
        }
        _ => Some(Vec::new()),
    }
}
