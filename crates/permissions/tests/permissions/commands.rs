use longrein_permissions::{Call, MAX_COMMAND_BYTES, MAX_COMMANDS, MAX_GLOB_MATCHES, MAX_NESTING};
use serde_json::json;

use crate::support::Answer::{Allows, Asks, Denies};
use crate::support::{Project, answer, asked};

#[test]
#[rustfmt::skip]
fn read_only_commands_need_no_rule() {
    let project = Project::new();
    let policy = project.policy("default", json!({}));
    project.check(&policy, Allows, &[
        "ls", "ls -la && pwd", "cat a.txt | wc -l", "cat < a.txt", "cat *.txt d/*", "head -n 5 a.txt",
        "grep -rn '/api/' .", "grep \"a$\" a.txt", "rg -g '*.rs' fn", "find . -name '*.txt' -type f",
        "sort a.txt | uniq -c", "sed -n '1,5p;/a/d' a.txt", "sed 's/[a-z]/b/g' a.txt", "jq .a a.txt",
        "git status", "git log --oneline -5", "git diff HEAD~1 -- d", "git branch -a", "date +%s",
        "cd d && cat ../a.txt", "ls 2>/dev/null", "ls >&2", "ls; echo \"code $?\"", "echo ../outside",
        "printf '%s\\n' a", "test -f a.txt || echo no", "ls \\\n  -l", "ls\n\npwd\n", "echo 'a\nb' é",
        "diff a.txt d/b.txt", "python3 --version", "LANG=C timeout 5 ls",
    ]);
    project.check(&policy, Asks, &[
        // A path lies outside.
        "cat ../outside/o.txt", "cat out.lnk", "cat *.lnk", "cat outdir/../home/h.txt", "ls ~", "ls .*",
        "cat < out.lnk", "grep -f../outside/o.txt a.txt", "grep --file=out.lnk a.txt", "cat loop",
        "grep -e a out.lnk", "grep --label -m a out.lnk", "cd ..", "cd", "cd d; cat ../a.txt",
        "cd d | cat ../a.txt", "cat a.txt > /dev/null out.lnk", "find .. -name a", "cat -- out.lnk",
        "git diff --no-index a.txt out.lnk", "cat /proc/self/cwd/a.txt", "cat {a.txt,out.lnk}",
        // An option writes, runs something or follows links.
        "echo hi > x", "find . -delete", "find . -exec ls {} +", "find -L .", "sort -o x a.txt",
        "sort -uox a.txt", "sort --out=x a.txt", "uniq a.txt x", "rg --pre sh a", "grep -R a .",
        "sed -i s/a/b/ a.txt", "sed 's/a/b/e' a.txt", "sed 'w x' a.txt", "sed -e p -e 'e id' a.txt",
        "printf -v PATH x", "printf %n PATH", "test -v 'a[$(id)]'", "date -s now", "jq -n env",
        "git -c core.pager=x log", "git diff --output=x", "git branch new", "cd d && git status",
        "diff d .", "./ls", "env", "awk 1 a.txt", "PATH=. ls",
    ]);

    project.file("-ox", "");
    project.file("HEAD", "ref: refs/heads/main");
    project.check(&policy, Asks, &["sort -*", "git status"]);
}

#[test]
#[rustfmt::skip]
fn allow_rules_match_whole_commands() {
    let project = Project::new();
    let policy = project.policy("default", json!({ "allow": [
        "Bash(make)", "Bash(npm test:*)", "Bash(sh s.sh *)", "Bash(git * main)", "Bash(touch *)",
        "Bash(FOO=1 run *)", "Bash(a && b)", "Bash(find *)", "Bash(x*)", "Bash(star \\*)",
        "Bash(cat out.lnk)", "Edit(logs/**)",
    ]}));
    project.check(&policy, Allows, &[
        "make", "npm test", "npm  test -- 'a b'", "git checkout main", "FOO=1 run it", "a && b", "star *",
        "sh s.sh && sh s.sh b", "sh s.sh | cat", "echo a | sh s.sh", "sh s.sh > /dev/null 2>&1",
        "LANG=C sh s.sh", "timeout 5 nice -n 3 nohup sh s.sh", "time sh s.sh", "sh s.sh *.txt",
        "sh s.sh ../outside/o.txt", "sh s.sh > logs/out", "touch new", "cat out.lnk",
        "command sh s.sh", "sh s.sh # && rm x", "# Build it\nmake",
    ]);
    project.check(&policy, Asks, &[
        "make all", "npm testing", "sh s.sh2", "sh 's.sh x'", "git checkout other", "a", "star x",
        "sh s.sh && rm x", "sh s.sh; rm x", "sh s.sh\nrm x", "sh s.sh | tee t", "cat a.txt | sh",
        "sh s.sh > in.txt", "sh s.sh >& in.txt", "sh s.sh &", "(sh s.sh)", "{ sh s.sh; }", "! sh s.sh",
        "sh s.sh $(id)", "sh s.sh `id`", "sh s.sh <(id)", "sh s.sh \"$X\"", "sh s.sh <<E\nx\nE",
        "FOO=1 sh s.sh", "PATH=/bin sh s.sh", "x=1 rm a", "env sh s.sh", "bash -c 'sh s.sh'",
        "if true; then sh s.sh; fi", "sh s.sh\n\\rm x", "sh s.sh\\\nx", "sh s.sh\r", "sh s.sh '",
        "touch ../outside/x", "touch dangling", "touch .git/x", "find . -exec rm {} +",
        "sh s.sh # '\nrm x # '", "sh s.sh # \\\nrm x", "make#x", "command -p sh s.sh",
    ]);
}

