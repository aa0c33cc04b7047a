//! Writers and mirrors on a store that fails, hangs and loses its answers.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use longrein_protocol::SessionId;
use longrein_sessions::{
    Chunk, Entry, Error, Lease, Listing, MemoryStore, Mirror, Part, ProjectKey, Result, SessionKey,
    SessionStore, Sessions, Summary, async_trait,
};
use tempfile::TempDir;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::fixtures::*;

const MINUTE: Duration = Duration::from_secs(60);

/// A connection to a store. While it is up, it still spoils three appends in four.
#[derive(Clone, Default)]
struct Flaky {
    store: MemoryStore,
    down: watch::Sender<bool>,
    appends: Arc<AtomicUsize>,
}

impl Flaky {
    fn reach(&self) -> Result<&MemoryStore> {
        if *self.down.borrow() { Err(Error::store("unplugged")) } else { Ok(&self.store) }
    }
}

#[async_trait]
impl SessionStore for Flaky {
    async fn append(&self, lease: &Lease, at: u64, part: &Part, entries: &[Entry]) -> Result<()> {
        let (store, fault) = (self.reach()?, self.appends.fetch_add(1, Ordering::SeqCst) % 4);
        if fault == 0 {
            return Err(Error::store("refused"));
        }
        store.append(lease, at, part, entries).await?;
        match fault {
            1 => Err(Error::store("stored, but the answer was lost")),
            2 => std::future::pending().await,
            _ => Ok(()),
        }
    }
    async fn acquire(&self, key: &SessionKey, duration: Duration) -> Result<Lease> {
        self.reach()?.acquire(key, duration).await
    }
    async fn renew(&self, lease: &Lease, duration: Duration) -> Result<()> {
        self.reach()?.renew(lease, duration).await
    }
    async fn release(&self, lease: &Lease) -> Result<()> {
        self.reach()?.release(lease).await
    }
    async fn is_leased(&self, key: &SessionKey) -> Result<bool> {
        self.reach()?.is_leased(key).await
    }
    async fn annotate(&self, key: &SessionKey, entry: &Entry) -> Result<()> {
        self.reach()?.annotate(key, entry).await
    }
    async fn delete(&self, lease: &Lease) -> Result<()> {
        self.reach()?.delete(lease).await
    }
    async fn read(&self, key: &SessionKey, part: &Part, cursor: u64) -> Result<Chunk> {
        self.reach()?.read(key, part, cursor).await
    }
    async fn parts(&self, key: &SessionKey) -> Result<Vec<Part>> {
        self.reach()?.parts(key).await
    }
    async fn list(&self, key: Option<&ProjectKey>, id: Option<&SessionId>) -> Result<Vec<Listing>> {
        self.reach()?.list(key, id).await
    }
    async fn summaries(&self, keys: &[SessionKey]) -> Result<Vec<Summary>> {
        self.reach()?.summaries(keys).await
    }
}

#[tokio::test(start_paused = true)]
async fn every_entry_is_stored_once_whatever_the_store_does() {
    let flaky = Flaky::default();
    let sessions = Sessions::new(flaky.clone());
    let writer = sessions.create(SessionId::random(), CWD).await.unwrap();
    for number in 0..20 {
        writer.append(&Part::MAIN, [note(number)]);
        sleep(Duration::from_secs(7)).await;
    }
    flaky.down.send_replace(true);
    writer.append(&Part::MAIN, [note(20)]);
    assert!(timeout(5 * MINUTE, writer.flush()).await.is_err());
    assert_eq!(writer.last_error().unwrap().to_string(), "the session store failed: unplugged");

    flaky.down.send_replace(false);
    writer.close().await.unwrap();
    assert!(writer.last_error().is_none());
    let all: Vec<_> = (0..=20).map(note).collect();
    assert_eq!(sessions.entries(writer.session_id()).await.unwrap(), all);

    writer.append(&Part::MAIN, [note(21)]);
    assert!(matches!(writer.flush().await, Err(Error::LeaseLost(_))));
}

