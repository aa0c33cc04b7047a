//! Whatever the policy approves is run by a real bash, whose only programs are stubs that log.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use longrein_permissions::Policy;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use serde_json::json;

use crate::support::{Answer, Project, answer};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.
const CASES: u32 = 4000;

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "good", "good a", "good evil", "good 'a; evil'", "good \"a\" b", "echo evil", "ls", "true",
    "evil", "evil a", "good \\\n a", "good *", "good ~", "echo $?", "printf a", "test a", "cd .",
    "e'v'il", "ev\\\nil", "$'ev\\x69l'", "{evil,a}", "${x:-evil}", "x=evil; $x",
];

/// `@` is where another command goes.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "@ && @", "@ || @", "@; @", "@\n@", "@ | @", "@ |& @", "@ & @", "(@)", "{ @; }", "! @",
    "good $(@)", "good \"$(@)\"", "good `@`", "good <(@)", "good '@'", "good \"@\"", "good # @",
    "good ${x:-$(@)}", "good <<E\n@\nE", "good <<E\n`@`\nE", "good <<'E'\n@\nE\n@", "good <<< @",
    "timeout 5 @", "nice @", "time @", "env @", "LANG=C @", "X=1 @", "eval @", "sh -c '@'",
    "@ 2>&1", "@ >/dev/null @", "@ > f", "if @; then @; fi", "for x in a; do @; done",
    "case a in a) @;; esac", "fun() { @; }; fun", "[[ a ]] && @", "trap '@' EXIT", "coproc @",
    // Redirects and here-documents.
    "good >(@)", "good < <(@)", "good > $(@)", "good >&$(@)", "good >&'$(@)'", "@ >> f", "@ &> f",
    "@ <> f", "@ >| f", "2>&1 @", "@ <&-", "good <<-E\n\t$(@)\n\tE", "good <<\\E\n$(@)\nE",
    "good <<E | @\nE", "good <<E && @\nE", "sh <<E\n@\nE", "sh <<< '@'", "echo '@' | sh",
    // Quotes, expansions and continued lines.
    "good $'@'", "good $\"$(@)\"", "good \"\\$(@)\"", "good \"'$(@)'\"", "good \\'$(@)\\'",
    "good {a,$(@)}", "good \"${x:-'$(@)'}\"", "good ${x:=$(@)}", "good ${x[$(@)]}", "good $\\\n(@)",
    "good \"$\\\n(@)\"", "@ &\\\n& @", "good \\\n@", "good a\\\\\n@", "good #\\\n@", "good a#; @",
    // Arithmetic, where a subscript is expanded even in quotes.
    "good $(($(@)))", "good $[$(@)]", "((a[$(@)]))", "good $(('a[$(@)]'))", "let 'a[$(@)]'",
    "test -v 'a[$(@)]'", "[ -v 'a[$(@)]' ]", "[[ 'a[$(@)]' -eq 1 ]]", "printf -v 'a[$(@)]' a",
    "read 'a[$(@)]'", "declare 'a[$(@)]=1'", "export x='a[$(@)]'; good $((x))",
    // Assignments and wrappers.
    "x=$(@)", "x=($(@))", "x=$(@) good", "LANG=$(@) good", "LANG='a[$(@)]' good", "TZ=a LANG=C @",
    "command @", "builtin @", "exec @", "nohup @", "stdbuf -oL @", "time -p @", "nice -n 1 @",
    "timeout -k 1 5 @", "env -S '@'", "xargs @", "bash -c \"@\"",
];

/// Inserted anywhere, to find where the grammar and bash part ways.
#[rustfmt::skip]
const NOISE: &[&str] = &[
    " ", "\t", "\n", "\r", "\\", "\\\n", " \\\n", "\n\\", "\\ ", "'", "\"", "''", "\"\"", "`", "$", "$?",
    "$'", "#", ";", "&", "|", "<", ">", "2", ">&", "-", "=", "==", " =~ ", "{", "}", ",", "*", "[", "]",
    "!", "\u{a0}", "é", "evil", " evil ", "good",
];

