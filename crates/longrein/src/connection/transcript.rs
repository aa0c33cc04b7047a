//! Holding a session's transcript while it runs: its lock, and its copy in a store.

use std::time::Duration;

use longrein_protocol::{Decision, SessionId, ToolUseId, TranscriptMirror};
use longrein_sessions::{
    self as sessions, DeferredCall, ForkOptions, Mirror, SessionInfo, Sessions,
};

use crate::{Error, Options, Outcome, PendingCall, Result, Wait};

/// Holds nothing when no transcript is written, when it is on another machine, or when the
/// embedded engine holds it.
#[derive(Debug, Clone)]
pub(crate) struct Transcript {
    mirror: Option<Mirror>,
    timeout: Duration,
}

impl Transcript {
    /// Takes the session that `options` pick, and leaves them naming it by its id.
    pub(crate) async fn open(
        options: &mut Options,
        decided: Option<(&PendingCall, &Decision)>,
    ) -> Result<Self> {
        let (store, config) = (&options.host.session_store, &options.config);
        let mirror = match (options.config_dir(), &config.cwd) {
            (Some(config_dir), Some(cwd))
                if config.persist_session != Some(false) && !options.is_embedded() =>
            {
                Some(Mirror::new(&config_dir, cwd, store.clone())?)
            }
            _ => None,
        };
        let transcript = Self { mirror, timeout: options.host.store_timeout };
        if let Some(mirror) = &transcript.mirror {
            options.config.mirror_transcript = mirror.wants_frames();
            // Claude Code takes no lock, but `longrein-engine` would.
            options.config.env.set(Mirror::HOLDS_LOCKS, "1");
            let taken = in_time(transcript.timeout, take(mirror, options, decided)).await;
            transcript.release_on_error(taken).await?;
        } else if let Some(decided @ (pending, _)) = decided
            && let Some(session) = Self::describe(options, pending.session_id()).await?
        {
            // This only words the error. The engine checks again once it has the lease.
            check_decidable(&session.deferred, decided)?;
        }
        Ok(transcript)
    }

    /// What is known of a session, if this machine can see it. It takes no lease.
    pub(super) async fn describe(options: &Options, id: &SessionId) -> Result<Option<SessionInfo>> {
        let local = || options.config_dir().map(Sessions::in_config_dir);
        let Some(sessions) = options.host.session_store.clone().or_else(local) else {
            return Ok(None);
        };
        let info = in_time(options.host.store_timeout, async {
            match sessions.info(id).await {
                // Taking the session tells of that, unless it finds a copy to upload.
                Err(sessions::Error::NotFound(_)) => Ok(None),
                info => Ok(Some(info?)),
            }
        });
        info.await
    }

    pub(super) async fn release_on_error<T>(&self, attempt: Result<T>) -> Result<T> {
        if attempt.is_err() {
            // The attempt's error is the one that matters.
            _ = self.close().await;
        }
        attempt
    }

    pub(super) fn observe(&self, id: &SessionId) -> Result<()> {
        self.mirror.iter().try_for_each(|mirror| Ok(mirror.observe(id)?))
    }

    pub(super) fn push(&self, frame: &TranscriptMirror) -> Result<()> {
        self.mirror.iter().try_for_each(|mirror| Ok(mirror.push(&frame.file_path, &frame.entries)?))
    }

    /// Records that a deferred call is about to run, so that no later resume runs it again.
    pub(crate) async fn release_call(&self, session: &SessionId, call: &ToolUseId) -> Result<()> {
        let Some(mirror) = &self.mirror else { return Ok(()) };
        in_time(self.timeout, async { Ok(mirror.release_call(session, call).await?) }).await
    }

    pub(super) fn is_mirrored(&self) -> bool {
        self.mirror.as_ref().is_some_and(Mirror::wants_frames)
    }

    /// `outcome`, once the store has all that led to it.
    pub(super) async fn stored(self, outcome: Result<Outcome>) -> Result<Outcome> {
        let (Some(mirror), Ok(known)) = (&self.mirror, &outcome) else { return outcome };
        match self.stored_in_time(mirror, mirror.flush()).await {
            Ok(()) => outcome,
            Err(cause) => Err(Error::NotStored { outcome: Some(Box::new(known.clone())), cause }),
        }
    }

    /// Resolves if another run takes the session over.
    pub(super) async fn lost(self) -> Error {
        match self.mirror {
            Some(mirror) => mirror.lost().await.into(),
            None => std::future::pending().await,
        }
    }

    pub(super) async fn close(&self) -> Result<()> {
        let Some(mirror) = &self.mirror else { return Ok(()) };
        self.stored_in_time(mirror, mirror.close())
            .await
            .map_err(|cause| Error::NotStored { outcome: None, cause })
    }

    async fn stored_in_time(
        &self,
        mirror: &Mirror,
        writing: impl Future<Output = sessions::Result<()>>,
    ) -> sessions::Result<()> {
        let written = tokio::time::timeout(self.timeout, writing).await;
        written.unwrap_or_else(|_| {
            Err(mirror.last_error().unwrap_or(sessions::Error::Timeout(self.timeout)))
        })
    }
}

async fn in_time<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let timed_out = Error::Timeout { waiting_for: Wait::Store, limit };
    tokio::time::timeout(limit, work).await.unwrap_or(Err(timed_out))
}

async fn take(
    mirror: &Mirror,
    options: &mut Options,
    decided: Option<(&PendingCall, &Decision)>,
) -> Result<()> {
    let config = &mut *options.config;
    if std::mem::take(&mut config.continue_conversation) {
        config.resume = mirror.newest().await?;
        config.fork_session &= config.resume.is_some();
    }
    // A fork only reads its source, which may be running. In a store, it is made there.
    if config.fork_session
        && mirror.wants_frames()
        && let Some(source) = &config.resume
    {
        if config.resume_drops_turn.is_some() {
            return Err(Error::unsupported(
                "resume_drops_turn",
                "a fork in a store cannot check it",
            ));
        }
        let mut how = ForkOptions::new();
        if let Some(id) = config.session_id.take() {
            how = how.session_id(id);
        }
        if let Some(last) = config.resume_session_at.take() {
            how = how.up_to_message_id(last);
        }
        config.resume = Some(mirror.sessions().fork(source, how).await?);
        config.fork_session = false;
    }

    let Some(id) = config.resume.as_ref().filter(|_| !config.fork_session) else {
        if let Some(id) = &config.session_id {
            mirror.create(id).await?;
        }
        return Ok(());
    };
    let deferred = mirror.resume(id).await?.deferred;
    decided.map_or(Ok(()), |decided| check_decidable(&deferred, decided))
}

fn check_decidable(
    deferred: &[DeferredCall],
    (pending, decision): (&PendingCall, &Decision),
) -> Result<()> {
    let call = &pending.call().id;
    match deferred.iter().find(|waiting| waiting.call.id == *call) {
        None => Err(Error::NotPending(call.clone())),
        Some(waiting) if waiting.released && !matches!(decision, Decision::Deny(_)) => {
            Err(Error::CallMayHaveRun(call.clone()))
        }
        Some(_) => Ok(()),
    }
}
