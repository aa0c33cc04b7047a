//! Each tool that runs offline. [`Session::call`] checks the types; the tests check their meaning.

use longrein_protocol::tool::*;
use longrein_testkit::Reply;
use serde_json::json;

use crate::session::Session;

/// Makes a call, and binds the parts of its output.
macro_rules! call {
    ($session:ident, $tool:ident $input:tt => $output:pat) => {
        let output = $session.call(stringify!($tool), json!($input)).await;
        let ToolOutput::$tool($output) = output else { panic!("{output:?}") };
    };
}

/// A GIF of one pixel.
const GIF: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[tokio::test]
async fn text_files() {
    let mut session = Session::start(&["--allowedTools=Glob"]).await;
    let path = session.sealed.path("a.txt");

    call!(session, Write { "file_path": path, "content": "one\n" } => created);
    assert_eq!((created.kind, created.original_file), (WriteKind::Create, None));
    call!(session, Write { "file_path": path, "content": "one\ntwo\n" } => updated);
    assert_eq!(updated.structured_patch[0].lines, [" one", "+two"]);
    call!(session, Edit { "file_path": path, "old_string": "two", "new_string": "2" } => edited);
    assert_eq!((&edited.file_path, edited.replace_all), (&path, false));
    call!(session, Read { "file_path": path, "offset": 2, "limit": 1 } => ReadOutput::Text(read));
    assert_eq!((&*read.file.content, read.file.start_line), ("2", 2));

    call!(session, Glob { "pattern": "*.txt" } => found);
    assert_eq!(found.filenames, ["a.txt"].map(std::path::PathBuf::from));
    call!(session, Grep { "pattern": "one" } => names);
    assert_eq!(names.filenames, found.filenames);
    call!(session, Grep {
        "pattern": "ONE", "-i": true, "-A": 1, "output_mode": "content",
    } => lines);
    assert_eq!(lines.num_lines, Some(2));
    call!(session, Grep { "pattern": "one", "output_mode": "count" } => counts);
    assert_eq!(counts.num_matches, Some(1));
}

