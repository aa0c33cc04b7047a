//! A tool call, as far as permissions care.

use std::path::Path;

/// A tool call, described by what it touches.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Call<'a> {
    pub(crate) tool: &'a str,
    pub(crate) target: Target<'a>,
    pub(crate) need: Need,
    pub(crate) hook: Option<Hook<'a>>,
    pub(crate) sandboxed: bool,
    pub(crate) bypassable: bool,
    pub(crate) changing: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Target<'a> {
    Nothing,
    Subject(&'a str),
    File(File<'a>),
    Shell { command: &'a str, cwd: &'a Path },
    Url(&'a str),
}

/// One use of a file or directory.
#[derive(Debug, Clone, Copy)]
pub(crate) struct File<'a> {
    pub(crate) access: Access,
    pub(crate) written: &'a Path,
    pub(crate) resolved: &'a Path,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Nothing,
    Permission,
    Answer,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Hook<'a> {
    Allow,
    Ask(Option<&'a str>),
}

impl<'a> Call<'a> {
    /// A call that is known only by its tool's name, such as that of an MCP tool.
    pub fn tool(tool: &'a str) -> Self {
        Self::new(tool, Target::Nothing)
    }

    /// A call about one named thing, such as a kind of subagent or a skill.
    pub fn subject(tool: &'a str, subject: &'a str) -> Self {
        Self::new(tool, Target::Subject(subject))
    }

    /// A read of a file, or a search of a directory. Both paths are absolute, and `resolved` has no
    /// symbolic links in it.
    pub fn read(tool: &'a str, written: &'a Path, resolved: &'a Path) -> Self {
        Self::new(tool, Target::File(File { access: Access::Read, written, resolved }))
    }

    /// A change to a file, with paths as for [`read`](Self::read).
    pub fn write(tool: &'a str, written: &'a Path, resolved: &'a Path) -> Self {
        Self::new(tool, Target::File(File { access: Access::Write, written, resolved }))
    }

    /// A bash command that starts in the absolute directory `cwd`. `Bash` rules govern it, whatever
    /// its tool.
    pub fn shell(tool: &'a str, command: &'a str, cwd: &'a Path) -> Self {
        Self::new(tool, Target::Shell { command, cwd })
    }

    /// A request to a URL.
    pub fn url(tool: &'a str, url: &'a str) -> Self {
        Self::new(tool, Target::Url(url))
    }

    /// Lets the call run unless a rule or a hook objects. This is for tools such as `TodoWrite` and
    /// `Agent`, and for the engine's own files, such as plans and spilled output.
    pub fn harmless(self) -> Self {
        Self { need: Need::Nothing, ..self }
    }

    /// Marks a call that exists to get the host's answer, such as `AskUserQuestion` and
    /// `ExitPlanMode`. No mode, rule or hook answers in its place.
    pub fn interactive(self) -> Self {
        Self { need: Need::Answer, ..self }
    }

    /// Judges the call as in `default` mode, even under `bypassPermissions`.
    pub fn never_bypassed(self) -> Self {
        Self { bypassable: false, ..self }
    }

    /// Whether the call may change something, as that of an MCP tool not marked read-only may. Plan
    /// mode then treats it as it does an edit.
    pub fn changing(self, changing: bool) -> Self {
        Self { changing, ..self }
    }

    /// Notes that a `PreToolUse` hook allowed the call.
    pub fn hook_allowed(self) -> Self {
        Self { hook: Some(Hook::Allow), ..self }
    }

    /// Notes that a `PreToolUse` hook wants the host asked, and why.
    pub fn hook_asked(self, reason: Option<&'a str>) -> Self {
        Self { hook: Some(Hook::Ask(reason)), ..self }
    }

    /// Whether the command would run in the sandbox. The policy itself reads
    /// `autoAllowBashIfSandboxed`.
    pub fn sandboxed(self, sandboxed: bool) -> Self {
        Self { sandboxed, ..self }
    }

    fn new(tool: &'a str, target: Target<'a>) -> Self {
        Self {
            tool,
            target,
            need: Need::Permission,
            hook: None,
            sandboxed: false,
            bypassable: true,
            changing: false,
        }
    }
}
