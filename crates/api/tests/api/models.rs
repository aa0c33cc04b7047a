use std::process::Stdio;

use longrein_api::{Models, Prices};
use longrein_protocol::Usage;
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::{Value, json};

use crate::support::*;

fn assert_dollars(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() - expected).abs() < 1e-9, "{found:?} is not {expected}");
}

#[test]
fn cost_counts_every_kind_of_token() {
    let cost = |model, usage| {
        Models::default().resolve(model).cost(&serde_json::from_value(usage).unwrap())
    };
    let usage = json!({
        "input_tokens": 1_000_000,
        "output_tokens": 100_000,
        "cache_read_input_tokens": 1_000_000,
        "cache_creation_input_tokens": 3_000_000,
        "cache_creation": { "ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 1_000_000 },
        "server_tool_use": { "web_search_requests": 3 },
    });
    assert_dollars(cost("opus", usage), 4.0 + 2.0 + 0.2 + 10.0 + 8.0 + 0.03);
    assert_dollars(
        cost("opus", json!({ "output_tokens": 1_000_000, "inference_geo": "us" })),
        22.0,
    );
    assert_dollars(cost("haiku", json!({ "input_tokens": 100_000, "output_tokens": 0 })), 0.01);
    assert_dollars(cost("haiku", json!({ "input_tokens": 200_000, "output_tokens": 0 })), 0.1);
}

#[test]
fn unpriced_is_not_free() {
    let (mut models, mut usage) = (Models::default(), Usage::default());
    usage.output_tokens = 10;
    let mut model = models.resolve("claude-opus-5-99");
    assert_eq!(model.cost(&usage), None);
    model.prices = Some(Prices::default());
    models.insert(model);
    assert_eq!(models.resolve("claude-opus-5-99").cost(&usage), Some(0.0));
}

#[test]
fn a_session_can_repoint_an_alias() {
    let mut config = config("http://127.0.0.1");
    config.env.set("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-opus-4-6[1m]");
    config.env.set("ANTHROPIC_DEFAULT_HAIKU_MODEL", "haiku");
    let model = client(&config).model(None);
    assert_eq!((&*model.name, model.context_window), ("claude-opus-4-6", 1_000_000));
    assert_eq!(client(&config).model(Some("haiku")).name, "haiku");
    assert_eq!(Models::default().resolve("default").name, "claude-opus-5-6");
}

#[tokio::test]
async fn the_table_agrees_with_claude_code() {
    let api = ScriptedApi::start([Reply::text("Hi").usage(1000, 7)]).await.unwrap();
    let usage =
        serde_json::from_value(json!({ "input_tokens": 1000, "output_tokens": 7 })).unwrap();
    let (models, sealed) = (Models::default(), Sealed::new(&api).unwrap());
    for name in models.aliases().chain(models.iter().map(|model| &*model.name)) {
        let mut cli = tokio::process::Command::from(sealed.command(pinned_cli().unwrap()));
        cli.args(["-p", "Hello", "--output-format=json", "--tools=", &format!("--model={name}")]);
        let output = cli.stdin(Stdio::null()).output().await.unwrap();
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        let model = models.resolve(name);
        let reported = &result["modelUsage"][&model.name];
        assert_eq!(reported["contextWindow"], model.context_window, "{name}: {result}");
        assert_eq!(reported["maxOutputTokens"], model.max_output_tokens, "{name}");
        assert_dollars(model.cost(&usage), reported["costUSD"].as_f64().unwrap());
    }
}
