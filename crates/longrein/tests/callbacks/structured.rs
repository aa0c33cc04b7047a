//! `query_as`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use longrein::{Error, Limit, Outcome, Result, query_as};
use longrein_testkit::Reply;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::common::*;
use crate::support::*;
use crate::tools::offered_schema;

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Review {
    /// From 0 to 255.
    score: u8,
    verdict: Verdict,
    note: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Verdict {
    Merge,
    Revise { lines: (u32, u32) },
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Tree {
    children: Vec<Tree>,
}

fn output(value: Value) -> Reply {
    Reply::tool("StructuredOutput", value)
}

async fn answer<T: DeserializeOwned + JsonSchema>(replies: Vec<Reply>) -> (Result<T>, Scene) {
    let scene = Scene::new(replies).await;
    (soon(query_as("go", scene.options())).await, scene)
}

async fn round_trip<T>(value: T, is_wrapped: bool) -> Value
where
    T: Debug + PartialEq + Serialize + DeserializeOwned + JsonSchema,
{
    let input = if is_wrapped { json!({ "value": value }) } else { json!(value) };
    let (answer, scene) = answer::<T>(vec![output(input)]).await;
    assert_eq!(answer.unwrap(), value);
    offered_schema(&scene.last_request(), "StructuredOutput")
}

#[apply(on_both_engines)]
async fn objects() {
    let review = Review { score: 9, verdict: Verdict::Revise { lines: (1, 2) }, note: None };
    assert_eq!(
        round_trip(review, false).await["properties"]["score"]["description"],
        "From 0 to 255."
    );
    round_trip(Tree { children: vec![Tree { children: vec![] }] }, false).await;
    round_trip(BTreeMap::from([(1_u8, true)]), false).await;
}

#[apply(on_both_engines)]
async fn other_types() {
    round_trip(Verdict::Merge, true).await;
    round_trip(vec![Tree { children: vec![Tree { children: vec![] }] }], true).await;
    round_trip(None::<u8>, true).await;
    let schema = round_trip(("a".to_owned(), 1_u8), true).await;
    assert!(schema["properties"]["value"]["description"].as_str().unwrap().contains("order"));
}

#[apply(on_both_engines)]
async fn the_model_gets_to_mend_invalid_output() {
    let replies = vec![output(json!({ "value": 300 })), output(json!({ "value": 30 }))];
    assert_eq!(answer::<u8>(replies).await.0.unwrap(), 30);
}

#[apply(on_both_engines)]
async fn five_invalid_outputs_are_a_limit() {
    let error = answer::<u8>(vec![output(json!({ "value": "x" })); 5]).await.0.unwrap_err();
    let limit = Limit::StructuredOutputRetries;
    assert!(
        matches!(error.outcome(), Some(Outcome::LimitReached(hit, _)) if *hit == limit),
        "{error}"
    );
}

#[apply(on_both_engines)]
async fn plain_text_or_what_only_the_type_refuses_is_an_error() {
    for reply in [Reply::text("a, 1"), output(json!({ "value": [1, "a"] }))] {
        let error = answer::<(String, u8)>(vec![reply]).await.0.unwrap_err();
        assert!(matches!(error, Error::StructuredOutput { .. }), "{error}");
    }
}

#[apply(on_both_engines)]
async fn a_schema_that_the_cli_would_drop_is_refused_before_any_request() {
    let scene = Scene::new([]).await;
    for (property, fault) in [
        (json!({ "x-unit": "m" }), "x-unit"),
        (json!({ "items": { "prefixItems": [] } }), "prefixItems"),
        (json!({ "type": "strin" }), "strin"),
        (json!({ "$ref": "#/nowhere" }), "nowhere"),
        (json!({ "pattern": "(?i)a" }), "(?i)a"),
    ] {
        let schema = json!({ "type": "object", "properties": { "a": property } });
        let error = refusal(scene.options().output_schema(schema)).await;
        assert!(matches!(&error, Error::Invalid(why) if why.contains(fault)), "{error}");
    }
}

#[tokio::test]
async fn a_schema_that_the_cli_drops_all_the_same_is_an_error() {
    let scene = Scene::new([]).await;
    let schema = json!({ "type": "object", "properties": { "a": { "nullable": true } } });
    let run = longrein::query("go", scene.options().output_schema(schema)).await.unwrap();
    let outcome = soon(run.outcome()).await;
    assert!(matches!(outcome, Err(Error::Invalid(_))), "{outcome:?}");
}

#[cfg(feature = "embedded")]
#[tokio::test]
async fn alternatives_at_the_top_are_kept_from_the_api_and_still_hold() {
    ENGINE.set(longrein::Engine::Embedded);
    let scene = Scene::new([output(json!({})), output(json!({ "b": 1 }))]).await;
    let schema =
        json!({ "type": "object", "anyOf": [{ "required": ["a"] }, { "required": ["b"] }] });
    let done = scene.finish(scene.options().output_schema(schema)).await;

    assert_eq!(done.structured_output, Some(json!({ "b": 1 })));
    let offered = offered_schema(&scene.last_request(), "StructuredOutput");
    assert_eq!(offered, json!({ "type": "object" }));
}
