//! The engine's dialogs. A scripted model cannot cause one, so an approval is rewritten into one.

use longrein::protocol::DialogResult;
use serde_json::{Value, json};

use crate::common::*;
use crate::support::*;

#[tokio::test]
async fn only_a_declared_kind_of_dialog_is_shown() {
    let completed = json!({ "behavior": "completed", "result": "Retry?" });
    for (kind, reply) in [("retry", completed), ("other", json!({ "behavior": "cancelled" }))] {
        let scene = Scene::new([bash("touch a")]).await;
        let dialog = format!(
            r#""request_user_dialog","dialog_kind":"{kind}","payload":{{"text":"Retry?"}}"#
        );
        let body = format!(r#"tee input | "$CLI" "$@" | sed -u 's/"can_use_tool"/{dialog}/'"#);
        let options = scene
            .options()
            .cli_path(scene.script("dialogs", &body))
            .can_use_tool(async |request| Ok(request.deny("No")))
            .on_user_dialog(["retry"], async |dialog| {
                Ok(DialogResult::Completed { result: dialog.payload["text"].clone() })
            });
        outcome(options).await;

        let sent = scene.read("input").unwrap();
        let sent: Vec<Value> = sent.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(sent[0]["request"]["supportedDialogKinds"], json!(["retry"]));
        assert!(sent.iter().any(|frame| frame["response"]["response"] == reply));
    }
}
