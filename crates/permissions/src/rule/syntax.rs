//! Rules as text: `Tool` or `Tool(content)`.

use longrein_protocol::PermissionRule;

use crate::Error;

/// The rules in a list such as `Read, Bash(git diff *) Edit`.
pub(crate) fn split(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut escaped) = (0_usize, false);
    let separates = move |c: char| {
        match c {
            '(' if !escaped => depth += 1,
            ')' if !escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    list.split(separates).filter(|rule| !rule.is_empty())
}

pub(crate) fn parse(text: &str) -> Result<PermissionRule, Error> {
    let Some((tool, rest)) = text.trim().split_once('(') else {
        return Ok(PermissionRule::tool(text.trim()));
    };
    let unclosed = || Error::Rule { rule: text.to_owned(), reason: "it does not end with `)`" };
    let mut chars = rest.strip_suffix(')').ok_or_else(unclosed)?.chars().peekable();
    let mut content = String::with_capacity(rest.len());
    while let Some(c) = chars.next() {
        content.push(match c {
            '\\' if chars.peek().is_none() => return Err(unclosed()),
            '\\' => chars.next_if(|next| "()\\".contains(*next)).unwrap_or(c),
            _ => c,
        });
    }
    Ok(PermissionRule::tool(tool).matching(content))
}

/// The text that [`parse`] reads back as `rule`.
pub(crate) fn render(rule: &PermissionRule) -> String {
    let Some(content) = &rule.rule_content else { return rule.tool_name.clone() };
    format!("{}({})", rule.tool_name, escape(content, "()\\"))
}

/// Puts a backslash before each of the `special` characters.
pub(crate) fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
