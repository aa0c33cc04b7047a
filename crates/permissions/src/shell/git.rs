//! The uses of git that only report.

use super::options::{Arguments, Syntax};
use super::programs::{Effect, Usage};
use super::wrappers::is_listed;

const REPORTS: &str = "blame describe diff log ls-files ls-tree merge-base rev-list rev-parse \
    shortlog show show-ref status";

/// Options that write a file, run a program, or read a file that is not an operand.
const UNSAFE: &str = "-OX --output --ext-diff --textconv --show-signature --help --exclude-from";

const LISTING: &str = "-a -r -v -vv -l --all --list --remotes --show-current --verbose";

pub(super) fn usage(words: &[String]) -> Usage {
    let words =
        if words.first().is_some_and(|word| word == "--no-pager") { &words[1..] } else { words };
    let Some((action, words)) = words.split_first() else { return Usage::of(Effect::Other) };
    match &**action {
        "branch" | "remote" | "tag" => {
            Usage::read_only_if(words.iter().all(|word| is_listed(LISTING, word))).reading(&["."])
        }
        "stash" => Usage::read_only_if(words == ["list"]).reading(&["."]),
        _ if is_listed(REPORTS, action) => {
            // No option is taken to have a value, so that no word escapes being seen as a file.
            let reading = if action == "blame" { "S" } else { "" };
            let given = Arguments::new(words, Syntax { valued: "", reading });
            // `HEAD:file` names a file too.
            let in_commits = Vec::from_iter(
                given.operands.iter().filter_map(|word| Some(word.split_once(':')?.1)),
            );
            Usage::read_only_if(!given.has(UNSAFE))
                .reading(&["."])
                .reading(&given.operands)
                .reading(&given.files)
                .reading(&in_commits)
        }
        _ => Usage::of(Effect::Other),
    }
}
