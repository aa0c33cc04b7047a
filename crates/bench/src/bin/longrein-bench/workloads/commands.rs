//! The `longrein` executable, from its start to its exit.

use std::cell::RefCell;

use longrein_testkit::pinned_cli;

use super::sessions::{check_forks, write_many};
use crate::arena::{ANSWER, Arena};
use crate::report::{Row, table};
use crate::transcript::Transcript;
use crate::{Result, cargo};

pub(super) async fn executables() -> Result {
    let (arena, longrein, cli) =
        (Arena::new([]).await?, cargo::executable("longrein")?, pinned_cli()?);
    let answers = |output: &str| output.trim() == ANSWER;
    let on_cli = ["run", "--cli", &cli.to_string_lossy(), "go"];
    let rows = [
        Row::reference("claude -p", [arena.time(&cli, &["-p", "go"], answers).await?]),
        Row::new("longrein run", [arena.time(&longrein, &on_cli, answers).await?]),
        Row::new(
            "longrein run --engine embedded",
            [arena.time(&longrein, &["run", "--engine", "embedded", "go"], answers).await?],
        ),
    ];
    table("One reply from a command", ["wall ms"], rows);

    let arena = Arena::new([]).await?;
    write_many(&arena, 1999)?;
    let long = Transcript::write(&arena, "Tidy the code", 60_000_000)?;
    let mut rows = Vec::new();
    for (name, args, lines) in [
        ("list --json, of 2,000", &["sessions", "list", "--json"][..], 2000),
        (
            "show --json, of 60 MB",
            &["sessions", "show", "--json", long.id.as_str()],
            long.messages.len(),
        ),
    ] {
        let time = arena.time(&longrein, args, |output| output.lines().count() == lines).await?;
        rows.push(Row::new(name, [time]));
    }
    let forks = RefCell::new(Vec::new());
    let keep = |id: &str| {
        forks.borrow_mut().push(id.trim().to_owned());
        true
    };
    let time = arena.time(&longrein, &["sessions", "fork", long.id.as_str()], keep).await?;
    check_forks(&arena, &long, forks.take()).await?;
    rows.push(Row::new("fork, of 60 MB", [time]));
    table("longrein sessions", ["wall ms"], rows);
    Ok(())
}
