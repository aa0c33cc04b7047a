//! A session's one task: it reads the host's frames, and takes the turns.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use longrein_protocol::hook::Interrupt;
use longrein_protocol::{CommandState, HostFrame, HostRequest, UserMessage};
use longrein_sessions::DeferredCall;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use super::commands::Command;
use super::queue::{Activity, Hold};
use super::report::Reporter;
use super::{Level, Session, controls, handshake, response};
use crate::agent::{Agent, Ending, Scope, Turn};
use crate::project::Invocation;
use crate::tasks::is_news;
use crate::transcript::{Origin, Past};

/// Runs a session to its end.
pub(crate) async fn serve(agent: Agent, past: Past, input: mpsc::UnboundedReceiver<HostFrame>) {
    let scope = Arc::clone(&agent.scope);
    let _hang_up = HangUp(&scope.session);
    let mut pending = past.deferred;
    pending.retain(|deferred| agent.awaits(&deferred.call.id));
    let replays = !pending.is_empty();
    let source = Some(match past.origin {
        Origin::Startup => "startup",
        Origin::Resume => "resume",
        Origin::Fork => "fork",
    });
    if past.origin == Origin::Startup {
        let prompt = scope.kind.as_ref().and_then(|kind| kind.initial_prompt());
        prompt.into_iter().for_each(|prompt| scope.session.enqueue(prompt));
    }
    let worker = Worker { agent, source, reporter: Reporter::default() };
    let (greet, greeted) = oneshot::channel();
    tokio::select! {
        biased;
        () = read(&scope, input, greet, replays) => {}
        () = worker.work(greeted, pending) => {}
    }
}

/// Ends the host's stream, even after a panic.
struct HangUp<'a>(&'a Session);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        self.0.stopped.cancel();
        self.0.store.folder.discard_if_temporary();
        self.0.mcp.close();
        self.0.host.hang_up();
    }
}

/// Never returns. `greet` fires at the host's first `initialize` or prompt, with a hold that keeps
/// the session running if it `replays` a deferred call.
async fn read(
    scope: &Arc<Scope>,
    mut input: mpsc::UnboundedReceiver<HostFrame>,
    greet: oneshot::Sender<Option<Hold>>,
    replays: bool,
) {
    let session = &scope.session;
    let mut greet = Some(greet);
    let hold = || replays.then(|| session.hold(Activity::Working));
    let mut answers = FuturesUnordered::new();
    loop {
        // A request that needs no waiting takes effect before the next frame is read.
        let frame = tokio::select! {
            biased;
            Some(()) = answers.next() => continue,
            () = session.abandoned.cancelled() => break,
            frame = input.recv() => frame,
        };
        match frame {
            Some(HostFrame::User(prompt)) => {
                greet.take().into_iter().for_each(|greet| _ = greet.send(hold()));
                session.enqueue(*prompt);
            }
            Some(HostFrame::ControlRequest(request)) => match request.request {
                HostRequest::Initialize(hello) => {
                    let registered = handshake::register(session, *hello);
                    // Neither a deferred call nor a prompt that is on its way may run unguarded.
                    if registered.is_err() && greet.take().is_some() {
                        session.stopped.cancel();
                        session.close_queue();
                    }
                    let greet = greet.take();
                    let hold = greet.as_ref().and_then(|_| hold());
                    let info = registered.map(|()| handshake::describe(scope, hold.is_some()));
                    response::reply(session, request.request_id, info);
                    greet.into_iter().zip([hold]).for_each(|(greet, hold)| _ = greet.send(hold));
                }
                other => answers.push(Box::pin(controls::answer(scope, request.request_id, other))),
            },
            Some(HostFrame::ControlResponse(frame)) => session.host.on_reply(frame.response),
            Some(HostFrame::Unknown(frame)) => controls::on_unknown(session, &frame),
            Some(_) => {}
            None => break,
        }
        if session.stopped.is_cancelled() {
            greet = None;
        }
    }
    drop(greet);
    session.host.on_end_of_input();
    session.close_queue();
    while answers.next().await.is_some() {}
    std::future::pending().await
}

struct Worker {
    agent: Agent,
    /// How the session began, until SessionStart hooks have been told.
    source: Option<&'static str>,
    reporter: Reporter,
}

impl Worker {
    async fn work(mut self, greeted: oneshot::Receiver<Option<Hold>>, pending: Vec<DeferredCall>) {
        let session = Arc::clone(&self.agent.scope.session);
        if let Ok(replay) = greeted.await {
            session.stopped.run_until_cancelled(session.mcp.refresh()).await;
            // The turns are boxed, so that a waiting session does not carry their size.
            if let Some(hold) = replay {
                Box::pin(self.replay_turn(&pending, hold)).await;
            }
            while session.wait_for_prompt().await {
                match session.stopped.is_cancelled() {
                    true => _ = session.cancel_waiting(),
                    false => Box::pin(self.prompted_turn()).await,
                }
            }
        }
        if self.source.is_none() {
            Box::pin(self.agent.end_conversation("other")).await;
        }
        session.transcript().close().await;
    }

