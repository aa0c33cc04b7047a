//! Secrets stay out of arguments, tools and `Debug`.

use longrein::protocol::InitializeRequest;
use longrein::{AgentDefinition, Client, Error, Launch, Options, RemoteServer};
use longrein_testkit::Sealed;
use serde_json::json;

use crate::assert_mentions;
use crate::mcp_server::{HttpServer, stdio_server};
use crate::rendering::config_of;
use crate::support::*;

const SECRET: &str = "hunter2";

fn with_secrets(options: Options, origin: &str) -> Options {
    let remote = RemoteServer::new(format!("{origin}/mcp?key={SECRET}"));
    options
        .env("TOKEN", SECRET)
        .settings(json!({ "env": { "TOKEN": SECRET } }))
        .managed_settings(json!({ "permissions": { "deny": [format!("Read({SECRET})")] } }))
        .mcp_server("far", remote.header("x-word", SECRET))
        .mcp_server("near", stdio_server().args([SECRET]).env("TOKEN", SECRET))
}

async fn printed_environment(scene: &Scene, options: Options) -> String {
    scene.api.on("go", [bash("printenv")]);
    scene.finish(options.allowed_tools(["Bash"])).await;
    scene.tool_results().remove(0).text
}

#[tokio::test]
async fn the_processs_arguments_hold_no_setting_prompt_or_header() {
    let scene = Scene::new([]).await;
    let server = HttpServer::start(&scene).await;
    let options = with_secrets(scene.options(), &server.origin)
        .system_prompt(longrein::SystemPrompt::from(SECRET).append(SECRET))
        .subagent("helper", AgentDefinition::new(SECRET, SECRET))
        .plan_mode_instructions(SECRET)
        .title(SECRET);
    let client = Client::connect(options).await.unwrap();
    ask(&client, SECRET).await;

    let pid = client.initialization_result().pid.unwrap().to_string();
    let ps = scene.command("ps").args(["-ww", "-o", "args=", "-p", &pid]).output().unwrap();
    let arguments = String::from_utf8(ps.stdout).unwrap();
    assert_mentions(&arguments, "stream-json");
    assert!(!arguments.contains(SECRET) && !arguments.contains(Sealed::API_KEY), "{arguments}");
}

#[tokio::test]
async fn debug_output_hides_them() {
    let options = with_secrets(Options::new(), "http://127.0.0.1").extra_arg("token", SECRET);
    let config = config_of(options.clone()).await;
    let launch = Launch::new(&config).unwrap();
    let shown = format!("{options:?} {config:?} {launch:?} {:?}", InitializeRequest::from(&config));
    assert_mentions(&shown, "TOKEN");
    assert!(!shown.contains(SECRET), "{shown}");
}

#[apply(on_both_engines)]
async fn an_error_names_an_invalid_setting_but_not_its_value() {
    let scene = Scene::new([]).await;
    let error = crate::refusal(scene.options().settings(json!({ "permissions": SECRET }))).await;
    assert!(matches!(&error, Error::Invalid(text) if !text.contains(SECRET)), "{error}");
}

#[apply(on_both_engines)]
async fn commands_see_no_credentials_but_do_see_the_users_own_env_file() {
    let scene = Scene::new([]).await;
    scene.write("it's mine.sh", "export OWN=kept").unwrap();
    let options = scene.options().env("ANTHROPIC_CUSTOM_HEADERS", format!("x-token: {SECRET}"));
    let printed = printed_environment(&scene, options.env("CLAUDE_ENV_FILE", "it's mine.sh")).await;

    assert_mentions(&printed, "OWN=kept");
    assert!(!printed.contains(Sealed::API_KEY) && !printed.contains(SECRET), "{printed}");
    assert_eq!(scene.last_request().header("x-api-key"), Some(Sealed::API_KEY));
}

#[apply(on_both_engines)]
async fn credentials_can_be_exposed_on_purpose() {
    let scene = Scene::new([]).await;
    let options = scene.options().expose_credentials_to_tools(true);
    assert_mentions(&printed_environment(&scene, options.clone()).await, Sealed::API_KEY);

    // Such a hook gets an environment file, which changes what commands get.
    let hooks =
        json!({ "SessionStart": [{ "hooks": [{ "type": "command", "command": "true" }] }] });
    let options = options.settings(json!({ "hooks": hooks }));
    assert_mentions(&printed_environment(&scene, options).await, Sealed::API_KEY);
}
