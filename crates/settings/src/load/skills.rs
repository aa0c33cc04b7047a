//! Skills and slash commands, which differ only in where their files are.

use std::path::{Path, PathBuf};

use super::page::Page;
use super::template::{self, Piece};
use super::{Hook, Loader, Plugin, Tier, last_of_each};
use crate::Error;
use crate::disk::{SKILL_FILE, Walk};

const SHELL_OFF: &str = "[a shell command, which the settings do not let run]";

/// A prompt that the user or the model can invoke by name.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Skill {
    /// The name of its directory or file, after its plugin's.
    pub name: String,
    /// The name in its front matter, if that is another.
    pub alias: Option<String>,
    /// Whose it is.
    pub tier: Tier,
    /// Its directory. A slash command has none.
    pub dir: Option<PathBuf>,
    /// What it does, and when to use it.
    pub description: String,
    /// What to write after its name.
    pub argument_hint: Option<String>,
    /// Whether the model may invoke it.
    pub is_for_model: bool,
    /// Whether the user may invoke it.
    pub is_for_user: bool,
    /// Allow rules for the turn that invokes it.
    pub allowed_tools: Vec<String>,
    /// Deny rules for that turn.
    pub disallowed_tools: Vec<String>,
    /// The model for that turn.
    pub model: Option<String>,
    /// The effort for that turn.
    pub effort: Option<String>,
    /// Whether it runs in a subagent.
    pub forks: bool,
    /// The kind of that subagent.
    pub agent: Option<String>,
    /// The hooks that hold once it has been invoked.
    pub hooks: Vec<Hook>,
    argument_names: Vec<String>,
    pieces: Vec<Piece>,
}

impl Skill {
    /// Whether `name` is one of its names.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }

    /// Its prompt, with the arguments filled in. They can never add a shell command to it.
    ///
    /// It is `None` if they would add more than [`MAX_ARGUMENTS_MIB`](super::MAX_ARGUMENTS_MIB).
    pub fn expand(&self, arguments: &str, session_id: &str) -> Option<Vec<Piece>> {
        let pieces = self.pieces.iter().cloned();
        let pieces =
            pieces.map(|piece| piece.map(|text| text.replace("${CLAUDE_SESSION_ID}", session_id)));
        template::fill(pieces, arguments, &self.argument_names)
    }
}

impl Loader {
    /// The skills and commands of plugins, the project, the user and policy. Of one name, the later
    /// counts, and a skill counts over a command.
    pub fn skills(&self) -> Result<Vec<Skill>, Error> {
        let mut all = Vec::new();
        for plugin in &self.plugins {
            let mut skills = plugin.paths("skills", "skills")?;
            skills.push(plugin.dirs.root.join("skills"));
            skills.dedup();
            let commands = plugin.paths("commands", "commands")?;
            self.read_skills(&commands, &skills, Tier::Plugin, Some(plugin), &mut all)?;
        }
        let mut dirs = self.claude_dirs("skills");
        dirs.sort_by_key(|(tier, _)| *tier != Tier::Project);
        for (tier, dir) in dirs {
            self.read_skills(&[dir.join("commands")], &[dir.join("skills")], tier, None, &mut all)?;
        }
        all.sort_by_key(|skill| skill.dir.is_some());
        Ok(last_of_each(all, |skill| &skill.name))
    }

    fn read_skills(
        &self,
        commands: &[PathBuf],
        skills: &[PathBuf],
        tier: Tier,
        plugin: Option<&Plugin>,
        all: &mut Vec<Skill>,
    ) -> Result<(), Error> {
        for path in commands {
            for page in Page::all(path)? {
                all.push(self.skill(&page, None, tier, plugin)?);
            }
        }
        for path in skills {
            // A manifest may name one skill's own directory.
            let own = path.join(SKILL_FILE);
            let is_one = plugin.is_some() && own.is_file();
            for file in if is_one { vec![own] } else { Walk::default().skills(path)? } {
                let dir = file.parent().unwrap_or(path);
                let name = dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
                if let Some(page) = Page::read(file.clone(), name)? {
                    all.push(self.skill(&page, Some(dir), tier, plugin)?);
                }
            }
        }
        Ok(())
    }

    fn skill(
        &self,
        page: &Page,
        dir: Option<&Path>,
        tier: Tier,
        plugin: Option<&Plugin>,
    ) -> Result<Skill, Error> {
        let qualify = |name: &str| plugin.map_or(name.to_owned(), |plugin| plugin.qualify(name));
        let name = qualify(&page.name);
        let fill = |text: String| {
            let own = page.file.parent().unwrap_or(&page.file).to_string_lossy();
            let text = text.replace("${CLAUDE_SKILL_DIR}", &own);
            let text =
                text.replace("${CLAUDE_PROJECT_DIR}", &self.places.project.to_string_lossy());
            plugin.map(|plugin| plugin.dirs.fill(&text)).unwrap_or(text)
        };
        let runs_shell = tier == Tier::Managed
            || self.setting("disableSkillShellExecution").is_none_or(|off| off != true);
        let pieces = template::split(&page.body()).into_iter().map(|piece| match piece {
            Piece::Shell(_) if !runs_shell => Piece::Text(SHELL_OFF.to_owned()),
            piece => piece.map(fill),
        });
        let listing = self.values("skillOverrides").filter_map(|(_, all)| all[&name].as_str());
        let listing = listing.last().unwrap_or("on");
        let description = match page.text("when_to_use") {
            _ if listing == "name-only" => String::new(),
            Some(when) => format!("{} - {when}", page.description()),
            None => page.description(),
        };
        let rules = |key| page.names(key).into_iter().flatten().map(fill).collect();
        Ok(Skill {
            alias: dir.and(page.text("name")).map(|own| qualify(&own)).filter(|own| *own != name),
            tier,
            dir: dir.map(Path::to_owned),
            description,
            argument_hint: page.text("argument-hint"),
            is_for_model: page.flag("disable-model-invocation")? != Some(true)
                && matches!(listing, "on" | "name-only"),
            is_for_user: page.flag("user-invocable")? != Some(false) && listing != "off",
            allowed_tools: rules("allowed-tools"),
            disallowed_tools: rules("disallowed-tools"),
            model: page.text("model").filter(|model| model != "inherit"),
            effort: page.text("effort"),
            forks: page.text("context").is_some_and(|context| context == "fork"),
            agent: page.text("agent"),
            hooks: self.hooks_in(page.value("hooks"), &page.file, tier, plugin)?,
            argument_names: page.names("arguments").unwrap_or_default(),
            pieces: pieces.collect(),
            name,
        })
    }
}
