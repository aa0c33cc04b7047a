//! TodoWrite and the Task tools.

use std::sync::Arc;

use longrein_protocol::JsonObject;
use longrein_protocol::hook::{HookEvent, TaskCompleted, TaskCreated};
use longrein_protocol::tool::{
    TaskCreateInput, TaskGetInput, TaskUpdateInput, TodoStatus, TodoWriteInput, read_input,
};
use serde_json::{Value, json};

use super::{Change, Checklist, Item, Style};
use crate::agent::Scope;
use crate::tool::{Access, CallContext, Invalid, Output, Prepared, Simple};

const CREATE: &str = "Adds a task to the list that the user can see. Keep a list for work of three \
    or more steps, and none for less.";
const UPDATE: &str = "Changes a task. Mark it in_progress as you begin it, and completed as soon \
    as it is wholly done, never while it still fails.";
const WRITE: &str = "Replaces your to-do list, which the user can see. Keep one for work of three \
    or more steps. Have one item in_progress, and mark each completed as soon as it is wholly done.";

pub(crate) fn tools() -> [Simple; 5] {
    let (text, object) = (json!({ "type": "string" }), json!({ "type": "object" }));
    let active = json!({ "type": "string", "description": "As in \"Running the tests\"." });
    let ids = json!({ "type": "array", "items": text });
    let new = json!({
        "subject": text, "description": text, "activeForm": active, "metadata": object,
    });
    let changes = json!({
        "taskId": text, "subject": text, "description": text, "activeForm": active,
        "status": { "enum": ["pending", "in_progress", "completed", "deleted"] },
        "owner": text, "addBlocks": ids, "addBlockedBy": ids, "metadata": object,
    });
    let status = json!({ "enum": ["pending", "in_progress", "completed"] });
    let todos = json!({ "todos": { "type": "array", "items": {
        "type": "object",
        "properties": { "content": text, "status": status, "activeForm": active },
        "required": ["content", "status", "activeForm"],
    }}});
    let id = json!({ "taskId": text });
    let for_tasks = |tool: Simple| tool.offered_if(|scope| keeps(scope, Style::Tasks));
    [
        for_tasks(Simple::new("TaskCreate", CREATE, new, &["subject", "description"], create)),
        for_tasks(Simple::new("TaskGet", "Shows one task in full.", id, &["taskId"], get)),
        for_tasks(Simple::new("TaskList", "Lists the tasks.", json!({}), &[], list)),
        for_tasks(Simple::new("TaskUpdate", UPDATE, changes, &["taskId"], update)),
        Simple::new("TodoWrite", WRITE, todos, &["todos"], write)
            .offered_if(|scope| keeps(scope, Style::Todos)),
    ]
}

fn keeps(scope: &Scope, style: Style) -> bool {
    scope.session.checklist.lock().style == Some(style)
}

fn write(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let (todos, scope) = (read_input::<TodoWriteInput>(input)?.todos, Arc::clone(&call.scope));
    todos.iter().try_for_each(|todo| check_status(&todo.status))?;
    Ok(Prepared::new(Access::Harmless, async move {
        let is_done = todos.iter().all(|todo| todo.status == TodoStatus::Completed);
        let kept = if is_done { Vec::new() } else { todos.clone() };
        let mut list = scope.session.checklist.lock();
        let old = list.todos.insert(scope.agent_id(), kept.clone()).unwrap_or_default();
        if scope.subagent.is_none() {
            let change = Change { todos: Some(kept), ..Change::default() };
            list.commit(&scope.session.transcript(), change);
        }
        Output::text("The list was saved.", json!({ "oldTodos": old, "newTodos": todos }))
    }))
}

fn create(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let (input, call) = (read_input::<TaskCreateInput>(input)?, call.clone());
    Ok(Prepared::new(Access::Harmless, async move {
        let session = &call.scope.session;
        // The id is taken at once, but the item counts as deleted until the hooks have agreed.
        let mut item = Item { status: TodoStatus::Deleted, ..Item::default() };
        {
            let items = &mut session.checklist.lock().items;
            item.id = items.keys().next_back().map_or(1, |last| last + 1);
            items.insert(item.id, item.clone());
        }
        (item.subject, item.description) = (input.subject, input.description);
        (item.active_form, item.metadata) = (input.active_form, input.metadata.unwrap_or_default());
        item.status = TodoStatus::Pending;
        if let Some(why) = objection::<TaskCreated>(&call, &item).await {
            return Output::error(format!("The task was not created: {why}"));
        }
        let id = item.id.to_string();
        let task = json!({ "id": id, "subject": item.subject, "description": item.description });
        let change = Change { items: vec![item], todos: None };
        session.checklist.lock().commit(&session.transcript(), change);
        Output::text(format!("Task {id} was created."), json!({ "task": task }))
    }))
}

