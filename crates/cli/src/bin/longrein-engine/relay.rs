//! Carries frames both ways until the session ends, and decides the exit code.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use futures_util::StreamExt;
use longrein_engine::Link;
use longrein_protocol::{
    ControlRequest, EngineFrame, Environment, HostFrame, HostRequest, Message, SystemMessage,
};

use crate::failure::Failure;
use crate::input::Input;
use crate::is_on;
use crate::output::Output;

/// How long a session that is cut short has to end its tools and store its transcript.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) async fn run(
    mut link: Link,
    input: Input,
    output: Output,
    mut signals: Signals,
    env: &Environment,
) -> Result<ExitCode, Failure> {
    let ended = tokio::select! {
        ended = carry(&mut link, input, output, env) => ended,
        number = signals.next() => Ok(ExitCode::from(128 + number)),
    };
    let end = ControlRequest::new("end".into(), HostRequest::EndSession);
    link.send(HostFrame::ControlRequest(Box::new(end)));
    link.close();
    _ = tokio::time::timeout(GRACE, link.count()).await;
    ended
}

/// The run has failed if its last result is an error.
async fn carry(
    link: &mut Link,
    mut input: Input,
    mut output: Output,
    env: &Environment,
) -> Result<ExitCode, Failure> {
    let host_reads_state = is_on(env, "CLAUDE_CODE_SDK_READS_SESSION_STATE");
    let (mut is_open, mut has_failed) = (true, false);
    loop {
        tokio::select! {
            biased;
            frame = input.next(), if is_open => match frame? {
                Some(frame) => link.send(frame),
                None => {
                    is_open = false;
                    link.close();
                }
            },
            frame = link.next(), if output.has_room() => {
                let Some(frame) = frame else { break };
                if let EngineFrame::Message(Message::Result(result)) = &frame {
                    has_failed = result.is_error;
                }
                if host_reads_state || !is_private_state(&frame) {
                    output.push(&frame)?;
                }
            }
            flushed = output.flush(), if !output.is_empty() => flushed?,
        }
    }
    output.finish().await?;
    Ok(u8::from(has_failed).into())
}

/// A host that has not asked for these would pass them on to its user.
fn is_private_state(frame: &EngineFrame) -> bool {
    matches!(
        frame,
        EngineFrame::Message(Message::System(SystemMessage::SessionStateChanged(change)))
            if change.sdk_host_only == Some(true)
    )
}

/// The signals that ask the process to end.
pub(crate) struct Signals(#[cfg(unix)] [(u8, tokio::signal::unix::Signal); 3]);

#[cfg(unix)]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        let listen = |kind: SignalKind| io::Result::Ok((kind.as_raw_value() as u8, signal(kind)?));
        let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
        let [terminate, interrupt, hangup] = kinds.map(listen);
        Ok(Self([terminate?, interrupt?, hangup?]))
    }

    /// The number of the next one.
    async fn next(&mut self) -> u8 {
        let waits = self.0.iter_mut().map(|(number, signal)| {
            Box::pin(async {
                signal.recv().await;
                *number
            })
        });
        futures_util::future::select_all(waits).await.0
    }
}

#[cfg(not(unix))]
impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self())
    }

    async fn next(&mut self) -> u8 {
        const SIGINT: u8 = 2;
        match tokio::signal::ctrl_c().await {
            Ok(()) => SIGINT,
            Err(_) => std::future::pending().await,
        }
    }
}
