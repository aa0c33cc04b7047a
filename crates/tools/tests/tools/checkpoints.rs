use longrein_protocol::MessageId;
use longrein_tools::Checkpoints;

use crate::Desk;

#[tokio::test]
async fn files_go_back_to_any_checkpoint_even_after_a_resume() {
    let mut desk = Desk::new();
    let checkpoints = Checkpoints::new(desk.path("../history"));
    desk.configure(|config| config.checkpoints = Some(checkpoints.clone()));
    let [first, second] = [(); 2].map(|()| MessageId::random());
    desk.put("a", "0\n");
    checkpoints.begin(&first).unwrap();
    desk.write("a", "draft\n").await;
    desk.write("a", "1\n").await;
    checkpoints.begin(&second).unwrap();
    desk.write("a", "2\n").await;
    desk.write("new", "x\n").await;

    let resumed = Checkpoints::new(desk.path("../history"));
    let plan = resumed.rewind(&first, true).await;
    assert_eq!(plan.files_changed.unwrap(), [desk.path("a"), desk.path("new")]);
    assert_eq!((plan.insertions, plan.deletions), (Some(2), Some(1)));
    assert_eq!(desk.get("a"), "2\n");
    for (message, text) in [(&first, "0\n"), (&second, "1\n")] {
        assert!(resumed.rewind(message, false).await.can_rewind);
        assert_eq!(desk.get("a"), text);
        assert!(!desk.path("new").exists());
    }
    assert!(!resumed.rewind(&MessageId::random(), false).await.can_rewind);

    desk.stdout("echo kept > other; ln -sf other a").await;
    assert_eq!(resumed.rewind(&first, false).await.skipped_links, Some(1));
    assert_eq!(desk.get("other"), "kept\n");
}
