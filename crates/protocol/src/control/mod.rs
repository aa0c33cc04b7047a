//! The requests that each side makes of the other, and their replies.

mod callback;
mod context;
mod decision;
mod initialize;
mod reply;
mod request;

pub use callback::*;
pub use context::*;
pub use decision::*;
pub use initialize::*;
pub use reply::*;
pub use request::*;
