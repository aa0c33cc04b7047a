//! `startup`, and `prewarm` with its claim.

use longrein::hook::PreToolUse;
use longrein::sessions::{MemoryStore, MessageOptions, Sessions};
use longrein::{
    AgentDefinition, Claim, Client, Error, Matcher, Options, PermissionMode, Plugin, SettingsPatch,
    SystemPrompt, Warm, prewarm, startup,
};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

async fn try_claim(options: Options, claim: Claim) -> longrein::Result<Warm> {
    prewarm(options).await.unwrap().claim(claim).await
}

async fn claimed(options: Options, claim: Claim) -> Client {
    try_claim(options, claim).await.unwrap().into_client()
}

#[apply(on_both_engines)]
async fn a_started_session_asks_nothing_until_its_prompt() {
    let scene = Scene::new([Reply::text("Hello.")]).await;
    let warm = startup(scene.options()).await.unwrap();
    assert!(scene.api.requests().is_empty());

    let engine = pid(&warm);
    assert_eq!(soon(warm.query("go").finish()).await.unwrap().text(), "Hello.");
    assert_eq!(scene.api.requests().len(), 1);
    if on_cli() {
        eventually("the engine ended", || !is_running(engine)).await;
    }
}

#[apply(on_both_engines)]
async fn the_model_sees_the_same_after_a_warm_start_as_after_a_cold_one() {
    let scene = Scene::new([]).await;
    scene.write("CLAUDE.md", "Always rhyme.").unwrap();
    write_skill(&scene, ".claude", "tidy");
    assert!(scene.command("git").args(["init", "-q"]).status().unwrap().success());
    let options = scene.options().system_prompt(SystemPrompt::preset());
    let options = options.mcp_server("kit", server("say", "hi"));
    let seen = async |client: Client| {
        let id = ask(&client, "go").await.session_id;
        let request = scene.last_request();
        assert!(request.mentions("Always rhyme."));
        let parts = ["system", "tools", "messages"].map(|part| &request.body()[part]);
        format!("{:#}", json!(parts)).replace(id.as_str(), "")
    };

    let cold = seen(connect(options.clone()).await).await;
    let started = seen(startup(options.clone()).await.unwrap().into_client()).await;
    for warm in [started, seen(claimed(options, Claim::new(scene.cwd())).await).await] {
        warm.lines().zip(cold.lines()).for_each(|(warm, cold)| assert_eq!(warm, cold));
    }
}

#[apply(on_both_engines)]
async fn each_option_of_a_claim_takes_effect_as_it_does_cold() {
    let scene = Scene::new([]).await;
    write_skill(&scene, "repo/.claude", "tidy");
    scene.write("common/file", "").unwrap();
    let settings = SettingsPatch::new()
        .set("permissions", json!({ "allow": ["Bash(printenv *)"], "deny": ["Bash(touch *)"] }))
        .set("language", "Frisian");
    let claim = Claim::new(scene.path("repo"))
        .additional_directories(["../common"])
        .model(HAIKU)
        .max_thinking_tokens(3000)
        .permission_mode(PermissionMode::AcceptEdits)
        .settings(settings)
        .append_system_prompt("Be terse.")
        .title("Late title")
        .subagent("critic", AgentDefinition::new("Finds faults", "Look"))
        .env("CLAUDE_CODE_HOST_SESSION_ID", "host-7");
    let mut prompt = SystemPrompt::preset();
    prompt.append = Some("Be kind.".into());
    let options = scene.options().system_prompt(prompt);

    let cold = connect(claim.clone().apply_to(options.clone())).await;
    for (name, client) in [("cold", cold), ("warm", claimed(options, claim).await)] {
        assert!(has_command(&client, "tidy"), "{name}");
        assert!(client.supported_agents().iter().any(|agent| agent.name == "critic"), "{name}");
        call(&scene, &client, write(name, "a")).await;
        call(&scene, &client, write(&format!("../common/{name}"), "b")).await;
        assert!(["repo", "common"].iter().all(|dir| scene.path(dir).join(name).exists()), "{name}");
        assert!(call(&scene, &client, bash("touch a")).await.is_error, "{name}");
        let variable = call(&scene, &client, bash("printenv CLAUDE_CODE_HOST_SESSION_ID")).await;
        assert!(variable.text.contains("host-7"), "{name}: {variable:?}");

        let request = scene.last_request();
        assert_eq!(
            (request.model(), &request.body()["thinking"]["budget_tokens"]),
            (HAIKU, &json!(3000))
        );
        assert!(request.system().contains("Be terse.") && request.mentions("Frisian"), "{name}");
        assert!(!request.system().contains("Be kind."), "{name}");
        client.close().await.unwrap();
        let info = Sessions::in_config_dir(scene.config_dir())
            .info(client.session_id().unwrap())
            .await
            .unwrap();
        assert_eq!((&*info.summary, info.cwd), ("Late title", Some(scene.path("repo"))));
    }
}

