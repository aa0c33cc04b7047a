//! What a subagent's definition takes away from its parent's rights.

use longrein_protocol::{AgentDefinition, PermissionMode};

use crate::Error;
use crate::call::{Call, Target};
use crate::rule::{Behavior, Pattern, Rule, Source, wildcard};
use crate::state::{self, Places};

#[derive(Debug)]
pub(crate) struct Limits {
    /// The only tools that it has, if its definition lists them.
    tools: Option<Vec<Rule>>,
    pub(crate) denials: Vec<Rule>,
    pub(crate) mode: Option<PermissionMode>,
}

impl Limits {
    pub(crate) fn new(agent: &AgentDefinition, places: &Places) -> Result<Self, Error> {
        // Read as deny rules are, since a list of tools may hold wildcards and grants nothing.
        let rules = |lists| Rule::from_lists(lists, Behavior::Deny, Source::Agent, places);
        agent.permission_mode.as_ref().map(state::check_supported).transpose()?;
        Ok(Self {
            tools: agent.tools.as_deref().map(rules).transpose()?,
            denials: rules(agent.disallowed_tools.as_deref().unwrap_or_default())?,
            mode: agent.permission_mode.clone(),
        })
    }

    pub(crate) fn lists(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|rule| rule.names(tool)))
    }

    /// Like [`lists`](Self::lists), but `Agent(a, b)` gives the tool for those subjects alone.
    pub(crate) fn permits(&self, call: &Call<'_>) -> bool {
        let permits = |rule: &Rule| match (&rule.pattern, &rule.content, call.target) {
            (Pattern::Text(_), Some(names), Target::Subject(subject)) => {
                names.split(',').any(|name| wildcard::text(name.trim(), subject))
            }
            _ => true,
        };
        let tools = self.tools.as_ref();
        tools.is_none_or(|tools| tools.iter().any(|rule| rule.names(call.tool) && permits(rule)))
    }
}
