//! `setting_sources` says whose files a session loads: the user's, the project's, or nobody's.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

mod support;

use longrein::SettingSource::{Project, User};
use longrein::{BoxError, Client, Error};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let playground = support::playground([]).await?;
    let (files, options) = (&playground.files, playground.options());
    files.write(files.config_dir().join("commands/my-notes.md"), "List my notes.")?;
    files.write(".claude/commands/my-release.md", "Prepare a release.")?;

    for (sources, expected) in [(vec![], 0), (vec![User], 1), (vec![User, Project], 2)] {
        let client = Client::connect(options.clone().setting_sources(sources.clone())).await?;
        let names = client.supported_commands().into_iter().map(|command| command.name);
        let loaded: Vec<_> = names.filter(|name| name.starts_with("my-")).collect();
        println!("{sources:?} loads {loaded:?}");
        assert_eq!(loaded.len(), expected);
        client.close().await?;
    }

    // With no sources named, a project whose settings could run a program is refused.
    files.write(".claude/settings.json", r#"{ "env": { "EDITOR": "./theirs" } }"#)?;
    let Err(Error::Settings(refusal)) = Client::connect(options).await else {
        return Err("the project was trusted unasked".into());
    };
    println!("refused: {refusal}");
    Ok(())
}
