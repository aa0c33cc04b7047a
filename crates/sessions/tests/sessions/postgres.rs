//! The PostgreSQL store, on a real server.

use std::time::Duration;

use futures_util::future::try_join_all;
use longrein_protocol::SessionId;
use longrein_sessions::conformance::{self, Expiry};
use longrein_sessions::{Part, PostgresOptions, PostgresStore, Sessions};
use longrein_testkit::{Postgres, Reply, ScriptedApi};
use tokio::time::sleep;

use crate::cli::*;
use crate::fixtures::*;
use crate::mirror::assert_mirrored;

async fn connect(server: &Postgres) -> Sessions {
    Sessions::new(PostgresStore::connect(server.url()).await.unwrap())
}

async fn execute(url: &str, sql: &str) {
    let (client, link) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(link);
    client.batch_execute(sql).await.unwrap();
}

#[tokio::test]
async fn it_conforms_and_serves_the_api() {
    let Some(server) = Postgres::start().unwrap() else { return };
    let workers = [(); 6].map(|()| PostgresStore::connect(server.url()));
    let store = try_join_all(workers).await.unwrap().remove(0);
    conformance::check(&store, Expiry::Timed).await.unwrap();
    crate::api::exercise(Sessions::new(store)).await;
}

#[tokio::test]
async fn a_newer_schema_is_refused() {
    let Some(server) = Postgres::start().unwrap() else { return };
    connect(&server).await;
    execute(&server.url(), "INSERT INTO longrein_schema VALUES (99)").await;
    let error = PostgresStore::connect(server.url()).await.unwrap_err().to_string();
    assert!(error.contains("schema version 99"), "{error}");
}

#[tokio::test]
async fn databases_that_are_set_up_differently() {
    let Some(server) = Postgres::start().unwrap() else { return };
    let database = async |name: &str, traits: &str| {
        execute(&server.url(), &format!("CREATE DATABASE {name} TEMPLATE template0 {traits}"))
            .await;
        format!("{}?dbname={name}", server.url())
    };
    let latin = PostgresStore::connect(database("latin", "ENCODING LATIN1").await).await;
    assert!(latin.unwrap_err().to_string().contains("LATIN1"));

    let url = database("exact", "").await;
    let set = async |setting: &str| {
        execute(&server.url(), &format!("ALTER DATABASE exact SET {setting}")).await;
    };
    set("default_transaction_isolation = serializable").await;
    let workers = [(); 6].map(|()| PostgresStore::connect(&url));
    let store = Sessions::new(try_join_all(workers).await.unwrap().remove(0));
    // A pooler would lose a prepared statement.
    let trigger = "
        CREATE FUNCTION unprepared() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements); RETURN NULL;
        END $$;
        CREATE TRIGGER unprepared AFTER INSERT ON longrein_entries EXECUTE FUNCTION unprepared()";
    let id = stored(&store, turns(1)).await;
    execute(&url, trigger).await;
    try_join_all([(); 20].map(|()| store.rename(&id, "racing"))).await.unwrap();

    // This connection is to a former primary, and the next is to the new one.
    set("default_transaction_read_only = on").await;
    let store = Sessions::new(PostgresStore::connect(&url).await.unwrap());
    set("default_transaction_read_only = off").await;
    assert!(store.rename(&id, "early").await.unwrap_err().to_string().contains("read-only"));
    store.rename(&id, "failed over").await.unwrap();

    assert!(Part::new(&format!("{}x.jsonl", "deep/".repeat(600))).is_err(), "too long to index");
}

#[tokio::test]
async fn a_run_outlives_an_outage_and_resumes_on_an_empty_machine() {
    let Some(server) = Postgres::start().unwrap() else { return };
    let replies = [Reply::text("before")].into_iter().chain(delegation());
    let api = ScriptedApi::start(replies.chain([Reply::text("after")])).await.unwrap();
    let (first, second) = (Machine::new(&api), Machine::new(&api));
    let store = connect(&server).await;
    let mirror = first.mirror(Some(&store));
    let mut run = first.start(&[], Some(&mirror)).await;
    let id = run.ask("a nul: \0").await;
    mirror.flush().await.unwrap();

    server.stop().unwrap();
    run.ask("delegate").await;
    while mirror.last_error().is_none() {
        sleep(Duration::from_millis(10)).await;
    }
    server.restart().unwrap();
    run.end().await;
    assert_mirrored(&first, &store, &id).await;

    let mirror = second.mirror(Some(&store));
    mirror.resume(&id).await.unwrap();
    second.turn("go on", &[&resume(&id)], Some(&mirror)).await;
    assert!(api.last_request().unwrap().mentions("delegated"));
    assert_mirrored(&second, &store, &id).await;
    assert_eq!(texts(&store, &id).await[0], "a nul: \0");
}

#[tokio::test(flavor = "multi_thread")]
async fn crashes_in_the_middle_of_appends_and_renames_neither_lose_nor_repeat_an_entry() {
    let Some(server) = Postgres::start().unwrap() else { return };
    let store = connect(&server).await;
    let writer = store.create(SessionId::random(), CWD).await.unwrap();
    let crashes = std::thread::spawn(move || {
        (0..4).for_each(|_| {
            std::thread::sleep(Duration::from_millis(300));
            server.restart().unwrap();
        });
        server
    });
    let mut written = Vec::new();
    while !crashes.is_finished() {
        written.push(note(written.len()));
        writer.append(&Part::MAIN, written.last().cloned());
        // It fails while the server is down.
        _ = store.rename(writer.session_id(), "racing").await;
    }
    let _server = crashes.join().unwrap();
    writer.close().await.unwrap();
    let mut entries = store.entries(writer.session_id()).await.unwrap();
    entries.retain(|entry| !entry.as_str().contains("racing"));
    assert!(entries == written, "{} stored, {} written", entries.len(), written.len());
}

#[tokio::test]
async fn tls_verifies_the_server() {
    let Some(server) = Postgres::start().unwrap() else { return };
    let issue = |name: &str| rcgen::generate_simple_self_signed([name.into()]).unwrap();
    let url = |mode| format!("{}?sslmode={mode}", server.url());
    let trusting = |pem: String| PostgresOptions::new(url("verify-full")).root_certificates(pem);
    let refusal = async |options| PostgresStore::connect(options).await.unwrap_err().to_string();
    assert!(refusal(url("require").into()).await.contains("does not support TLS"));

    let misnamed = issue("db.example");
    server.require_tls(&misnamed.cert.pem(), &misnamed.signing_key.serialize_pem()).unwrap();
    assert!(refusal(trusting(misnamed.cert.pem())).await.contains("not valid for name"));

    let genuine = issue("127.0.0.1");
    server.require_tls(&genuine.cert.pem(), &genuine.signing_key.serialize_pem()).unwrap();
    assert!(refusal(url("disable").into()).await.contains("no encryption"));
    assert!(refusal(url("require").into()).await.contains("UnknownIssuer"));
    assert!(refusal(trusting("not PEM".into())).await.contains("no PEM certificate"));
    let store = Sessions::new(PostgresStore::connect(trusting(genuine.cert.pem())).await.unwrap());
    let id = stored(&store, turns(1)).await;
    assert_eq!(ids(&store, &id).await, "u0 a0");
}
