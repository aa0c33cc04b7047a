//! Approvals and questions for a person at a terminal.
//!
//! ```
//! use longrein::{Options, terminal};
//!
//! let options = Options::new().can_use_tool(terminal::approve).on_question(terminal::ask);
//! ```
//!
//! Prompts go to standard error, one at a time and in the order that they came. One that is
//! cancelled gives the terminal back. Where standard error is not a terminal, the answer is a denial.

mod approval;
mod console;
mod question;
mod text;

pub use approval::approve;
pub use question::ask;
pub use text::harmless;
