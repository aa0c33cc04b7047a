//! Moving work to the background, and stopping it.

use longrein::protocol::TaskStatus;
use longrein::{Message, SystemMessage};

use crate::common::*;
use crate::support::*;

#[apply(on_both_engines)]
async fn a_command_moves_to_the_background_and_is_stopped() {
    for by_id in [true, false] {
        let scene = Scene::new([bash("echo $$ >pid; exec tail -f /dev/null")]).await;
        let client = connect(scene.options().allowed_tools(["Bash"])).await;
        let mut turn = client.send("go").await.unwrap();
        let task = loop {
            if let Message::System(SystemMessage::TaskStarted(task)) =
                soon(turn.next()).await.unwrap().unwrap()
            {
                break task;
            }
        };

        assert!(!client.background_tasks(Some("toolu_unknown".into())).await.unwrap());
        assert!(client.background_tasks(task.tool_use_id.filter(|_| by_id)).await.unwrap());
        soon(turn.finish()).await.unwrap();
        let shell = scene.read("pid").unwrap().trim().parse().unwrap();
        assert!(is_running(shell));

        client.stop_task(&task.task_id).await.unwrap();
        let mut background = client.background();
        let ended = loop {
            if let Message::System(SystemMessage::TaskNotification(ended)) =
                soon(background.next()).await.unwrap().unwrap()
            {
                break ended;
            }
        };
        assert_eq!((ended.task_id, ended.status), (task.task_id, TaskStatus::Stopped));
        eventually("the command ended", || !is_running(shell)).await;
        ask(&client, "Still there?").await;
    }
}

#[apply(on_both_engines)]
async fn backgrounding_is_refused_where_it_is_switched_off() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options().env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")).await;
    assert_refused(client.background_tasks(None).await);
}
