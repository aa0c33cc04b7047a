use crate::tree::{Tree, git};

const LOCAL: &str = ".claude/settings.local.json";
const ALLOW: &str = r#"{"permissions": {"allow": ["Bash"]}}"#;

#[test]
fn local_allow_rules_pass_until_git_tracks_them_in_any_index_format() {
    for init in ["init", "init --object-format=sha256"] {
        for format in
            ["--index-version=2", "--skip-worktree .a", "--index-version=4", "--split-index"]
        {
            let tree = Tree::with(LOCAL, ALLOW);
            tree.git(init);
            assert_eq!(tree.finding(""), None);
            for file in [".a", ".claude/settings.json", &format!(".b/{}", "long".repeat(50)), "z"] {
                tree.write(file, "");
                tree.git(&format!("add {file}"));
            }
            tree.git(&format!("update-index {format}"));
            assert_eq!(tree.finding(""), None, "{init} {format}");
            tree.git("add .");
            tree.git("commit -m all");
            tree.git(&format!("update-index {format}"));
            for cwd in ["", "sub"] {
                assert_eq!(tree.finding(cwd).unwrap(), "permissions.allow", "{init} {format}");
            }
        }
    }
}

#[test]
fn a_worktree_asks_the_main_checkout_about_its_file() {
    let tree = Tree::with(&format!("main/{LOCAL}"), ALLOW);
    for arguments in ["init", "commit --allow-empty -m first", "worktree add ../linked"] {
        git(&tree.path("main"), arguments);
    }
    assert_eq!(tree.finding("linked"), None);
    git(&tree.path("main"), "add .");
    assert_eq!(tree.finding("linked").unwrap(), "permissions.allow");
}

#[cfg(unix)]
#[test]
fn a_tracked_link_supplies_what_is_behind_it() {
    let tree = Tree::with("elsewhere/settings.local.json", ALLOW);
    std::os::unix::fs::symlink("elsewhere", tree.path(".claude")).unwrap();
    tree.git("init");
    tree.git("add .");
    assert_eq!(tree.finding("").unwrap(), "permissions.allow");
}

#[test]
fn tracked_skills_below_the_working_directory_are_checked() {
    let tree = Tree::with("packages/a/.claude/skills/s/SKILL.md", "!`id`");
    tree.git("init");
    tree.git("add .");
    assert!(tree.finding("").is_some());
    assert_eq!(tree.finding("packages/b"), None);
}

#[test]
fn a_cut_index_fails_closed() {
    let tree = Tree::with(LOCAL, ALLOW);
    tree.git("init");
    tree.git("add .");
    let index = std::fs::read(tree.path(".git/index")).unwrap();
    for len in 0..index.len() {
        tree.write(".git/index", &index[..len]);
        assert!(longrein_settings::check_project(&tree.path(""), None).is_err(), "{len}");
    }
}

#[test]
fn a_path_in_the_index_is_under_4_kib() {
    let tree = Tree::new();
    let add = |len: usize| {
        let entry = format!("100644,{},{}", "1".repeat(40), "x".repeat(len));
        tree.git(&format!("update-index --index-version=4 --add --cacheinfo {entry}"));
        longrein_settings::check_project(&tree.path(""), None)
    };
    tree.git("init --object-format=sha1");
    add(4095).unwrap();
    assert!(add(4096).unwrap_err().to_string().contains("under 4 KiB"));
}