#[test]
#[rustfmt::skip]
fn deny_rules_see_into_everything() {
    let project = Project::new();
    let rules = json!({ "allow": ["Bash"], "deny": ["Bash(rm *)", "Bash(git push *)"], "ask": ["Bash(ls *)"] });
    for mode in ["default", "bypassPermissions"] {
        let policy = project.policy(mode, rules.clone());
        project.check(&policy, Denies, &[
            "rm a", "ls && rm a", "echo | rm a", "FOO=1 rm a", "timeout 5 rm a", "echo $(rm a)", "(rm a)",
            "echo \"`rm a`\"", "cat <(rm a)", "for f in a; do rm $f; done", "f() { rm a; }", "/bin/rm a",
            "\\rm a", "'r'm a", "sudo -u root rm a", "env A=1 rm a", "xargs -n1 rm", "command rm a",
            "find . -exec rm {} \\;", "bash -c 'rm a'", "eval rm a", "sh -ec \"sh -c 'rm a'\"", "X=$(rm a)",
            "git  \"push\" origin", "git > x push", "cat <<E\n$(rm a)\nE", "trap 'rm a' EXIT", "rm a &",
        ]);
        project.check(&policy, Asks, &[
            "ls", "echo && ls -l", "X=rm; $X a", "{rm,a}", "git $ACTION", "echo rm a | sh", "r\\\nm a",
            "eval \"$X\"", "cat <<E\n`rm a`\nE", "echo push | xargs git", "echo ${x:-<(rm a)}",
        ]);
        project.check(&policy, Allows, &[
            "touch y", "echo rm a", "git commit -m \"$M\"", "rmdir d", "echo $(date) > ../outside/x",
            "cat > h <<'E'\n`rm a`\nE", "for f in *.txt; do wc $f; done", "export A=1; cd d # note",
            "command -v rm", "find . -name rm", "sh script", "[ -f a ] && echo $((1 + 2))",
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn path_denials_govern_commands() {
    let project = Project::new();
    let deny = json!(["Read(*.key)", "Edit(./a.txt)"]);
    let policy = project.policy("default", json!({ "allow": ["Bash"], "deny": deny }));
    project.check(&policy, Denies, &[
        "cat secret.key", "cat key.lnk", "cat sec*", "wc < secret.key", "cd d && head ../key.lnk",
        "echo $(cat secret.key)", "cp secret.key x", "git show HEAD:secret.key", "sh -c 'cat key.lnk'",
        "echo x > a.txt", "{ echo; } >> a.txt", "rm a.txt", "tee a.txt", "sed -i s/a/b/ a.txt",
    ]);
    project.check(&policy, Asks, &["cat $FILE", "echo > \"$FILE\""]);
    project.check(&policy, Allows, &["cat a.txt", "cp a.txt copy", "echo secret.key", "grep \"$X\" a.txt"]);

    let policy = project.policy("default", json!({ "deny": ["Read(/d/b.txt)"] }));
    project.check(&policy, Asks, &["grep -r a .", "rg a"]);
    project.check(&policy, Allows, &["rg a a.txt", "ls d"]);
}

#[test]
#[rustfmt::skip]
fn accept_edits_allows_file_commands_inside() {
    let project = Project::new();
    let policy = project.policy("acceptEdits", json!({}));
    project.check(&policy, Allows, &[
        "mkdir -p n/m && touch n/x", "rm a.txt", "rm -rf d", "rmdir d", "echo hi > r.txt", "cp a.txt d",
        #[cfg(target_os = "linux")] "sed -i s/a/b/ a.txt",
    ]);
    project.check(&policy, Asks, &[
        "touch ../outside/x", "echo > dangling", "cp a.txt outdir", "cp out.lnk x", "cp d/.bashrc .",
        "rm -rf .", "rm -rf .git", "echo > hooks/pre-commit", "sh s.sh", "mv d e", "cp -r d e", "ln -s a b",
        "sed -ie s/a/b/ a.txt", "echo x | tee t",
    ]);
    let policy = project.policy("default", json!({ "allow": ["Bash"] }));
    project.check(&policy, Asks, &["touch .git/x", "echo > .bashrc", "echo > $HOME/.zshrc", "rm -r ~"]);
}

#[test]
fn the_sandbox_stands_in_for_an_allow_rule() {
    let project = Project::new();
    let rules = json!({ "deny": ["Bash(rm *)"], "ask": ["Bash(git push)"] });
    let decide = |policy: &longrein_permissions::Policy, command| {
        answer(&policy.decide(&Call::shell("Bash", command, &project.cwd).sandboxed(true)))
    };
    let on = json!({ "permissions": rules, "sandbox": { "autoAllowBashIfSandboxed": true } });
    let [policy, planning] = ["default", "plan"].map(|mode| project.policy(mode, rules.clone()));
    assert_eq!(decide(&policy, "make"), Asks);

    for policy in [&policy, &planning] {
        project.reload(policy, &on);
    }
    assert_eq!(["make $X", "git push", "rm a"].map(|c| decide(&policy, c)), [Allows, Asks, Denies]);
    assert_eq!(decide(&planning, "make"), Asks);
}

#[test]
fn past_a_limit_it_asks() {
    let project = Project::new();
    let policy = project.policy("default", json!({ "allow": ["Bash"] }));
    let long = |bytes: usize| format!("echo {}", "a".repeat(bytes - 5));
    let nested = |depth| format!("{}ls{}", "echo $(".repeat(depth), ")".repeat(depth));
    let chain = |count| vec!["true"; count].join(" && ");
    (0..=MAX_GLOB_MATCHES).for_each(|n| project.file(&format!("many/{n}"), ""));

    let within = [long(MAX_COMMAND_BYTES), nested(MAX_NESTING), chain(MAX_COMMANDS)];
    project.check(&policy, Allows, &within.each_ref().map(|command| &**command));
    let past = [
        long(MAX_COMMAND_BYTES + 1),
        nested(MAX_NESTING + 1),
        nested(8000),
        chain(MAX_COMMANDS + 1),
        chain(8000),
        "nice ".repeat(10_000),
        "xargs ".repeat(10_000),
        "eval ".repeat(10_000),
        "cat many/*".to_owned(),
    ];
    project.check(&policy, Asks, &past.each_ref().map(|command| &**command));

    let policy = project.policy("default", json!({}));
    for junk in ["(", "\"$(", "<<A ", "${", "a <<E\n", "[[ ", "`", "a|"] {
        project.check(&policy, Asks, &[&junk.repeat(MAX_COMMAND_BYTES / 8)]);
    }
}

#[test]
fn suggestions_are_those_of_the_cli() {
    let project = Project::new();
    let policy = project.policy("default", json!({}));
    for (command, expected) in [
        ("sh s.sh", &["sh s.sh"][..]),
        ("npm run foo", &["npm run *"]),
        ("sudo make all", &["sudo make all"]),
        ("FOO=1 make all", &["FOO=1 make all"]),
        ("ls && sh s.sh | python3 x.py", &["sh s.sh", "python3 x.py"]),
        ("gzip *.txt '(a)'", &["gzip \\*.txt '(a)'"]),
    ] {
        let rules = expected.iter().map(|rule| json!({ "toolName": "Bash", "ruleContent": rule }));
        let ask = asked(project.decide(&policy, command));
        let update = json!({ "type": "addRules", "rules": Vec::from_iter(rules), "behavior": "allow", "destination": "localSettings" });
        assert_eq!(json!(ask.suggestions), json!([update]));

        let fresh = Project::new();
        fresh.policy("default", json!({})).apply(&ask.suggestions).unwrap();
        fresh.check(&fresh.policy("default", json!({})), Allows, &[command]);
    }

    let ask = asked(project.decide(&policy, "touch x"));
    assert_eq!(ask.blocked_path, Some(project.cwd.join("x")));
    assert_eq!(
        json!(ask.suggestions[1..]),
        json!([
            { "type": "addDirectories", "directories": [project.cwd], "destination": "session" },
            { "type": "setMode", "mode": "acceptEdits", "destination": "session" },
        ])
    );
    assert_eq!(asked(project.decide(&policy, "echo $(date)")).suggestions, []);
}
