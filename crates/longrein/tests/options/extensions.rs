//! Agents, skills and plugins.

use longrein::{AgentDefinition, Effort, Message, PermissionMode, Plugin};
use longrein_testkit::Reply;
use serde_json::json;

use crate::support::*;
use crate::{assert_mentions, offered, refusal};

fn reviewer() -> AgentDefinition {
    AgentDefinition::new("Reviews code", "You find faults.")
        .tools(["Read"])
        .model("claude-opus-4-7")
}

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}\n---\nSteps of {name}.\n")
}

#[apply(on_both_engines)]
async fn a_subagent_runs_as_defined_and_its_text_is_forwarded() {
    let task = json!({
        "subagent_type": "reviewer", "description": "Review", "prompt": "[review]",
        "run_in_background": false,
    });
    let scene = Scene::new([Reply::tool("Agent", task)]).await;
    scene.api.on("[review]", [Reply::text("No faults.")]);
    let options = scene.options().subagent("reviewer", reviewer().effort(Effort::Low));
    let options = options.permission_mode(PermissionMode::Default).forward_subagent_text(true);
    let messages = scene.messages(options).await;

    let request = scene.api.requests().remove(1);
    assert_mentions(&request.system(), "You find faults.");
    assert_eq!((request.model(), offered(&request)), ("claude-opus-4-7", vec!["Read"]));
    assert_eq!(request.body()["output_config"]["effort"], "low");
    assert!(messages.iter().any(|message| matches!(message,
        Message::Assistant(reply) if reply.parent_tool_use_id.is_some() && reply.text() == "No faults."
    )));
}

#[apply(on_both_engines)]
async fn the_main_conversation_can_be_an_agent() {
    let scene = Scene::new([]).await;
    scene.finish(scene.options().subagent("reviewer", reviewer()).agent("reviewer")).await;
    let request = scene.last_request();
    assert_eq!((request.model(), offered(&request)), ("claude-opus-4-7", vec!["Read"]));
    assert_mentions(&request.system(), "You find faults.");
}

#[apply(on_both_engines)]
async fn an_unknown_or_invalid_agent_fails_before_the_model_is_asked() {
    let scene = Scene::new([]).await;
    let error = refusal(scene.options().subagent("reviewer", reviewer()).agent("reveiwer")).await;
    assert_mentions(&error, r#"no `agent` "reveiwer""#);
    assert_mentions(&error, r#""reviewer""#);

    let error = refusal(scene.options().subagent("blank", AgentDefinition::new("", ""))).await;
    assert_mentions(&error, r#"`subagent` "blank""#);
    assert!(scene.api.requests().is_empty());
}

#[tokio::test]
async fn only_the_listed_skills_are_offered() {
    let scene = Scene::new([Reply::tool("Skill", json!({ "skill": "baking" }))]).await;
    for name in ["baking", "sailing"] {
        scene
            .write(scene.config_dir().join(format!("skills/{name}/SKILL.md")), skill(name))
            .unwrap();
    }
    for (options, expected) in [
        (scene.options().skills(["baking"]), [true, true, false]),
        (scene.options().skills([""; 0]), [false; 3]),
        (scene.options().all_skills(), [true; 3]),
    ] {
        scene.finish(options.permission_mode(PermissionMode::Default)).await;
        let texts = ["About baking", "Steps of baking", "About sailing"];
        assert_eq!(texts.map(|text| scene.last_request().mentions(text)), expected);
    }
}

#[tokio::test]
async fn a_plugin_brings_its_skills_agents_and_servers() {
    let scene = Scene::new([]).await;
    let cook = "---\nname: cook\ndescription: Cooks\ntools: Read\n---\nYou cook.\n";
    scene.write("kit/.claude-plugin/plugin.json", r#"{ "name": "kit" }"#).unwrap();
    scene.write("kit/skills/baking/SKILL.md", skill("baking")).unwrap();
    scene.write("kit/agents/cook.md", cook).unwrap();
    scene.write("kit/.mcp.json", r#"{ "mcpServers": { "oven": { "command": "true" } } }"#).unwrap();

    for (skip, servers, agent) in [(false, 1, "kit:cook"), (true, 0, "cook")] {
        let plugin = Plugin::local("kit").skip_mcp_discovery(skip);
        let messages = scene.messages(scene.options().plugins([plugin]).agent(agent)).await;
        assert!(init(&messages).skills.contains(&"kit:baking".to_owned()));
        assert_eq!(init(&messages).mcp_servers.len(), servers);
        assert_eq!(offered(&scene.last_request()), ["Read"]);
    }
}
