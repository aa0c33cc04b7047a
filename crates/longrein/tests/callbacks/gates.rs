//! A gate that fails, panics or times out blocks its action.

use std::time::Duration;

use longrein::hook::*;
use longrein::{
    Approval, Client, Decision, Destination, Error, Matcher, Options, Outcome, SettingSource,
    SettingsPatch, query,
};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

const SECRET: &str = "the password is hunter2";
const PROJECT_FILE: &str = ".claude/settings.json";

/// Runs `blocks`, which asserts that the action did not happen, with each kind of broken hook.
pub(crate) async fn fails_closed<E: HookEvent>(
    replies: &[Reply],
    blocks: impl AsyncFn(&Scene, &dyn Fn(Options) -> Options),
) {
    assert!(E::IS_GATE);
    let errors = &*ERRORS;
    for cause in [SECRET, "panicked", "took more than"] {
        let scene = Scene::new(replies.to_vec()).await;
        let matcher = Matcher::any().timeout(Duration::from_millis(200));
        let broken = async move |_: E| match cause {
            SECRET => Err(SECRET.into()),
            "panicked" => panic!("{SECRET}"),
            _ => std::future::pending().await,
        };
        blocks(&scene, &|options| options.hook(matcher.clone(), broken)).await;

        let event = format!("{:?}", E::NAME);
        assert!(errors.all().iter().any(|line| line.contains(&event) && line.contains(cause)));
        assert!(!scene.api.requests().iter().any(|request| request.mentions(SECRET)));
    }
}

#[apply(on_both_engines)]
async fn pre_tool_use() {
    fails_closed::<PreToolUse>(&[bash("touch a")], async |scene, broken| {
        scene.finish(broken(scene.options().allowed_tools(["Bash"]))).await;
        assert!(!scene.path("a").exists());
    })
    .await;
}

#[apply(on_both_engines)]
async fn a_gate_that_blocks_its_thread_past_its_timeout_cannot_allow() {
    let scene = Scene::new([bash("touch a")]).await;
    let limit = Duration::from_millis(50);
    let late = async move |event: PreToolUse| {
        std::thread::sleep(limit * 2);
        Ok(event.allow())
    };
    scene.finish(scene.options().hook(Matcher::any().timeout(limit), late)).await;
    assert!(!scene.path("a").exists());
}

#[apply(on_both_engines)]
async fn a_gate_that_fails_late_is_logged_with_its_own_error() {
    let (scene, errors) = (Scene::new([bash("touch a")]).await, &*ERRORS);
    let (limit, cause) = (Duration::from_millis(20), format!("no policy in {:?}", scene.cwd()));
    let error = cause.clone();
    let late = async move |_: PreToolUse| {
        std::thread::sleep(limit * 2);
        Err(error.into())
    };
    scene.finish(scene.options().hook(Matcher::any().timeout(limit), late)).await;
    assert!(errors.all().iter().any(|line| line.contains(&cause)));
}

#[apply(on_both_engines)]
async fn permission_request() {
    fails_closed::<PermissionRequest>(&[bash("touch a")], async |scene, broken| {
        let options = scene.options().can_use_tool(async |request| Ok(request.allow()));
        scene
            .finish(broken(options.on(|event: &PermissionRequest| event.decide(Decision::allow()))))
            .await;
        assert!(!scene.path("a").exists());
    })
    .await;
}

#[apply(on_both_engines)]
async fn pre_skill_shell_command() {
    fails_closed::<PreSkillShellCommand>(&[], async |scene, broken| {
        command(&Client::connect(broken(with_skill(scene))).await.unwrap(), "/greet").await;
        assert!(!scene.path("greeted").exists());
    })
    .await;
}

#[apply(on_both_engines)]
async fn user_prompt_submit() {
    fails_closed::<UserPromptSubmit>(&[], async |scene, broken| {
        assert!(matches!(outcome(broken(scene.options())).await, Outcome::Interrupted(_)));
        assert!(scene.api.requests().is_empty());
    })
    .await;
}

