//! A prompt is literal text unless it is a command.

use longrein::{Client, ContentBlock, Error, Prompt};

use crate::support::*;

const SECRET: &str = "the contents of the file";
const EXPANDED: &str = "the body of the command";

async fn scene() -> (Scene, String) {
    let scene = Scene::new([]).await;
    let command = format!("---\ndescription: Ships\n---\n{EXPANDED}\n");
    scene.write(scene.config_dir().join("commands/ship.md"), command).unwrap();
    let file = scene.write(scene.root().join("secret.txt"), SECRET).unwrap();
    (scene, format!("Read @{}", file.display()))
}

fn expansions(scene: &Scene) -> [bool; 2] {
    [SECRET, EXPANDED].map(|text| scene.last_request().mentions(text))
}

#[apply(on_both_engines)]
async fn only_a_command_sends_files_and_runs_commands() {
    let (scene, mention) = scene().await;
    let client = Client::connect(scene.options()).await.unwrap();
    for text in [&*mention, "/ship", " \n/ship", "\u{FEFF}/ship", "/clear"] {
        ask(&client, text).await;
        assert!(scene.last_request().mentions(text.trim()), "{text:?}");
        ask(&client, [ContentBlock::text("See:"), ContentBlock::text(text)]).await;
        assert_eq!(expansions(&scene), [false; 2], "{text:?}");
    }

    ask(&client, Prompt::command(mention)).await;
    ask(&client, Prompt::command("/ship")).await;
    assert_eq!(expansions(&scene), [true; 2]);
}

#[apply(on_both_engines)]
async fn verbatim_prompts_make_even_a_command_literal() {
    let (scene, mention) = scene().await;
    let client = Client::connect(scene.options().verbatim_prompts(true)).await.unwrap();
    ask(&client, Prompt::command(mention)).await;
    ask(&client, Prompt::command("/ship")).await;
    assert_eq!(expansions(&scene), [false; 2]);
}

#[apply(on_both_engines)]
async fn a_blank_prompt_is_refused_unless_it_has_media() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    assert!(matches!(client.send(" \n").await, Err(Error::Invalid(_))));
    ask(&client, Prompt::text("").and(ContentBlock::pdf("%PDF-1.4"))).await;
    assert!(scene.last_request().mentions("application/pdf"));
}

#[apply(on_both_engines)]
async fn a_prompt_can_join_the_conversation_without_a_request() {
    let scene = Scene::new([]).await;
    let client = Client::connect(scene.options()).await.unwrap();
    ask(&client, Prompt::text("Some context").should_query(false)).await;
    assert!(scene.api.requests().is_empty());
    ask(&client, "go").await;
    assert!(scene.last_request().mentions("Some context"));
}