fn get(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let id = read_input::<TaskGetInput>(input)?.task_id;
    Ok(show(call, move |list| {
        let details = |item: &Item| {
            let mut task = summary(list, item);
            task["description"] = item.description.clone().into();
            task["blocks"] = list.blocked(item).into();
            task
        };
        json!({ "task": list.get(&id).map(details) })
    }))
}

fn list(_: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    Ok(show(
        call,
        |list| json!({ "tasks": list.all().map(|item| summary(list, item)).collect::<Value>() }),
    ))
}

fn show(call: &CallContext, view: impl FnOnce(&Checklist) -> Value + Send + 'static) -> Prepared {
    let session = Arc::clone(&call.scope.session);
    Prepared::new(Access::Harmless, async move { Output::json(view(&session.checklist.lock())) })
}

fn summary(list: &Checklist, item: &Item) -> Value {
    let mut task =
        json!({ "id": item.id.to_string(), "subject": item.subject, "status": item.status });
    item.owner.iter().for_each(|owner| task["owner"] = owner.as_str().into());
    task["blockedBy"] = list.blockers(item).into();
    task
}

fn update(input: &JsonObject, call: &CallContext) -> Result<Prepared, Invalid> {
    let (input, call) = (read_input::<TaskUpdateInput>(input)?, call.clone());
    input.status.iter().try_for_each(check_status)?;
    Ok(Prepared::new(Access::Harmless, async move {
        let (session, id) = (&call.scope.session, input.task_id.clone());
        let completes = input.status == Some(TodoStatus::Completed);
        let item = session.checklist.lock().get(&id).cloned();
        let objection = match item.filter(|item| completes && item.is_open()) {
            Some(item) => objection::<TaskCompleted>(&call, &item).await,
            None => None,
        };
        let mut list = session.checklist.lock();
        Output::json(match objection.map_or_else(|| edit(&list, input), Err) {
            Ok((change, report)) => {
                list.commit(&session.transcript(), change);
                report
            }
            Err(why) => {
                json!({ "success": false, "taskId": id, "updatedFields": [], "error": why })
            }
        })
    }))
}

/// What an update changes, and the tool's output.
fn edit(list: &Checklist, input: TaskUpdateInput) -> Result<(Change, Value), String> {
    let mut item = list.get(&input.task_id).ok_or("Task not found")?.clone();
    let other = |id: &String| list.get(id).cloned().ok_or_else(|| format!("Task {id} not found"));
    let before = item.status.clone();
    let (mut items, mut waits) = (Vec::new(), false);
    for id in input.add_blocks.iter().flatten() {
        let mut blocked = other(id)?;
        items.extend(blocked.wait_for(item.id).then_some(blocked));
    }
    for id in input.add_blocked_by.iter().flatten() {
        waits |= item.wait_for(other(id)?.id);
    }
    let has_metadata = input.metadata.is_some();
    item.metadata.extend(input.metadata.unwrap_or_default());
    item.metadata.retain(|_, value| !value.is_null());
    let status = if input.status == Some(TodoStatus::Deleted) { "deleted" } else { "status" };
    let fields = [
        ("subject", set(&mut item.subject, input.subject)),
        ("description", set(&mut item.description, input.description)),
        ("activeForm", set(&mut item.active_form, input.active_form.map(Some))),
        ("owner", set(&mut item.owner, input.owner.map(Some))),
        ("metadata", has_metadata),
        (status, set(&mut item.status, input.status)),
        ("blocks", !items.is_empty()),
        ("blockedBy", waits),
    ];
    let fields: Value = fields.iter().filter(|field| field.1).map(|field| field.0).collect();
    let mut report = json!({ "success": true, "taskId": input.task_id, "updatedFields": fields });
    if item.status != before {
        report["statusChange"] = json!({ "from": before, "to": item.status });
    }
    items.push(item);
    Ok((Change { items, todos: None }, report))
}

/// Returns whether `field` has changed.
fn set<T: PartialEq>(field: &mut T, value: Option<T>) -> bool {
    value.is_some_and(|value| std::mem::replace(field, value) != *field)
}

fn check_status(status: &TodoStatus) -> Result<(), String> {
    match status {
        TodoStatus::Unknown(_) => Err(format!("There is no status \"{status}\".")),
        _ => Ok(()),
    }
}

/// Raises `E` about an item, and returns why the change must not be made.
async fn objection<E: HookEvent>(call: &CallContext, item: &Item) -> Option<String> {
    let fields = || {
        json!({
            "task_id": item.id.to_string(),
            "task_subject": item.subject,
            "task_description": item.description,
        })
    };
    match call.cancel.run_until_cancelled(call.scope.raise::<E>(None, fields)).await {
        Some(answers) => answers.veto(),
        None => Some("The turn was interrupted.".to_owned()),
    }
}
