//! Identifiers, each a type of its own so that one cannot be passed for another.
//!
//! Clones share their text, since a session's id is in each of its messages.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            /// The identifier as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<&$name> for $name {
            fn from(id: &$name) -> Self {
                id.clone()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )+};
}

ids! {
    /// Names a conversation and its transcript.
    SessionId,
    /// Names one message of a session: the `uuid` of the wire and of transcripts.
    MessageId,
    /// Names one tool call.
    ToolUseId,
    /// Names one control request.
    RequestId,
    /// Names a background task or a subagent.
    TaskId,
}

impl SessionId {
    /// A new, random UUID.
    pub fn random() -> Self {
        uuid::Uuid::new_v4().to_string().into()
    }
}

impl MessageId {
    /// A new, random UUID.
    pub fn random() -> Self {
        uuid::Uuid::new_v4().to_string().into()
    }
}