#[tokio::test]
async fn images_documents_and_notebooks() {
    let mut session = Session::start(&[]).await;
    let image = session.sealed.write("a.gif", GIF).unwrap();
    call!(session, Read { "file_path": image } => ReadOutput::Image(read));
    assert_eq!(read.file.original_size, GIF.len() as u64);

    let pdf = session.sealed.write("a.pdf", "%PDF-1.4\n%%EOF\n").unwrap();
    call!(session, Read { "file_path": pdf } => ReadOutput::Pdf(read));
    assert_eq!(read.file.file_path, pdf);

    let cell =
        json!({ "id": "c", "cell_type": "code", "source": "1", "outputs": [], "metadata": {} });
    let notebook = json!({ "cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5 });
    let path = session.sealed.write("a.ipynb", notebook.to_string()).unwrap();
    call!(session, Read { "file_path": path } => ReadOutput::Notebook(read));
    assert_eq!(read.file.cells.len(), 1);
    call!(session, NotebookEdit {
        "notebook_path": path, "cell_id": "c", "new_source": "2",
    } => edit);
    assert_eq!((edit.edit_mode, edit.old_source.as_deref()), (CellEdit::Replace, Some("1")));
}

#[tokio::test]
async fn commands() {
    let mut session = Session::start(&[]).await;
    call!(session, Bash { "command": "echo hi", "timeout": 60000, "description": "Greet" } => ran);
    assert_eq!(ran.stdout, "hi");
    call!(session, Bash { "command": "seq 100000" } => long);
    assert!(long.persisted_output_path.unwrap().is_file());

    call!(session, Bash { "command": "sleep 600", "run_in_background": true } => started);
    call!(session, TaskStop { "task_id": started.background_task_id } => stopped);
    assert_eq!(Some(stopped.task_id), started.background_task_id);
    call!(session, Monitor { "description": "Wait", "command": "sleep 600" } => watch);
    call!(session, TaskStop { "task_id": watch.task_id } => stopped);
    assert_eq!(stopped.task_id, watch.task_id);
}

#[tokio::test]
async fn git() {
    // The CLI looks for a repository only when it starts.
    let mut session = Session::prepared(|_, sealed| {
        assert!(sealed.command("git").arg("init").output().unwrap().status.success());
    })
    .await;
    let command = "git config user.name a && git config user.email a@example.com \
                   && git commit --allow-empty -m first";
    call!(session, Bash { "command": command } => ran);
    assert_eq!(ran.git_operation.unwrap().commit.unwrap().kind, CommitKind::Committed);

    call!(session, EnterWorktree { "name": "side" } => entered);
    call!(session, ExitWorktree { "action": "remove" } => left);
    assert_eq!((left.worktree_path, left.action), (entered.worktree_path, WorktreeAction::Remove));
}

#[tokio::test]
async fn subagents_and_workflows() {
    let mut session = Session::start(&[]).await;
    session.api.on("[look]", [Reply::tool("Bash", json!({ "command": "ls" }))]);
    let waited = json!({ "description": "Look", "prompt": "[look]", "run_in_background": false });
    for name in ["Agent", "Task"] {
        let output = session.call(name, waited.clone()).await;
        let ToolOutput::Agent(AgentOutput::Completed(done)) = output else { panic!("{output:?}") };
        assert_eq!((done.total_tool_use_count, done.tool_stats.unwrap().bash_count), (1, 1));
    }
    call!(session, Agent {
        "description": "Idle", "prompt": "p",
    } => AgentOutput::AsyncLaunched(agent));
    assert_eq!(agent.description, "Idle");

    let script = r#"export const meta = { name: "none", description: "Nothing", phases: [] }"#;
    call!(session, Workflow { "script": script } => workflow);
    assert_eq!(workflow.workflow_name.as_deref(), Some("none"));
}

#[tokio::test]
async fn the_task_list() {
    let mut session = Session::start(&["--allowedTools=TaskCreate"]).await;
    call!(session, TaskCreate {
        "subject": "Shop", "description": "Milk", "metadata": { "a": 1 },
    } => new);
    call!(session, TaskUpdate {
        "taskId": new.task.id, "status": "in_progress", "owner": "me",
    } => update);
    assert_eq!(update.status_change.unwrap().to, TodoStatus::InProgress);
    call!(session, TaskGet { "taskId": new.task.id } => found);
    assert_eq!(found.task.unwrap().description, "Milk");
    call!(session, TaskGet { "taskId": "99" } => missing);
    assert_eq!(missing.task, None);
    call!(session, TaskList {} => list);
    assert_eq!(list.tasks[0].owner.as_deref(), Some("me"));
}

#[tokio::test]
async fn todos() {
    let mut session = Session::prepared(|cli, _| {
        cli.arg("--allowedTools=TodoWrite").env("CLAUDE_CODE_ENABLE_TASKS", "0");
    })
    .await;
    let todo = json!({ "content": "Shop", "status": "pending", "activeForm": "Shopping" });
    call!(session, TodoWrite { "todos": [todo] } => list);
    assert_eq!(list.new_todos[0].active_form, "Shopping");
}

#[tokio::test]
async fn plan_mode() {
    let mut session = Session::start(&[]).await;
    call!(session, EnterPlanMode {} => _);
    call!(session, ExitPlanMode {} => empty);
    assert_eq!(empty.plan, None);

    call!(session, EnterPlanMode {} => _);
    call!(session, Write { "file_path": empty.file_path, "content": "Shop." } => _);
    call!(session, ExitPlanMode {} => approved);
    assert_eq!(approved.plan.as_deref(), Some("Shop."));
    let Some(ToolInput::ExitPlanMode(asked)) = session.gated else { panic!() };
    assert_eq!((asked.plan, asked.plan_file_path), (approved.plan, approved.file_path));
}

#[tokio::test]
async fn questions_and_findings() {
    let mut session = Session::start(&[]).await;
    let question = |text, many| {
        let options = ["a", "b"].map(|x| json!({ "label": x, "description": x, "preview": x }));
        json!({ "question": text, "header": "Pick", "options": options, "multiSelect": many })
    };
    call!(session, AskUserQuestion {
        "questions": [question("1?", false), question("2?", true)],
    } => asked);
    assert_eq!(asked.answers["1?"], Answer::One("a".into()));
    assert_eq!(asked.answers["2?"], Answer::Many(vec!["a".into(), "b".into()]));

    let finding = json!({
        "file": "a.rs", "line": 1, "summary": "s", "failure_scenario": "f", "verdict": "CONFIRMED",
    });
    call!(session, ReportFindings { "level": "high", "findings": [finding] } => report);
    assert_eq!(report.findings[0].verdict, Some(Verdict::Confirmed));
}

#[tokio::test]
async fn schedules() {
    let mut session = Session::start(&[]).await;
    call!(session, CronCreate { "cron": "0 0 1 1 *", "prompt": "Celebrate" } => job);
    call!(session, CronList {} => list);
    assert_eq!(list.jobs[0].next_fire_at, job.next_fire_at);
    call!(session, CronDelete { "id": job.id } => deleted);
    assert_eq!(deleted.id, job.id);
    call!(session, ScheduleWakeup { "stop": true } => wakeup);
    assert_eq!(wakeup.stopped, Some(true));
}

#[tokio::test]
async fn web_search() {
    let mut session = Session::start(&[]).await;
    let id = "srvtoolu_1";
    let hit =
        json!({ "type": "web_search_result", "title": "Reins", "url": "https://example.com/" });
    let search = json!({ "type": "server_tool_use", "id": id, "name": "web_search", "input": {} });
    let hits = json!({ "type": "web_search_tool_result", "tool_use_id": id, "content": [hit] });
    session
        .api
        .on("long reins", [Reply::block(search).and(Reply::block(hits)).and(Reply::text("One."))]);

    call!(session, WebSearch { "query": "long reins" } => found);
    let [WebSearchEntry::Hits(hits), WebSearchEntry::Text(remark)] = &found.results[..] else {
        panic!("{found:?}")
    };
    assert_eq!((&*hits.content[0].title, &**remark), ("Reins", "One."));
}

#[tokio::test]
async fn mcp() {
    let config = json!({ "mcpServers": { "notes": { "type": "sdk", "name": "notes" } } });
    let mut session = Session::start(&["--mcp-config", &config.to_string()]).await;
    let blocks = json!({ "content": [{ "type": "text", "text": "hi" }] });
    let output = session.call("mcp__notes__echo", blocks).await;
    assert!(matches!(output, ToolOutput::Mcp(McpOutput::Blocks(_))), "{output:?}");
    let structured = json!({ "content": [], "structuredContent": { "n": 1 } });
    let output = session.call("mcp__notes__echo", structured).await;
    assert!(matches!(output, ToolOutput::Mcp(McpOutput::Object(_))), "{output:?}");

    call!(session, ListMcpResourcesTool {} => resources);
    call!(session, ReadMcpResourceTool { "server": "notes", "uri": resources[0].uri } => read);
    assert_eq!(read.contents[0].text.as_deref(), Some("milk"));
}
