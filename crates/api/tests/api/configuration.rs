use longrein_api::{Client, ConfigError, Http, Models};
use longrein_testkit::ScriptedApi;

use crate::support::*;

#[tokio::test]
async fn sessions_share_connections_but_not_credentials() {
    let api = ScriptedApi::start([]).await.unwrap();
    let (mut first, mut second) = (config(&api.url()), config(&api.url()));
    first.client_app = Some("my-app/2".into());
    first.env.set("ANTHROPIC_CUSTOM_HEADERS", "X-Team: a:b\r\n\r\nX-Other:c");
    second.env.set("ANTHROPIC_AUTH_TOKEN", "gateway-token\n");
    let http = Http::default();
    for config in [first, second] {
        let client = Client::new(&http, &Models::default(), &config).unwrap();
        client.stream(request(&config, &mut prompt("Hello"))).finish().await.unwrap();
    }
    let sent = api.requests();
    let names = ["x-api-key", "authorization", "x-team", "user-agent"];
    let agent = concat!("longrein/", env!("CARGO_PKG_VERSION"));
    assert_eq!(
        names.map(|name| sent[0].header(name)),
        [Some(KEY), None, Some("a:b"), Some(&*format!("{agent} my-app/2"))]
    );
    assert_eq!(
        names.map(|name| sent[1].header(name)),
        [None, Some("Bearer gateway-token"), None, Some(agent)]
    );
}

#[test]
fn bad_variables_are_named_and_not_quoted() {
    let refusal = |name, value| {
        let mut config = config("https://127.0.0.1");
        config.env.set(name, value);
        Client::new(&Http::default(), &Models::default(), &config).unwrap_err()
    };
    assert_eq!(refusal("ANTHROPIC_API_KEY", ""), ConfigError::NoCredentials);
    for name in ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"] {
        assert!(
            matches!(refusal(name, "1"), ConfigError::Unsupported { variable, .. } if variable == name)
        );
    }
    for (name, value) in [
        ("ANTHROPIC_API_KEY", "secret\nsecret"),
        ("ANTHROPIC_BASE_URL", "secret"),
        ("ANTHROPIC_CUSTOM_HEADERS", "secret"),
        ("HTTPS_PROXY", "socks5://me:secret@127.0.0.1"),
        ("API_TIMEOUT_MS", "soon"),
        ("NODE_EXTRA_CA_CERTS", "missing.pem"),
    ] {
        let error = refusal(name, value).to_string();
        assert!(error.contains(name) && !error.contains("secret"), "{error}");
    }
}

#[tokio::test]
async fn credentials_show_in_neither_debug_nor_errors() {
    let api = Raw::start([failure(401, &format!("{KEY} and team-secret are wrong"))]).await;
    let mut config = config(&format!("{}/path-secret", api.url));
    config.env.set("ANTHROPIC_CUSTOM_HEADERS", "X-Team: team-secret");
    let error = ask(&config).await.unwrap_err();
    let shown = format!("{error} {error:?} {:?}", client(&config));
    assert!(
        shown.contains("are wrong") && !shown.contains(KEY) && !shown.contains("secret"),
        "{shown}"
    );
}

#[tokio::test]
async fn redirects_are_not_followed() {
    let elsewhere = ScriptedApi::start([]).await.unwrap();
    let location = format!("location: {}/v1/messages\r\n", elsewhere.url());
    let api = Raw::start([response(307, &location, "")]).await;
    assert_eq!(ask(&config(&api.url)).await.unwrap_err().status(), Some(307));
    assert!(elsewhere.requests().is_empty());
}