#[tokio::test(start_paused = true)]
async fn a_lease_lasts_while_its_writer_lives_and_ends_when_it_is_dropped() {
    let sessions = Sessions::new(MemoryStore::new());
    let id = stored(&sessions, turns(1)).await;
    let writer = sessions.open(&id).await.unwrap();
    sleep(60 * MINUTE).await;
    assert!(matches!(sessions.open(&id).await, Err(Error::Busy(_))));

    writer.append(&Part::MAIN, [note(0)]);
    drop(writer);
    sleep(Duration::from_secs(1)).await;
    sessions.open(&id).await.unwrap();
    assert_eq!(sessions.entries(&id).await.unwrap().last(), Some(&note(0)));
}

#[tokio::test(start_paused = true)]
async fn a_writer_that_is_dropped_between_two_attempts_frees_its_session_at_once() {
    let flaky = Flaky::default();
    let healthy = Sessions::new(flaky.store.clone());
    let id = stored(&healthy, turns(1)).await;
    let writer = Sessions::new(flaky.clone()).open(&id).await.unwrap();
    flaky.down.send_replace(true);
    writer.append(&Part::MAIN, [note(0)]);
    sleep(Duration::from_secs(4)).await;

    flaky.down.send_replace(false);
    drop(writer);
    sleep(Duration::from_millis(1)).await;
    healthy.open(&id).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_mirror_that_was_cut_off_learns_that_it_lost_the_session_and_writes_no_more() {
    let (flaky, dir) = (Flaky::default(), TempDir::new().unwrap());
    let healthy = Sessions::new(flaky.store.clone());
    let id = stored(&healthy, turns(1)).await;
    let mirror =
        Mirror::new(dir.path(), Path::new(CWD), Some(Sessions::new(flaky.clone()))).unwrap();
    let lost = tokio::spawn({
        let mirror = mirror.clone();
        async move { mirror.lost().await }
    });
    let path = mirror.resume(&id).await.unwrap().path;

    flaky.down.send_replace(true);
    mirror.push(&path, &[note(0).to_object().unwrap()]).unwrap();
    sleep(MINUTE).await;
    let _successor = healthy.open(&id).await.unwrap();
    flaky.down.send_replace(false);

    assert!(matches!(lost.await.unwrap(), Error::LeaseLost(_)));
    assert!(matches!(mirror.release_call(&id, &"c".into()).await, Err(Error::LeaseLost(_))));
    assert!(matches!(mirror.close().await, Err(Error::LeaseLost(_))));
    assert_eq!(healthy.entries(&id).await.unwrap(), turns(1));
}

#[tokio::test]
async fn a_mirror_refuses_what_it_cannot_place_and_frees_what_it_cannot_take() {
    let dir = TempDir::new().unwrap();
    let store = Sessions::new(MemoryStore::new());
    let mirror = |store| Mirror::new(dir.path(), Path::new(CWD), store).unwrap();
    let id = stored(&store, turns(1)).await;
    let with_store = mirror(Some(store.clone()));
    for path in
        ["/etc/passwd", "/c/projects/p/nope.jsonl", &format!("/c/projects/p/{id}/../x.jsonl")]
    {
        assert!(with_store.push(Path::new(path), &[(); 0]).is_err(), "{path}");
    }
    assert!(matches!(with_store.create(&id).await, Err(Error::AlreadyExists(_))));
    assert!(matches!(with_store.resume(&SessionId::random()).await, Err(Error::NotFound(_))));

    let rival = store.open(&id).await.unwrap();
    assert!(matches!(with_store.resume(&id).await, Err(Error::Busy(_))));
    rival.close().await.unwrap();
    with_store.resume(&id).await.unwrap();
    assert!(matches!(mirror(None).resume(&id).await, Err(Error::Busy(_))));
    with_store.close().await.unwrap();

    let tenant = store.project_key(ProjectKey::new("globex").unwrap());
    assert!(matches!(mirror(Some(tenant)).resume(&id).await, Err(Error::NotFound(_))));
    let own_folder = mirror(Some(Sessions::in_config_dir(dir.path())));
    assert!(!own_folder.wants_frames());
    own_folder.resume(&id).await.unwrap();
}