    async fn replay_turn(&mut self, pending: &[DeferredCall], hold: Hold) {
        let scope = Arc::clone(&self.agent.scope);
        let mut turn = Turn::new(scope.session.begin_turn(false).0);
        drop(hold);
        // An interrupt here shows in the replay, which leaves the calls pending.
        _ = self.begin(&turn).await;
        let ending = match self.agent.replay(&mut turn, pending).await {
            Ok(()) => {
                self.reporter.init(&scope);
                self.agent.run(&mut turn).await
            }
            Err(ending) => {
                self.agent.wind_up(&mut turn, &ending).await;
                ending
            }
        };
        self.finish(turn, ending).await;
    }

    async fn prompted_turn(&mut self) {
        let session = Arc::clone(&self.agent.scope.session);
        let (cancel, prompts) = session.begin_turn(true);
        // A turn would give up the deferred calls, and only the host may decide that.
        if !self.agent.deferred.is_empty() && prompts.iter().all(is_news) {
            let news = prompts.iter().map(|prompt| prompt.message.content.text());
            self.agent.scope.notes.lock().extend(news);
            return session.end_turn();
        }
        let mut turn = Turn::new(cancel);
        turn.prompts = prompts.iter().filter_map(|prompt| prompt.uuid.clone()).collect();
        self.reporter.origin = prompts.first().and_then(|prompt| prompt.origin.as_deref().cloned());
        session.report_prompts(&turn.prompts, CommandState::Started);

        let mut notices = Vec::new();
        let taken = self.take_in(&mut turn, prompts, &mut notices).await;
        self.reporter.init(&self.agent.scope);
        turn.after_init.drain(..).for_each(|message| session.host.message(message));
        for (level, text) in notices {
            session.inform(level, text);
        }
        let ending = match taken {
            Ok(()) => self.agent.run(&mut turn).await,
            Err(ending) => {
                self.agent.report_refusal(&mut turn);
                ending
            }
        };
        self.finish(turn, ending).await;
    }

    /// Puts the prompts in the conversation. `Ok` means that the model is to answer them.
    async fn take_in(
        &mut self,
        turn: &mut Turn,
        prompts: Vec<UserMessage>,
        notices: &mut Vec<(Level, String)>,
    ) -> Result<(), Ending> {
        let session = Arc::clone(&self.agent.scope.session);
        self.begin(turn).await?;
        turn.unless_interrupted(self.agent.scope.heed_settings_files()).await?;
        turn.unless_interrupted(session.mcp.refresh()).await?;
        let mut outcome = Err(Ending::Skipped(String::new()));
        for prompt in prompts {
            let skill = match session.command_in(&prompt) {
                Some((Command::BuiltIn(command), arguments)) => {
                    let text = Box::pin(command.run(&arguments, &mut self.agent, turn)).await?;
                    self.reporter.command = Some(command.name().to_owned());
                    return Err(Ending::Skipped(text));
                }
                Some((Command::Skill(skill), arguments)) => Some(Invocation { skill, arguments }),
                None => None,
            };
            let asks = prompt.should_query != Some(false);
            self.reporter.note_prompt(&prompt);
            match self.agent.admit(turn, prompt, skill, false, notices).await? {
                None if asks => outcome = Ok(()),
                Some(why) if outcome.is_err() => outcome = Err(Ending::Skipped(why)),
                _ => {}
            }
        }
        outcome
    }

    async fn begin(&mut self, turn: &Turn) -> Result<(), Ending> {
        if let Some(source) = self.source {
            turn.unless_interrupted(self.agent.begin_conversation(source)).await?;
            self.source = None;
        }
        Ok(())
    }

    async fn finish(&mut self, turn: Turn, ending: Ending) {
        let scope = Arc::clone(&self.agent.scope);
        let session = &scope.session;
        let mut state = CommandState::Completed;
        if let Ending::Interrupted { .. } = ending {
            state = CommandState::Cancelled;
            let reason = session.queue.interrupt_reason().unwrap_or("other");
            let fields = || json!({ "source": "user", "reason": reason, "via": "client" });
            session
                .stopped
                .run_until_cancelled(scope.raise::<Interrupt>(Some(reason), fields))
                .await;
        }
        scope.policy.end_turn();
        scope.end_skills();
        let ending = self.reporter.store(&self.agent, ending).await;
        session.report_prompts(&turn.joined, state.clone());
        self.reporter.result(&self.agent, &turn, ending);
        session.report_prompts(&turn.prompts, state);
        session.end_turn();
        session.stopped.run_until_cancelled(session.host.caught_up()).await;
    }
}
