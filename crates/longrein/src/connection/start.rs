//! Starting a session.
//!
//! The entry points box their futures. An `async fn` is compiled by the crate that awaits it, so
//! each build of a user's program would otherwise compile the whole connection again.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use longrein_protocol::{Approver, Decision, InitializeRequest, MessageId};
use tokio::sync::{mpsc, oneshot, watch};

use super::actor::Actor;
use super::{Command, Outbox, RequiredServers, Session, Shared, Transcript};
use crate::callback::{Dispatcher, Replay};
use crate::trace::{RunSpan, Trace};
use crate::{Controls, Error, Input, Options, PendingCall, Result, Wait, transport};

pub(crate) fn connect(options: Options) -> BoxFuture<'static, Result<Session>> {
    Box::pin(start_undecided(options))
}

/// Starts the session of a deferred call. Its turn has the returned id, and goes to `outbox`.
pub(crate) fn resume(
    pending: PendingCall,
    decision: Decision,
    options: Options,
    outbox: Option<Outbox>,
) -> BoxFuture<'static, Result<(Session, MessageId)>> {
    Box::pin(start_decided(pending, decision, options, outbox))
}

async fn start_undecided(options: Options) -> Result<Session> {
    let mut options = options.resolve()?;
    let transcript = Transcript::open(&mut options, None).await?;
    let replay = Replay::undecided(&options.config);
    let stays_pending = matches!(replay, Replay::Undecided);
    // A spare's servers are waited for when it is claimed.
    let servers = (!options.config.await_claim).then(|| RequiredServers::of(&options));
    let session = start(options, transcript, replay, None).await?;
    let controls = &session.controls;
    if stays_pending && controls.shared.info().resumes_deferred_tool == Some(true) {
        // The call is deferred again, which ends the session and says what is pending.
        let limit = controls.shared.control_timeout;
        let ended = tokio::time::timeout(limit, controls.closed()).await;
        ended.map_err(|_| Error::Timeout { waiting_for: Wait::Control, limit })??;
        return Err(controls.shared.why_ended());
    }
    if let Some(servers) = servers
        && let Err(error) = servers.connected(controls).await
    {
        return controls.close().await.and(Err(error));
    }
    Ok(session)
}

async fn start_decided(
    mut pending: PendingCall,
    decision: Decision,
    options: Options,
    outbox: Option<Outbox>,
) -> Result<(Session, MessageId)> {
    if pending.is_bare()
        && let Some(session) = Transcript::describe(&options, pending.session_id()).await?
    {
        pending.recall(session);
    }
    let mut options = pending.restore(options)?.resolve()?;
    // An ask rule sends the call on to the host, where the same decision answers it.
    options.config.approver.get_or_insert(Approver::Host);
    let transcript = Transcript::open(&mut options, Some((&pending, &decision))).await?;
    let (call, id) = (pending.call().id.clone(), MessageId::random());
    let (servers, (ready, is_ready)) = (RequiredServers::of(&options), watch::channel(false));
    let replay = Replay::decided(pending, decision, transcript.clone(), is_ready);
    let session = start(options, transcript, replay, Some((id.clone(), outbox))).await?;
    if session.controls.shared.info().resumes_deferred_tool != Some(true) {
        session.controls.close().await?;
        return Err(Error::NotPending(call));
    }
    let controls = &session.controls;
    if let Err(error) = servers.connected(controls).await {
        // The call is deferred again. Closing before that is recorded would interrupt it for good.
        drop(ready);
        _ = controls.commands.send(Command::Run(Input::none(), RunSpan::default()));
        _ = tokio::time::timeout(controls.shared.control_timeout, controls.closed()).await;
        _ = controls.close().await;
        return Err(error);
    }
    ready.send_replace(true);
    Ok((session, id))
}

async fn start(
    mut options: Options,
    transcript: Transcript,
    replay: Replay,
    replay_owner: Option<(MessageId, Option<Outbox>)>,
) -> Result<Session> {
    let trace = Trace::new(&mut options.config);
    let limit = options.host.initialize_timeout;
    let deadline = tokio::time::sleep(limit);
    let timed_out = Error::Timeout { waiting_for: Wait::Startup, limit };
    tokio::pin!(deadline);
    let opened = tokio::select! {
        opened = transport::open(&options) => opened,
        () = &mut deadline => Err(timed_out.clone()),
    };
    let transport = transcript.release_on_error(opened).await?;

    let dispatcher = Dispatcher::new(&options, replay);
    let mut initialize = InitializeRequest::from(&*options.config);
    dispatcher.register(&mut initialize);
    let shared = Arc::new(Shared::new(&options, initialize));
    let (commands, queue) = mpsc::unbounded_channel();
    let (outbox, background) = options.mailbox();
    let session = Session {
        controls: Controls { commands, shared: Arc::clone(&shared) },
        background,
        _stop: shared.stop.clone().drop_guard(),
    };

    let (ready, started) = oneshot::channel();
    let mut actor = Actor::new(&options, shared, transport, dispatcher, transcript, outbox, trace);
    actor.initialize(ready, replay_owner);
    tokio::spawn(actor.run(queue));
    tokio::select! {
        started = started => match started {
            Ok(()) => match options.check_agents(&session.controls.shared.info()) {
                Ok(()) => Ok(session),
                Err(error) => session.controls.close().await.and(Err(error)),
            },
            // The session is free again by the time that the caller hears why it failed.
            Err(_) => Err(session.controls.closed().await.err().unwrap_or(Error::Closed)),
        },
        () = deadline => {
            // A retry must not find the session that it names still locked.
            if options.config.resume.is_some() || options.config.session_id.is_some() {
                _ = session.controls.close().await;
            }
            Err(timed_out)
        }
    }
}
