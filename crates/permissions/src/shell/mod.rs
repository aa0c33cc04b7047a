//! Judges a shell command by what it would run and touch.

mod expand;
mod git;
mod options;
mod parse;
mod programs;
mod sed;
mod survey;
mod word;
mod wrappers;

use std::path::Path;

use longrein_protocol::{Destination, PermissionMode, PermissionRule};

use self::parse::Flaw;
use self::programs::Effect;
use self::survey::{Part, Run, Survey, Touch};
use crate::call::Access;
use crate::decide::{Case, Judge};
use crate::protected::has_protected_name;
use crate::rule::{BASH, Behavior, Pattern, Rule, TextPattern, syntax};
use crate::{Ask, MAX_COMMAND_BYTES, Reason, suggest};

const RESTRICTING: [Behavior; 2] = [Behavior::Deny, Behavior::Ask];

pub(crate) struct Shell<'a> {
    judge: Judge<'a>,
    tool: &'a str,
    source: &'a str,
    survey: Survey,
}

impl<'a> Shell<'a> {
    pub(crate) fn new(judge: Judge<'a>, tool: &'a str, source: &'a str, cwd: &Path) -> Self {
        let survey = survey::survey(source, cwd, &judge.state.places);
        let source =
            if source.len() <= MAX_COMMAND_BYTES { source.trim_matches([' ', '\n']) } else { "" };
        Self { judge, tool, source, survey }
    }

    fn rules(&self, behavior: Behavior) -> impl Iterator<Item = (&'a Rule, &'a TextPattern)> {
        self.judge.rules(behavior).filter_map(|rule| match &rule.pattern {
            Pattern::Text(pattern) if rule.names(BASH) || rule.names(self.tool) => {
                Some((rule, pattern))
            }
            _ => None,
        })
    }

    /// The allow rule for a part, and whether it has no wildcard. Such a rule is preferred.
    fn allow_rule(&self, part: &Part) -> Option<(&'a Rule, bool)> {
        let layers = std::iter::successors(Some(&*part.words), |words| wrappers::peel(words));
        let spellings = Vec::from_iter(layers.map(|words| {
            let count = words.iter().take_while(|word| word.assigns().is_some()).count();
            let assignments = words[..count].iter().map(|word| word.raw.chars().count() + 1);
            (word::spell(words), assignments.sum::<usize>())
        }));
        let matching = self.rules(Behavior::Allow).filter_map(|(rule, pattern)| {
            let exact = pattern.is_exact();
            // A wildcard never stands for an assignment, which could change what runs.
            let fits = |(text, assignments): &(String, usize)| {
                pattern.matches(text) && (exact || pattern.head().count() >= *assignments)
            };
            let approves = exact && pattern.matches(self.source)
                || (exact || part.effect != Effect::Surprising) && spellings.iter().any(fits);
            approves.then_some((rule, exact))
        });
        matching.max_by_key(|(_, exact)| *exact)
    }

    fn approve(&self, index: usize, part: &Part) -> Result<Reason, Ask> {
        let rule = self.allow_rule(part);
        let mut reason = Reason::Harmless;
        for touch in self.survey.touches.iter().filter(|touch| touch.part == Some(index)) {
            // A rule speaks for the arguments that it matches, but not for redirects.
            let exact = rule.filter(|_| !touch.redirected).map(|(_, exact)| exact);
            let permission = match touch.file() {
                _ if exact == Some(true) => continue,
                None => Err(Reason::Unchecked("it names a path that cannot be resolved")),
                Some(_) if self.reaches_restricted(touch) => {
                    Err(Reason::Unchecked("it may reach files that a rule restricts"))
                }
                Some(file) if exact.is_some() && self.judge.is_inside(file.resolved) => continue,
                Some(file) => self.judge.file_permission(file),
            };
            reason = weightier(reason, permission.map_err(|why| self.ask_about(touch, why))?);
        }
        match (part.effect, rule) {
            (_, Some((rule, _))) => Ok(rule.reason()),
            (Effect::ReadOnly, _) => Ok(reason),
            (Effect::Edits, _) if *self.judge.mode == PermissionMode::AcceptEdits => {
                Ok(self.judge.by_mode())
            }
            _ => Err(Reason::NoRule.into()),
        }
    }

    /// Whether a deny or ask rule could match below a tree that is read or removed, or could match
    /// a path that is not known.
    fn reaches_restricted(&self, touch: &Touch) -> bool {
        let rules = |behavior| self.judge.path_rules(behavior, BASH, touch.access);
        RESTRICTING.into_iter().flat_map(rules).any(|(_, pattern)| match &touch.resolved {
            Some(dir) => touch.recursive && pattern.reaches_into(dir) && self.is_dir(dir),
            None => true,
        })
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.judge.state.places.disk.is_dir(path)
    }

    fn is_protected(&self, touch: &Touch) -> bool {
        let Some(file) = touch.file() else {
            return touch.access == Access::Write && has_protected_name(&touch.written);
        };
        let state = self.judge.state;
        let mut vital = state.working_directories().chain(state.places.home.as_deref());
        self.judge.is_protected(file)
            || file.is_write() && touch.recursive && vital.any(|dir| dir.starts_with(file.resolved))
    }

