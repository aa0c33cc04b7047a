//! Transcript files as they are found on real disks.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use longrein_protocol::SessionId;
use longrein_sessions::{
    Entry, Error, FileStore, ForkOptions, ListOptions, MessageOptions, Part, Sessions,
};
use serde_json::json;
use tempfile::TempDir;

use crate::fixtures::*;

struct Saved {
    dir: TempDir,
    sessions: Sessions,
    id: SessionId,
}

async fn saved(text: impl AsRef<[u8]>) -> Saved {
    let dir = TempDir::new().unwrap();
    let sessions = Sessions::in_config_dir(dir.path());
    let id = stored(&sessions, turns(1)).await;
    let key = sessions.locate(&id).await.unwrap().key;
    fs::write(FileStore::new(dir.path()).path(&key, &Part::MAIN), text).unwrap();
    Saved { dir, sessions, id }
}

fn lines(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(Entry::as_str).collect()
}

#[tokio::test]
async fn a_byte_order_mark_crlf_and_blank_lines_change_nothing() {
    let text = format!("\u{FEFF}{}", lines(&turns(2)).join("\r\n\r\n"));
    let Saved { dir: _dir, sessions, id } = saved(text).await;
    assert_eq!(ids(&sessions, &id).await, "u0 a0 u1 a1");
    assert_eq!(sessions.messages(&id, MessageOptions::new()).await.unwrap().damage, []);
    assert_eq!(sessions.info(&id).await.unwrap().summary, "question 0");
    assert_eq!(sessions.entries(&id).await.unwrap(), turns(2));
}

#[tokio::test]
async fn damage_is_reported_and_every_intact_message_is_returned() {
    let mut entries = turns(3);
    // Pushes the damage past the first chunk.
    entries[1] = answer("a0", "u0", &"x".repeat(2 << 20));
    let mut lines: Vec<_> = lines(&entries).into_iter().map(str::as_bytes).collect();
    lines[3] = b"{\"type\":\"assis\xff\0\0";
    lines.push(b"{\"type\":\"user\",\"mess");
    let Saved { dir: _dir, sessions, id } = saved(lines.join(&b'\n')).await;

    let damage = sessions.messages(&id, MessageOptions::new()).await.unwrap().damage;
    assert_eq!(damage.iter().map(|damage| damage.line).collect::<Vec<_>>(), [4, 7]);
    assert_eq!(ids(&sessions, &id).await, "u0 a0 u1 u2 a2");

    extend(&sessions, &id, vec![user("u3", "a2", "after the tear")]).await;
    assert_eq!(ids(&sessions, &id).await, "u0 a0 u1 u2 a2 u3");
    let fork = sessions.fork(&id, ForkOptions::new()).await.unwrap();
    assert_eq!(texts(&sessions, &fork).await, texts(&sessions, &id).await);
    let entries = sessions.entries(&fork).await.unwrap();
    let [before, after] = [2, 3].map(|at| entries[at].to_object().unwrap());
    assert_eq!(after["parentUuid"], before["uuid"], "the fork's chain has no gap");
}

#[tokio::test]
async fn a_fork_reads_like_its_original_when_a_compactions_summary_is_damaged() {
    let kept = json!({ "anchorUuid": "summary", "uuids": ["a0"] });
    let boundary = Entry::new(&json!({
        "type": "system", "uuid": "boundary", "compactMetadata": { "preservedMessages": kept },
    }));
    let (before, after) = (turns(1), [user("u1", "summary", "after the compaction")]);
    let text =
        [lines(&before), vec![boundary.as_ref().unwrap().as_str(), "{\"torn"], lines(&after)];
    let Saved { dir: _dir, sessions, id } = saved(text.concat().join("\n")).await;

    let fork = sessions.fork(&id, ForkOptions::new()).await.unwrap();
    assert_eq!(ids(&sessions, &id).await, "u1");
    assert_eq!(texts(&sessions, &fork).await, texts(&sessions, &id).await);
}

