//! Carries frames both ways until the session ends, and decides the exit code.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use futures_util::StreamExt;
use longrein_engine::Link;
use longrein_protocol::{
    ControlRequest, EngineFrame, HostFrame, HostRequest, Message, SystemMessage,
};

use crate::echo::Echo;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Output};
use crate::signals::Signals;

/// How long a session that is cut short has to end its tools and store its transcript.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct Relay {
    pub(crate) link: Link,
    pub(crate) echo: Option<Echo>,
    pub(crate) host_reads_state: bool,
}

impl Relay {
    pub(crate) fn send(&mut self, mut frame: HostFrame) {
        if let (Some(echo), HostFrame::User(prompt)) = (&mut self.echo, &mut frame) {
            echo.note(prompt);
        }
        self.link.send(frame);
    }

    pub(crate) async fn run(
        mut self,
        input: Input,
        output: Output,
        mut signals: Signals,
    ) -> Result<ExitCode, Failure> {
        let ended = tokio::select! {
            biased;
            number = signals.next() => Ok(ExitCode::from(128 + number)),
            () = output::abandoned() => Err(io::Error::from(io::ErrorKind::BrokenPipe).into()),
            ended = self.carry(input, output) => ended,
        };
        let end = ControlRequest::new("end".into(), HostRequest::EndSession);
        self.link.send(HostFrame::ControlRequest(Box::new(end)));
        self.link.close();
        _ = tokio::time::timeout(GRACE, self.link.count()).await;
        ended
    }

    /// The run has failed if its last result is an error.
    async fn carry(&mut self, mut input: Input, mut output: Output) -> Result<ExitCode, Failure> {
        let (mut is_open, mut has_failed) = (true, false);
        loop {
            tokio::select! {
                biased;
                frame = input.next(), if is_open => match frame? {
                    Some(frame) => self.send(frame),
                    None => {
                        is_open = false;
                        self.link.close();
                    }
                },
                frame = self.link.next(), if output.has_room() => {
                    let Some(frame) = frame else { break };
                    if let EngineFrame::Message(Message::Result(result)) = &frame {
                        has_failed = result.is_error;
                    }
                    self.write(&frame, &mut output)?;
                }
                flushed = output.flush(), if !output.is_empty() => flushed?,
            }
        }
        output.finish().await?;
        Ok(u8::from(has_failed).into())
    }

    fn write(&mut self, frame: &EngineFrame, output: &mut Output) -> io::Result<()> {
        if let Some(echo) = &mut self.echo {
            echo.before(frame).iter().try_for_each(|prompt| output.push(prompt))?;
        }
        if self.host_reads_state || !is_private_state(frame) {
            output.push(frame)?;
        }
        Ok(())
    }
}

/// A host that has not asked for these would pass them on to its user.
fn is_private_state(frame: &EngineFrame) -> bool {
    matches!(
        frame,
        EngineFrame::Message(Message::System(SystemMessage::SessionStateChanged(change)))
            if change.sdk_host_only == Some(true)
    )
}
