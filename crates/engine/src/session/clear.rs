//! `/clear`.

use std::sync::Arc;

use longrein_protocol::{ConversationReset, Message};

use crate::agent::{Agent, Ending, Turn};
use crate::tasks::Entry;
use crate::transcript::Log;
use crate::wire::message;

/// Starts a new conversation, under a new session id.
pub(super) async fn clear(agent: &mut Agent, turn: &Turn) -> Result<(), Ending> {
    let session = Arc::clone(&agent.scope.session);
    turn.unless_interrupted(agent.end_conversation("clear")).await?;
    // A subagent writes to the transcript that is about to be closed.
    session.tasks.stop(Entry::is_subagent).await;
    let next = session.store.create(None).await;
    let next = Arc::new(next.map_err(|error| Ending::Broken(error.to_string()))?);
    session.host.message(Message::ConversationReset(message!(
        session,
        ConversationReset {
            new_conversation_id: next.id().to_string(),
            trigger: Some("clear".to_owned()),
            user_message_uuid: turn.prompts.first().cloned(),
        }
    )));
    let previous = std::mem::replace(&mut *session.transcript.lock(), Arc::clone(&next));
    previous.close().await;
    session.ledger.lock().resume(None);
    let (workspace, folder) = (&agent.scope.workspace, &session.store.folder);
    workspace.set_output_dir(folder.output(&next));
    workspace.config().checkpoints.iter().for_each(|c| c.restart(folder.backups(&next)));
    session.checklist.lock().clear();
    agent.log = Log::main(next);
    agent.forget();
    turn.unless_interrupted(agent.begin_conversation("clear")).await?;
    Ok(())
}
