//! The hooks of settings, plugins and front matter: which are supported, and when each applies.

use std::path::Path;
use std::time::Duration;

use longrein_permissions::Call;
use longrein_protocol::JsonObject;
use longrein_protocol::hook::{self, HookEvent, Stop, SubagentStop};
use longrein_settings::HookPattern;
use longrein_settings::load;

use super::command::Command;
use super::{EVENTS, Hook};
use crate::agent::Scope;
use crate::error::{Error, Result};

/// Whether this hook event belongs to a feature that the engine refuses, such as `auto` mode. Claude
/// Code would not raise it in such a session either, so its hooks miss nothing.
pub fn lacks_occasion(event: &str) -> bool {
    matches!(
        event,
        hook::DirectoryAdded::NAME
            | hook::PermissionDenied::NAME
            | hook::Setup::NAME
            | hook::TeammateIdle::NAME
            | hook::WorktreeCreate::NAME
            | hook::WorktreeRemove::NAME
    )
}

/// Refuses a hook that would not run as it is written.
pub(crate) fn check(hook: &load::Hook) -> Result<()> {
    HookPattern::new(hook.matcher.as_deref()).map_err(Error::Invalid)?;
    let reason = match hook.event.as_str() {
        event if lacks_occasion(event) => return Ok(()),
        _ if hook.action.kind != "command" => {
            "hooks of the types `http`, `prompt`, `agent` and `mcp_tool` need the CLI engine"
        }
        _ if hook.action.async_rewake => "`asyncRewake` needs the CLI engine",
        event if EVENTS.contains(&event) => return Ok(()),
        hook::FileChanged::NAME => "a FileChanged hook needs the CLI engine",
        _ => "one is for an event that this engine does not raise",
    };
    tracing::error!(hook.event, hook.action.kind, "a hook is not supported");
    Err(Error::Unsupported { option: "hooks", reason })
}

/// Hooks that have passed [`check`]. With an `agent`, they are for that kind of agent alone.
pub(crate) fn configured(hooks: &[load::Hook], agent: Option<&str>) -> Vec<Hook> {
    let build = |hook: &load::Hook, event: &str| {
        Some(Hook {
            event: event.to_owned(),
            matcher: HookPattern::new(hook.matcher.as_deref()).ok()?,
            // A command keeps its own time, since running out of it need not block anything.
            timeout: Duration::MAX,
            blocks_on_failure: hook.action.on_failure.as_deref() == Some("block")
                && !matches!(event, Stop::NAME | SubagentStop::NAME | hook::TaskCompleted::NAME),
            handler: Box::new(Command { hook: hook.clone(), agent: agent.map(str::to_owned) }),
        })
    };
    let at_stop = hooks.iter().filter(|hook| agent.is_some() && hook.event == Stop::NAME);
    let at_stop = at_stop.filter_map(|hook| build(hook, SubagentStop::NAME));
    hooks.iter().filter_map(|hook| build(hook, &hook.event)).chain(at_stop).collect()
}

impl Command {
    /// Whether it is this hook's turn. Saying so uses up one that runs only once.
    pub(super) fn is_due(&self, input: &JsonObject, scope: &Scope) -> bool {
        let kind = input.get("agent_type").and_then(|kind| kind.as_str());
        let action = &self.hook.action;
        if self.agent.as_deref().is_some_and(|agent| kind != Some(agent))
            || action.condition.as_ref().is_some_and(|rule| !may_match(rule, input, scope))
        {
            return false;
        }
        let mut spent = scope.session.project.spent_hooks.lock();
        let is_fresh = !spent.contains(&self.hook);
        spent.extend((is_fresh && action.once).then(|| self.hook.clone()));
        is_fresh
    }
}

/// Whether the call that an event is about could be one that `rule` describes.
fn may_match(rule: &str, event: &JsonObject, scope: &Scope) -> bool {
    let (Some(tool), Some(input)) =
        (event.get("tool_name").and_then(|name| name.as_str()), event.get("tool_input"))
    else {
        return false;
    };
    let text = |fields: &[&str]| fields.iter().find_map(|field| input[field].as_str());
    let matches = |call: Call<'_>| scope.policy.may_match(rule, &call);
    if let Some(command) = text(&["command"]) {
        matches(Call::shell(tool, command, &scope.workspace.cwd()))
    } else if let Some(path) = text(&["file_path", "notebook_path", "path"]) {
        let written = scope.absolute(Path::new(path));
        let resolved = dunce::canonicalize(&written).unwrap_or_else(|_| written.clone());
        matches(Call::read(tool, &written, &resolved))
    } else if let Some(url) = text(&["url"]) {
        matches(Call::url(tool, url))
    } else {
        let subject = text(&["skill", "subagent_type"]);
        matches(subject.map_or(Call::tool(tool), |name| Call::subject(tool, name)))
    }
}
