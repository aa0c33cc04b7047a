//! Subagents: their rights, their reports, and how they stop.

use longrein::protocol::TaskStatus;
use longrein::sessions::{MemoryStore, MessageOptions, Sessions};
use longrein::{AgentDefinition, Client, Message, Outcome, PermissionMode, SystemMessage, query};
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::*;

const FOR_EVER: &str = "echo $$ >pid.tmp; mv pid.tmp pid; exec sleep 600";

pub(crate) fn delegate(kind: &str, prompt: &str, in_background: bool) -> Reply {
    let input = json!({
        "subagent_type": kind, "description": "Help", "prompt": prompt,
        "run_in_background": in_background,
    });
    Reply::tool("Agent", input)
}

fn general(prompt: &str) -> Reply {
    delegate("general-purpose", prompt, false)
}

async fn shell(scene: &Scene) -> u32 {
    eventually("the command began", || scene.path("pid").exists()).await;
    scene.read("pid").unwrap().trim().parse().unwrap()
}

fn task_news(messages: &[Message]) -> Vec<String> {
    let describe = |message: &Message| match message {
        Message::System(SystemMessage::BackgroundTasksChanged(now)) => {
            Some(format!("{} running", now.tasks.len()))
        }
        Message::System(SystemMessage::TaskStarted(_)) => Some("started".into()),
        Message::System(SystemMessage::TaskProgress(_)) => Some("progress".into()),
        Message::System(SystemMessage::TaskUpdated(_)) => Some("updated".into()),
        Message::System(SystemMessage::TaskNotification(end)) => Some(end.status.to_string()),
        _ => None,
    };
    messages.iter().filter_map(describe).collect()
}

#[apply(on_both_engines)]
async fn its_cd_lasts_for_one_command() {
    let scene = Scene::new([general("[errand]"), bash("touch parents")]).await;
    scene.api.on("[errand]", [bash("mkdir below && cd below"), bash("touch own")]);
    scene.finish(scene.options().allowed_tools(["Agent", "Bash"])).await;
    assert!(scene.path("own").exists() && scene.path("parents").exists());
}

#[apply(on_both_engines)]
async fn a_denial_that_interrupts_stops_it_and_not_its_parent() {
    let scene = Scene::new([general("[errand]"), Reply::text("Carried on")]).await;
    scene.api.on("[errand]", [bash("touch a"), bash("touch b")]);
    let options = scene.options().allowed_tools(["Agent", "Bash(touch b)"]);
    let options = options.can_use_tool(async |request| Ok(request.deny_and_interrupt("No")));
    assert_eq!(scene.finish(options).await.text(), "Carried on");
    assert!(!scene.path("a").exists() && !scene.path("b").exists());
}

#[apply(on_both_engines)]
async fn task_messages_come_in_order() {
    let in_front = ["started", "progress", "updated", "completed"];
    let behind = ["1 running", "started", "progress", "updated", "completed", "0 running"];
    for (in_background, expected) in [(false, &in_front[..]), (true, &behind)] {
        let scene = Scene::new([delegate("general-purpose", "[errand]", in_background)]).await;
        scene.api.on("[errand]", [bash("true"), Reply::text("All is well")]);
        let messages = scene.messages(scene.options().allowed_tools(["Bash"])).await;

        assert_eq!(task_news(&messages), expected);
        assert!(scene.last_request().mentions("All is well"));
    }
}

#[apply(on_both_engines)]
async fn its_denials_cost_and_transcript_belong_to_the_session() {
    let scene = Scene::new([general("[errand]")]).await;
    scene.api.on("[errand]", [bash("rm -f a").usage(100_000, 1), Reply::text("Refused")]);
    let sessions = Sessions::new(MemoryStore::default());
    let options = scene.options().permission_mode(PermissionMode::Default);
    let options = options.session_store(sessions.clone());
    let done = scene.finish(options.disallowed_tools(["Bash(rm *)"])).await;

    assert_eq!(done.permission_denials[0].tool_name, "Bash");
    assert!(done.session_model_usage.values().any(|usage| usage.input_tokens >= 100_000));
    let subagent = sessions.subagents(&done.session_id).await.unwrap().pop().unwrap();
    let own = sessions.messages(&done.session_id, MessageOptions::new().subagent(subagent));
    let own = own.await.unwrap().messages;
    assert_eq!((own.len(), &*own[3].text()), (4, "Refused"));
}

#[apply(on_both_engines)]
async fn it_spends_the_sessions_budget() {
    let scene = Scene::new([general("[errand]").and(bash("touch late"))]).await;
    scene.api.on("[errand]", [bash("true").usage(100_000, 1), bash("touch late")]);
    let options = scene.options().allowed_tools(["Bash"]).max_budget_usd(0.05);
    let outcome = soon(query("go", options).await.unwrap().outcome()).await.unwrap();

    assert!(matches!(outcome, Outcome::LimitReached { .. }), "{outcome:?}");
    assert!(on_cli() || !scene.path("late").exists());
}

