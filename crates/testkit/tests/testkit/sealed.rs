//! The sealed environment.

use longrein_testkit::{ScriptedApi, Sealed};

#[tokio::test]
async fn files_live_until_it_is_dropped() {
    let sealed = Sealed::new(&ScriptedApi::start([]).await.unwrap()).unwrap();
    assert_eq!(sealed.write("src/a.txt", "one").unwrap(), sealed.cwd().join("src/a.txt"));
    assert_eq!(sealed.read("src/a.txt").unwrap(), "one");
    let settings = sealed.write(sealed.config_dir().join("settings.json"), "{}").unwrap();
    assert!(settings.starts_with(sealed.home()) && settings.is_file());

    let root = sealed.root().to_owned();
    drop(sealed);
    assert!(!root.exists());
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_inherits_nothing() {
    let api = ScriptedApi::start([]).await.unwrap();
    let sealed = Sealed::new(&api).unwrap();
    let run =
        |program| String::from_utf8(sealed.command(program).output().unwrap().stdout).unwrap();

    let mut expected: Vec<_> = sealed.env().iter().map(|(k, v)| format!("{k}={v}")).collect();
    expected.sort();
    assert_eq!(run("env").lines().collect::<Vec<_>>(), expected);
    assert!(expected.contains(&format!("ANTHROPIC_BASE_URL={}", api.url())));
    assert_eq!(run("pwd").trim_end(), sealed.cwd().as_os_str());
}
