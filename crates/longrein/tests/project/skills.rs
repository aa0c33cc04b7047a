//! Skills and slash commands.

use longrein::hook::{PreSkillShellCommand, UserPromptExpansion};
use longrein::{Error, Matcher, Prompt};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn the_model_sees_a_summary_and_loads_the_rest() {
    let call = Reply::tool("Skill", json!({ "skill": "greet", "args": "Ann 'B C'" }));
    let scene = Scene::new([invoke("manual"), invoke("nothing"), call, Reply::text("done")]).await;
    scene.skill("greet", "arguments: [first]", "Hello <$first|$1|$ARGUMENTS[0]|$2|\\$0>");
    scene.skill("manual", "disable-model-invocation: true", "BY_HAND");

    let messages = scene.messages(scene.options()).await;

    assert!(!scene.api.requests()[0].mentions("Hello <"));
    assert_eq!(scene.told("ABOUT_greet ABOUT_manual BY_HAND"), "ABOUT_greet");
    assert!(scene.last_request().mentions("Hello <Ann|B C|Ann|$2|$0>"));
    let failed = Vec::from_iter(scene.tool_results().iter().map(|result| result.is_error));
    assert_eq!(failed, [true, true, false]);
    assert_eq!(results(&messages)[0].num_turns, 5);
    assert!(init(&messages).skills.contains(&"manual".to_owned()));
}

#[apply(on_both_engines)]
async fn a_skill_that_grants_tools_needs_approval_or_the_skills_option() {
    let script = || [invoke("make"), bash("touch made"), invoke("other"), Reply::text("done")];
    let scene = Scene::new([]).await;
    scene.api.on("go", script());
    scene.skill("make", "allowed-tools: Bash(touch *), Read", "Make it");
    scene.skill("other", "", "OTHER_BODY");

    scene.finish(scene.trusting()).await;
    assert!(!scene.path("made").exists());
    assert_eq!(scene.told("ABOUT_other OTHER_BODY"), "ABOUT_other OTHER_BODY");

    scene.finish(scene.trusting().skills(["make"])).await;
    assert!(scene.path("made").exists());
    assert_eq!(scene.told("ABOUT_other OTHER_BODY"), "");
}

#[apply(on_both_engines)]
async fn a_commands_tools_and_model_last_one_turn() {
    let scene = Scene::new([]).await;
    scene.api.on("FIRST", [bash("touch one"), Reply::text("done")]);
    scene.api.on("SECOND", [bash("touch two"), Reply::text("done")]);
    let text =
        "\u{feff}---\r\nallowed-tools: Bash(touch *)\r\nmodel: sonnet\r\n---\r\nFIRST @a.txt";
    scene.files(&[(".claude/commands/git/make.md", text), ("a.txt", "ATTACHED")]);
    let client = connect(scene.trusting().model("opus")).await;

    command(&client, "/git:make extra words").await;
    assert!(scene.last_request().model().contains("sonnet"));
    assert!(scene.last_request().mentions("ARGUMENTS: extra words"));
    assert_eq!(scene.told("ATTACHED"), "ATTACHED");

    ask(&client, "SECOND").await;
    assert!(scene.last_request().model().contains("opus"));
    assert!(scene.path("one").exists() && !scene.path("two").exists());
}

#[apply(on_both_engines)]
async fn inline_commands_obey_rules_and_hooks() {
    let scene = Scene::new([]).await;
    scene.files(&[
        (".claude/commands/fine.md", "Got !`echo IN''LINE` and <$ARGUMENTS>"),
        (".claude/commands/unruly.md", "!`touch made`"),
        (".claude/commands/guarded.md", "!`echo GUAR''DED`"),
        (".claude/commands/barred.md", "Barred"),
    ]);
    let guard = async |event: PreSkillShellCommand| {
        Ok(if event.command_name == "guarded" { event.deny("not this") } else { event.proceed() })
    };
    let bar = async |event: UserPromptExpansion| Ok(event.block("not that"));
    let options = scene.trusting().hook(Matcher::any(), guard).hook(Matcher::new("barred"), bar);
    let client = connect(options).await;

    assert_eq!(command(&client, "/unruly").await.num_turns, 0);
    let barred = soon(client.send(Prompt::command("/barred")).await.unwrap().finish()).await;
    assert!(matches!(barred, Err(Error::Incomplete(_))), "{barred:?}");
    assert!(scene.api.requests().is_empty() && !scene.path("made").exists());
    command(&client, "/fine !`echo IN''JECTED`").await;
    command(&client, "/guarded").await;
    assert_eq!(scene.told("INLINE INJECTED GUARDED"), "INLINE");
    assert!(scene.last_request().mentions("not this"));
}

#[apply(on_both_engines)]
async fn a_skills_hooks_begin_when_it_is_invoked() {
    let scene =
        Scene::new([bash("echo 1"), invoke("watch"), bash("echo 2"), Reply::text("ok")]).await;
    let hooks = json!({ "PreToolUse": runs("cat >> seen") });
    scene.skill("watch", &format!("hooks: {hooks}"), "Watch");
    scene.finish(scene.trusting().all_skills()).await;
    let seen = scene.read("seen").unwrap();
    assert!(seen.contains("echo 2") && !seen.contains("echo 1"), "{seen}");
}

#[apply(on_both_engines)]
async fn skills_come_from_the_configuration_root() {
    let scene = Scene::new([]).await;
    scene.skill("branch", "", "x");
    scene.files(&[("../trunk/.claude/skills/trunk/SKILL.md", "---\ndescription: TRUNKS\n---\nx")]);
    scene.finish(scene.options().project_config_root(scene.root().join("trunk"))).await;
    assert_eq!(scene.told("ABOUT_branch TRUNKS"), "TRUNKS");
}

#[apply(on_both_engines)]
async fn a_forked_skill_runs_in_a_subagent() {
    let scene = Scene::new([invoke("survey"), Reply::text("done")]).await;
    scene.api.on("SURVEYING", [Reply::text("REPORTED")]);
    scene.skill("survey", "context: fork\nagent: scout\nbackground: false", "SURVEYING");
    scene.files(&[(".claude/agents/a.md", "---\nname: scout\ndescription: Looks\n---\nSCOUTING")]);
    let client = connect(scene.options()).await;

    ask(&client, "go").await;
    assert!(scene.api.requests()[1].system().contains("SCOUTING"));
    assert_eq!(scene.told("SURVEYING REPORTED"), "REPORTED");
    assert!(command(&client, "/survey").await.text().contains("REPORTED"));
}
