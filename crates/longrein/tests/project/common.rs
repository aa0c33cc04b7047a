//! Writing a project, and reading what the model was told of it.

use longrein::{Client, Options, Prompt, ResultMessage, SettingSource};
use longrein_testkit::Reply;
use serde_json::{Value, json};

use crate::support::*;

pub(crate) const SETTINGS: &str = ".claude/settings.json";

impl Scene {
    pub(crate) fn files(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            self.write(path, text).unwrap();
        }
    }

    pub(crate) fn skill(&self, name: &str, front_matter: &str, body: &str) {
        let text = format!("---\ndescription: ABOUT_{name}\n{front_matter}\n---\n{body}\n");
        self.write(format!(".claude/skills/{name}/SKILL.md"), text).unwrap();
    }

    pub(crate) fn hooks(&self, hooks: Value) {
        self.write(SETTINGS, json!({ "hooks": hooks }).to_string()).unwrap();
    }

    /// Options that trust the project, and deny whatever needs approval.
    pub(crate) fn trusting(&self) -> Options {
        let all = [SettingSource::User, SettingSource::Project, SettingSource::Local];
        self.options().setting_sources(all).can_use_tool(async |request| Ok(request.deny("no")))
    }

    /// Which of these words the last request holds.
    pub(crate) fn told(&self, words: &str) -> String {
        let request = self.last_request();
        Vec::from_iter(words.split(' ').filter(|word| request.mentions(word))).join(" ")
    }
}

pub(crate) fn runs(command: &str) -> Value {
    json!([{ "hooks": [{ "type": "command", "command": command }] }])
}

pub(crate) fn invoke(skill: &str) -> Reply {
    Reply::tool("Skill", json!({ "skill": skill }))
}

pub(crate) fn read(file: &str) -> Reply {
    Reply::tool("Read", json!({ "file_path": file }))
}

pub(crate) async fn connect(options: Options) -> Client {
    soon(Client::connect(options)).await.unwrap()
}

pub(crate) async fn command(client: &Client, line: &str) -> ResultMessage {
    ask(client, Prompt::command(line)).await
}
