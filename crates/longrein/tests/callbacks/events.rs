//! Each event fires, and decodes to its type.

use longrein::hook::*;
use longrein::protocol::CompactTrigger;
use longrein::{Client, Matcher, Outcome, SettingSource, ToolInput, ToolOutput};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

/// Declares a log for each event, and evaluates to the options with a hook for each.
macro_rules! watch {
    ($options:ident: $($log:ident: $event:ty),+) => {
        $(let $log = Log::<$event>::new();)+
        let $options = $options$(.noting(&$log))+;
    };
}

#[apply(on_both_engines)]
async fn a_turn_with_tools() {
    let scene = Scene::new([bash("touch a; echo made"), bash("exit 3"), Reply::text("Bye")]).await;
    let options = scene.options().can_use_tool(async |request| Ok(request.allow()));
    watch!(options: prompt: UserPromptSubmit, before: PreToolUse, asked: PermissionRequest,
        after: PostToolUse, failed: PostToolUseFailure, batch: PostToolBatch, text: MessageDisplay, stop: Stop);
    let done = scene.finish(options).await;

    assert_eq!(first(&prompt).await.prompt, "go");
    let (before, asked) = (first(&before).await, first(&asked).await);
    assert!(matches!(before.input(), ToolInput::Bash(bash) if bash.command.starts_with("touch")));
    assert_eq!((&before.context.session_id, &*before.context.cwd), (&done.session_id, scene.cwd()));
    assert_eq!((asked.input(), asked.context.session_id), (before.input(), done.session_id));
    assert!(asked.permission_suggestions.is_some());
    assert!(
        matches!(first(&after).await.output(), ToolOutput::Bash(bash) if bash.stdout == "made")
    );
    assert!(first(&failed).await.error.contains('3'));
    assert_eq!(first(&batch).await.tool_calls[0].tool_use_id, before.tool_use_id);
    assert_eq!(first(&text).await.delta, "Bye");
    assert_eq!(first(&stop).await.last_assistant_message.as_deref(), Some("Bye"));
}

#[apply(on_both_engines)]
async fn a_subagent() {
    let scene = Scene::new([subagent("the errand")]).await;
    scene.api.on("the errand", [bash("touch a"), Reply::text("Errand run")]);
    let options = scene.options().can_use_tool(async |request| Ok(request.allow()));
    watch!(options: start: SubagentStart, asked: PermissionRequest, stop: SubagentStop);
    scene.finish(options).await;

    let (start, asked) = (first(&start).await.context, first(&asked).await.context);
    assert!(start.agent_id.is_some());
    assert_eq!((start.agent_id, start.agent_type), (asked.agent_id, asked.agent_type));
    assert_eq!(first(&stop).await.last_assistant_message.as_deref(), Some("Errand run"));
}

#[apply(on_both_engines)]
async fn commands_and_controls() {
    let scene = Scene::new([]).await;
    // Claude Code may load the files of start-up before it knows the host's hooks.
    let memory = scene.write("src/CLAUDE.md", "Be brief.").unwrap();
    let source = scene.write("src/lib.rs", "// Empty.").unwrap();
    scene.api.on("look around", [Reply::tool("Read", json!({ "file_path": source }))]);
    let options = with_skill(&scene);
    watch!(options: loaded: InstructionsLoaded, expansion: UserPromptExpansion, shell: PreSkillShellCommand,
        switching: PreModelSwitch, switched: PostModelSwitch, compacting: PreCompact, compacted: PostCompact);
    let client = Client::connect(options).await.unwrap();
    ask(&client, "look around").await;
    command(&client, "/greet Ann").await;
    client.set_model("sonnet").await.unwrap();
    command(&client, "/compact keep names").await;

    assert_eq!(first(&loaded).await.file_path, memory);
    assert_eq!(first(&expansion).await.command_args, "Ann");
    assert_eq!(first(&shell).await.tool_input["command"], "touch greeted");
    assert!(scene.path("greeted").exists());
    assert_eq!(first(&switching).await.switch.requested_model.as_deref(), Some("sonnet"));
    assert!(first(&switched).await.switch.to_model.contains("sonnet"));
    assert_eq!(first(&compacting).await.custom_instructions.as_deref(), Some("keep names"));
    assert_eq!(first(&compacted).await.trigger, CompactTrigger::Manual);
}

#[tokio::test]
async fn tasks_and_worktrees() {
    let scene = Scene::new([
        create_task(),
        Reply::tool("TaskUpdate", json!({ "taskId": "1", "status": "completed" })),
        Reply::tool("EnterWorktree", json!({ "name": "side" })),
        bash("touch here"),
        Reply::tool("ExitWorktree", json!({ "action": "remove", "discard_changes": true })),
    ])
    .await;
    scene.write("side/file", "").unwrap();
    let options = with_task_list(scene.options())
        .can_use_tool(async |request| Ok(request.allow()))
        .on(|event: &WorktreeCreate| event.created(event.context.cwd.join(&event.name)));
    watch!(options: created: TaskCreated, completed: TaskCompleted, removed: WorktreeRemove);
    scene.finish(options).await;

    assert_eq!(first(&created).await.task.subject, "Paint");
    assert_eq!(first(&completed).await.task.id, "1");
    assert!(scene.path("side/here").exists());
    assert_eq!(first(&removed).await.worktree_path, scene.path("side"));
}

#[apply(on_both_engines)]
async fn a_change_of_directory() {
    let scene = Scene::new([bash("mkdir sub && cd sub"), bash("true")]).await;
    let options = scene.options().allowed_tools(["Bash"]);
    watch!(options: moved: CwdChanged);
    let client = Client::connect(options).await.unwrap();
    ask(&client, "go").await;

    assert_eq!(first(&moved).await.new_cwd, scene.path("sub"));
}

#[tokio::test]
async fn a_change_of_a_watched_file() {
    let edit = "until [ -e seen ]; do echo more >> config/app.toml; sleep 2; done";
    let scene = Scene::new([bash(edit)]).await;
    let file = scene.write("config/app.toml", "").unwrap();
    let seen = scene.path("seen");
    let options = scene.options().setting_sources([SettingSource::User]).allowed_tools(["Bash"]);
    let options =
        options.hook(Matcher::new(".env|config/app.toml"), async move |event: FileChanged| {
            std::fs::write(seen, format!("{} {}", event.event, event.file_path.display()))?;
            Ok(event.proceed())
        });
    scene.finish(options).await;

    assert_eq!(scene.read("seen").unwrap(), format!("change {}", file.display()));
}

#[apply(on_both_engines)]
async fn an_approval_that_waits_and_is_interrupted() {
    let scene = Scene::new([bash("touch a")]).await;
    let options =
        scene.options().can_use_tool(async |request| Ok(request.answered_elsewhere().await));
    watch!(options: notice: Notification, interrupt: Interrupt);
    let client = Client::connect(options).await.unwrap();
    let _turn = client.send("go").await.unwrap();

    assert_eq!(first(&notice).await.notification_type, "permission_prompt");
    client.interrupt().await.unwrap();
    assert_eq!(first(&interrupt).await.reason, "stop");
}

#[apply(on_both_engines)]
async fn a_failure_of_the_api() {
    let scene = Scene::new([Reply::error(500)]).await;
    let options = scene.options().api_max_retries(0);
    watch!(options: failure: StopFailure);

    assert!(matches!(outcome(options).await, Outcome::Failed(_)));
    assert_eq!(failure.all()[0].error.as_str(), "server_error");
}