fn commands() -> impl Strategy<Value = String> {
    let nested = select(ATOMS).prop_map(str::to_owned).prop_recursive(2, 4, 2, |inner| {
        let fill =
            |(form, a, b): (&str, String, String)| form.replacen('@', &a, 1).replace('@', &b);
        (select(FORMS), inner.clone(), inner).prop_map(fill)
    });
    let noise = prop::collection::vec((any::<prop::sample::Index>(), select(NOISE)), 0..4);
    (nested, noise).prop_map(|(mut command, noise)| {
        for (at, text) in noise {
            command.insert_str(command.floor_char_boundary(at.index(command.len() + 1)), text);
        }
        command
    })
}

/// Runs every generated command that `policy` allows, and checks the names of what ran.
fn run_approved(project: &Project, policy: &Policy, check: impl Fn(&str, bool) -> bool) {
    let (bin, log, scratch) = ["bin", "log", "scratch"].map(|name| project.root.join(name)).into();
    let record = format!(">> '{}'", log.display());
    for stub in ["good", "evil", "ls"] {
        project.file(&format!("../bin/{stub}"), format!("#!/bin/sh\necho {stub} {record}\n"));
        fs::set_permissions(bin.join(stub), fs::Permissions::from_mode(0o755)).unwrap();
    }
    for real in ["bash", "env", "nice", "nohup", "sh", "stdbuf", "timeout", "xargs"] {
        let paths = ["/usr/bin", "/bin"].map(|dir| Path::new(dir).join(real));
        if let Some(path) = paths.iter().find(|path| path.exists()) {
            symlink(path, bin.join(real)).unwrap();
        }
    }
    project.file(
        "../rc",
        format!("command_not_found_handle() {{ printf 'missing %q\\n' \"$1\" {record}; }}"),
    );

    let ran = Cell::new(0);
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(contextualize_config(config)).run(&commands(), |command| {
        // Noise must not turn `/dev/null` into some other absolute path.
        let is_contained = !command.replace(">/dev/null ", "").contains('/');
        if !is_contained || answer(&project.decide(policy, &command)) != Answer::Allows {
            return Ok(());
        }
        fs::write(&log, "").unwrap();
        fs::create_dir(&scratch).unwrap();
        let mut bash = Command::new(bin.join("bash"));
        bash.env_clear().env("PATH", &bin).env("BASH_ENV", project.root.join("rc"));
        bash.env("FUNCNEST", "3");
        bash.args(["--norc", "-c", &command]).current_dir(&scratch).stdin(Stdio::null());
        bash.output().unwrap();
        let wrote = fs::read_dir(&scratch).unwrap().next().is_some();
        fs::remove_dir_all(&scratch).unwrap();
        let names = fs::read_to_string(&log).unwrap();
        ran.set(ran.get() + u32::from(names.contains("good")));
        prop_assert!(check(&names, wrote), "ran {names:?}, wrote a file: {wrote}");
        Ok(())
    });
    result.unwrap();
    assert!(ran.get() > CASES / 50, "only {} commands ran the allowed program", ran.get());
}

#[test]
fn an_allow_rule_lets_nothing_else_run() {
    let project = Project::new();
    let policy = project.policy("default", json!({ "allow": ["Bash(good *)"] }));
    run_approved(&project, &policy, |names, wrote| {
        // Noise can make the names of read-only programs.
        let harmless = ["good", "ls", "missing comm", "missing od", "missing time", "missing tr"];
        !wrote && names.lines().all(|name| harmless.contains(&name))
    });
}

#[test]
fn a_denied_program_never_runs_unasked() {
    let project = Project::new();
    let policy = project.policy("bypassPermissions", json!({ "deny": ["Bash(evil *)"] }));
    run_approved(&project, &policy, |names, _| names.lines().all(|name| name != "evil"));
}

#[test]
fn what_longer_searches_have_found_asks() {
    let project = Project::new();
    let allowing = project.policy("default", json!({ "allow": ["Bash(good *)"] }));
    project.check(&allowing, Answer::Asks, &["time ''-p good"]);
    let denying = project.policy("bypassPermissions", json!({ "deny": ["Bash(evil *)"] }));
    let hidden = ["good \"$\\\n(evil)\"", "let 'a[$(evil)]'", "a=b <<<$ evil"];
    project.check(&denying, Answer::Asks, &hidden);
}
