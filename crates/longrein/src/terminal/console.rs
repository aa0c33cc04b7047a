//! Taking the terminal for one exchange, and giving it back.
//!
//! The prompt libraries block on the keyboard with no way to cancel, so this polls for keys itself.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::style::{Color, Stylize};
use crossterm::terminal;
use longrein_protocol::Decision;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::text::{columns, quoted};
use crate::BoxError;

/// How soon a prompt notices that it was cancelled.
const POLL: Duration = Duration::from_millis(25);

/// It is fair, so requests are shown in the order that they came.
static TERMINAL: Mutex<()> = Mutex::const_new(());

/// Why an exchange ended without an answer.
pub(super) enum Left {
    /// The person said no, or pressed Esc or Ctrl-D.
    Declined,
    /// The person pressed Ctrl-C.
    Interrupted,
    /// The request was cancelled.
    Withdrawn,
    Failed(BoxError),
}

impl<E: Into<BoxError>> From<E> for Left {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Runs `exchange` when the terminal is free.
pub(super) async fn converse(
    cancellation: &CancellationToken,
    exchange: impl FnOnce(&mut Console) -> Result<Decision, Left> + Send + 'static,
) -> Result<Decision, BoxError> {
    if !io::stderr().is_terminal() {
        return Ok(Decision::deny("This needs the user, and there is no terminal to ask them on."));
    }
    let cancellation = cancellation.child_token();
    // The thread outlives this future if that is dropped.
    let _stop = cancellation.clone().drop_guard();
    let ended = match cancellation.run_until_cancelled(TERMINAL.lock()).await {
        Some(turn) => {
            let on_thread = move || {
                let _turn = turn;
                exchange(&mut Console::open(cancellation)?)
            };
            tokio::task::spawn_blocking(on_thread).await?
        }
        None => Err(Left::Withdrawn),
    };
    ended.or_else(|left| match left {
        Left::Declined => Ok(Decision::deny("The user declined.")),
        Left::Interrupted => Ok(Decision::deny_and_interrupt("The user stopped the run.")),
        Left::Withdrawn => Ok(Decision::deny("The request was withdrawn.")),
        Left::Failed(error) => Err(error),
    })
}

/// The terminal, in raw mode until this is dropped.
pub(super) struct Console {
    cancellation: CancellationToken,
    was_raw: bool,
    /// The rows written since the person last pressed Enter.
    unread_rows: usize,
    paged: bool,
}

impl Console {
    fn open(cancellation: CancellationToken) -> io::Result<Self> {
        let was_raw = terminal::is_raw_mode_enabled()?;
        terminal::enable_raw_mode()?;
        let console = Self { cancellation, was_raw, unread_rows: 0, paged: false };
        write("\r\n")?;
        Ok(console)
    }

    /// Shows a line of our own.
    pub(super) fn say(&mut self, line: &str) -> Result<(), Left> {
        self.row(&line.bold().to_string())
    }

    /// Shows all of a text that others wrote.
    pub(super) fn quote(&mut self, text: &str, color: Option<Color>) -> Result<(), Left> {
        quoted(text, size().0).into_iter().try_for_each(|row| match color {
            Some(color) => self.row(&row.with(color).to_string()),
            None => self.row(&row),
        })
    }

    /// Whether more was shown than fits on the screen.
    pub(super) fn has_paged(&self) -> bool {
        self.paged
    }

    /// Reads a line. Keys that were pressed before `prompt` was shown do not count.
    pub(super) fn read(&mut self, prompt: &str) -> Result<String, Left> {
        while event::poll(Duration::ZERO)? {
            event::read()?;
        }
        write(&format!("{} ", prompt.bold()))?;
        let line = self.edit_line();
        write(if matches!(line, Err(Left::Withdrawn)) { "(withdrawn)\r\n" } else { "\r\n" })?;
        self.unread_rows = 0;
        line
    }

    /// Nothing scrolls out of sight until the person asks for more.
    fn row(&mut self, row: &str) -> Result<(), Left> {
        // The rest of the screen is for a prompt, which may wrap.
        if self.unread_rows >= size().1.saturating_sub(3).max(1) {
            self.paged = true;
            if self.read("There is more: Enter shows it, n declines.")?.eq_ignore_ascii_case("n") {
                return Err(Left::Declined);
            }
        }
        self.unread_rows += 1;
        Ok(write(&format!("{row}\r\n"))?)
    }

    fn edit_line(&self) -> Result<String, Left> {
        let mut line = String::new();
        loop {
            let key = self.key()?;
            match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                (KeyCode::Char('c'), true) => return Err(Left::Interrupted),
                (KeyCode::Char('d'), true) | (KeyCode::Esc, _) => return Err(Left::Declined),
                (KeyCode::Char('j'), true) | (KeyCode::Enter, _) => return Ok(line.trim().into()),
                (KeyCode::Char('h'), true) | (KeyCode::Backspace, _) => {
                    write(&"\x08 \x08".repeat(line.pop().map_or(0, columns)))?;
                }
                (KeyCode::Char(c), false) => {
                    line.push(c);
                    write(&c.to_string())?;
                }
                _ => {}
            }
        }
    }

    fn key(&self) -> Result<KeyEvent, Left> {
        while !self.cancellation.is_cancelled() {
            if event::poll(POLL)?
                && let Event::Key(key) = event::read()?
                && key.is_press()
            {
                return Ok(key);
            }
        }
        Err(Left::Withdrawn)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if !self.was_raw {
            // It fails only if the terminal has gone.
            _ = terminal::disable_raw_mode();
        }
    }
}

fn write(text: &str) -> io::Result<()> {
    io::stderr().write_all(text.as_bytes())
}

/// Columns and rows.
fn size() -> (usize, usize) {
    let known = terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0);
    known.map_or((80, 24), |(columns, rows)| (columns.into(), rows.into()))
}
