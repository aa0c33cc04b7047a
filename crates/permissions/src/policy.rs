//! The handle that an engine holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longrein_protocol::{AgentDefinition, Destination, PermissionMode, PermissionUpdate};
use parking_lot::RwLock;

use crate::call::{Access, File, Target};
use crate::decide::Judge;
use crate::rule::{Behavior, EDIT, Pattern, READ, Rule, Source, canonical_host, syntax};
use crate::state::{Locks, State};
use crate::subagent::Limits;
use crate::{Call, Error, Reason, Setup, Verdict, save};

/// A session's permissions, as one agent has them.
///
/// Clones and [subagents](Self::subagent) share the session's state, so a change made through one
/// holds for all from their next decision on.
#[derive(Debug, Clone)]
pub struct Policy {
    state: Arc<RwLock<Arc<State>>>,
    /// One for each definition that binds this agent or an agent above it.
    limits: Vec<Arc<Limits>>,
    is_subagent: bool,
}

impl Policy {
    /// The main agent's policy.
    ///
    /// # Errors
    ///
    /// A rule that cannot be parsed, a mode that is unsupported or not available, or a directory
    /// that cannot be resolved.
    pub fn new(setup: Setup<'_>) -> Result<Self, Error> {
        let state = Arc::new(RwLock::new(Arc::new(setup.build()?)));
        Ok(Self { state, limits: Vec::new(), is_subagent: false })
    }

    /// The policy of a subagent that this agent starts. Its `tools`, `disallowed_tools` and
    /// `permission_mode` can only take rights away: each call must also pass as the parent's would.
    ///
    /// # Errors
    ///
    /// A rule that cannot be parsed, or an unsupported mode.
    pub fn subagent(&self, agent: &AgentDefinition) -> Result<Self, Error> {
        Ok(Self { is_subagent: true, ..self.narrowed(agent)? })
    }

    /// This agent's own policy, less what a definition takes away.
    ///
    /// # Errors
    ///
    /// As for [`subagent`](Self::subagent).
    pub fn narrowed(&self, agent: &AgentDefinition) -> Result<Self, Error> {
        let mut narrowed = self.clone();
        narrowed.limits.push(Arc::new(Limits::new(agent, &self.state().places)?));
        Ok(narrowed)
    }

    /// Whether `call` may run.
    pub fn decide(&self, call: &Call<'_>) -> Verdict {
        if !self.limits.iter().all(|limits| limits.permits(call)) {
            return Verdict::Deny(Reason::NotGiven);
        }
        let state = self.state();
        let judge = Judge::new(&state, &self.limits);
        let modes = self.limits.iter().filter_map(|limits| limits.mode.as_ref());
        modes.fold(judge.decide(call), |verdict, mode| {
            verdict.stricter(Judge { mode, ..judge }.decide(call))
        })
    }

    /// Whether the model gets `tool` at all. A deny rule with no pattern removes it, and so does a
    /// subagent's list of tools.
    pub fn offers(&self, tool: &str) -> bool {
        let state = self.state();
        self.limits.iter().all(|limits| limits.lists(tool))
            && !Judge::new(&state, &self.limits).rules(Behavior::Deny).any(|rule| rule.covers(tool))
    }

    /// A test for the absolute paths that Grep and Glob must leave out: those that a `Read` rule
    /// denies. It keeps the rules as they are now, and does not resolve links.
    pub fn hidden(&self) -> impl Fn(&Path) -> bool + Clone + Send + Sync + use<> {
        let (state, limits) = (self.state(), self.limits.clone());
        move |path| {
            let file = File { access: Access::Read, written: path, resolved: path };
            Judge::new(&state, &limits).path_rule(Behavior::Deny, READ, file).is_some()
        }
    }

    /// Whether an `Edit` or `Read` rule denies changing this absolute path. Links are not resolved.
    pub fn locks(&self, path: &Path) -> bool {
        let file = File { access: Access::Write, written: path, resolved: path };
        Judge::new(&self.state(), &self.limits).path_rule(Behavior::Deny, EDIT, file).is_some()
    }

    /// Where the paths that such rules deny can be found: each directory or file, with the depth to
    /// search it to, if that is bounded.
    pub fn denied_areas(&self) -> Vec<(PathBuf, Option<usize>)> {
        let (state, working) = (self.state(), self.working_directories());
        let rules =
            Judge::new(&state, &self.limits).path_rules(Behavior::Deny, EDIT, Access::Write);
        let mut areas = Vec::from_iter(rules.flat_map(|(_, pattern)| pattern.areas(&working)));
        areas.sort();
        areas.dedup();
        areas
    }

    /// Whether an allow rule names `host` itself, with no wildcard, as a private address needs.
    pub fn names_host(&self, host: &str) -> bool {
        let Some(host) = canonical_host(host) else { return false };
        let names = |rule: &Rule| matches!(&rule.pattern, Pattern::Domain(name) if name.is(&host));
        Judge::new(&self.state(), &[]).rules(Behavior::Allow).any(names)
    }

    /// The session's mode.
    pub fn mode(&self) -> PermissionMode {
        self.state().mode.clone()
    }

    /// The working directories, `cwd` first, with their links resolved.
    pub fn working_directories(&self) -> Vec<PathBuf> {
        self.state().working_directories().map(Path::to_owned).collect()
    }

    /// Whether settings forbid asking the host. An ask that no hook answers is then a denial.
    pub fn never_prompts(&self) -> bool {
        self.state().locks.no_prompts
    }

