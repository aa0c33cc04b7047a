//! An approval desk: a web page on which a person starts an agent's tasks and decides its calls.
//!
//! A call that needs a person is deferred, which ends the run, and a decision resumes it. So the
//! session store holds all that matters, and any worker on that store can show or decide anything.
//!
//! Read `agent` and `desk` first: they run the agent. `tasks` and `timeline` read the store, and
//! `web`, `events` and `guard` are the server.

mod agent;
mod call;
mod desk;
mod events;
mod guard;
mod problem;
mod tasks;
mod timeline;
mod verdict;
mod web;

pub use desk::Desk;
pub use guard::Token;
pub use web::serve;
