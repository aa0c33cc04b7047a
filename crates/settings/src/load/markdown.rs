//! What in an instruction file is a comment or an import. Code is neither.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// The text less its block comments, and the paths that it imports.
pub(super) fn digest(text: &str) -> (String, Vec<String>) {
    if !text.contains('@') && !text.contains("<!--") {
        return (text.trim().to_owned(), Vec::new());
    }
    let (mut kept, mut kept_to) = (String::new(), 0);
    let (mut prose, mut in_code) = (Vec::<Range<usize>>::new(), false);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::HtmlBlock)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                kept.push_str(&text[kept_to..range.start]);
                kept_to = range.end;
                kept.push_str(&without_comments(&text[range]));
            }
            // The parser breaks a run of text at each character that could have been markup.
            Event::Text(_) if !in_code => match prose.last_mut() {
                Some(last) if matches!(&text[last.end..range.start], "" | "\\") => {
                    last.end = range.end;
                }
                _ => prose.push(range),
            },
            _ => {}
        }
    }
    kept.push_str(&text[kept_to..]);
    (kept.trim().to_owned(), prose.into_iter().flat_map(|range| imports(&text[range])).collect())
}

fn without_comments(mut html: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = html.split_once("<!--")
        && let Some((_, after)) = rest.split_once("-->")
    {
        kept.push_str(before);
        html = after;
    }
    kept + html
}

/// Each `@path` that begins a word. A backslash keeps a space in it.
fn imports(prose: &str) -> Vec<String> {
    let prose = prose.replace("\\ ", "\0");
    let words =
        prose.split_whitespace().filter_map(|word| word.strip_prefix('@')?.split('#').next());
    let paths = words.map(|path| path.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']));
    paths.filter(|path| !path.is_empty()).map(|path| path.replace('\0', " ")).collect()
}
