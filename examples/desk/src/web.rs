//! The routes.

use std::io;

use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::sse::KeepAlive;
use axum::response::{IntoResponse, Sse};
use axum::routing::{get, post};
use axum::{Json, Router};
use longrein::SessionId;
use longrein::protocol::ToolUseId;
use serde::Deserialize;
use tokio::net::TcpListener;

use crate::events::events;
use crate::guard::{own_site_only, require_token};
use crate::problem::Problem;
use crate::verdict::Verdict;
use crate::{Desk, Token};

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The page holds no secret, and needs no token.
const PAGE: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../page/icon.svg")),
    ("/app.js", SCRIPT, include_str!("../page/app.js")),
    ("/api.js", SCRIPT, include_str!("../page/api.js")),
    ("/dom.js", SCRIPT, include_str!("../page/dom.js")),
    ("/timeline.js", SCRIPT, include_str!("../page/timeline.js")),
    ("/approval.js", SCRIPT, include_str!("../page/approval.js")),
];

/// Serves the desk until Ctrl-C, and then stops its runs. Calls that wait go on waiting.
pub async fn serve(listener: TcpListener, desk: Desk, token: Token) -> io::Result<()> {
    let mut routes = Router::new()
        .route("/api/events", get(watch))
        .route("/api/tasks", post(start))
        .route("/api/tasks/{task}/prompts", post(follow_up))
        .route("/api/tasks/{task}/calls/{call}", post(decide))
        .route("/api/tasks/{task}/stop", post(stop))
        .route_layer(from_fn_with_state(token, require_token));
    for (path, media_type, text) in PAGE {
        routes = routes.route(path, get(([(CONTENT_TYPE, media_type)], text)));
    }
    let routes = routes.layer(from_fn(own_site_only)).with_state(desk.clone());
    tokio::select! {
        served = axum::serve(listener, routes).into_future() => served?,
        signal = tokio::signal::ctrl_c() => signal?,
    }
    desk.shut_down().await;
    Ok(())
}

#[derive(Deserialize)]
struct Open {
    task: Option<SessionId>,
}

#[derive(Deserialize)]
struct Prompt {
    prompt: String,
}

async fn watch(State(desk): State<Desk>, Query(open): Query<Open>) -> impl IntoResponse {
    Sse::new(events(&desk, open.task)).keep_alive(KeepAlive::default())
}

async fn start(
    State(desk): State<Desk>,
    Json(Prompt { prompt }): Json<Prompt>,
) -> Result<Json<SessionId>, Problem> {
    to_its_end(desk.start(prompt)).await
}

async fn follow_up(
    State(desk): State<Desk>,
    Path(task): Path<SessionId>,
    Json(Prompt { prompt }): Json<Prompt>,
) -> Result<Json<()>, Problem> {
    to_its_end(desk.follow_up(task, prompt)).await
}

async fn decide(
    State(desk): State<Desk>,
    Path((task, call)): Path<(SessionId, ToolUseId)>,
    Json(verdict): Json<Verdict>,
) -> Result<Json<()>, Problem> {
    to_its_end(desk.decide(task, call, verdict)).await
}

async fn stop(State(desk): State<Desk>, Path(task): Path<SessionId>) -> Result<Json<()>, Problem> {
    to_its_end(desk.stop(task)).await
}

/// A handler is dropped when its page closes, which would end a session that it was starting.
async fn to_its_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Problem>> + Send + 'static,
) -> Result<Json<T>, Problem> {
    tokio::spawn(work).await?.map(Json)
}
