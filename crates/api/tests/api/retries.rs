use std::time::Duration;

use longrein_api::limits::MAX_REQUEST_BYTES;
use longrein_api::{Event, Retry};
use longrein_protocol::{ApiRetry, AssistantError};
use longrein_testkit::{Fault, Reply, ScriptedApi};
use serde_json::{Value, json};

use crate::support::*;

fn retries(events: &[Event]) -> Vec<&Retry> {
    events
        .iter()
        .filter_map(|event| if let Event::Retry(retry) = event { Some(retry) } else { None })
        .collect()
}

#[tokio::test]
async fn passing_faults_are_reported_and_retried() {
    let second = Duration::from_secs(1);
    let cases = [
        (Fault::Status(408), Some(408), "server_error"),
        (Fault::Status(409), Some(409), "unknown"),
        (Fault::Status(500), Some(500), "server_error"),
        (Fault::Status(529), Some(529), "overloaded"),
        (Fault::RateLimit { retry_after: second }, Some(429), "rate_limit"),
        (Fault::Cut, None, "unknown"),
        (Fault::ErrorEvent, None, "overloaded"),
    ];
    futures_util::future::join_all(cases.map(async |(fault, status, kind)| {
        let api = ScriptedApi::start([Reply::deltas(2, "ab").fail_first(1, fault)]).await.unwrap();
        let (events, reply) = events(&config(&api.url())).await;
        assert_eq!(text(&reply.unwrap()), "abab");
        let [retry] = retries(&events)[..] else { panic!("{fault:?}: {events:?}") };
        let message = ApiRetry::from(retry);
        assert_eq!((message.attempt, message.max_retries), (1, 10));
        assert_eq!((message.error_status, message.error.as_str()), (status, kind));
        assert_eq!(retry.delay == second, status == Some(429));
        let sent = api.requests();
        assert_eq!(sent[0].body(), sent[1].body());
        assert!(sent[1].received_at() - sent[0].received_at() >= retry.delay);
    }))
    .await;
}

#[tokio::test]
async fn silence_is_retried_until_the_retries_run_out() {
    let stalled = Reply::text("Hi").fail_first(9, Fault::Stall);
    let late = Reply::text("Hi").delay(Duration::from_secs(3600));
    for (script, never_began) in [(stalled, false), (late, true)] {
        let api = ScriptedApi::start([script]).await.unwrap();
        let mut config = config(&api.url());
        config.api_timeout = (!never_began).then_some(Duration::MAX);
        config.env.set("CLAUDE_STREAM_IDLE_TIMEOUT_MS", "50");
        config.env.set("CLAUDE_CODE_MAX_RETRIES", "1");
        let (events, end) = events(&config).await;
        let [retry] = retries(&events)[..] else { panic!("{events:?}") };
        assert_eq!(ApiRetry::from(retry).no_response.is_some(), never_began);
        assert!(end.unwrap_err().message().contains("50ms"));
    }
}

#[tokio::test]
async fn lasting_faults_fail_at_once() {
    for (status, kind) in [
        (400, AssistantError::Unclassified),
        (401, AssistantError::AuthenticationFailed),
        (402, AssistantError::BillingError),
        (404, AssistantError::ModelNotFound),
    ] {
        let api = ScriptedApi::start([Reply::error(status)]).await.unwrap();
        let error = ask(&config(&api.url())).await.unwrap_err();
        assert_eq!((error.kind(), error.status(), api.requests().len()), (&kind, Some(status), 1));
        assert!(error.request_id().is_some() && !error.is_prompt_too_long());
    }
    for response in [
        response(429, "retry-after: 86400\r\n", ""),
        response(500, "x-should-retry: false\r\n", ""),
        response(401, "x-should-retry: true\r\n", ""),
        response(200, "content-type: text/html\r\n", "<p>Sign in</p>"),
    ] {
        let (events, end) = events(&config(&Raw::start([response]).await.url)).await;
        assert!(events.is_empty() && end.is_err());
    }
}