#[apply(on_both_engines)]
async fn a_file_defines_a_kind_and_a_rule_denies_one() {
    let scene =
        Scene::new([delegate("poet", "[verse]", false), delegate("Explore", "[look]", false)])
            .await;
    let file = "---\nname: poet\ndescription: Rhymes\ntools: Read\nmaxTurns: 1\n---\nYou rhyme.";
    scene.write(scene.config_dir().join("agents/poet.md"), file).unwrap();
    scene.api.on("[verse]", [bash("touch a"), Reply::text("One turn too many")]);
    let options = scene.options().allowed_tools(["Bash"]).disallowed_tools(["Agent(Explore)"]);
    assert_eq!(scene.finish(options).await.permission_denials, []);

    let requests = scene.api.requests();
    assert!(requests[0].mentions("Rhymes") && requests[1].system().contains("You rhyme."));
    assert_eq!((requests.len(), scene.path("a").exists()), (4, false));
    assert!(scene.tool_results()[1].is_error);
}

#[apply(on_both_engines)]
async fn an_interrupt_stops_it_unless_the_host_can() {
    for host_can in [false, true] {
        let scene = Scene::new([delegate("general-purpose", "[errand]", true)]).await;
        scene.api.on("[errand]", [bash(FOR_EVER)]);
        let options = scene.options().allowed_tools(["Bash"]).per_task_stop_affordance(host_can);
        let client = Client::connect(options).await.unwrap();
        let messages = collect(client.send("go").await.unwrap()).await;
        let task = messages.iter().find_map(|message| match message {
            Message::System(SystemMessage::TaskStarted(task)) => Some(task.task_id.clone()),
            _ => None,
        });
        let (task, shell) = (task.unwrap(), shell(&scene).await);

        client.interrupt().await.unwrap();
        if host_can {
            ask(&client, "Still there?").await;
            assert!(is_running(shell));
            client.stop_task(&task).await.unwrap();
        }
        let mut background = client.background();
        loop {
            if let Message::System(SystemMessage::TaskNotification(end)) =
                soon(background.next()).await.unwrap().unwrap()
                && end.task_id == task
            {
                break assert_eq!(end.status, TaskStatus::Stopped);
            }
        }
        eventually("the command ended", || !is_running(shell)).await;
    }
}

#[apply(on_both_engines)]
async fn it_moves_to_the_background_and_ends_with_the_session() {
    let scene = Scene::new([general("[errand]"), Reply::text("Moving on")]).await;
    scene.api.on("[errand]", [bash(FOR_EVER)]);
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    let mut turn = client.send("go").await.unwrap();
    let call = loop {
        if let Message::System(SystemMessage::TaskStarted(task)) =
            soon(turn.next()).await.unwrap().unwrap()
        {
            break task.tool_use_id;
        }
    };
    assert!(client.background_tasks(call).await.unwrap());
    assert_eq!(soon(turn.finish()).await.unwrap().text(), "Moving on");

    let shell = shell(&scene).await;
    drop(client);
    eventually("the command ended", || !is_running(shell)).await;
}

#[apply(on_both_engines)]
async fn it_starts_with_its_skills_and_without_claude_md() {
    let scene = Scene::new([delegate("baker", "[bake]", false)]).await;
    let skill = "---\nname: bread\ndescription: Loaves\n---\nKnead well.";
    scene.write(scene.config_dir().join("skills/bread/SKILL.md"), skill).unwrap();
    scene.write("CLAUDE.md", "Use tabs.").unwrap();
    scene.api.on("[bake]", [Reply::text("Baked")]);
    let baker = AgentDefinition::new("Bakes", "Bake.").skills(["bread"]).omit_claude_md(true);
    scene
        .finish(scene.options().subagent("baker", baker.critical_system_reminder("No salt.")))
        .await;

    let told = |request: usize| {
        let request = scene.api.requests().remove(request).body().to_string();
        ["Knead well.", "No salt.", "Use tabs."].map(|text| request.contains(text))
    };
    assert_eq!((told(0), told(1)), ([false, false, true], [true, !on_cli(), false]));
}

#[apply(on_both_engines)]
async fn the_main_agent_begins_with_its_initial_prompt() {
    let scene = Scene::new([Reply::text("Warm"), Reply::text("Gone")]).await;
    let lead = AgentDefinition::new("Leads", "Lead.").initial_prompt("Warm up.");
    let done = scene.finish(scene.options().subagent("lead", lead).agent("lead")).await;

    assert!(scene.api.requests()[0].mentions("Warm up."));
    assert_eq!(done.text(), "Gone");
}

#[cfg(feature = "embedded")]
mod embedded {
    use longrein::hook::PreToolUse;
    use longrein::protocol::MemoryScope;
    use longrein::{Engine, Error, Matcher, Options};

    use super::*;

    fn options(scene: &Scene) -> Options {
        ENGINE.set(Engine::Embedded);
        scene.options()
    }

