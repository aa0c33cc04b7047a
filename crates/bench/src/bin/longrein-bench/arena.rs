//! One workload's scripted API and files, and the contenders' turns at it.

use std::ffi::OsStr;
use std::ops::Deref;
use std::time::Instant;

use longrein::{Engine, Options};
use longrein_bench::job::{Job, Run, Sample};
use longrein_bench::millis;
use longrein_testkit::{Reply, ScriptedApi, Sealed, pinned_cli};
use serde_json::json;

use crate::Result;
use crate::contender::Contender;
use crate::report::{median, table};

/// How every script ends.
pub(crate) const ANSWER: &str = "done";
const NOTES: &str = "notes.txt";
const ROUNDS: usize = 3;

/// Whether a run's result is right.
pub(crate) type Check<'a> = &'a dyn Fn(&Run) -> bool;

/// It dereferences to its files.
pub(crate) struct Arena {
    pub(crate) api: ScriptedApi,
    sealed: Sealed,
}

impl Arena {
    /// An arena whose model gives `replies` and then [`ANSWER`], at the least cost.
    pub(crate) async fn new(replies: impl IntoIterator<Item = Reply>) -> Result<Self> {
        let replies = replies.into_iter().chain([Reply::text(ANSWER)]);
        Self::on(ScriptedApi::start(replies).await?.skimming())
    }

    pub(crate) fn on(api: ScriptedApi) -> Result<Self> {
        let sealed = Sealed::new(&api)?;
        sealed.write(NOTES, "A line of an ordinary source file, about so long.\n".repeat(1100))?;
        Ok(Self { api, sealed })
    }

    /// Options for a session in this process.
    pub(crate) fn options(&self, engine: Engine) -> Result<Options> {
        let options = Options::new().engine(engine).cwd(self.cwd()).env_clear().envs(self.env());
        Ok(if engine == Engine::Cli { options.cli_path(pinned_cli()?) } else { options })
    }

    /// The size of the newest request, in bytes.
    pub(crate) fn request_size(&self) -> Result<f64> {
        let request = self.api.last_request().ok_or("no request was made")?;
        Ok(request.header("content-length").ok_or("a request has no length")?.parse()?)
    }

    /// Prints the medians of some rounds, in each of which the contenders take turns.
    pub(crate) async fn race(
        &self,
        title: &str,
        contenders: &[Contender],
        job: &Job,
        check: Check<'_>,
    ) -> Result {
        let mut samples: Vec<_> = contenders.iter().map(|who| (*who, Vec::new())).collect();
        for _ in 0..ROUNDS {
            for (contender, samples) in &mut samples {
                samples.push(self.run(*contender, job, check).await?);
            }
        }
        let rows = samples.iter().map(|(contender, samples)| {
            contender.row([
                median(samples.iter().flat_map(|sample| &sample.runs).map(|run| run.wall_ms)),
                median(samples.iter().map(|sample| sample.cpu_ms / job.runs as f64)),
                median(samples.iter().map(|sample| sample.peak_mb)),
                median(samples.iter().map(|sample| sample.private_mb)),
            ])
        });
        table(title, ["wall ms", "host CPU ms", "host peak MB", "private MB"], rows);
        Ok(())
    }

    pub(crate) async fn run(&self, who: Contender, job: &Job, check: Check<'_>) -> Result<Sample> {
        let (program, mut args) = who.host()?;
        args.push(serde_json::to_string(&Job { cli: who.cli()?, ..job.clone() })?.into());
        let sample: Sample = serde_json::from_str(&self.output(program, &args).await?)?;
        match sample.runs.iter().find(|run| !check(run)) {
            None if sample.runs.len() == job.runs => Ok(sample),
            wrong => {
                Err(format!("{who:?} gave a wrong result: {:.600}", format!("{wrong:?}")).into())
            }
        }
    }

    /// The median time of a whole process, whose output must pass `check`.
    pub(crate) async fn time(
        &self,
        program: impl AsRef<OsStr>,
        args: &[&str],
        check: impl Fn(&str) -> bool,
    ) -> Result<f64> {
        let mut times = Vec::new();
        for _ in 0..9 {
            let began = Instant::now();
            let output = self.output(&program, args).await?;
            times.push(millis(began));
            if !check(&output) {
                return Err(format!("{args:?} gave a wrong result: {output:.600}").into());
            }
        }
        Ok(median(times))
    }

    async fn output(
        &self,
        program: impl AsRef<OsStr>,
        args: &[impl AsRef<OsStr>],
    ) -> Result<String> {
        let mut command = tokio::process::Command::from(self.command(&program));
        let output = command.args(args).stdin(std::process::Stdio::null()).output().await?;
        if !output.status.success() {
            let (name, stderr) =
                (program.as_ref().display(), String::from_utf8_lossy(&output.stderr));
            return Err(format!("{name} failed: {stderr}").into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}

impl Deref for Arena {
    type Target = Sealed;

    fn deref(&self) -> &Sealed {
        &self.sealed
    }
}

/// Calls that each read `lines` of a file. No two are alike, since Claude Code skips a repeat.
pub(crate) fn reads(count: usize, lines: usize) -> impl Iterator<Item = Reply> {
    let input = move |offset| json!({ "file_path": NOTES, "offset": offset, "limit": lines });
    (1..=count).map(move |offset| Reply::tool("Read", input(offset)))
}

/// Passes a run that gave [`ANSWER`] after so many tool results and callbacks.
pub(crate) fn answered(tool_results: usize, callbacks: usize) -> impl Fn(&Run) -> bool {
    move |run| (&*run.text, run.tool_results, run.callbacks) == (ANSWER, tool_results, callbacks)
}