#[tokio::test]
async fn the_api_can_ask_for_a_retry_of_any_status() {
    let again = response(400, "x-should-retry: true\r\nretry-after-ms: 1\r\n", "");
    let api = Raw::start([again, streamed(&[], "end_turn")]).await;
    let (events, end) = events(&config(&api.url)).await;
    assert!(retries(&events).len() == 1 && end.is_ok());
}

#[tokio::test]
async fn error_codes_tell_a_spend_limit_and_too_much_input() {
    let fail = async |status, code: &str| {
        let body = json!({ "error": { "message": "No", "details": { "error_code": code } } });
        let api = Raw::start([response(status, "retry-after: 0\r\n", &body.to_string())]).await;
        let (events, end) = events(&config(&api.url)).await;
        assert!(events.is_empty(), "{code}");
        end.unwrap_err()
    };
    let capped = fail(429, "enforced_spend_limit_reached").await;
    assert_eq!(capped.kind(), &AssistantError::BillingError);
    assert!(fail(400, "document_text_limit_exceeded").await.is_prompt_too_long());
}

#[tokio::test]
async fn an_attempt_that_fails_midway_reports_its_tokens() {
    let reply = Reply::deltas(2, "word".repeat(1000)).usage(700, 2000);
    let api = ScriptedApi::start([reply.fail_first(1, Fault::ErrorEvent)]).await.unwrap();
    let mut config = config(&api.url());
    config.api_max_retries = Some(0);
    let (events, end) = events(&config).await;

    let Some(Event::Discarded(attempt)) = events.last() else { panic!("{events:?}") };
    assert!(end.is_err() && attempt.usage.input_tokens == Some(700));
    assert!((1000..1100).contains(&attempt.usage.output_tokens), "{attempt:?}");
}

#[tokio::test]
async fn a_prompt_that_is_too_long_is_recognised() {
    let mut api =
        Raw::start([failure(400, "prompt is too long: 200251 tokens > 200000 maximum")]).await;
    let config = config(&api.url);
    assert!(ask(&config).await.unwrap_err().is_prompt_too_long());
    api.requests.try_recv().unwrap();

    let huge = request(&config, &mut prompt(&"x".repeat(MAX_REQUEST_BYTES)));
    assert!(client(&config).stream(huge).finish().await.unwrap_err().is_prompt_too_long());
    assert!(api.requests.is_empty());
}

#[tokio::test]
async fn unavailable_models_give_way_in_order() {
    let mut responses = vec![failure(529, "Overloaded"); 3];
    responses.extend([failure(404, "model"), streamed(&[], "end_turn")]);
    let mut api = Raw::start(responses).await;
    let mut config = config(&api.url);
    config.fallback_model = Some("opus, sonnet,claude-haiku-4-5".into());
    let (events, reply) = events(&config).await;

    let changes = events.iter().filter_map(|event| match event {
        Event::Fallback(change) => Some([&*change.from, &*change.to]),
        _ => None,
    });
    let expected =
        [["claude-opus-5-6", "claude-sonnet-5-6"], ["claude-sonnet-5-6", "claude-haiku-4-5"]];
    assert_eq!(changes.collect::<Vec<_>>(), expected);
    assert_eq!(reply.unwrap().model.name, "claude-haiku-4-5");
    let (_, last) = std::iter::from_fn(|| api.requests.try_recv().ok()).last().unwrap();
    let last: Value = serde_json::from_str(&last).unwrap();
    assert_eq!(
        (&last["max_tokens"], &last["thinking"]["type"]),
        (&json!(32_000), &json!("enabled"))
    );
}

#[tokio::test]
async fn a_rate_limit_is_no_reason_to_change_model() {
    let mut config = config(&Raw::start([failure(429, "Slow down")]).await.url);
    config.fallback_model = Some("sonnet".into());
    config.api_max_retries = Some(4);
    let (events, end) = events(&config).await;
    assert_eq!((events.len(), retries(&events).len()), (4, 4));
    assert_eq!(end.unwrap_err().kind(), &AssistantError::RateLimit);
}