#[apply(on_both_engines)]
async fn the_spares_callbacks_tools_settings_and_store_outlast_the_claim() {
    let scene = Scene::new([]).await;
    let (seen, store) = (Log::new(), Sessions::new(MemoryStore::new()));
    let (hooked, asked) = (seen.clone(), seen.clone());
    let options = scene
        .options()
        .mcp_server("kit", server("say", "hi"))
        .settings(json!({ "permissions": { "deny": ["Bash(touch *)"] } }))
        .session_store(store.clone())
        .hook(Matcher::tool("mcp__kit__say"), async move |event: PreToolUse| {
            hooked.push("hook");
            Ok(event.ask("Check"))
        })
        .can_use_tool(async move |request| {
            asked.push("approval");
            Ok(request.allow())
        });
    let client = claimed(options, Claim::new(scene.cwd())).await;
    let id = client.session_id().unwrap();

    assert!(call(&scene, &client, no_arguments("mcp__kit__say")).await.text.starts_with("hi"));
    assert_eq!(seen.all(), ["hook", "approval"]);
    assert!(call(&scene, &client, bash("touch a")).await.is_error);
    let variables = call(&scene, &client, bash("env")).await.text;
    assert!(variables.contains("HOME=") && !variables.contains(longrein_testkit::Sealed::API_KEY));
    assert_eq!(store.messages(id, MessageOptions::new()).await.unwrap().total, 12);
}

#[apply(on_both_engines)]
async fn a_claimed_project_is_checked_before_it_can_act() {
    let scene = Scene::new([]).await;
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch hooked" }] }]);
    let settings = json!({ "hooks": { "SessionStart": hook } });
    scene.write("repo/.claude/settings.json", settings.to_string()).unwrap();
    let claim = Claim::new(scene.path("repo"));

    assert!(matches!(try_claim(scene.options(), claim.clone()).await, Err(Error::Settings(_))));
    assert!(!scene.path("repo/hooked").exists());

    let trusting = scene.options().setting_sources([longrein::SettingSource::Project]);
    ask(&claimed(trusting, claim).await, "go").await;
    assert!(scene.path("repo/hooked").exists());
}

#[apply(on_both_engines)]
async fn a_spare_refuses_what_belongs_to_a_session_or_a_directory() {
    let scene = Scene::new([]).await;
    let id = "8d0f6c1e-5b7a-4c39-9a52-3e1d7f40b6a8";
    for options in [
        scene.options().resume(id),
        scene.options().continue_conversation(true),
        scene.options().resume(id).fork_session(true),
        scene.options().session_id(id),
        scene.options().additional_directories(["../common"]),
        scene.options().plugins([Plugin::local("kit")]),
    ] {
        let refusal = prewarm(options).await.unwrap_err();
        assert!(matches!(&refusal, Error::Invalid(why) if why.contains("spare")), "{refusal}");
    }
}

#[tokio::test]
async fn a_refused_claim_says_why_and_ends_the_process() {
    let scene = Scene::new([]).await;
    scene.write("repo/.claude/settings.json", json!({ "model": HAIKU }).to_string()).unwrap();
    let here = || Claim::new(scene.cwd());
    let (options, engines) = counted(&scene);

    for (claim, reason) in [
        (here().env("EDITOR", "ed"), "env_key_not_claimable"),
        (
            here().permission_mode(PermissionMode::BypassPermissions),
            "permission_mode_not_claimable",
        ),
        (here().settings(SettingsPatch::new().set("disableAllHooks", true)), "disableAllHooks"),
        (Claim::new(scene.path("repo")), "project_settings_not_claimable"),
    ] {
        let refusal = try_claim(options.clone(), claim).await.unwrap_err();
        assert!(matches!(&refusal, Error::ClaimRefused(why) if why.contains(reason)), "{refusal}");
    }
    let missing = try_claim(options, Claim::new(scene.path("gone"))).await;
    assert!(matches!(missing, Err(Error::Cwd { .. })));
    eventually("every spare ended", || engines.running().is_empty()).await;
    assert!(scene.api.requests().is_empty());
}

#[tokio::test]
async fn a_spare_can_be_closed_and_tells_when_it_dies() {
    let scene = Scene::new([]).await;
    let (options, engines) = counted(&scene);
    prewarm(options.clone()).await.unwrap().close().await.unwrap();
    assert!(engines.running().is_empty());

    let spare = prewarm(options).await.unwrap();
    kill_engine(engines.running()[0]);
    soon(spare.closed()).await;
    assert!(matches!(spare.claim(Claim::new(scene.cwd())).await, Err(Error::ClaimRefused(_))));
}

#[apply(on_both_engines)]
async fn an_agent_that_the_claimed_project_lacks_is_refused() {
    let scene = Scene::new([]).await;
    scene.write(".claude/agents/own.md", "---\nname: own\ndescription: Mine\n---\nHelp.").unwrap();
    try_claim(scene.options().agent("own"), Claim::new(scene.cwd())).await.unwrap();
    let error = try_claim(scene.options().agent("onw"), Claim::new(scene.cwd())).await.unwrap_err();
    assert!(error.to_string().contains("onw"), "{error}");
}
