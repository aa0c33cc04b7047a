//! Looking at and changing a session's MCP servers.

use std::collections::BTreeMap;

use longrein::protocol::{McpConnection, McpServer, McpServerStatus};
use longrein::{AnyMcpServer, Client, Error, PermissionMode, StdioServer};

use crate::common::*;
use crate::mcp_server::*;
use crate::support::*;

fn external() -> AnyMcpServer {
    stdio_server().into()
}

fn starts(scene: &Scene) -> Vec<u32> {
    logged(scene, "started").iter().map(|pid| pid.parse().unwrap()).collect()
}

fn named<const N: usize>(servers: [(&str, AnyMcpServer); N]) -> BTreeMap<String, AnyMcpServer> {
    servers.into_iter().map(|(name, server)| (name.to_owned(), server)).collect()
}

/// The server's status, once it has one.
async fn status(client: &Client, name: &str) -> McpServerStatus {
    soon(async {
        loop {
            let all = client.mcp_server_status().await.unwrap();
            let settled =
                |one: &McpServerStatus| one.name == name && one.status != McpConnection::Pending;
            if let Some(status) = all.into_iter().find(settled) {
                return status;
            }
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    })
    .await
}

#[apply(on_both_engines)]
async fn each_kind_of_server_has_a_status() {
    let scene = Scene::new([]).await;
    let options =
        scene.options().mcp_server("near", server("say", "hi")).mcp_server("far", external());
    let users = serde_json::json!({ "mcpServers": { "broken": { "command": "./gone" } } });
    scene.write(scene.config_dir().join(".claude.json"), users.to_string()).unwrap();
    let client = connect(options).await;

    let near = status(&client, "near").await;
    assert_eq!((near.status, near.source.as_deref()), (McpConnection::Connected, Some("sdk")));
    assert_eq!(near.tools.unwrap()[0].annotations.as_ref().unwrap().read_only, Some(true));
    let far = status(&client, "far").await;
    assert_eq!(far.server_info.unwrap().version, "7");
    assert!(matches!(far.config, Some(McpServer::Stdio(_))), "{:?}", far.config);
    let broken = status(&client, "broken").await;
    assert!(broken.status == McpConnection::Failed && broken.error.is_some());
    assert_refused(client.reconnect_mcp_server("broken").await);
    assert_refused(client.reconnect_mcp_server("unknown").await);
    assert_refused(client.toggle_mcp_server("unknown", false).await);
}

#[apply(on_both_engines)]
async fn a_server_is_switched_off_and_on_and_reconnected() {
    let elsewhere = Scene::new([]).await;
    let http = HttpServer::start(&elsewhere).await;
    let in_process = (server("pid", "in process"), "in process");
    for (server, answer) in [(external(), "pid "), (http.at("/mcp").into(), "pid "), in_process] {
        let scene = Scene::new([]).await;
        let client =
            connect(scene.options().mcp_server("kit", server).allowed_tools(["mcp__kit"])).await;
        let works = async || {
            call(&scene, &client, no_arguments("mcp__kit__pid")).await.text.starts_with(answer)
        };
        assert!(works().await, "{answer}");

        client.toggle_mcp_server("kit", false).await.unwrap();
        assert_eq!(status(&client, "kit").await.status, McpConnection::Disabled);
        assert!(!works().await, "{answer}");
        client.toggle_mcp_server("kit", true).await.unwrap();
        assert!(works().await, "{answer}");
        client.reconnect_mcp_server("kit").await.unwrap();
        assert!(works().await, "{answer}");
    }
}

#[apply(on_both_engines)]
async fn reconnecting_starts_a_server_anew_whose_resources_can_be_read() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options().mcp_server("far", external())).await;
    status(&client, "far").await;
    let before = starts(&scene).len();

    client.reconnect_mcp_server("far").await.unwrap();

    assert!(starts(&scene).len() > before);
    let page = client.read_mcp_resource("far", "ui://page").await.unwrap();
    assert_eq!((&*page[0].uri, page[0].text.as_deref()), ("ui://page", Some("<p>Hi")));
    assert_refused(client.read_mcp_resource("far", "notes://page").await);
}

