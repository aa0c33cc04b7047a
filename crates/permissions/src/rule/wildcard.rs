//! Wildcard matching, with nothing compiled and nothing allocated.

/// Matches a sequence against a pattern whose stars stand for any run of items.
///
/// Only the latest star is ever retried, so the time is at most the product of the two lengths.
pub(super) fn sequence<P, T>(
    mut pattern: P,
    mut items: T,
    is_star: impl Fn(&P::Item) -> bool,
    accepts: impl Fn(P::Item, T::Item) -> bool,
) -> bool
where
    P: Iterator + Clone,
    T: Iterator + Clone,
{
    let mut retry = None;
    loop {
        let token = pattern.next();
        if token.as_ref().is_some_and(&is_star) {
            retry = Some((pattern.clone(), items.clone()));
            continue;
        }
        let advanced = match (token, items.next()) {
            (None, None) => return true,
            (Some(token), Some(item)) => accepts(token, item),
            _ => false,
        };
        if !advanced {
            let Some((after_star, rest)) = &mut retry else { return false };
            if rest.next().is_none() {
                return false;
            }
            (pattern, items) = (after_star.clone(), rest.clone());
        }
    }
}

/// Matches text against a pattern in which `*` is any text and `\*` is a star.
pub(crate) fn text(pattern: &str, text: &str) -> bool {
    sequence(text_tokens(pattern), text.chars(), Option::is_none, |token, c| token == Some(c))
}

/// The characters of a [`text`] pattern, with `None` for each wildcard.
pub(super) fn text_tokens(pattern: &str) -> impl Iterator<Item = Option<char>> + Clone {
    let mut chars = pattern.chars().peekable();
    std::iter::from_fn(move || {
        Some(match chars.next()? {
            '*' => None,
            '\\' => chars.next_if_eq(&'*').or(Some('\\')),
            c => Some(c),
        })
    })
}

enum Token<'a> {
    Star,
    Any,
    Class(&'a str),
    Char(char),
}

/// Matches a file's name against a glob of `*`, `?`, `[a-z]` and backslash escapes.
pub(crate) fn name(glob: &str, name: &str, ignore_case: bool) -> bool {
    let accepts = |token: Token<'_>, c: char| {
        let is = |c| match token {
            Token::Star | Token::Any => true,
            Token::Class(class) => in_class(class, c),
            Token::Char(wanted) => wanted == c,
        };
        is(c) || ignore_case && c.to_lowercase().chain(c.to_uppercase()).any(is)
    };
    sequence(name_tokens(glob), name.chars(), |token| matches!(token, Token::Star), accepts)
}

fn name_tokens(glob: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut chars = glob.chars();
    std::iter::from_fn(move || {
        Some(match chars.next()? {
            '*' => Token::Star,
            '?' => Token::Any,
            '\\' => Token::Char(chars.next().unwrap_or('\\')),
            '[' if let Some((class, rest)) = chars.as_str().split_once(']') => {
                chars = rest.chars();
                Token::Class(class)
            }
            c => Token::Char(c),
        })
    })
}

fn in_class(class: &str, c: char) -> bool {
    let negated = class.strip_prefix(['!', '^']);
    let mut members = negated.unwrap_or(class).chars();
    let mut found = false;
    while let Some(low) = members.next() {
        let is_range = members.as_str().len() > 1 && members.as_str().starts_with('-');
        let high = if is_range { members.nth(1).unwrap_or(low) } else { low };
        found |= (low..=high).contains(&c);
    }
    found != negated.is_some()
}
