//! Shortens a prompt to the line that stands for its session in a list.

/// The length of a line, in UTF-16 units as Claude Code counts it.
const LONGEST: usize = 200;

pub(crate) enum Headline {
    /// What the user wrote.
    Prompt(String),
    /// The name of a slash command, which serves only if no prompt follows.
    Command(String),
}

/// `None` for text that the engine or an editor put in the user's mouth.
pub(crate) fn headline(text: &str) -> Option<Headline> {
    let text = text.trim();
    if let Some(name) = element(text, "command-name") {
        return Some(Headline::Command(name.into()));
    }
    if let Some(command) = element(text, "bash-input") {
        return Some(Headline::Prompt(shorten(&format!("! {}", command.trim()))));
    }
    let is_markup = text.strip_prefix('<').is_some_and(|tag| {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        tag.starts_with(|c: char| c.is_ascii_lowercase())
            && tag.trim_start_matches(is_name).starts_with(|c: char| c == '>' || c.is_whitespace())
    });
    let is_generated = is_markup || text.starts_with("[Request interrupted by user");
    (!text.is_empty() && !is_generated).then(|| Headline::Prompt(shorten(text)))
}

fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0)
}

fn shorten(text: &str) -> String {
    let mut units = 0;
    let cut = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > LONGEST
    });
    let line = match cut {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    };
    line.replace('\n', " ")
}
