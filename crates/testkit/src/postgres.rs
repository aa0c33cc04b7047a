//! A real PostgreSQL server for the length of a test.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

/// The user and group that the server runs as when the tests run as root, which it refuses.
const NOBODY: u32 = 65534;

/// Waits for its input to end, which happens however the test process does.
const WATCHDOG: &str = r#"read _; "$0" stop --mode=immediate; rm -rf "$PGDATA""#;

/// An empty PostgreSQL server on loopback. It ends when it is dropped or the process dies.
#[derive(Debug)]
#[doc(hidden)] // Not API: it serves longrein's own tests.
pub struct Postgres {
    bin: PathBuf,
    data: TempDir,
    user: Option<u32>,
    port: u16,
    watchdog: Option<Child>,
}

impl Postgres {
    /// Starts the server that is on `PATH` or in `/usr/lib/postgresql`.
    ///
    /// If none is installed, it says on standard error that the test is skipped and returns `None`.
    /// When `CI` is set, that is an error.
    pub fn start() -> io::Result<Option<Self>> {
        let Some(bin) = installation() else {
            return crate::needs("a PostgreSQL server", false).map(|_| None);
        };
        let data = TempDir::with_prefix("longrein-postgres-")?;
        let user = (data.path().metadata()?.uid() == 0).then_some(NOBODY);
        chown(data.path(), user, user)?;
        let mut server = Self { bin, data, user, port: 0, watchdog: None };

        let mut watchdog = server.command("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).arg(server.bin.join("pg_ctl")).process_group(0);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        server.watchdog = Some(watchdog.spawn()?);

        server.run("initdb", &["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"])?;
        server.port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        server.launch()?;
        Ok(Some(server))
    }

    /// The URL of its database, which needs no password.
    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// Stops the server at once, as a crash would.
    pub fn stop(&self) -> io::Result<()> {
        self.run("pg_ctl", &["stop", "--mode=immediate"])
    }

    /// Starts the server again with its data and its port, first stopping it if it is running.
    pub fn restart(&self) -> io::Result<()> {
        if self.data.path().join("postmaster.pid").exists() {
            self.stop()?;
        }
        self.launch()
    }

    /// Restarts the server with this certificate and key, in PEM, and refuses clients without TLS.
    pub fn require_tls(&self, certificate: &str, key: &str) -> io::Result<()> {
        for (name, text) in [
            ("server.crt", certificate),
            ("server.key", key),
            ("postgresql.auto.conf", "ssl = on\n"),
            ("pg_hba.conf", "hostssl all all 127.0.0.1/32 trust\n"),
        ] {
            let path = self.data.path().join(name);
            fs::write(&path, text)?;
            fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
            chown(&path, self.user, self.user)?;
        }
        self.restart()
    }

    fn launch(&self) -> io::Result<()> {
        let settings = format!("-h 127.0.0.1 -p {} -k '' -c fsync=off", self.port);
        self.run("pg_ctl", &["start", "--wait", "--log=server.log", "-o", &settings])
    }

    fn run(&self, program: &str, args: &[&str]) -> io::Result<()> {
        let output = self.command(self.bin.join(program)).args(args).output()?;
        if output.status.success() {
            return Ok(());
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let log = fs::read_to_string(self.data.path().join("server.log")).unwrap_or_default();
        Err(io::Error::other(format!("{program} failed: {stderr}{log}")))
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs([("PATH", "/usr/bin:/bin"), ("LC_ALL", "C")]);
        command.env("PGDATA", self.data.path()).current_dir(self.data.path());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.watchdog.as_mut().map(Child::wait);
    }
}

/// Debian keeps the server's programs off `PATH`.
fn installation() -> Option<PathBuf> {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let path = env::var_os("PATH").unwrap_or_default();
    let mut dirs = debian.map(|version| version.path().join("bin")).chain(env::split_paths(&path));
    dirs.find(|dir| ["initdb", "pg_ctl", "postgres"].iter().all(|name| dir.join(name).is_file()))
}