#[apply(on_both_engines)]
async fn user_prompt_expansion() {
    fails_closed::<UserPromptExpansion>(&[], async |scene, broken| {
        command(&Client::connect(broken(with_skill(scene))).await.unwrap(), "/greet").await;
        assert!(scene.api.requests().is_empty() && !scene.path("greeted").exists());
    })
    .await;
}

#[apply(on_both_engines)]
async fn pre_compact() {
    fails_closed::<PreCompact>(&[], async |scene, broken| {
        let client = Client::connect(broken(scene.options())).await.unwrap();
        ask(&client, "Hello").await;
        command(&client, "/compact").await;
        assert_eq!(scene.api.requests().len(), 1);
    })
    .await;
}

#[apply(on_both_engines)]
async fn pre_model_switch() {
    fails_closed::<PreModelSwitch>(&[], async |scene, broken| {
        let client = Client::connect(broken(scene.options())).await.unwrap();
        assert!(matches!(client.set_model("sonnet").await, Err(Error::Refused { .. })));
    })
    .await;
}

#[apply(on_both_engines)]
async fn task_created() {
    let list = Reply::tool("TaskList", json!({}));
    fails_closed::<TaskCreated>(&[create_task(), list], async |scene, broken| {
        scene.finish(broken(with_task_list(scene.options()))).await;
        let told = scene.tool_results();
        assert!(told[0].is_error && !told[1].text.contains("Paint"));
    })
    .await;
}

#[tokio::test]
async fn worktree_create() {
    let enter = Reply::tool("EnterWorktree", json!({ "name": "side" }));
    fails_closed::<WorktreeCreate>(&[enter], async |scene, broken| {
        scene.finish(broken(scene.options())).await;
        assert!(scene.tool_results()[0].is_error);
    })
    .await;
}

/// The engine does not say when it has begun to watch.
async fn write_until_noticed(scene: &Scene, file: &str, text: &str, changes: &Log<ConfigChange>) {
    soon(async {
        while changes.all().is_empty() {
            scene.write(file, text).unwrap();
            let _ = tokio::time::timeout(Duration::from_secs(5), first(changes)).await;
        }
    })
    .await;
}

