//! `longrein sessions`, on transcripts that the real CLI wrote.

use longrein_testkit::Reply;

use crate::process::*;
use crate::support::*;

async fn sessions(scene: &Scene, args: &[&str]) -> Ended {
    end(start(scene, &[&["sessions"], args].concat())).await
}

#[tokio::test]
async fn a_session_is_shown_and_forked() {
    let scene = Scene::new([bash("echo hi"), Reply::text("It said hi.")]).await;
    let first = run(&scene, &["Say\nhi"]).await;
    let id = first.session_id();

    let shown = sessions(&scene, &["show", id]).await.stdout;
    assert_eq!(shown, "> Say\n> hi\n● Bash echo hi\nIt said hi.\n");
    let messages = sessions(&scene, &["show", id, "--json"]).await.json();
    let kinds: Vec<_> = messages.iter().map(|message| &message["type"]).collect();
    assert_eq!(kinds, ["user", "assistant", "user", "assistant"]);

    let copy = sessions(&scene, &["fork", id]).await.stdout;
    assert_ne!(copy.trim(), id);
    assert_eq!(sessions(&scene, &["show", copy.trim()]).await.stdout, shown);
    let prompt = messages[0]["uuid"].as_str().unwrap();
    let part = sessions(&scene, &["--json", "fork", id, "--at", prompt]).await.json();
    let part = part[0]["sessionId"].as_str().unwrap();
    assert_eq!(sessions(&scene, &["show", part]).await.stdout, "> Say\n> hi\n");
}

#[tokio::test]
async fn sessions_are_listed_labelled_and_deleted() {
    let scene = Scene::new([Reply::text(HOSTILE)]).await;
    assert_eq!(sessions(&scene, &["list"]).await.stdout, "");
    scene.write("other/file", "").unwrap();
    let (here, there) = (run(&scene, &["one"]).await, run(&scene, &["--cwd=other", "two"]).await);
    let (here, there) = (here.session_id(), there.session_id());

    assert_eq!(sessions(&scene, &["list"]).await.stdout.lines().count(), 2);
    assert_eq!(sessions(&scene, &["rename", there, HOSTILE]).await.code, 0);
    assert_eq!(sessions(&scene, &["tag", there, "x\ny", "--json"]).await.json()[0]["tag"], "x\ny");
    let listed = sessions(&scene, &["list", "--cwd", "other"]).await.stdout;
    assert!(listed.starts_with(there) && listed.ends_with(&format!("  [x⏎y] {ESCAPED}\n")));
    assert_eq!(listed.lines().count(), 1);
    sessions(&scene, &["show", there]).await.assert_harmless();

    sessions(&scene, &["tag", there]).await.assert_failed(2, "required");
    let untagged = sessions(&scene, &["tag", there, "--remove", "--json"]).await.json();
    assert!(untagged[0]["tag"].is_null() && untagged[0]["customTitle"] == HOSTILE);

    assert_eq!(sessions(&scene, &["delete", there]).await.code, 0);
    let left = sessions(&scene, &["list", "--json"]).await.json();
    assert_eq!(left.iter().map(|info| &info["sessionId"]).collect::<Vec<_>>(), [here]);
    for command in ["show", "fork", "delete"] {
        sessions(&scene, &[command, there]).await.assert_failed(1, there);
    }
    sessions(&scene, &["rename", here, " "]).await.assert_failed(1, "blank");
    sessions(&scene, &["delete", "../other"]).await.assert_failed(1, "UUID");
}