    /// Changes the session's mode.
    ///
    /// # Errors
    ///
    /// A mode that is unsupported, such as `auto`, or not available.
    pub fn set_mode(&self, mode: PermissionMode) -> Result<(), Error> {
        self.change(|state| state.set_mode(mode))
    }

    /// Replaces all that came from settings with what `setup` has. The mode, the options' rules and
    /// what the host has added are left alone.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new). Nothing is changed then.
    pub fn reload(&self, setup: Setup<'_>) -> Result<(), Error> {
        use Source::{Flag, Local, Managed, Project, User};
        let is_layer = |source: &Source| matches!(source, User | Project | Local | Flag | Managed);
        self.change(|state| {
            let mut fresh = setup.build_on(state.locks, Some(PermissionMode::Default))?;
            fresh.rules.retain(|rule| is_layer(&rule.source));
            fresh.rules.extend(state.rules.drain(..).filter(|rule| !is_layer(&rule.source)));
            fresh.directories.retain(|(source, _)| is_layer(source));
            fresh.directories.extend(state.directories.drain(..).filter(|(by, _)| !is_layer(by)));
            if !fresh.locks.no_bypass || state.mode != PermissionMode::BypassPermissions {
                fresh.mode = state.mode.clone();
            }
            *state = fresh;
            Ok(())
        })
    }

    /// Whether `call` could be one that `rule` describes, as the `if` of a hook asks. A call or a
    /// rule that cannot be understood could.
    pub fn may_match(&self, rule: &str, call: &Call<'_>) -> bool {
        let Ok(mut rule) = syntax::parse(rule) else { return true };
        let mut call = *call;
        if rule.rule_content.is_some() {
            let is_change =
                rule.tool_name == "Edit" && matches!(call.tool, "Write" | "NotebookEdit");
            if rule.tool_name != call.tool && !is_change {
                return false;
            }
            if let Target::File(file) = call.target {
                (rule.tool_name, call) =
                    (READ.into(), Call::read(READ, file.written, file.resolved));
            }
        }
        let mut state = State::clone(&self.state());
        let Ok(rule) = Rule::new(&rule, Behavior::Deny, Source::Session, &state.places) else {
            return true;
        };
        (state.rules, state.locks) = (vec![rule], Locks::default());
        state.mode = PermissionMode::BypassPermissions;
        !matches!(Judge::new(&state, &[]).decide(&call), Verdict::Allow(_))
    }

    /// Saves one top-level key to a settings file. It blocks on the file system.
    ///
    /// # Errors
    ///
    /// [`Error::Save`].
    pub fn save_setting(
        &self,
        file: &Destination,
        key: &str,
        value: serde_json::Value,
    ) -> Result<(), Error> {
        save::change_file(file, &self.state().places, |settings| {
            settings.insert(key.to_owned(), value);
            Ok(())
        })
    }

    /// Applies the host's updates, then saves those whose destination is a settings file. Saving
    /// blocks on the file system.
    ///
    /// # Errors
    ///
    /// If any update is invalid, none is applied. After [`Error::Save`], all hold for the session.
    pub fn apply(&self, updates: &[PermissionUpdate]) -> Result<(), Error> {
        self.change(|state| updates.iter().try_for_each(|update| state.apply(update)))?;
        let state = self.state();
        updates.iter().try_for_each(|update| save::save(update, &state.places))
    }

    /// Adds allow rules that last until [`end_turn`](Self::end_turn), such as a command's
    /// `allowed-tools`. A subagent gains nothing by this, since it would outdo its parent.
    ///
    /// # Errors
    ///
    /// A rule that cannot be parsed. None is added then.
    pub fn allow_for_turn(&self, rules: impl IntoIterator<Item: AsRef<str>>) -> Result<(), Error> {
        self.add_for_turn(rules, Behavior::Allow)
    }

    /// Like [`allow_for_turn`](Self::allow_for_turn), for deny rules.
    ///
    /// # Errors
    ///
    /// A rule that cannot be parsed. None is added then.
    pub fn deny_for_turn(&self, rules: impl IntoIterator<Item: AsRef<str>>) -> Result<(), Error> {
        self.add_for_turn(rules, Behavior::Deny)
    }

    fn add_for_turn(
        &self,
        rules: impl IntoIterator<Item: AsRef<str>>,
        behavior: Behavior,
    ) -> Result<(), Error> {
        let rules = Rule::from_lists(rules, behavior, Source::Turn, &self.state().places)?;
        self.change_turn(|state| state.add_rules(rules));
        Ok(())
    }

    /// Drops the rules of [`allow_for_turn`](Self::allow_for_turn), if this is the main agent.
    pub fn end_turn(&self) {
        self.change_turn(|state| state.rules.retain(|rule| rule.source != Source::Turn));
    }

    fn state(&self) -> Arc<State> {
        Arc::clone(&self.state.read())
    }

    /// Makes all of a change, or none.
    fn change(&self, change: impl FnOnce(&mut State) -> Result<(), Error>) -> Result<(), Error> {
        let mut current = self.state.write();
        let mut draft = State::clone(&current);
        change(&mut draft)?;
        *current = Arc::new(draft);
        Ok(())
    }

    fn change_turn(&self, change: impl FnOnce(&mut State)) {
        if !self.is_subagent {
            change(Arc::make_mut(&mut self.state.write()));
        }
    }
}
