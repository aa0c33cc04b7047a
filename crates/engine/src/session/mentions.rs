//! The files that a prompt names with `@`.

use longrein_permissions::Verdict;
use longrein_protocol::{Content, ContentBlock};
use serde_json::json;

use crate::prompt;
use crate::tool::{CallContext, READ, Tool};
use crate::wire::{given_fields, into_blocks};

/// The most files that one prompt brings in with `@`.
const MAX_MENTIONS: usize = 32;

/// The files that `text` names with `@`. If the user chose them, only a deny rule stops one.
/// Otherwise each must be one that could be read without asking.
pub(crate) async fn read_mentions(call: &CallContext, text: &str, is_users: bool) -> Vec<Content> {
    let mut files = Vec::new();
    for path in mentions(text) {
        let input = given_fields(json!({ "file_path": path }));
        let Ok(read) = READ.prepare(&input, call).await else { continue };
        let judged = call.scope.describe(READ.name(), &read.access);
        match call.scope.policy.decide(&if is_users { judged.hook_allowed() } else { judged }) {
            Verdict::Allow(_) => {}
            Verdict::Ask(_) if is_users => {}
            _ => continue,
        }
        let output = read.run.await;
        if !output.is_error {
            let lead = prompt::note(&format!("The user attached {path}. Its contents follow."));
            let notes = output.context.iter().map(|text| ContentBlock::text(prompt::note(text)));
            let blocks = [ContentBlock::text(lead)].into_iter().chain(into_blocks(output.content));
            files.push(Content::Blocks(blocks.chain(notes).collect()));
        }
    }
    files
}

/// Each `@path` or `@"a path"` that begins a word, once.
fn mentions(text: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    for (at, _) in text.match_indices('@') {
        let (before, rest) = (&text[..at], &text[at + 1..]);
        if paths.len() == MAX_MENTIONS
            || !before.chars().next_back().is_none_or(char::is_whitespace)
        {
            continue;
        }
        let path = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest
                .split(char::is_whitespace)
                .next()
                .map(|word| word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])),
        };
        paths.extend(path.filter(|path| !path.is_empty() && !paths.contains(path)));
    }
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mention_begins_a_word() {
        let text = "@a.txt, me@example.com @ and @\"b c.txt\" or @a.txt?";
        assert_eq!(super::mentions(text), ["a.txt", "b c.txt"]);
    }
}
