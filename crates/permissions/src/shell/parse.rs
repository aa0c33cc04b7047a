//! Finds the simple commands in a script.
//!
//! The grammar is more forgiving than bash about blanks, line ends and backslashes. So each word is
//! read again by [`Word`], and the text between nodes is checked: if either disagrees with the
//! tree, the script counts as unreadable.

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::word::{Kind, Word};
use crate::call::Access;
use crate::{MAX_BARS, MAX_COMMAND_BYTES, MAX_COMMANDS, MAX_NESTING};

/// The parser reports progress about every hundred steps. Error recovery can take far more steps
/// than any valid script within the other limits.
const MAX_PARSER_REPORTS: usize = 10_000;

/// Why less is known about a script than its list of commands suggests, from mild to grave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flaw {
    /// Every command was found, but the syntax is beyond what a rule may approve.
    Elaborate,
    /// It may run commands that were not found.
    Unreadable,
    /// It is past a limit.
    TooLarge,
}

impl Flaw {
    pub(super) fn cause(self) -> &'static str {
        match self {
            Self::Elaborate => "it is more than literal commands in lists and pipelines",
            Self::Unreadable => "what it would run cannot be told from its text",
            Self::TooLarge => "it is too long, too deeply nested, or names too many files",
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Script {
    /// In the order written, from any depth.
    pub(super) commands: Vec<Command>,
    pub(super) flaw: Option<Flaw>,
    /// Whether a command can run after an earlier one has failed.
    pub(super) survives_failure: bool,
}

#[derive(Debug, Default)]
pub(super) struct Command {
    /// Assignments, the program and its arguments.
    pub(super) words: Vec<Word>,
    pub(super) redirects: Vec<(Access, Word)>,
    pub(super) piped: bool,
}

pub(super) fn parse(source: &str) -> Script {
    // A long pipeline that ends in an error takes the parser quadratic time, with no reports.
    let fits = source.len() <= MAX_COMMAND_BYTES && source.matches('|').count() <= MAX_BARS;
    let Some(tree) = fits.then(|| tree(source)).flatten() else {
        return Script { flaw: Some(Flaw::TooLarge), ..Script::default() };
    };
    let root = tree.root_node();
    let mut walk = Walk { source, script: Script::default(), last: None, depth: 0, nesting: 0 };
    let margins = [walk.slice(0, root.start_byte()), walk.slice(root.end_byte(), source.len())];
    let has_controls = source.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
    if root.has_error() || has_controls || !margins.into_iter().all(is_blank) {
        walk.flag(Flaw::Unreadable);
    }
    walk.visit(root);
    if walk.script.commands.len() > MAX_COMMANDS {
        walk.flag(Flaw::TooLarge);
    }
    walk.script
}

fn tree(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut reports = 0..MAX_PARSER_REPORTS;
    let mut progress = |_: &ParseState| {
        reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options))
}

struct Walk<'a> {
    source: &'a str,
    script: Script,
    /// The command that a redirect after this point belongs to.
    last: Option<usize>,
    depth: usize,
    nesting: usize,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: Node<'_>) {
        let kind = node.kind();
        let nests = kind.ends_with("_substitution")
            || matches!(kind, "subshell" | "compound_statement" | "do_group" | "if_statement");
        self.depth += 1;
        self.nesting += usize::from(nests);
        // A list is one level deeper for each command in it.
        let too_deep = self.nesting > MAX_NESTING || self.depth > MAX_COMMANDS + MAX_NESTING;
        if too_deep || self.script.commands.len() > MAX_COMMANDS {
            self.flag(Flaw::TooLarge);
        } else {
            self.dispatch(node);
        }
        self.depth -= 1;
        self.nesting -= usize::from(nests);
    }

    fn dispatch(&mut self, node: Node<'_>) {
        match node.kind() {
            "program" | "list" | "pipeline" | "redirected_statement" => {
                let first = self.script.commands.len();
                self.last = None;
                self.check_spacing(node);
                self.visit_children(node);
                match node.kind() {
                    "program" => self.script.survives_failure |= node.named_child_count() > 1,
                    "pipeline" => {
                        self.script.commands[first..].iter_mut().for_each(|one| one.piped = true);
                    }
                    _ => {}
                }
            }
            "command" => self.command(node),
            "declaration_command" | "unset_command" => {
                self.flag(Flaw::Elaborate);
                self.command(node);
            }
            "file_redirect" => self.redirect(node),
            "heredoc_redirect" => self.heredoc(node),
            "&&" | "|" | "|&" | ";" => {}
            "||" => self.script.survives_failure = true,
            "comment" => {
                let before = self.slice(0, node.start_byte());
                let is_comment = before.is_empty() || before.ends_with([' ', '\t', '\n', ';']);
                if !is_comment {
                    self.flag(Flaw::Unreadable);
                } else if self.depth > 2 {
                    // Inside a statement, the grammar may read on past the end of the line.
                    self.flag(Flaw::Elaborate);
                }
            }
            kind => {
                let text = self.text(node);
                let is_leaf = node.is_named() && node.child_count() == 0;
                let hides_commands = match kind {
                    "command_substitution" => text.starts_with('`') && text.contains('\\'),
                    "word" if text.contains('\n') => true,
                    // The grammar and bash disagree on where quotes and braces end in these.
                    "expansion" if text.contains(['\\', '\'', '\n', '(', '`']) => true,
                    // The grammar reads `$ a` as a variable, and bash as two words.
                    _ if text.starts_with('$') && text[1..].starts_with([' ', '\t', '\n']) => true,
                    _ => is_leaf && has_substitution(text),
                };
                self.flag(if hides_commands { Flaw::Unreadable } else { Flaw::Elaborate });
                let outer = self.last.filter(|_| kind == "herestring_redirect");
                self.visit_children(node);
                self.last = outer;
            }
        }
    }

    fn visit_children(&mut self, node: Node<'_>) {
        node.children(&mut node.walk()).for_each(|child| self.visit(child));
    }

    fn command(&mut self, node: Node<'_>) {
        self.check_spacing(node);
        self.last = None;
        let index = self.current();
        for child in node.children(&mut node.walk()) {
            if child.kind().ends_with("_redirect") || matches!(child.kind(), "subshell" | "comment")
            {
                self.visit(child);
            } else {
                self.argument(index, child);
            }
            self.last = Some(index);
        }
    }

    fn redirect(&mut self, node: Node<'_>) {
        self.check_spacing(node);
        let index = self.current();
        let mut operator = None;
        for child in node.children(&mut node.walk()) {
            match child.kind() {
                "file_descriptor" if is_number(self.text(child)) => {}
                ">&-" | "<&-" => {}
                kind @ ("<" | ">" | ">>" | ">|" | "&>" | "&>>" | "<&" | ">&") => {
                    operator = Some(kind.to_owned());
                }
                "file_descriptor" => self.flag(Flaw::Unreadable),
                // The grammar takes the arguments after a redirect for more of its targets.
                _ => match operator.take() {
                    None => self.argument(index, child),
                    Some(operator) if operator.ends_with('&') && is_number(self.text(child)) => {}
                    Some(operator) => {
                        let reads = operator.starts_with('<');
                        let access = if reads { Access::Read } else { Access::Write };
                        let target = self.word(child);
                        // Bash expands the target of `>&` a second time.
                        if operator.ends_with('&') {
                            self.flag(Flaw::Unreadable);
                        }
                        self.script.commands[index].redirects.push((access, target));
                    }
                },
            }
        }
        self.last = Some(index);
    }

    fn heredoc(&mut self, node: Node<'_>) {
        self.flag(Flaw::Elaborate);
        let index = self.current();
        let mut cursor = node.walk();
        let arguments = Vec::from_iter(node.children_by_field_name("argument", &mut cursor));
        let mut is_quoted = false;
        for child in node.children(&mut cursor) {
            self.last = Some(index);
            match child.kind() {
                "heredoc_start" => is_quoted = self.text(child).contains(['\'', '"', '\\']),
                "heredoc_body" if is_quoted => {}
                "heredoc_body" if has_substitution(self.text(child)) => {
                    self.flag(Flaw::Unreadable);
                    self.visit(child);
                }
                _ if arguments.contains(&child) => self.argument(index, child),
                _ => self.visit(child),
            }
        }
    }

    fn argument(&mut self, command: usize, node: Node<'_>) {
        let word = self.word(node);
        self.script.commands[command].words.push(word);
    }

    fn word(&mut self, node: Node<'_>) -> Word {
        let word = Word::read(self.text(node)).unwrap_or_else(|| {
            self.flag(Flaw::Unreadable);
            Word::unknown()
        });
        if word.kind == Kind::Dynamic {
            self.visit(node);
            // Bash joins continued lines first, and so can find a `$(` that the grammar does not.
            self.flag(if word.raw.contains("\\\n") { Flaw::Unreadable } else { Flaw::Elaborate });
        }
        word
    }

    fn current(&mut self) -> usize {
        *self.last.get_or_insert_with(|| {
            self.script.commands.push(Command::default());
            self.script.commands.len() - 1
        })
    }

    /// Checks that bash would also divide the text where the children of `node` meet.
    fn check_spacing(&mut self, node: Node<'_>) {
        let mut end = node.start_byte();
        let mut previous = None;
        for child in node.children(&mut node.walk()) {
            let gap = self.slice(end, child.start_byte());
            if !is_blank(gap) || previous.is_some_and(|left| !self.divides(node, left, gap, child))
            {
                self.flag(Flaw::Unreadable);
            }
            (end, previous) = (child.end_byte(), Some(child));
        }
        if !is_blank(self.slice(end, node.end_byte())) {
            self.flag(Flaw::Unreadable);
        }
    }

    fn divides(&self, parent: Node<'_>, left: Node<'_>, gap: &str, right: Node<'_>) -> bool {
        let ends_line =
            gap.split_inclusive('\n').any(|l| l.ends_with('\n') && !l.ends_with("\\\n"));
        let after_operator = !left.is_named();
        match parent.kind() {
            _ if left.kind() == "comment" || right.kind() == "comment" => true,
            "program" => ends_line == right.is_named() || after_operator,
            "list" | "pipeline" => !ends_line || after_operator,
            _ if left.kind() == "file_descriptor" => gap.is_empty(),
            _ if !gap.is_empty() => !ends_line,
            _ => {
                // In `2>f` and `{fd}>f`, what touches the operator is no argument.
                let word = self.text(left).rsplit([' ', '\t', '\n']).next().unwrap_or_default();
                let is_descriptor = is_number(word) || word.ends_with('}');
                after_operator || self.text(right).starts_with(['<', '>', '&']) && !is_descriptor
            }
        }
    }

    fn flag(&mut self, flaw: Flaw) {
        self.script.flaw = self.script.flaw.max(Some(flaw));
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        self.slice(node.start_byte(), node.end_byte())
    }

    /// A range that is not in the source gives text that is neither a blank nor a word.
    fn slice(&self, start: usize, end: usize) -> &'a str {
        self.source.get(start..end).unwrap_or(";")
    }
}

/// A continued line counts only after a blank: elsewhere it joins two halves of a word.
fn is_blank(gap: &str) -> bool {
    gap.split(" \\\n").all(|part| part.chars().all(|c| matches!(c, ' ' | '\t' | '\n')))
}

pub(super) fn has_substitution(text: &str) -> bool {
    let text = text.replace("\\\n", "");
    ["`", "$(", "<(", ">("].iter().any(|opening| text.contains(opening))
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
