//! The input is a session's transcript.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use longrein_sessions::{
    FileStore, ForkOptions, MessageOptions, Part, ProjectKey, SessionKey, Sessions,
};
use tokio::runtime::{Builder, Runtime};

const ID: &str = "7d1c2a52-58d4-4f0b-9c3e-2b6f1e0a9d47";

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

libfuzzer_sys::fuzz_target!(|lines: &[u8]| RUNTIME.block_on(check(lines)));

async fn check(lines: &[u8]) {
    let dir = tempfile::tempdir().unwrap();
    let key = SessionKey::new(ProjectKey::new("project").unwrap(), ID).unwrap();
    let file = FileStore::new(dir.path()).path(&key, &Part::MAIN);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let sessions = Sessions::in_config_dir(dir.path());
    let read = async |lines: &[u8]| {
        fs::write(&file, lines).unwrap();
        sessions.messages(ID, MessageOptions::new()).await.ok()
    };

    let Some(history) = read(lines).await else { return };
    assert_eq!(history.total, history.messages.len());
    _ = sessions.info(ID).await;
    _ = sessions.fork(ID, ForkOptions::new()).await;

    let torn = read(&[lines, b"\r\n{\"type\":\"user\",\"uu"].concat()).await.unwrap();
    assert_eq!(torn.messages, history.messages, "a torn last line costs no message");
    assert_eq!(torn.damage.len(), history.damage.len() + 1, "and is reported");
}
