//! The order in which a call is decided.

use std::sync::Arc;

use longrein_protocol::PermissionMode;

use crate::call::{Hook, Need, Target};
use crate::rule::{BASH, Behavior, Pattern, Rule, host_of};
use crate::state::State;
use crate::subagent::Limits;
use crate::{Ask, Call, Reason, Verdict, shell, suggest};

/// The rules and the mode that one decision is made under.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub(crate) state: &'a State,
    pub(crate) limits: &'a [Arc<Limits>],
    pub(crate) mode: &'a PermissionMode,
}

/// The questions that are put to each kind of call.
pub(crate) trait Case {
    /// Why it is denied or must be asked about, if a rule with `behavior` says so.
    fn restriction(&self, behavior: Behavior) -> Option<Reason>;

    /// Why a deny or ask rule can be neither matched nor ruled out.
    fn doubt(&self) -> Option<Ask> {
        None
    }

    /// The protected path that it would change.
    fn protected(&self) -> Option<Ask> {
        None
    }

    /// Why the mode or the patterns of allow rules let it run, or what to ask.
    fn permission(&self) -> Result<Reason, Ask>;
}

impl<'a> Judge<'a> {
    pub(crate) fn new(state: &'a State, limits: &'a [Arc<Limits>]) -> Self {
        Self { state, limits, mode: &state.mode }
    }

    pub(crate) fn rules(self, behavior: Behavior) -> impl Iterator<Item = &'a Rule> + Clone {
        let denials = self.limits.iter().flat_map(|limits| &limits.denials);
        self.state.rules.iter().chain(denials).filter(move |rule| rule.behavior == behavior)
    }

    pub(crate) fn decide(self, call: &Call<'_>) -> Verdict {
        let named = Named { judge: self, tool: call.tool, subject: None };
        let verdict = match call.target {
            Target::Nothing => self.weigh(call, &named),
            Target::Subject(subject) => {
                self.weigh(call, &Named { subject: Some(subject), ..named })
            }
            Target::Url(url) => {
                self.weigh(call, &Named { subject: host_of(url).as_deref(), ..named })
            }
            Target::File(file) => self.weigh(call, &self.file_case(call, file)),
            Target::Shell { command, cwd } => {
                self.weigh(call, &shell::Shell::new(self, call.tool, command, cwd))
            }
        };
        match verdict {
            Verdict::Ask(_) if *self.mode == PermissionMode::DontAsk => {
                Verdict::Deny(self.by_mode())
            }
            verdict => verdict,
        }
    }

    fn weigh(self, call: &Call<'_>, case: &dyn Case) -> Verdict {
        let is_shell = matches!(call.target, Target::Shell { .. });
        let whole_tool = |behavior| {
            let covers = |rule: &&Rule| rule.covers(call.tool) || is_shell && rule.covers(BASH);
            self.rules(behavior).find(covers).map(Rule::reason)
        };
        let restriction = |behavior| whole_tool(behavior).or_else(|| case.restriction(behavior));

        if let Some(reason) = restriction(Behavior::Deny) {
            return Verdict::Deny(reason);
        }
        if let Some(ask) = restriction(Behavior::Ask).map(Ask::from).or_else(|| case.doubt()) {
            return Verdict::Ask(ask);
        }
        match (call.hook, call.need) {
            (Some(Hook::Ask(why)), _) => {
                return Verdict::Ask(Reason::Hook(why.map(str::to_owned)).into());
            }
            (_, Need::Answer) => return Verdict::Ask(Reason::Interactive.into()),
            (_, Need::Nothing) => return Verdict::Allow(Reason::Harmless),
            _ => {}
        }
        if *self.mode == PermissionMode::BypassPermissions && call.bypassable {
            return Verdict::Allow(self.by_mode());
        }
        if let Some(ask) = case.protected() {
            return Verdict::Ask(ask);
        }
        if let Some(Hook::Allow) = call.hook {
            return Verdict::Allow(Reason::Hook(None));
        }
        let planning = *self.mode == PermissionMode::Plan;
        let is_edit = matches!(call.target, Target::File(file) if file.is_write());
        if planning && (is_edit || call.changing) {
            return Verdict::Ask(self.by_mode().into());
        }
        if let Some(reason) = whole_tool(Behavior::Allow) {
            return Verdict::Allow(reason);
        }
        if is_shell && call.sandboxed && self.state.sandbox_allows && !planning {
            return Verdict::Allow(Reason::Sandboxed);
        }
        case.permission().map_or_else(Verdict::Ask, Verdict::Allow)
    }

    pub(crate) fn by_mode(self) -> Reason {
        Reason::Mode(self.mode.clone())
    }
}

/// A call that is known by its tool and at most a name, such as a skill's or a host's.
struct Named<'a> {
    judge: Judge<'a>,
    tool: &'a str,
    subject: Option<&'a str>,
}

impl Case for Named<'_> {
    fn restriction(&self, behavior: Behavior) -> Option<Reason> {
        let matches = |rule: &&Rule| match (&rule.pattern, self.subject) {
            (Pattern::Domain(domain), Some(host)) => domain.matches(host),
            (Pattern::Text(text), Some(subject)) => text.matches(subject.trim_start_matches('/')),
            // A URL with no host cannot be shown to be another domain's.
            (Pattern::Domain(_), None) => behavior != Behavior::Allow,
            _ => false,
        };
        self.judge
            .rules(behavior)
            .filter(|rule| rule.names(self.tool))
            .find(matches)
            .map(Rule::reason)
    }

    fn permission(&self) -> Result<Reason, Ask> {
        self.restriction(Behavior::Allow).ok_or_else(|| Ask {
            suggestions: Vec::from_iter(suggest::for_named(self.tool, self.subject)),
            ..Reason::NoRule.into()
        })
    }
}