    #[tokio::test]
    async fn a_hundred_run_at_once() {
        for in_background in [false, true] {
            let calls = (0..100).map(|_| delegate("Explore", "[errand]", in_background));
            let scene = Scene::new(calls.reduce(Reply::and)).await;
            scene.api.on("[errand]", [bash("true"), Reply::text("Found")]);
            // No subagent gets past its call until all have made theirs.
            let all = std::sync::Arc::new(tokio::sync::Barrier::new(100));
            let options =
                options(&scene).hook(Matcher::tool("Bash"), async move |event: PreToolUse| {
                    all.wait().await;
                    Ok(event.proceed())
                });
            let news = task_news(&scene.messages(options).await);

            assert_eq!(news.iter().filter(|news| *news == "completed").count(), 100);
            assert_eq!(scene.last_request().body().to_string().matches("Found").count(), 100);
        }
    }

    #[tokio::test]
    async fn a_definition_gives_no_more_than_the_parent_has() {
        let scene = Scene::new([delegate("narrow", "[outer]", false)]).await;
        scene.api.on("[outer]", [delegate("greedy", "[inner]", false)]);
        let write = Reply::tool("Write", json!({ "file_path": scene.path("b"), "content": "" }));
        scene.api.on("[inner]", [bash("touch a"), write]);
        let narrow = AgentDefinition::new("Narrow", "Delegate.").tools(["Agent", "Write"]);
        let greedy = AgentDefinition::new("Greedy", "Take.").tools(["Bash", "Write"]);
        let options = options(&scene).allowed_tools(["Bash"]).subagent("narrow", narrow);
        let greedy = greedy.permission_mode(PermissionMode::AcceptEdits);
        let done = scene.finish(options.subagent("greedy", greedy)).await;

        assert!(!scene.path("a").exists() && !scene.path("b").exists());
        assert_eq!(done.permission_denials[0].tool_name, "Write");
    }

    #[tokio::test]
    async fn nesting_has_a_limit_and_reports_come_back_up() {
        let scene = Scene::new([general("[deeper]")]).await;
        scene.api.on("[deeper]", [delegate("general-purpose", "[deeper]", true)]);
        let news = task_news(&scene.messages(options(&scene)).await);

        assert_eq!(news.iter().filter(|news| *news == "started").count(), 3);
        assert_eq!(news.iter().filter(|news| *news == "completed").count(), 3);
    }

    #[tokio::test]
    async fn its_background_commands_end_with_it() {
        let scene = Scene::new([general("[errand]")]).await;
        let serve = Reply::tool("Bash", json!({ "command": FOR_EVER, "run_in_background": true }));
        scene.api.on("[errand]", [serve, bash("until [ -e pid ]; do sleep 0.05; done")]);
        let client = Client::connect(options(&scene).allowed_tools(["Bash"])).await.unwrap();
        ask(&client, "go").await;

        assert!(!is_running(shell(&scene).await));
    }

    #[tokio::test]
    async fn a_flooding_monitor_is_stopped() {
        let flood = Reply::tool(
            "Monitor",
            json!({ "command": "seq 99999; sleep 600", "description": "Flood" }),
        );
        let scene = Scene::new([flood]).await;
        let messages = scene.messages(options(&scene).allowed_tools(["Bash"])).await;

        assert!(task_news(&messages).contains(&"failed".to_owned()));
        assert!(scene.last_request().mentions("printed too much"));
    }

    #[tokio::test]
    async fn news_does_not_give_up_a_deferred_call() {
        let command = "until [ -e release ]; do sleep 0.05; done";
        let wait = Reply::tool("Bash", json!({ "command": command, "run_in_background": true }));
        let write = Reply::tool("Write", json!({ "file_path": "a", "content": "" }));
        let scene = Scene::new([wait, write]).await;
        let options = options(&scene).allowed_tools(["Bash"]);
        let options =
            options.hook(Matcher::tool("Write"), async |event: PreToolUse| Ok(event.defer()));
        let client = Client::connect(options).await.unwrap();
        let messages = collect(client.send("go").await.unwrap()).await;
        scene.write("release", "").unwrap();
        let mut background = client.background();
        while task_news(&[soon(background.next()).await.unwrap().unwrap()]) != ["0 running"] {}
        let id = results(&messages)[0].session_id.clone();
        client.close().await.unwrap();

        assert_eq!(scene.api.requests().len(), 2);
        let info = Sessions::in_config_dir(scene.config_dir()).info(&id).await.unwrap();
        assert_eq!(info.deferred.len(), 1);
    }

    #[tokio::test]
    async fn a_field_that_would_be_ignored_is_refused() {
        let scene = Scene::new([]).await;
        let agent = AgentDefinition::new("Recalls", "Recall.").memory(MemoryScope::User);
        let error = Client::connect(options(&scene).subagent("a", agent)).await.unwrap_err();

        assert!(matches!(error, Error::Unsupported { .. }), "{error:?}");
        assert!(error.to_string().contains("memory"));
    }
}
