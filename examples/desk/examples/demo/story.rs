//! A small project, and what the scripted model does in it.

use std::io;

use longrein_testkit::{Reply, Sealed};
use serde_json::{Value, json};

pub(crate) const PROMPT: &str = "Make the greeting friendlier";

const GREET: &str = "#!/bin/sh\nname=$1\necho \"Hello $name\"\n";
const FRIENDLIER: &str = "name=${1:-friend}\necho \"Good to see you, $name!\"\n";

pub(crate) fn set_up(project: &Sealed) -> io::Result<()> {
    project.write("greet.sh", GREET)?;
    project.write("drafts/farewell.txt", "See you soon\n").map(drop)
}

pub(crate) fn replies() -> Vec<Reply> {
    let question = json!({
        "question": "How should the greeting be documented?",
        "header": "Docs",
        "multiSelect": false,
        "options": [
            { "label": "Usage line", "description": "One line, for those who know the shell",
              "preview": "usage: greet.sh [NAME]" },
            { "label": "Example", "description": "A command with its output",
              "preview": "$ sh greet.sh Ada\nGood to see you, Ada!" },
        ],
    });
    let old = "name=$1\necho \"Hello $name\"\n";
    vec![
        step("I'll read the script first.", "Read", json!({ "file_path": "greet.sh" })),
        step(
            "Let me see what it does with no name.",
            "Bash",
            json!({ "command": "sh greet.sh", "description": "Run the script" }),
        ),
        step(
            "It greets nobody when the name is missing. I'll add a default, and warmer words.",
            "Edit",
            json!({ "file_path": "greet.sh", "old_string": old, "new_string": FRIENDLIER }),
        ),
        step("One choice is yours.", "AskUserQuestion", json!({ "questions": [question] })),
        step(
            "The drafts look unused, so I'd like to remove them.",
            "Bash",
            json!({ "command": "rm -r drafts", "description": "Remove the drafts" }),
        ),
        Reply::text("That is the end of my script. Each step waited for you, and is listed above."),
    ]
}

fn step(words: &str, tool: &str, input: Value) -> Reply {
    Reply::text(words).and(Reply::tool(tool, input)).usage(2400, 120)
}
