//! A plugin is a directory of commands, skills, agents and hooks. This one has a command.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::{BoxError, Client, Plugin, Prompt};
use longrein_testkit::Reply;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([]).await?;
    playground.api.on("Welcome Ada to the stable", [Reply::text("Welcome to the stable, Ada!")]);
    playground.files.write("stable/.claude-plugin/plugin.json", r#"{ "name": "stable" }"#)?;
    playground.files.write("stable/commands/greet.md", "Welcome $ARGUMENTS to the stable.")?;

    let client = Client::connect(playground.options().plugins([Plugin::local("stable")])).await?;
    // A plain string is literal text, so a command has to be marked as one.
    let done = client.send(Prompt::command("/stable:greet Ada")).await?.finish().await?;

    println!("{}", done.text());
    assert!(done.text().contains("Ada"), "the command was not expanded");
    Ok(client.close().await?)
}
