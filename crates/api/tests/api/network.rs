use longrein_api::{Client, Http, Models};
use longrein_testkit::{ScriptedApi, TlsFront};
use tempfile::NamedTempFile;
use tokio::io::{AsyncWriteExt, copy_bidirectional};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};

use crate::support::*;

/// Its certificate, as an editor on Windows would save it.
fn root_file(tls: &TlsFront) -> NamedTempFile {
    let root = NamedTempFile::new().unwrap();
    std::fs::write(&root, format!("\u{FEFF}{}", tls.certificate.replace('\n', "\r\n"))).unwrap();
    root
}

#[tokio::test]
async fn extra_roots_are_trusted_by_their_session_alone() {
    let api = ScriptedApi::start([]).await.unwrap();
    let tls = TlsFront::start(&api).await.unwrap();
    let root = root_file(&tls);
    let (plain, mut trusting) = (config(&tls.url()), config(&tls.url()));
    trusting.env.set("NODE_EXTRA_CA_CERTS", root.path());
    let http = Http::default();
    let ask = |config| {
        let client = Client::new(&http, &Models::default(), config).unwrap();
        client.stream(request(config, &mut prompt("Hello")))
    };
    for _ in 0..3 {
        assert_eq!(text(&ask(&trusting).finish().await.unwrap()), "ok");
    }
    assert_eq!(tls.connections(), 1);
    let error = ask(&plain).next().await.unwrap().unwrap_err();
    assert!(error.message().contains("certificate"), "{error}");
}

#[tokio::test]
async fn https_is_tunnelled_through_the_proxy() {
    let api = ScriptedApi::start([]).await.unwrap();
    let (tls, (listener, port)) = (TlsFront::start(&api).await.unwrap(), listen().await);
    let root = root_file(&tls);
    let mut config = config(&tls.url());
    config.env.set("NODE_EXTRA_CA_CERTS", root.path());
    config.env.set("HTTPS_PROXY", format!("http://me:pw@127.0.0.1:{port}"));
    let proxy = async {
        let (mut stream, _) = listener.accept().await.unwrap();
        let (head, _) = read_request(&mut stream).await;
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        let mut target = TcpStream::connect(("127.0.0.1", tls.port)).await.unwrap();
        tokio::spawn(async move { copy_bidirectional(&mut stream, &mut target).await });
        head
    };
    let (head, reply) = tokio::join!(proxy, ask(&config));
    assert_eq!(text(&reply.unwrap()), "ok");
    assert!(head.starts_with(&format!("connect 127.0.0.1:{} ", tls.port)), "{head}");
    assert!(head.contains("proxy-authorization: basic bwu6chc=") && !head.contains(KEY), "{head}");
}

#[tokio::test]
async fn no_proxy_exempts_hosts() {
    let api = ScriptedApi::start([]).await.unwrap();
    let mut proxy = Raw::start([streamed(&[], "end_turn")]).await;
    let with_port = api.url().replace("http://", "");
    for (list, proxied) in [
        ("", true),
        ("other.invalid,127.0.0.1:1", true),
        ("other.invalid 127.0.0.1", false),
        ("127.0.0.0/8", false),
        (&with_port, false),
        ("*", false),
    ] {
        let mut config = config(&api.url());
        config.env.set("http_proxy", proxy.url.replace("http://", ""));
        config.env.set("NO_PROXY", list);
        ask(&config).await.unwrap();
        assert_eq!(proxy.requests.try_recv().is_ok(), proxied, "{list}");
    }
}

#[test]
fn one_resource_serves_several_runtimes() {
    let server = Runtime::new().unwrap();
    let api = server.block_on(ScriptedApi::start([])).unwrap();
    let mut config = config(&api.url());
    config.api_max_retries = Some(0);
    let client = client(&config);
    let ask_on_new_runtime = || {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(client.stream(request(&config, &mut prompt("Hello"))).finish()).unwrap();
        runtime
    };
    // A runtime that is kept but not driven would stall any connection borrowed from it.
    let _idle = ask_on_new_runtime();
    for _ in 0..3 {
        drop(ask_on_new_runtime());
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| drop(ask_on_new_runtime()));
        }
    });
    assert_eq!(api.requests().len(), 8);
}
