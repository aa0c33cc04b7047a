//! A server's request for input from the user.

use longrein_protocol::{
    ElicitationAction, ElicitationComplete, ElicitationRequest, ElicitationResult, EngineRequest,
    SystemMessage, hook,
};
use rmcp::ErrorData;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::Scope;
use crate::hooks::Answers;
use crate::session::Session;
use crate::wire::message;

/// The result of `elicitation/create`. Hooks can answer for the user, and overrule the answer.
pub(super) async fn answer(main: &Scope, server: &str, params: &Value) -> Result<Value, ErrorData> {
    let mode = params["mode"].as_str().unwrap_or("form");
    let question = json!({
        "mcp_server_name": server,
        "message": params["message"],
        "mode": mode,
        "url": params["url"],
        "elicitation_id": params["elicitationId"],
        "requested_schema": params["requestedSchema"],
    });
    let request = ElicitationRequest::deserialize(&question)
        .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
    if let Some(result) = verdict(&main.raise::<hook::Elicitation>(Some(server), || question).await)
    {
        return Ok(for_server(result));
    }
    let reply = main.session.host.ask(EngineRequest::Elicitation(Box::new(request))).await;
    let result = reply.ok().and_then(|reply| ElicitationResult::deserialize(&reply).ok());
    let result = result.unwrap_or_else(|| ElicitationAction::Cancel.into());
    let fields = || {
        json!({
            "mcp_server_name": server,
            "mode": mode,
            "elicitation_id": params["elicitationId"],
            "action": result.action,
            "content": result.content,
        })
    };
    let answers = main.raise::<hook::ElicitationResult>(Some(server), fields).await;
    Ok(for_server(verdict(&answers).unwrap_or(result)))
}

/// The hooks' answer, if they have one. A refusal beats an acceptance.
fn verdict(answers: &Answers) -> Option<ElicitationResult> {
    let action = answers.all("action").min_by_key(|action| *action == "accept");
    let result = match action {
        _ if answers.objection().is_some() => return Some(ElicitationAction::Decline.into()),
        action => json!({ "action": action?, "content": answers.last("content") }),
    };
    Some(
        ElicitationResult::deserialize(&result)
            .unwrap_or_else(|_| ElicitationAction::Decline.into()),
    )
}

fn for_server(result: ElicitationResult) -> Value {
    match (result.action, result.content) {
        (ElicitationAction::Accept, Some(content)) => {
            json!({ "action": "accept", "content": content })
        }
        (action @ (ElicitationAction::Accept | ElicitationAction::Cancel), _) => {
            json!({ "action": action })
        }
        _ => json!({ "action": "decline" }),
    }
}

/// Tells the host that the user has finished at a server's address.
pub(super) fn report_complete(session: &Session, server: &str, params: &Value) {
    let Some(id) = params["elicitationId"].as_str() else { return };
    session.host.system(SystemMessage::ElicitationComplete(message!(
        session,
        ElicitationComplete { mcp_server_name: server.to_owned(), elicitation_id: id.to_owned() }
    )));
}
