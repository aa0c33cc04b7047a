//! The least of a request that is needed to answer it.

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Outline {
    pub(crate) model: String,
    #[serde(default)]
    pub(crate) stream: bool,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    role: Role,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Role {
    User,
    Assistant,
    System,
}

impl Outline {
    pub(crate) fn of(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok()
    }

    pub(crate) fn assistant_turns(&self) -> usize {
        let mut roles: Vec<_> = self.messages.iter().map(|message| message.role).collect();
        roles.retain(|role| *role != Role::System);
        roles.dedup();
        roles.into_iter().filter(|role| *role == Role::Assistant).count()
    }
}
