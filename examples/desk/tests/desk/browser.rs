//! Headless Chromium.

use std::process::Stdio;
use std::time::{Duration, Instant};

use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use longrein_testkit::needs;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::scene::{PATIENCE, Scene, soon};

const PAUSE: Duration = Duration::from_millis(40);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update \
                     --disable-dev-shm-usage --window-size=1100,900";
const LOOPBACK_ONLY: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

pub(crate) struct Browser {
    pub(crate) page: Client,
    driver: Child,
}

impl Browser {
    /// `None` if it is not installed, and the test is to be skipped.
    pub(crate) async fn start(scene: &Scene) -> Option<Self> {
        let found = which::which("chromium").ok().zip(which::which("chromedriver").ok());
        needs("chromium and chromedriver", found.is_some()).unwrap();
        let (chromium, driver) = found?;

        let mut driver = Command::from(scene.files.command(driver));
        driver.arg("--port=0").process_group(0).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = driver.spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines();
        let url = loop {
            let line = soon(lines.next_line()).await.unwrap().unwrap();
            if let Some((_, port)) = line.split_once("successfully on port ") {
                break format!("http://127.0.0.1:{}", port.trim_end_matches('.'));
            }
        };

        let mut args: Vec<_> = FLAGS.split(' ').chain([LOOPBACK_ONLY]).collect();
        args.extend(geteuid().is_root().then_some("--no-sandbox"));
        let options = ("goog:chromeOptions".into(), json!({ "binary": chromium, "args": args }));
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let page = builder.capabilities([options].into_iter().collect()).connect(&url).await;
        Some(Self { page: page.unwrap(), driver })
    }

    pub(crate) async fn open(&self, link: &str) {
        self.page.goto(link).await.unwrap();
    }

    /// Starts a task from the first page.
    pub(crate) async fn begin(&self, prompt: &str) {
        self.fill(".start textarea", prompt).await;
        self.click(".start .primary").await;
    }

    pub(crate) async fn click(&self, selector: &str) {
        self.usable(selector).await.click().await.unwrap();
    }

    pub(crate) async fn fill(&self, selector: &str, text: &str) {
        let field = self.usable(selector).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Presses keys wherever the focus is.
    pub(crate) async fn press(&self, keys: &str) {
        self.page.active_element().await.unwrap().send_keys(keys).await.unwrap();
    }

    /// Waits until something that fits `selector` shows `text`.
    pub(crate) async fn sees(&self, selector: &str, text: &str) {
        let script = "return [...document.querySelectorAll(arguments[0])]
            .filter((element) => element.checkVisibility())
            .map((element) => element.matches('textarea') ? element.value : element.textContent)
            .some((text) => text.includes(arguments[1]))";
        let began = Instant::now();
        while self.page.execute(script, vec![selector.into(), text.into()]).await.unwrap() != true {
            if began.elapsed() > PATIENCE {
                panic!(
                    "no {selector} has {text:?} in {}",
                    self.eval("document.body.innerText").await
                );
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub(crate) async fn eval(&self, expression: &str) -> Value {
        self.page.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    async fn usable(&self, selector: &str) -> Element {
        let selector = format!("{selector}:enabled");
        self.sees(&selector, "").await;
        self.page.find(Locator::Css(&selector)).await.unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if let Some(group) = self.driver.id() {
            _ = killpg(Pid::from_raw(group.cast_signed()), Signal::SIGKILL);
        }
    }
}
