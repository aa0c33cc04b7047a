//! What is known about one settings key.

use serde_json::Value;

use super::Shape;

/// The least trusted file that may set a key.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Scope {
    Project,
    Local,
    User,
    Policy,
}

/// Which of a key's values restricts the most.
#[derive(Clone, Copy)]
pub(crate) enum Strictest {
    True,
    False,
    /// The earlier in its [`Shape::OneOf`], the stricter.
    First,
}

pub(crate) struct Key {
    /// With dots between levels.
    pub(crate) path: &'static str,
    pub(crate) shape: Shape,
    pub(crate) scope: Scope,
    pub(crate) strictest: Option<Strictest>,
    flags: u8,
}

pub(super) const fn key(path: &'static str, shape: Shape) -> Key {
    Key { path, shape, scope: Scope::Project, strictest: None, flags: 0 }
}

macro_rules! flags {
    ($($(#[$doc:meta])* $set:ident / $get:ident = $bits:literal,)+) => {
        impl Key {$(
            pub(super) const fn $set(mut self) -> Self {
                self.flags |= $bits;
                self
            }

            $(#[$doc])*
            pub(crate) fn $get(&self) -> bool {
                self.flags & $bits == $bits
            }
        )+}
    };
}

flags! {
    /// An invalid value is left out, where otherwise it would void its whole file.
    lenient / is_lenient = 0b1,
    /// The project's shared file cannot loosen a stricter value.
    holds_over_project / is_held_over_project = 0b10,
    /// The strictest value wins, whichever file has it.
    holds / is_held = 0b110,
    /// The host's managed settings may set it, but only to its strictest value if it has one.
    host / is_open_to_host = 0b1000,
    /// The host's value even wins over an administrator's.
    host_prevails / is_won_by_host = 0b1_1000,
    /// When policies are merged, a lower one cannot supply it.
    top_policy_only / is_top_policy_only = 0b10_0000,
    /// When policies are merged, the highest that sets it supplies all of it.
    owned_by_policy / is_owned_by_policy = 0b100_0000,
    /// Claude Code rewrites it, or acts on it, in ways that this crate does not follow.
    uninterpreted / is_uninterpreted = 0b1000_0000,
}

impl Key {
    pub(super) const fn scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }

    pub(super) const fn strictest(mut self, strictest: Strictest) -> Self {
        self.strictest = Some(strictest);
        self
    }

    /// How loose a value is, from 0 for the strictest. Most keys have no such order.
    pub(crate) fn looseness(&self, value: &Value) -> Option<usize> {
        match (self.strictest?, &self.shape) {
            (Strictest::True, _) => Some(usize::from(value == false)),
            (Strictest::False, _) => Some(usize::from(value == true)),
            (Strictest::First, Shape::OneOf(words)) => words.iter().position(|word| value == word),
            (Strictest::First, _) => None,
        }
    }
}
