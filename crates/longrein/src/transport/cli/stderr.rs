//! Draining Claude Code's standard error, and keeping its end for error messages.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::OnLine;

const TAIL_BYTES: usize = 8 << 10;
/// A longer line reaches the callback in pieces.
const LINE_BYTES: u64 = 64 << 10;

pub(super) struct Tail {
    reader: JoinHandle<String>,
    give_up: CancellationToken,
}

impl Tail {
    pub(super) fn follow(stderr: ChildStderr, on_line: Option<OnLine>) -> Self {
        let give_up = CancellationToken::new();
        let given_up = give_up.clone();
        let reader = tokio::spawn(async move {
            let mut tail = VecDeque::new();
            given_up.run_until_cancelled(drain(stderr, on_line, &mut tail)).await;
            String::from_utf8_lossy(tail.make_contiguous()).trim().to_owned()
        });
        Self { reader, give_up }
    }

    /// The last of what was written, once the pipe has ended or `patience` has.
    pub(super) async fn finish(mut self, patience: Duration) -> String {
        if let Ok(tail) = tokio::time::timeout(patience, &mut self.reader).await {
            return tail.unwrap_or_default();
        }
        self.give_up.cancel();
        self.reader.await.unwrap_or_default()
    }
}

async fn drain(stderr: ChildStderr, on_line: Option<OnLine>, tail: &mut VecDeque<u8>) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while let Ok(1..) = (&mut stderr).take(LINE_BYTES).read_until(b'\n', &mut line).await {
        if let Some(on_line) = &on_line {
            let text = String::from_utf8_lossy(&line);
            // A panic has been printed already, and the pipe must go on being drained.
            _ = catch_unwind(AssertUnwindSafe(|| on_line(text.trim_end_matches(['\r', '\n']))));
        }
        tail.extend(line.drain(..));
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
}