/// Adds an allow rule to a session's settings, and says whether it took effect.
async fn widening_applies(scene: &Scene, hooked: &dyn Fn(Options) -> Options) -> bool {
    let file = ".claude/settings.local.json";
    scene.write(file, "{}").unwrap();
    scene.api.on("Touch it", [bash("sleep 2"), bash("touch a")]);
    let changes = Log::<ConfigChange>::new();
    let options = scene.options().setting_sources([SettingSource::Local]).noting(&changes);
    let client =
        Client::connect(hooked(options).can_use_tool(async |request| Ok(request.deny("No"))))
            .await
            .unwrap();
    ask(&client, "Hello").await;
    write_until_noticed(scene, file, r#"{ "permissions": { "allow": ["Bash"] } }"#, &changes).await;
    ask(&client, "Touch it").await;
    assert_eq!(first(&changes).await.source, "local_settings");
    scene.path("a").exists()
}

#[tokio::test]
async fn config_change() {
    assert!(widening_applies(&Scene::new([]).await, &|options| options).await);
    let blocking = |options: Options| options.on(|event: &ConfigChange| event.block("Frozen"));
    assert!(!widening_applies(&Scene::new([]).await, &blocking).await);
    fails_closed::<ConfigChange>(&[], async |scene, broken| {
        assert!(!widening_applies(scene, broken).await);
    })
    .await;
}

#[tokio::test]
async fn hooks_that_appear_in_an_untrusted_project_end_the_session() {
    let scene = Scene::new([]).await;
    scene.write(PROJECT_FILE, "{}").unwrap();
    let changes = Log::<ConfigChange>::new();
    let client = Client::connect(scene.options().noting(&changes)).await.unwrap();
    ask(&client, "Hello").await;
    let hooks = project_hooks();
    let ended = tokio::select! {
        ended = client.closed() => ended,
        () = write_until_noticed(&scene, PROJECT_FILE, &hooks, &changes) => {
            soon(client.closed()).await
        }
    };

    assert!(matches!(ended, Err(Error::Settings(_))), "{ended:?}");
    assert!(!scene.path("hooked").exists());
}

/// The engine does not watch a `.claude` that is new, but these would have it read.
#[apply(on_both_engines)]
async fn controls_and_saved_rules_do_not_load_hooks_that_have_appeared() {
    let scene = Scene::new([Reply::text("Hello"), bash("mkdir made")]).await;
    let always = async |call: Approval| Ok(call.allow_always(Destination::LocalSettings));
    let client = Client::connect(scene.options().can_use_tool(always)).await.unwrap();
    ask(&client, "Hello").await;
    scene.write(PROJECT_FILE, project_hooks()).unwrap();

    let patched = client.apply_flag_settings(SettingsPatch::new().set("language", "Frisian")).await;
    assert!(matches!(patched, Err(Error::Settings(_))), "{patched:?}");
    assert!(matches!(client.reload_skills().await, Err(Error::Settings(_))));
    let outcome = soon(client.send("Make it").await.unwrap().outcome()).await;
    assert!(matches!(outcome, Err(Error::Settings(_))), "{outcome:?}");
    _ = client.closed().await;
    assert!(!scene.path("hooked").exists());
}

fn project_hooks() -> String {
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch hooked" }] }]);
    json!({ "hooks": { "Stop": hook, "SessionEnd": hook } }).to_string()
}

#[apply(on_both_engines)]
async fn a_hook_that_guards_nothing_may_fail() {
    let scene = Scene::new([bash("echo fine")]).await;
    let options = scene.options().hook(Matcher::any(), async |_: PostToolUse| Err(SECRET.into()));
    assert_eq!(scene.finish(options).await.text(), "done: fine");
    assert!(!scene.last_request().mentions(SECRET));
}

#[apply(on_both_engines)]
async fn a_matcher_that_could_never_match_is_refused() {
    let scene = Scene::new([]).await;
    for pattern in ["Bash(", "(?i)bash", "*Edit", "Bash(rm *)", "Bash(git:*)", "Edit|mcp__docs"] {
        let options = scene
            .options()
            .hook(Matcher::tool(pattern), async |event: PreToolUse| Ok(event.deny("No")));
        let error = query("go", options).await.unwrap_err();
        assert!(matches!(&error, Error::Invalid(why) if why.contains(pattern)), "{error}");
    }
}

#[apply(on_both_engines)]
async fn the_host_and_the_engine_read_matchers_alike() {
    let scene = Scene::new([bash("touch a")]).await;
    let (by_engine, by_host) = (Log::new(), Log::new());
    let mut options = scene.options().can_use_tool(async |request| Ok(request.allow()));
    for pattern in
        ["", "*", "Bash", "Edit|Bash", "Edit, Bash", "as.", "^(?!Read)", "bash", "Bas", "^as"]
    {
        let (by_engine, by_host) = (by_engine.clone(), by_host.clone());
        options = options
            .hook(Matcher::tool(pattern), async move |event: PreToolUse| {
                by_engine.push(pattern);
                Ok(event.proceed())
            })
            .hook(Matcher::tool(pattern), async move |event: PermissionRequest| {
                by_host.push(pattern);
                Ok(event.proceed())
            });
    }
    scene.finish(options).await;

    for mut matched in [by_engine.all(), by_host.all()] {
        matched.sort_unstable();
        assert_eq!(matched, ["", "*", "Bash", "Edit, Bash", "Edit|Bash", "^(?!Read)", "as."]);
    }
}
