//! Judges reads and writes, whether a file tool or a shell command makes them.

use std::path::Path;

use longrein_protocol::PermissionMode;
use path_clean::clean;

use crate::call::{Access, Call, File, Need};
use crate::decide::{Case, Judge};
use crate::protected::has_protected_name;
use crate::rule::{Behavior, EDIT, PathPattern, Pattern, READ, Rule};
use crate::{Ask, Reason, suggest};

impl File<'_> {
    pub(crate) fn is_write(self) -> bool {
        self.access == Access::Write
    }
}

impl<'a> Judge<'a> {
    /// The path rules with `behavior` that govern an `access` by `tool`.
    pub(crate) fn path_rules(
        self,
        behavior: Behavior,
        tool: &str,
        access: Access,
    ) -> impl Iterator<Item = (&'a Rule, &'a PathPattern)> + Clone {
        self.rules(behavior).filter_map(move |rule| {
            let Pattern::Path(pattern) = &rule.pattern else { return None };
            let governs = match (&*rule.tool, access) {
                (READ, Access::Read) | (EDIT, Access::Write) => true,
                // What may not be read may not be changed, and what may be changed may be read.
                (READ, Access::Write) => behavior == Behavior::Deny,
                (EDIT, Access::Read) => behavior == Behavior::Allow,
                (other, _) => other == tool && behavior != Behavior::Allow,
            };
            governs.then_some((rule, pattern))
        })
    }

    /// An allow rule must match where a path leads. Any other may also match how it is written.
    pub(crate) fn path_rule(
        self,
        behavior: Behavior,
        tool: &str,
        file: File<'_>,
    ) -> Option<&'a Rule> {
        let matching = |path: &Path| {
            let rules = self.path_rules(behavior, tool, file.access);
            let mut matches = rules.filter(|(_, pattern)| pattern.matches(path));
            while let Some((rule, pattern)) = matches.next() {
                let excepts = |(later, pattern): (&Rule, &PathPattern)| {
                    pattern.negated && later.source == rule.source && later.tool == rule.tool
                };
                if !pattern.negated && !matches.clone().any(excepts) {
                    return Some(rule);
                }
            }
            None
        };
        let also_as_written = behavior != Behavior::Allow && file.written != file.resolved;
        matching(file.resolved)
            .or_else(|| also_as_written.then(|| matching(&clean(file.written)))?)
    }

    pub(crate) fn is_inside(self, resolved: &Path) -> bool {
        self.state.working_directories().any(|dir| resolved.starts_with(dir))
    }

    pub(crate) fn is_protected(self, file: File<'_>) -> bool {
        let places = &self.state.places;
        let config_dir = places.config_dir.as_deref();
        let is_protected = |path: &Path| {
            let in_config = config_dir.filter(|dir| path.starts_with(dir));
            // The session may itself be in such a directory, as a worktree under `.claude` is.
            match path.strip_prefix(&places.cwd) {
                Ok(rest) => {
                    has_protected_name(rest)
                        || in_config.is_some_and(|dir| dir.starts_with(&places.cwd))
                }
                Err(_) => has_protected_name(path) || in_config.is_some(),
            }
        };
        file.is_write() && (is_protected(file.resolved) || is_protected(&clean(file.written)))
    }

    /// Why the mode or a path rule permits this use of a file, or why not.
    pub(crate) fn file_permission(self, file: File<'_>) -> Result<Reason, Reason> {
        let inside = self.is_inside(file.resolved);
        match (file.access, self.mode) {
            (Access::Read, _) if inside => Ok(Reason::Harmless),
            (Access::Write, PermissionMode::AcceptEdits) if inside => Ok(self.by_mode()),
            (Access::Write, PermissionMode::Plan) => Err(self.by_mode()),
            _ => match self.path_rule(Behavior::Allow, "", file) {
                Some(rule) => Ok(rule.reason()),
                None if inside => Err(Reason::NoRule),
                None => Err(Reason::Outside(file.resolved.to_owned())),
            },
        }
    }

    pub(crate) fn file_case(self, call: &Call<'a>, file: File<'a>) -> impl Case + use<'a> {
        FileCall { judge: self, call: *call, file }
    }
}

struct FileCall<'a> {
    judge: Judge<'a>,
    call: Call<'a>,
    file: File<'a>,
}

impl FileCall<'_> {
    /// What settings refuse in every mode.
    fn locked_out(&self) -> Option<Reason> {
        let (Self { judge, file, .. }, locks) = (self, self.judge.state.locks);
        let locked = if file.is_write() { locks.no_writes_outside } else { locks.no_reads_outside };
        if !locked || self.call.need == Need::Nothing {
            return None;
        }
        if !judge.is_inside(file.resolved) {
            return Some(Reason::Outside(file.resolved.to_owned()));
        }
        // Settings could lift the lock for the next session.
        let is_settings = ["settings.json", "settings.local.json"]
            .iter()
            .any(|name| file.resolved.ends_with(name));
        (is_settings && judge.is_protected(*file)).then(|| Reason::Protected(file.resolved.into()))
    }

    fn ask(&self, reason: Reason) -> Ask {
        let File { written, resolved, .. } = self.file;
        let mut suggestions = Vec::new();
        if self.file.is_write() {
            suggestions.extend(suggest::accept_edits(self.judge.mode));
        }
        if let Reason::Outside(_) = reason {
            let is_search = matches!(self.call.tool, "Glob" | "Grep");
            let dir = resolved.parent().filter(|_| !is_search).unwrap_or(resolved);
            suggestions.extend(suggest::directory(self.file.access, dir));
        }
        let blocked_path = (clean(written) != resolved).then(|| resolved.to_owned());
        Ask { reason, blocked_path, suggestions }
    }
}

impl Case for FileCall<'_> {
    fn restriction(&self, behavior: Behavior) -> Option<Reason> {
        let rule = self.judge.path_rule(behavior, self.call.tool, self.file).map(Rule::reason);
        rule.or_else(|| self.locked_out())
    }

    fn protected(&self) -> Option<Ask> {
        let protected = self.judge.is_protected(self.file);
        protected.then(|| self.ask(Reason::Protected(self.file.resolved.to_owned())))
    }

    fn permission(&self) -> Result<Reason, Ask> {
        self.judge.file_permission(self.file).map_err(|reason| self.ask(reason))
    }
}