#[apply(on_both_engines)]
async fn servers_are_added_and_removed() {
    let scene = Scene::new([]).await;
    let options = scene.options().allowed_tools(["mcp__old", "mcp__near", "mcp__far"]);
    let client = connect(options.mcp_server("old", server("say", "old"))).await;
    let broken = StdioServer::new("./gone").into();

    let servers = named([("near", server("say", "near")), ("far", external()), ("broken", broken)]);
    let changes = client.set_mcp_servers(servers).await.unwrap();

    assert!(["near", "far"].iter().all(|name| changes.added.iter().any(|added| added == name)));
    assert_eq!(changes.removed, ["old"]);
    assert_eq!(changes.errors.keys().collect::<Vec<_>>(), ["broken"]);
    assert!(call(&scene, &client, no_arguments("mcp__near__say")).await.text.starts_with("near"));
    assert!(call(&scene, &client, no_arguments("mcp__far__pid")).await.text.starts_with("pid "));
    assert!(call(&scene, &client, no_arguments("mcp__old__say")).await.is_error);

    assert_eq!(client.set_mcp_servers(BTreeMap::new()).await.unwrap().removed.len(), 3);
    eventually("the server ended", || !starts(&scene).into_iter().any(is_running)).await;
    let unusable = named([("bad", server("", "nameless"))]);
    assert!(matches!(client.set_mcp_servers(unusable).await, Err(Error::Invalid(_))));
}

#[apply(on_both_engines)]
async fn a_server_given_at_the_start_can_be_removed() {
    let scene = Scene::new([]).await;
    let client = connect(scene.options().mcp_server("far", external())).await;
    status(&client, "far").await;

    assert_eq!(client.set_mcp_servers(BTreeMap::new()).await.unwrap().removed, ["far"]);
    eventually("the server ended", || !starts(&scene).into_iter().any(is_running)).await;
}

#[apply(on_both_engines)]
async fn a_server_is_replaced_under_the_same_name() {
    let scene = Scene::new([]).await;
    let options = scene.options().allowed_tools(["mcp__kit"]);
    let client = connect(options.mcp_server("kit", server("say", "first"))).await;
    ask(&client, "go").await;

    for (server, tool, answer) in [
        (server("say", "second"), "mcp__kit__say", "second"),
        (server("shout", "third"), "mcp__kit__shout", "third"),
        (external(), "mcp__kit__pid", "pid "),
        (server("say", "fifth"), "mcp__kit__say", "fifth"),
    ] {
        let changes = client.set_mcp_servers(named([("kit", server.clone())])).await.unwrap();
        assert_eq!(changes.added, ["kit"], "{answer}");
        let told = call(&scene, &client, no_arguments(tool)).await.text;
        assert!(told.starts_with(answer), "{told}");

        let same = client.set_mcp_servers(named([("kit", server)])).await.unwrap();
        assert!(same.added.is_empty() && same.removed.is_empty(), "{same:?}");
    }
}

#[apply(on_both_engines)]
async fn one_server_can_be_held_to_a_stricter_mode() {
    let scene = Scene::new([]).await;
    let options = scene
        .options()
        // Claude Code does not bypass permissions for root otherwise.
        .env("IS_SANDBOX", "1")
        .allow_dangerously_skip_permissions(true)
        .permission_mode(PermissionMode::BypassPermissions)
        .can_use_tool(async |request| Ok(request.deny("No")));
    let client = connect(options.mcp_server("kit", server("say", "hi"))).await;
    ask(&client, "go").await;

    for mode in [Some(PermissionMode::Default), None] {
        let warning = client.set_mcp_permission_mode_override("kit", mode.clone()).await.unwrap();
        let result = call(&scene, &client, no_arguments("mcp__kit__say")).await;
        assert_eq!((warning, result.is_error), (None, mode.is_some()));
    }
    let [strict, loose] = [PermissionMode::Default, PermissionMode::AcceptEdits].map(Some);
    assert!(client.set_mcp_permission_mode_override("typo", strict).await.unwrap().is_some());
    assert_refused(client.set_mcp_permission_mode_override("kit", loose).await);
}
