//! The model calls a Rust function in this process, as a tool of an MCP server.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, ToolServer, query, tool};
use longrein_testkit::Reply;
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Multiply {
    /// The first factor.
    a: i64,
    /// The second factor.
    b: i64,
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground =
        support::playground([Reply::tool("mcp__math__multiply", json!({ "a": 6007, "b": 7919 }))])
            .await?;

    let multiply = tool("multiply", "Multiply two integers exactly", async |Multiply { a, b }| {
        Ok(a.checked_mul(b).ok_or("the product is too large")?)
    });
    let server = ToolServer::new([multiply.read_only(true)]).always_load(true);
    let options =
        playground.options().mcp_server("math", server).allowed_tools(["mcp__math__multiply"]);
    let done = query("What is 6007 times 7919?", options).await?.finish().await?;

    println!("{}", done.text());
    assert!(done.text().replace(',', "").contains("47569433"));
    Ok(())
}
