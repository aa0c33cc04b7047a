//! The state machine against a model of the engine's queue, under every interleaving.

use std::collections::HashMap;

use longrein_protocol::{
    BackgroundTask, BackgroundTasksChanged, Priority, ResultMessage, ResultSubtype,
    TaskNotification, TerminalReason,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::Prompt;

#[derive(Debug, Clone, Copy)]
enum Step {
    Submit,
    Steer,
    Interrupt,
    /// The engine reads one of the host's frames.
    EngineReads,
    /// The engine starts a turn, or takes steering into the one that is running.
    EngineWorks,
    EngineFinishes {
        completed_comes_first: bool,
    },
    TaskStarts,
    TaskEnds,
    /// The host reads one of the engine's frames.
    HostReads,
}

enum ToEngine {
    Prompt(Box<UserMessage>),
    Interrupt,
}

enum ToHost {
    Lifecycle(MessageId, CommandState),
    State(SessionState),
    /// A message, and the prompt whose turn it is part of.
    Said(Box<Message>, Option<MessageId>),
    Result(Box<ResultMessage>),
}

/// The engine's queue, as Claude Code runs it.
#[derive(Default)]
struct Engine {
    input: VecDeque<ToEngine>,
    output: VecDeque<ToHost>,
    queue: VecDeque<UserMessage>,
    /// The commands of the running turn. The engine's own turn has none.
    turn: Option<Vec<MessageId>>,
    has_task: bool,
    has_news: bool,
}

impl Engine {
    fn read(&mut self) {
        match self.input.pop_front() {
            Some(ToEngine::Prompt(prompt)) => {
                self.output.push_back(ToHost::State(SessionState::Running));
                self.queue.push_back(*prompt);
            }
            Some(ToEngine::Interrupt) => {
                let dropped = self.queue.drain(..).filter_map(|prompt| prompt.uuid);
                self.output
                    .extend(dropped.map(|id| ToHost::Lifecycle(id, CommandState::Cancelled)));
                self.has_news = false;
                self.finish(TerminalReason::AbortedStreaming, false);
            }
            None => {}
        }
    }

    fn work(&mut self) {
        let begins = self.turn.is_none();
        if begins && std::mem::take(&mut self.has_news) {
            self.output.push_back(ToHost::State(SessionState::Running));
            self.turn = Some(Vec::new());
        } else if let Some(at) =
            self.queue.iter().position(|prompt| begins || prompt.priority == Some(Priority::Next))
        {
            let id = self.queue.remove(at).unwrap().uuid.unwrap();
            self.output.push_back(ToHost::Lifecycle(id.clone(), CommandState::Started));
            self.turn.get_or_insert_default().push(id);
        }
        let Some(turn) = &self.turn else { return };
        let said = if begins {
            Message::System(SystemMessage::Init(Box::default()))
        } else {
            Message::Assistant(Box::default())
        };
        self.output.push_back(ToHost::Said(said.into(), turn.first().cloned()));
    }

    fn finish(&mut self, reason: TerminalReason, completed_comes_first: bool) {
        if let Some(commands) = self.turn.take() {
            let mut result = ResultMessage::default();
            (result.subtype, result.terminal_reason) = (ResultSubtype::Success, Some(reason));
            result.user_message_uuids = Some(commands.clone());
            let at = self.output.len() + if completed_comes_first { commands.len() } else { 0 };
            self.output.extend(
                commands.into_iter().map(|id| ToHost::Lifecycle(id, CommandState::Completed)),
            );
            self.output.insert(at, ToHost::Result(Box::new(result)));
        }
        if self.queue.is_empty() {
            self.output.push_back(ToHost::State(SessionState::Idle));
        }
    }

    fn set_task(&mut self, running: bool) {
        if running == self.has_task || (running && self.turn.is_none()) {
            return;
        }
        let mut now = BackgroundTasksChanged::default();
        now.tasks.extend(running.then(BackgroundTask::default));
        let ended =
            (!running).then(|| SystemMessage::TaskNotification(Box::<TaskNotification>::default()));
        let owner = self.turn.as_ref().and_then(|turn| turn.first().cloned());
        let said = ended.into_iter().chain([SystemMessage::BackgroundTasksChanged(now)]);
        self.output
            .extend(said.map(|said| ToHost::Said(Message::System(said).into(), owner.clone())));
        self.has_task = running;
        self.has_news |= !running;
    }

    fn is_quiet(&self) -> bool {
        self.input.is_empty()
            && self.output.is_empty()
            && self.queue.is_empty()
            && self.turn.is_none()
            && !self.has_task
            && !self.has_news
    }
}

#[derive(Default)]
struct World {
    turns: Turns,
    engine: Engine,
    submitted: Vec<MessageId>,
    /// The prompt that each command belongs to: itself, or the one that it steered.
    prompt_of: HashMap<MessageId, MessageId>,
    interrupts: usize,
    settled: Vec<(MessageId, Outcome)>,
}

impl World {
    fn take(&mut self, step: Step) {
        let prompt = |priority| Prompt::text("go").address(priority, false).unwrap();
        match step {
            Step::Submit => {
                let prompt = prompt(Priority::Later);
                self.submitted.push(prompt.id.clone());
                self.prompt_of.insert(prompt.id.clone(), prompt.id.clone());
                self.turns.submit(prompt);
            }
            Step::Steer => {
                let prompt = prompt(Priority::Next);
                self.prompt_of.extend(
                    self.turns.current().map(|current| (prompt.id.clone(), current.clone())),
                );
                assert_eq!(self.turns.current().is_some(), self.turns.steer(prompt).is_ok());
            }
            Step::Interrupt => {
                self.interrupts += 1;
                self.engine.input.push_back(ToEngine::Interrupt);
                self.turns.interrupt();
            }
            Step::EngineReads => self.engine.read(),
            Step::EngineWorks => self.engine.work(),
            Step::EngineFinishes { completed_comes_first } if self.engine.turn.is_some() => {
                self.engine.finish(TerminalReason::Completed, completed_comes_first);
            }
            Step::EngineFinishes { .. } => {}
            Step::TaskStarts => self.engine.set_task(true),
            Step::TaskEnds => self.engine.set_task(false),
            Step::HostReads => self.read(),
        }
        while let Some(action) = self.turns.next_action() {
            match action {
                Action::Send(prompt) => self.engine.input.push_back(ToEngine::Prompt(prompt)),
                Action::Interrupt => self.engine.input.push_back(ToEngine::Interrupt),
                Action::Settle(prompt, outcome) => {
                    self.settled.extend(prompt.zip(Some(outcome.unwrap())))
                }
            }
        }
    }

    fn read(&mut self) {
        let current = self.turns.current().cloned();
        match self.engine.output.pop_front() {
            Some(ToHost::Lifecycle(id, state)) => self.turns.on_lifecycle(&id, &state),
            Some(ToHost::State(state)) => self.turns.on_state(state),
            Some(ToHost::Said(message, command)) => {
                let is_prompts = self.turns.on_message(&message);
                if let Some(command) = command {
                    assert_eq!(
                        current.filter(|_| is_prompts).as_ref(),
                        Some(&self.prompt_of[&command])
                    );
                }
            }
            Some(ToHost::Result(result)) => {
                let owner = result
                    .user_message_uuids
                    .iter()
                    .flatten()
                    .next()
                    .map(|id| self.prompt_of[id].clone());
                let is_prompts = self.turns.on_result(Outcome::from(*result));
                assert_eq!(current.filter(|_| is_prompts), owner);
            }
            None => {}
        }
    }
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => Just(Step::Submit),
        1 => Just(Step::Steer),
        1 => Just(Step::Interrupt),
        4 => Just(Step::EngineReads),
        4 => Just(Step::EngineWorks),
        3 => any::<bool>().prop_map(|completed_comes_first| Step::EngineFinishes { completed_comes_first }),
        1 => Just(Step::TaskStarts),
        1 => Just(Step::TaskEnds),
        10 => Just(Step::HostReads),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_prompt_gets_its_own_messages_and_exactly_one_outcome(steps in prop::collection::vec(step(), 0..120)) {
        let mut world = World::default();
        for step in steps {
            world.take(step);
            let engine = &world.engine;
            if world.turns.phase() == Phase::Over && world.interrupts == 0 {
                prop_assert!(engine.turn.is_none() && engine.queue.is_empty() && !engine.has_task, "over too early");
            }
        }
        while !world.engine.is_quiet() {
            let finishes = Step::EngineFinishes { completed_comes_first: false };
            for step in [Step::EngineReads, Step::EngineWorks, Step::TaskEnds, finishes] {
                world.take(step);
            }
            while !world.engine.output.is_empty() {
                world.take(Step::HostReads);
            }
        }

        world.turns.on_no_follow_up();
        prop_assert_eq!(world.turns.phase(), Phase::Over);
        prop_assert!(world.settled.iter().map(|(id, _)| id).eq(&world.submitted));
        let interrupted = world.settled.iter().filter(|(_, outcome)| !matches!(outcome, Outcome::Completed(_)));
        prop_assert!(interrupted.count() <= world.interrupts);
    }
}
