//! What the engine itself says to the model.

mod instructions;

use std::path::Path;

use longrein_protocol::{PermissionMode, PromptBase, SessionConfig, SystemPrompt};

pub(crate) use self::instructions::Seen;
use crate::error::Result;
use crate::setup::read_text;

const PRESET: &str = include_str!("preset.md");

const PLAN_RULE: &str = "Plan mode is on: the user wants to approve a plan before anything \
    changes. Read and search freely, but do not edit files or run commands that change anything.";
const PLAN_STEPS: &str = "Study the code involved, and settle any open question with the user. \
    Then write a plan that names the files to change, the approach, and how to check the result.";
const PLAN_HANDOVER: &str = "Put the finished plan forward with ExitPlanMode, or as your answer if \
    you do not have that tool.";
pub(crate) const PLAN_OVER: &str = "Plan mode is off. You may make changes.";

/// The blocks of the main agent's system prompt. Blocks on the file system.
pub(crate) fn system(prompt: &SystemPrompt, cwd: &Path) -> Result<Vec<String>> {
    let mut blocks = match &prompt.base {
        PromptBase::Blocks(blocks) => blocks.clone(),
        PromptBase::File(file) => vec![read_text(&cwd.join(file))?],
        _ if prompt.exclude_dynamic_sections => vec![PRESET.to_owned()],
        _ => vec![PRESET.to_owned(), machine(cwd)],
    };
    blocks.retain(|block| block != SystemPrompt::DYNAMIC_BOUNDARY);
    blocks.extend(prompt.append.clone());
    Ok(blocks)
}

fn machine(cwd: &Path) -> String {
    format!("Working directory: {}\nOperating system: {}", cwd.display(), std::env::consts::OS)
}

/// Where and when the agent works.
pub(crate) fn surroundings(directories: &[std::path::PathBuf]) -> Option<String> {
    let (cwd, others) = directories.split_first()?;
    let date = jiff::Timestamp::now().strftime("%F");
    let others = others.iter().map(|dir| format!("\nAlso open to you: {}", dir.display()));
    Some(format!("{}{}\nDate (UTC): {date}", machine(cwd), others.collect::<String>()))
}

/// How to behave in `mode`, if it is one that needs explaining.
pub(crate) fn mode(mode: &PermissionMode, config: &SessionConfig) -> Option<String> {
    let steps = config.plan_mode_instructions.as_deref().unwrap_or(PLAN_STEPS);
    (*mode == PermissionMode::Plan).then(|| format!("{PLAN_RULE}\n\n{steps}\n\n{PLAN_HANDOVER}"))
}

/// Marks `text` as coming from the engine, and not from the user.
pub(crate) fn note(text: &str) -> String {
    format!("<session-note>\n{text}\n</session-note>")
}