    fn ask_about(&self, touch: &Touch, reason: Reason) -> Ask {
        let mut ask = Ask { blocked_path: touch.resolved.clone(), ..reason.into() };
        if let Some(path) =
            touch.resolved.as_ref().filter(|_| !matches!(ask.reason, Reason::Unchecked(_)))
        {
            let is_listed = touch.access == Access::Read && self.is_dir(path);
            let dir = path.parent().filter(|_| !is_listed).unwrap_or(path);
            ask.suggestions.extend(suggest::directory(touch.access, dir));
            if touch.access == Access::Write && !touch.redirected {
                ask.suggestions.extend(suggest::accept_edits(self.judge.mode));
            }
        }
        ask
    }

    /// A rule for all uses of a subcommand, such as `npm run *`, or else for just this command.
    fn suggested_rule(&self, part: &Part) -> PermissionRule {
        let is_name = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_lowercase())
                && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
        };
        let pattern = match &part.words[..] {
            [program, action, ..]
                if is_name(&program.raw)
                    && is_name(&action.raw)
                    && !wrappers::runs_commands(&program.raw)
                    && part.effect != Effect::Surprising =>
            {
                format!("{} {} *", program.raw, action.raw)
            }
            _ if self.survey.parts.len() == 1 => syntax::escape(self.source, "*"),
            words => syntax::escape(&word::spell(words), "*"),
        };
        PermissionRule::tool(BASH).matching(pattern)
    }
}

impl Case for Shell<'_> {
    fn restriction(&self, behavior: Behavior) -> Option<Reason> {
        let Survey { runs, touches, .. } = &self.survey;
        let by_command = self.rules(behavior).find(|(_, pattern)| {
            let matches = |run: &Run| pattern.matches(&run.raw) || pattern.matches(&run.known);
            pattern.matches(self.source) || runs.iter().any(matches)
        });
        let by_path =
            || touches.iter().find_map(|touch| self.judge.path_rule(behavior, BASH, touch.file()?));
        by_command.map(|(rule, _)| rule).or_else(by_path).map(Rule::reason)
    }

    fn doubt(&self) -> Option<Ask> {
        let Survey { runs, touches, flaw, hides_commands, .. } = &self.survey;
        let confined = self.judge.state.locks.no_reads_outside;
        let gravest = (*flaw).max(hides_commands.then_some(Flaw::Unreadable));
        if let Some(flaw) = gravest.filter(|flaw| *flaw != Flaw::Elaborate) {
            let restricts = |behavior| {
                let mut accesses = [Access::Read, Access::Write].into_iter();
                self.rules(behavior).next().is_some()
                    || accesses.any(|access| {
                        self.judge.path_rules(behavior, BASH, access).next().is_some()
                    })
            };
            if confined || RESTRICTING.into_iter().any(restricts) {
                return Some(Reason::Unchecked(flaw.cause()).into());
            }
        }
        let may_match = |run: &Run| {
            let start = format!("{} ", run.known);
            let mut rules = RESTRICTING.into_iter().flat_map(|behavior| self.rules(behavior));
            rules.any(|(_, pattern)| pattern.may_match(&start))
        };
        let may_reach = |touch: &Touch| confined || self.reaches_restricted(touch);
        if runs.iter().filter(|run| !run.complete).any(may_match)
            || touches.iter().filter(|touch| touch.resolved.is_none()).any(may_reach)
        {
            return Some(
                Reason::Unchecked("a deny or ask rule may match it once it is expanded").into(),
            );
        }
        let mut reads = touches.iter().filter(|touch| confined && touch.access == Access::Read);
        reads.find_map(|touch| {
            let outside = touch.resolved.clone().filter(|path| !self.judge.is_inside(path))?;
            Some(self.ask_about(touch, Reason::Outside(outside)))
        })
    }

    fn protected(&self) -> Option<Ask> {
        if let Some(flaw @ Flaw::TooLarge) = self.survey.flaw {
            return Some(Reason::Unchecked(flaw.cause()).into());
        }
        let touch = self.survey.touches.iter().find(|touch| self.is_protected(touch))?;
        let path = touch.resolved.as_ref().unwrap_or(&touch.written);
        Some(self.ask_about(touch, Reason::Protected(path.clone())))
    }

    fn permission(&self) -> Result<Reason, Ask> {
        if let Some(flaw) = self.survey.flaw {
            return Err(Reason::Unchecked(flaw.cause()).into());
        }
        let (mut reason, mut first_ask, mut rules) = (Reason::Harmless, None, Vec::new());
        for (index, part) in self.survey.parts.iter().enumerate() {
            match self.approve(index, part) {
                Ok(why) => reason = weightier(reason, why),
                Err(ask) => {
                    first_ask.get_or_insert(ask);
                    let rule = self.suggested_rule(part);
                    if !part.words.is_empty() && !rules.contains(&rule) {
                        rules.push(rule);
                    }
                }
            }
        }
        let Some(mut ask) = first_ask else { return Ok(reason) };
        if !rules.is_empty() {
            ask.suggestions.insert(0, suggest::allow(rules, Destination::LocalSettings));
        }
        Err(ask)
    }
}

/// A rule or a mode explains an approval better than that some of the command was harmless.
fn weightier(first: Reason, second: Reason) -> Reason {
    if first == Reason::Harmless { second } else { first }
}
