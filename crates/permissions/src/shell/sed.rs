//! The uses of sed that only print or substitute. Its other commands can run programs and open files.

use super::options::Arguments;
use super::programs::{Effect, Usage};

pub(super) fn usage(given: &Arguments<'_>) -> Usage {
    let mut scripts = Vec::from_iter(given.values.iter().map(|(_, script)| *script));
    let mut files = &given.operands[..];
    if let Some((script, rest)) =
        files.split_first().filter(|_| !given.has("-ef --expression --file"))
    {
        scripts.push(script);
        files = rest;
    }
    // What follows `-i` in its word is a suffix for a backup, not more options.
    let is_simple = given.has_only("Eeinr")
        && given.ends_its_word('i')
        && scripts.iter().all(|script| is_simple(script));
    let in_place = given.has("-iI --in-place");
    let usage = Usage::of(match (is_simple, in_place) {
        (true, false) => Effect::ReadOnly,
        // BSD's `-i` takes the next word, which shifts the script.
        (true, true) if cfg!(target_os = "linux") => Effect::Edits,
        _ => Effect::Other,
    });
    let usage = usage.reading(&given.files);
    if in_place { usage.writing(files) } else { usage.reading(files) }
}

fn is_simple(script: &str) -> bool {
    let mut rest = Some(script);
    while let Some(script) = rest.filter(|script| !script.is_empty()) {
        rest = after_command(script)
            .and_then(|rest| rest.strip_prefix(';').or(rest.is_empty().then_some("")));
    }
    rest.is_some()
}

/// What follows one `p`, `d`, `q` or `s` command and its addresses.
fn after_command(script: &str) -> Option<&str> {
    let mut rest = after_address(script.trim_start_matches(' '))?;
    if let Some(second) = rest.strip_prefix(',') {
        rest = after_address(second)?;
    }
    if let Some(rest) = rest.strip_prefix(['p', 'd', 'q']) {
        return Some(rest);
    }
    let rest = rest.strip_prefix('s')?;
    let delimiter = rest.chars().next().filter(|c| "/|#,@".contains(*c))?;
    let replacement = after_regex(&rest[1..], delimiter)?;
    let flags = after_part(replacement, delimiter)?;
    Some(flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gipI".contains(c)))
}

fn after_address(script: &str) -> Option<&str> {
    match script.strip_prefix('/') {
        Some(regex) => after_regex(regex, '/'),
        None => Some(script.trim_start_matches(|c: char| c.is_ascii_digit() || c == '$')),
    }
}

/// A delimiter within brackets ends a regex for some seds and not for others, so none may be open.
fn after_regex(script: &str, delimiter: char) -> Option<&str> {
    let rest = after_part(script, delimiter)?;
    let regex = &script[..script.len() - rest.len()];
    let is_closed = |class: &str| class.trim_start_matches('^').find(']').is_some_and(|at| at > 0);
    regex.split('[').skip(1).all(is_closed).then_some(rest)
}

fn after_part(script: &str, delimiter: char) -> Option<&str> {
    let mut chars = script.chars();
    loop {
        match chars.next().filter(|c| *c != '\n')? {
            '\\' => _ = chars.next()?,
            c if c == delimiter => return Some(chars.as_str()),
            _ => {}
        }
    }
}