#[tokio::test]
async fn half_a_surrogate_pair_becomes_a_replacement_character() {
    let text = user("u", "", "a\u{2028}HALF").as_str().replace("HALF", r"\ud83d");
    let Saved { dir: _dir, sessions, id } = saved(text).await;
    let repaired = "a\u{2028}\u{FFFD}";
    assert_eq!(sessions.info(&id).await.unwrap().summary, repaired);
    let message = sessions.messages(&id, MessageOptions::new()).await.unwrap().messages.remove(0);
    assert_eq!(serde_json::to_value(&message).unwrap()["message"]["content"], repaired);
    let fork = sessions.fork(&id, ForkOptions::new()).await.unwrap();
    assert_eq!(texts(&sessions, &fork).await, [repaired]);
}

#[tokio::test]
async fn a_loop_of_parents_and_entries_of_unknown_shapes_are_harmless() {
    let odd =
        Entry::new(&json!({ "type": "new", "message": 7, "summary": {}, "uuid": [] })).unwrap();
    let entries = [user("u", "a", "hi"), odd, answer("a", "u", "ho")];
    let Saved { dir: _dir, sessions, id } = saved(lines(&entries).join("\n")).await;
    assert_eq!(ids(&sessions, &id).await, "u a");
    assert_eq!(sessions.messages(&id, MessageOptions::new()).await.unwrap().damage, []);
}

#[tokio::test]
async fn folders_that_share_a_key_keep_their_sessions_apart() {
    let dir = TempDir::new().unwrap();
    let sessions = Sessions::in_config_dir(dir.path());
    for cwd in ["/projects/日本", "/projects/中国"] {
        let prompt = json!({ "type": "user", "cwd": cwd, "message": { "content": "hi" } });
        let id = stored_in(&sessions, cwd.as_ref(), vec![link("u", "", prompt)]).await;
        assert_eq!(listed(&sessions, ListOptions::new().dir(cwd)).await, [id]);
    }
    assert_eq!(fs::read_dir(dir.path().join("projects")).unwrap().count(), 1);
}

const HOLD: &str = "LONGREIN_TEST_HOLD";

#[tokio::test]
async fn another_process_holds_the_lock_until_it_is_killed() {
    if let Some(dir) = env::var_os(HOLD) {
        let sessions = Sessions::in_config_dir(PathBuf::from(dir));
        let _writer = sessions.open(&listed(&sessions, ListOptions::new()).await[0]).await.unwrap();
        eprintln!("holding");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let Saved { dir, sessions, id } = saved(lines(&turns(1)).join("\n")).await;
    let mut holder = Command::new(env::current_exe().unwrap())
        .args(["--nocapture", "another_process_holds_the_lock_until_it_is_killed"])
        .env(HOLD, dir.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let said = BufReader::new(holder.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(said, "holding");
    assert!(matches!(sessions.open(&id).await, Err(Error::Busy(_))));
    assert!(sessions.is_running(&id).await.unwrap());

    holder.kill().unwrap();
    holder.wait().unwrap();
    assert!(!sessions.is_running(&id).await.unwrap());
    sessions.open(&id).await.unwrap().close().await.unwrap();
    if cfg!(unix) {
        assert_eq!(fs::read_dir(dir.path().join("longrein/locks")).unwrap().count(), 0);
    }
}

#[tokio::test]
async fn a_run_waits_for_one_who_only_looks_at_its_lock() {
    let Saved { dir, sessions, id } = saved(lines(&turns(1)).join("\n")).await;
    let locks = dir.path().join("longrein/locks");
    fs::create_dir_all(&locks).unwrap();
    let look = fs::File::create(locks.join(id.as_str())).unwrap();
    look.lock_shared().unwrap();
    assert!(!sessions.is_running(&id).await.unwrap());

    let mut opening = std::pin::pin!(sessions.open(&id));
    let a_moment = std::time::Duration::from_millis(50);
    assert!(tokio::time::timeout(a_moment, &mut opening).await.is_err());
    look.unlock().unwrap();
    opening.await.unwrap().close().await.unwrap();
}
