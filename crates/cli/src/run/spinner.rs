//! A sign of life on standard error, if that is a terminal.

use std::io::{self, IsTerminal, Write};

const FRAMES: [char; 8] = ['⠋', '⠙', '⠸', '⢰', '⣠', '⣄', '⡆', '⠇'];

/// It stays short of the line's end, or the `^C` that a terminal echoes would wrap and strand it.
#[derive(Default)]
pub(super) struct Spinner {
    frame: usize,
    shown: bool,
}

impl Spinner {
    pub(super) fn turn(&mut self) {
        self.shown = io::stderr().is_terminal();
        if self.shown {
            self.frame = (self.frame + 1) % FRAMES.len();
            _ = write!(io::stderr(), "\r{} Working", FRAMES[self.frame]);
        }
    }

    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.shown) {
            _ = write!(io::stderr(), "\r{:12}\r", "");
        }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.clear();
    }
}
