//! A permission rule, ready to match.

mod path;
pub(crate) mod syntax;
mod text;
pub(crate) mod wildcard;

use std::hash::Hash;
use std::path::Path;

use longrein_protocol::{MatchedRule, PermissionBehavior, PermissionRule};

pub(crate) use self::path::PathPattern;
pub(crate) use self::text::{DomainPattern, TextPattern, canonical_host, host_of};
use crate::state::Places;
use crate::{Error, Reason};

pub(crate) const BASH: &str = "Bash";
pub(crate) const READ: &str = "Read";
pub(crate) const EDIT: &str = "Edit";
const MCP: &str = "mcp__";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Behavior {
    Allow,
    Ask,
    Deny,
}

impl TryFrom<&PermissionBehavior> for Behavior {
    type Error = Error;

    fn try_from(behavior: &PermissionBehavior) -> Result<Self, Error> {
        match behavior {
            PermissionBehavior::Allow => Ok(Self::Allow),
            PermissionBehavior::Ask => Ok(Self::Ask),
            PermissionBehavior::Deny => Ok(Self::Deny),
            other => Err(Error::Unsupported(format!("the permission behavior `{other}`"))),
        }
    }
}

/// Where a rule or a directory comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    User,
    Project,
    Local,
    Flag,
    Managed,
    Options,
    Session,
    Turn,
    Agent,
}

impl Source {
    fn wire_name(self) -> &'static str {
        match self {
            Self::User => "userSettings",
            Self::Project => "projectSettings",
            Self::Local => "localSettings",
            Self::Flag => "flagSettings",
            Self::Managed => "policySettings",
            Self::Options => "cliArg",
            Self::Session => "session",
            Self::Turn => "command",
            Self::Agent => "agent",
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub(crate) behavior: Behavior,
    pub(crate) source: Source,
    pub(crate) tool: Box<str>,
    pub(crate) content: Option<Box<str>>,
    pub(crate) pattern: Pattern,
}

#[derive(Debug, Clone)]
pub(crate) enum Pattern {
    /// Every call of the tool.
    Whole,
    Path(PathPattern),
    Domain(DomainPattern),
    Text(TextPattern),
}

impl Rule {
    pub(crate) fn new(
        rule: &PermissionRule,
        behavior: Behavior,
        source: Source,
        places: &Places,
    ) -> Result<Self, Error> {
        let (tool, content) = (current_name(&rule.tool_name), rule.rule_content.as_deref());
        let pattern = check_name(tool, behavior)
            .and_then(|()| Pattern::new(tool, content, behavior, places.root(source), places))
            .map_err(|reason| Error::Rule { rule: rule.to_string(), reason })?;
        Ok(Self { behavior, source, tool: tool.into(), content: content.map(Into::into), pattern })
    }

    /// The rules in lists of text, each of which may hold several.
    pub(crate) fn from_lists(
        lists: impl IntoIterator<Item: AsRef<str>>,
        behavior: Behavior,
        source: Source,
        places: &Places,
    ) -> Result<Vec<Self>, Error> {
        let mut rules = Vec::new();
        for list in lists {
            for text in syntax::split(list.as_ref()) {
                rules.push(Self::new(&syntax::parse(text)?, behavior, source, places)?);
            }
        }
        Ok(rules)
    }

    /// What two rules share if one repeats the other.
    pub(crate) fn identity(&self) -> impl Eq + Hash + use<> {
        (self.behavior, self.source, self.tool.clone(), self.content.clone())
    }

    /// Whether the rule is about `tool`: by its name, its MCP server's, or a wildcard.
    pub(crate) fn names(&self, tool: &str) -> bool {
        let is_server = self.tool.strip_prefix(MCP).is_some_and(|name| !name.contains("__"));
        wildcard::text(&self.tool, current_name(tool))
            || is_server && tool.strip_prefix(&*self.tool).is_some_and(|end| end.starts_with("__"))
    }

    /// Whether it matches every call of `tool`.
    pub(crate) fn covers(&self, tool: &str) -> bool {
        matches!(self.pattern, Pattern::Whole) && self.names(tool)
    }

    pub(crate) fn reason(&self) -> Reason {
        let mut matched = MatchedRule::default();
        matched.source = self.source.wire_name().to_owned();
        matched.tool_name = self.tool.to_string();
        matched.rule_content = self.content.as_deref().map(str::to_owned);
        Reason::Rule(Box::new(matched))
    }
}

impl Pattern {
    fn new(
        tool: &str,
        content: Option<&str>,
        behavior: Behavior,
        root: &Path,
        places: &Places,
    ) -> Result<Self, &'static str> {
        let Some(content) = content.map(str::trim).filter(|content| *content != "*") else {
            return Ok(Self::Whole);
        };
        match tool {
            _ if matches!(content, "" | ":*" | "!") => Err("its pattern is empty"),
            _ if tool.starts_with(MCP) => Err("a rule for an MCP tool takes no pattern"),
            READ | EDIT | "Write" | "NotebookEdit" | "Glob" | "Grep" => {
                PathPattern::new(content, behavior != Behavior::Allow, root, places).map(Self::Path)
            }
            "WebFetch" => DomainPattern::new(content).map(Self::Domain),
            "Skill" => Ok(Self::Text(TextPattern::new(content.trim_start_matches('/')))),
            _ => Ok(Self::Text(TextPattern::new(content))),
        }
    }
}

fn check_name(tool: &str, behavior: Behavior) -> Result<(), &'static str> {
    if tool.is_empty() || tool.contains(|c: char| c.is_whitespace() || "(),".contains(c)) {
        return Err("it does not start with a tool's name");
    }
    let server = tool.strip_prefix(MCP).and_then(|name| name.split_once("__"));
    if behavior == Behavior::Allow && server.map_or(tool, |(server, _)| server).contains('*') {
        return Err("an allow rule may use `*` in a name only after `mcp__server__`");
    }
    Ok(())
}

/// Some tools are also known by a former name.
fn current_name(tool: &str) -> &str {
    match tool {
        "Task" => "Agent",
        "KillShell" => "TaskStop",
        _ => tool,
    }
}
