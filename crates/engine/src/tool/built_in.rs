//! Which of the built-in tools a session has.

use std::sync::{Arc, LazyLock};

use longrein_protocol::{Selection, SessionConfig};

use super::workspace::WorkspaceTool;
use super::{STRUCTURED_OUTPUT, Tool, fetch, output, plan, question, search};
use crate::error::{Error, Result};
use crate::subagent::{AGENT, AGENT_ALIAS, agent_tool};
use crate::{checklist, mcp, project, tasks};

/// Made once, so that sessions share their definitions.
static SHARED: LazyLock<Vec<Arc<dyn Tool>>> = LazyLock::new(|| {
    use longrein_tools::Tool::{Bash, Edit, Glob, Grep, NotebookEdit, Read, Write};
    let kinds = [Bash, Edit, Glob, Grep, NotebookEdit, Read, Write];
    let mut tools = Vec::from(kinds.map(WorkspaceTool::new).map(share));
    tools.push(share(question::tool(None)));
    tools.extend(plan::both().map(share));
    tools.extend([share(project::skill_tool()), share(fetch::tool()), share(search::tool())]);
    tools.extend([share(agent_tool()), share(tasks::monitor_tool()), share(tasks::stop_tool())]);
    tools.extend(checklist::tools().map(share));
    tools.extend(mcp::resource_tools().map(share));
    tools
});

fn share(tool: impl Tool + 'static) -> Arc<dyn Tool> {
    Arc::new(tool)
}

/// The built-in tools that `config` selects.
pub(crate) fn built_in(config: &SessionConfig) -> Result<Vec<Arc<dyn Tool>>> {
    let mut tools = SHARED.clone();
    if let Some(format) = &config.question_preview_format
        && let Some(slot) = tools.iter_mut().find(|tool| tool.name() == question::NAME)
    {
        *slot = share(question::tool(Some(format)));
    }
    if let Some(Selection::Only(names)) = &config.tools {
        let current = |name: &String| if name == AGENT_ALIAS { AGENT.into() } else { name.clone() };
        let names: Vec<_> = names.iter().map(current).collect();
        let is_known = |name: &String| {
            name == STRUCTURED_OUTPUT
                || name.starts_with("mcp__")
                || tools.iter().any(|tool| tool.name() == name)
        };
        if let Some(name) = names.iter().find(|name| !is_known(name)) {
            let value = format!("the tool {name:?}");
            return Err(Error::UnsupportedValue { option: "tools", value });
        }
        tools.retain(|tool| names.iter().any(|name| name == tool.name()));
    }
    if let Some(schema) = &config.output_schema {
        tools.push(Arc::new(output::StructuredOutput::new(schema)?));
    }
    Ok(tools)
}
