//! Turns a word into the arguments that bash would pass.

use std::path::Path;

use super::word::{Kind, Word};
use crate::rule::wildcard;
use crate::state::Places;

/// Starts an argument whose value is not known. No real argument can hold it.
pub(super) const UNKNOWN: char = '\0';

/// Where it is unsure it gives more, never fewer. `None` if a glob uses up the `budget` of matches.
pub(super) fn expand(
    word: &Word,
    cwd: Option<&Path>,
    places: &Places,
    budget: &mut usize,
) -> Option<Vec<String>> {
    let text = match word.after_tilde() {
        Some(rest) => {
            places.home.as_deref().and_then(Path::to_str).map(|home| format!("{home}{rest}"))
        }
        None => Some(word.text.clone()),
    };
    match (text, word.kind, cwd) {
        (Some(text), Kind::Literal, _) => Some(vec![text]),
        (Some(text), Kind::Glob, Some(cwd)) => {
            let mut matches = glob(&text, cwd, places, budget)?;
            // Bash passes a glob that matches nothing as it is.
            if matches.is_empty() || text.contains('[') {
                matches.push(text);
            }
            Some(matches)
        }
        _ => Some(vec![format!("{UNKNOWN}{}", word.text)]),
    }
}

fn glob(pattern: &str, cwd: &Path, places: &Places, budget: &mut usize) -> Option<Vec<String>> {
    let mut paths = vec![String::new()];
    for part in pattern.split_inclusive('/') {
        if !part.contains(['*', '?', '[']) {
            paths.iter_mut().for_each(|path| path.push_str(part));
            continue;
        }
        let (part, slash) = part.strip_suffix('/').map_or((part, ""), |part| (part, "/"));
        // What a class or `?` matches depends on the locale, so each is read as a star.
        let widened =
            part.split_once('[').map_or(part.to_owned(), |(start, _)| format!("{start}*"));
        let ascii_glob = widened.replace('\\', "\\\\");
        let wide_glob = ascii_glob.replace('?', "*");
        let mut matches = Vec::new();
        for dir in &paths {
            let mut names = places.disk.list(&cwd.join(dir));
            // Before version 5.2, `.*` matches `..` too.
            names.push("..".into());
            names.sort_unstable();
            for name in names {
                let lossy = name.to_string_lossy();
                let glob = if lossy.is_ascii() { &ascii_glob } else { &wide_glob };
                let is_hidden = lossy.starts_with('.') && !part.starts_with('.');
                if !is_hidden && wildcard::name(glob, &lossy, false) {
                    *budget = budget.checked_sub(1)?;
                    matches.push(match name.to_str() {
                        Some(name) => format!("{dir}{name}{slash}"),
                        None => UNKNOWN.to_string(),
                    });
                }
            }
        }
        paths = matches;
    }
    Some(paths)
}
