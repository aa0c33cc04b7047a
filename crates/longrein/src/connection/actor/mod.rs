//! The task that owns a session: it carries out commands, and what the state machine decides.

mod frames;
mod waits;

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::{BoxStream, FuturesOrdered};
use futures_util::{FutureExt, StreamExt};
use longrein_protocol::{HostFrame, HostRequest, MessageId, Priority, RequestId, SessionId};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tracing::{Instrument, Span};

use super::mailbox::Ending;
use super::offer::Wanted;
use super::requests::Requests;
use super::timers::Timers;
use super::turns::{Action, Phase, Turns};
use super::{Command, Done, Outbox, Shared, Transcript};
use crate::callback::{Dispatcher, reloads};
use crate::options::HostOptions;
use crate::trace::Trace;
use crate::{Error, Options, Outcome, Prompt, Result, Transport};

const INTERRUPT: HostRequest = HostRequest::Interrupt { cancel_queued: true };

/// A turn that has ended: the prompt's, or with `None` the engine's own.
type Settled = (Option<MessageId>, Result<Outcome>);

pub(super) struct Actor {
    shared: Arc<Shared>,
    host: HostOptions,
    transport: Box<dyn Transport>,
    dispatcher: Dispatcher,
    requests: Requests,
    turns: Turns,
    timers: Timers,
    trace: Trace,
    transcript: Transcript,
    lease_lost: BoxFuture<'static, Error>,

    /// Present until the engine has answered `initialize`.
    handshake: Option<Handshake>,
    /// The prompts that have mailboxes of their own.
    outboxes: HashMap<MessageId, Outbox>,
    /// Where everything else goes.
    background: Outbox,
    run: Option<Run>,
    /// Outcomes that wait for the store.
    storing: FuturesOrdered<BoxFuture<'static, Settled>>,
    /// A deferral, which waits until the session is free to be resumed.
    deferred: Option<Settled>,
    /// Callers of `interrupt` who wait for a prompt to settle.
    interrupters: Vec<(MessageId, Done)>,

    session_id: Option<SessionId>,
    resume: Option<SessionId>,
    /// Present until the first turn says what is on offer.
    wanted: Option<Wanted>,
    expects_structured_output: bool,
    interrupt_spares_tasks: bool,
    /// Whether the last prompt ended in a way that leaves its background work worth waiting for.
    awaits_background: bool,
    /// How many frames have come since the first line that was garbled.
    frames_since_damage: Option<u64>,
    /// Whether `background` has been given the session's failure.
    failure_reported: bool,
    closing: bool,
    engine_gone: bool,
}

struct Handshake {
    request: RequestId,
    ready: oneshot::Sender<()>,
    replay_owner: Option<MessageId>,
}

/// The session belongs to a query.
struct Run {
    /// Absent once it has ended.
    prompts: Option<BoxStream<'static, Result<Prompt>>>,
}

impl Actor {
    pub(super) fn new(
        options: &Options,
        shared: Arc<Shared>,
        transport: Box<dyn Transport>,
        dispatcher: Dispatcher,
        transcript: Transcript,
        background: Outbox,
        trace: Trace,
    ) -> Self {
        Self {
            shared,
            host: options.host.clone(),
            transport,
            dispatcher,
            requests: Requests::default(),
            turns: Turns::default(),
            timers: Timers::default(),
            trace,
            lease_lost: transcript.clone().lost().fuse().boxed(),
            transcript,
            handshake: None,
            outboxes: HashMap::new(),
            background,
            run: None,
            storing: FuturesOrdered::new(),
            deferred: None,
            interrupters: Vec::new(),
            session_id: None,
            resume: options.config.resume.clone(),
            wanted: Some(Wanted::new(&options.config)),
            expects_structured_output: options.config.output_schema.is_some(),
            interrupt_spares_tasks: options.config.per_task_stop_affordance,
            awaits_background: true,
            frames_since_damage: None,
            failure_reported: false,
            closing: false,
            engine_gone: false,
        }
    }

