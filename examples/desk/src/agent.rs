//! What the agent may do by itself, and what waits for a person.

use longrein::hook::PreToolUse;
use longrein::{Matcher, Options, PermissionMode, PreviewFormat, SystemPrompt};

/// These run unasked, inside the project.
const LOOKING: [&str; 3] = ["Read", "Glob", "Grep"];
/// There are no subagents, since their calls cannot be deferred.
const ACTING: [&str; 4] = ["Bash", "Edit", "Write", "AskUserQuestion"];

/// Adds the desk's rules to `options`.
pub(crate) fn supervised(options: Options) -> Options {
    options
        .system_prompt(SystemPrompt::preset())
        .tools(LOOKING.into_iter().chain(ACTING))
        .permission_mode(PermissionMode::Default)
        .question_preview_format(PreviewFormat::Markdown)
        .include_partial_messages(true)
        // A hook sees every call, whatever allow rules the settings files hold.
        .hook(Matcher::any(), async |event: PreToolUse| {
            let only_looks = LOOKING.contains(&event.tool_name.as_str());
            Ok(if only_looks { event.proceed() } else { event.defer() })
        })
        // What is left for this is looking where the rules do not allow it.
        .can_use_tool(async |request| {
            Ok(request.deny("Reading that needs approval. Use a command, which the user will see."))
        })
}
