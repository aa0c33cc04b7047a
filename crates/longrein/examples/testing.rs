//! Your own agent is tested against a scripted model, with no key and no cost.
//!
//! In your project, `main` would be a `#[tokio::test]`, and `longrein-testkit` a dev-dependency.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example shows its results")]

use longrein::hook::PreToolUse;
use longrein::{BoxError, Engine, Matcher, Options, PermissionMode, ToolInput, query};
use longrein_testkit::{Reply, ScriptedApi, Sealed};
use serde_json::json;

/// The agent under test. It takes its options, so that a test can say where it runs.
async fn write_docs(options: Options) -> longrein::Result<String> {
    let options = options.tools(["Read", "Write"]).permission_mode(PermissionMode::AcceptEdits);
    let options = options.hook(Matcher::tool("Write"), async |event: PreToolUse| {
        Ok(match event.input() {
            ToolInput::Write(write) if write.file_path.ends_with("README.md") => event.proceed(),
            _ => event.deny("Write only README.md."),
        })
    });
    Ok(query("Document this project", options).await?.finish().await?.text().to_owned())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    // A script can make the mistake that a real model makes only now and then.
    let api = ScriptedApi::start([
        Reply::tool("Write", json!({ "file_path": "main.rs", "content": "// Rewritten" })),
        Reply::tool("Write", json!({ "file_path": "README.md", "content": "# Stable" })),
        Reply::text("Documented."),
    ])
    .await?;
    let sealed = Sealed::new(&api)?;
    let options =
        Options::new().engine(Engine::Embedded).cwd(sealed.cwd()).env_clear().envs(sealed.env());

    assert_eq!(write_docs(options).await?, "Documented.");

    assert_eq!(sealed.read("README.md")?, "# Stable");
    assert!(!sealed.path("main.rs").exists());
    assert!(api.requests()[1].mentions("Write only README.md."));
    assert!(api.rejections().is_empty());
    println!("passed: the agent wrote README.md, and was told why it may not write main.rs");
    Ok(())
}