    pub(super) fn initialize(
        &mut self,
        ready: oneshot::Sender<()>,
        replay_owner: Option<(MessageId, Option<Outbox>)>,
    ) {
        let request = self.request(HostRequest::Initialize(self.shared.initialize.clone()), None);
        let (replay_owner, outbox) = replay_owner.unzip();
        self.outboxes.extend(replay_owner.clone().zip(outbox.flatten()));
        if let Some(id) = &replay_owner {
            self.trace.on_queued(id, Span::current());
            self.trace.begin_turn(Some(id));
        }
        self.handshake = Some(Handshake { request, ready, replay_owner });
    }

    pub(super) async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Command>) {
        while !self.engine_gone {
            let wants_prompt = !self.closing && !self.turns.has_prompt();
            tokio::select! {
                frame = self.transport.next() => self.on_frames(frame),
                Some(command) = commands.recv() => self.on_command(command),
                outgoing = self.dispatcher.next() => self.on_outgoing(outgoing),
                prompt = next_prompt(&mut self.run), if wants_prompt => self.on_prompt(prompt),
                Some(settled) = self.storing.next() => self.deliver(settled),
                timer = self.timers.expired() => self.on_timer(timer),
                error = &mut self.lease_lost => self.shared.end_with(error),
                () = self.shared.stop.cancelled(), if !self.closing => {}
            }
            self.act();
            if !self.closing && (self.shared.stop.is_cancelled() || self.run_is_over()) {
                self.close();
            }
            self.set_timers();
            self.wake_readers();
        }
        self.finish(&mut commands).await;
        // `commands` is dropped last, which is how `Controls::closed` learns that all this is done.
    }

    fn on_command(&mut self, command: Command) {
        match command {
            Command::Send(prompt, outbox, sender) => {
                self.trace.on_queued(&prompt.id, sender);
                self.outboxes.insert(prompt.id.clone(), outbox);
                self.turns.submit(prompt);
            }
            Command::Run(input, span) => {
                self.trace.on_run(span);
                self.run = Some(Run { prompts: Some(input.0) });
                // An interrupt right behind this command must find the first prompt.
                if let Some(prompt) = next_prompt(&mut self.run).now_or_never() {
                    self.on_prompt(prompt);
                }
            }
            Command::Steer(prompt, done) => _ = done.send(self.turns.steer(prompt)),
            Command::Interrupt(done) => {
                self.request(INTERRUPT, None);
                match self.turns.interrupt() {
                    Some(prompt) => self.interrupters.push((prompt, done)),
                    None => _ = done.send(Ok(())),
                }
            }
            Command::Answer(request, decision, done) => {
                _ = done.send(
                    self.dispatcher
                        .answer(request, &decision)
                        .map(|frame| self.transport.send(frame)),
                );
            }
            Command::Request(request, done) => {
                match reloads(&request).then(|| self.dispatcher.check_project()) {
                    Some(Err(untrusted)) => _ = done.send(Err(untrusted)),
                    _ => _ = self.request(request, Some(done)),
                }
            }
            Command::SetMcpServers(servers, done) => {
                let servers = self.dispatcher.set_servers(&servers);
                self.request(HostRequest::McpSetServers { servers }, Some(done));
            }
            Command::Claimed(transcript, cwd) => {
                self.dispatcher.cwd = Some(cwd);
                self.lease_lost = transcript.clone().lost().fuse().boxed();
                self.transcript = transcript;
            }
        }
    }

    fn on_prompt(&mut self, prompt: Option<Result<Prompt>>) {
        match prompt.map(|prompt| prompt?.address(Priority::Later, self.shared.verbatim_prompts)) {
            Some(Ok(prompt)) => self.turns.submit(prompt),
            Some(Err(error)) => {
                self.trace.on_refused(&error);
                self.background.end_turn(Ending { outcome: Err(error), prompted: true })
            }
            None => self.run = Some(Run { prompts: None }),
        }
    }

    fn request(&mut self, request: HostRequest, done: Option<Done<Value>>) -> RequestId {
        let (id, frame) = self.requests.open(request, done);
        self.transport.send(frame);
        id
    }

    fn act(&mut self) {
        while let Some(action) = self.turns.next_action() {
            match action {
                Action::Send(prompt) => {
                    self.trace.begin_turn(prompt.uuid.as_ref());
                    self.transport.send(HostFrame::User(prompt));
                }
                Action::Interrupt => _ = self.request(INTERRUPT, None),
                Action::Settle(prompt, outcome) => self.settle((prompt, outcome)),
            }
        }
    }

    fn settle(&mut self, (prompt, outcome): Settled) {
        for (_, done) in self.interrupters.extract_if(.., |(id, _)| Some(&*id) == prompt.as_ref()) {
            _ = done.send(Ok(()));
        }
        // A turn that the session's failure cut short ends in that failure, not as an interrupt.
        let outcome = self.shared.failure().map_or(outcome, Err);
        self.trace.end_turn(prompt.as_ref(), &outcome);
        if prompt.is_some() {
            self.awaits_background = match outcome {
                Ok(Outcome::Completed(_)) => true,
                Ok(Outcome::Interrupted(_)) => self.interrupt_spares_tasks,
                _ => false,
            };
        }
        match outcome.as_ref().ok().and_then(Outcome::pending_call) {
            // Any later turn, even one of the engine's own, would abandon the call.
            Some(call) => {
                self.shared.end_with(Error::CallPending(Box::new(call.clone())));
                self.deferred = Some((prompt, outcome));
            }
            _ if self.transcript.is_mirrored() => {
                self.storing.push_back(
                    self.transcript
                        .clone()
                        .stored(outcome)
                        .map(|outcome| (prompt, outcome))
                        .boxed(),
                );
            }
            _ => self.deliver((prompt, outcome)),
        }
    }

    fn deliver(&mut self, (prompt, outcome): Settled) {
        let own = prompt.as_ref().and_then(|id| self.outboxes.remove(id));
        self.failure_reported |=
            own.is_none() && outcome.is_err() && self.shared.failure().is_some();
        own.as_ref()
            .unwrap_or(&self.background)
            .end_turn(Ending { outcome, prompted: prompt.is_some() });
    }

    fn wake_readers(&self) {
        self.background.wake();
        self.turns
            .current()
            .and_then(|id| self.outboxes.get(id))
            .into_iter()
            .for_each(Outbox::wake);
    }

    /// Whether a query has had the last of its prompts answered.
    fn prompts_are_done(&self) -> bool {
        matches!(self.run, Some(Run { prompts: None })) && !self.turns.has_prompt()
    }

    fn run_is_over(&self) -> bool {
        self.prompts_are_done() && (self.turns.phase() == Phase::Over || !self.awaits_background)
    }

    /// Stops the turn before ending the input, since the engine would otherwise work on.
    fn close(&mut self) {
        self.closing = true;
        self.shared.stop.cancel();
        self.turns.hold();
        self.dispatcher.cancel_all();
        if self.turns.phase() != Phase::Over {
            self.request(INTERRUPT, None);
            self.request(HostRequest::EndSession, None);
        }
        self.transport.close();
    }

    async fn finish(mut self, commands: &mut mpsc::UnboundedReceiver<Command>) {
        while let Ok(command) = commands.try_recv() {
            self.on_command(command);
        }
        self.act();
        while let Some(settled) = self.storing.next().await {
            self.deliver(settled);
        }
        let stored = self.transcript.close().await;
        let hooks = self.dispatcher.end_session().instrument(self.trace.span_within(None).clone());
        self.shared.as_last_work(hooks).await;
        if let Some((prompt, outcome)) = self.deferred.take() {
            let outcome = match &stored {
                Err(Error::NotStored { cause, .. }) => Err(Error::NotStored {
                    outcome: outcome.ok().map(Box::new),
                    cause: cause.clone(),
                }),
                _ => outcome,
            };
            self.deliver((prompt, outcome));
        }
        if let Err(error) = stored {
            self.shared.end_with(error);
        }
        self.trace.end(self.shared.failure());

        self.turns.end(&self.shared.why_ended());
        while let Some(Action::Settle(prompt, outcome)) = self.turns.next_action() {
            self.deliver((prompt, outcome));
        }
        if let Some(failure) = self.shared.failure().filter(|_| !self.failure_reported) {
            self.deliver((None, Err(failure)));
        }
    }
}

async fn next_prompt(run: &mut Option<Run>) -> Option<Result<Prompt>> {
    match run {
        Some(Run { prompts: Some(prompts) }) => prompts.next().await,
        _ => std::future::pending().await,
    }
}
