//! Names from the official type files. Those are generated, so their layout is regular; if it
//! changes, names go missing and the check fails.

use std::fs;

use longrein_testkit::pinned_sdk;

/// The lines of a type file, without its comments.
pub(crate) struct Declarations(Vec<String>);

impl Declarations {
    pub(crate) fn sdk() -> Self {
        Self::read("sdk.d.ts")
    }

    pub(crate) fn tools() -> Self {
        Self::read("sdk-tools.d.ts")
    }

    fn read(file: &str) -> Self {
        let text = fs::read_to_string(pinned_sdk().unwrap().join(file)).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
        Self(code.map(|line| line.replacen("export declare ", "export ", 1)).collect())
    }

    /// The names of one kind of item, such as `function`.
    pub(crate) fn exported(&self, kind: &str) -> Vec<String> {
        let start = format!("export {kind} ");
        let rests = self.0.iter().filter_map(|line| line.strip_prefix(&start));
        rests.filter_map(leading_name).collect()
    }

    /// The fields or methods of an object type.
    pub(crate) fn members(&self, item: &str) -> Vec<String> {
        self.member_lines(item).filter_map(leading_name).collect()
    }

    /// The value of a field that can hold only one string.
    pub(crate) fn literal(&self, item: &str, field: &str) -> Option<&str> {
        let start = format!("{field}: '");
        let value = self.member_lines(item).find_map(|line| line.strip_prefix(&start))?;
        value.strip_suffix("';").filter(|value| !value.contains('|'))
    }

    /// The types or strings of a union.
    pub(crate) fn alternatives(&self, item: &str) -> Vec<String> {
        let text = self.lines(item).concat();
        let (_, union) = text.split_once('=').unwrap();
        union.split('|').filter_map(|one| leading_name(one.trim_matches([' ', '\'']))).collect()
    }

    fn member_lines(&self, item: &str) -> impl Iterator<Item = &str> {
        let indented = self.lines(item).iter().filter_map(|line| line.strip_prefix("    "));
        indented.map(|line| line.trim_start_matches("readonly "))
    }

    /// An exported item, such as `type Options`, up to its closing line or the next item.
    fn lines(&self, item: &str) -> &[String] {
        let start = format!("export {item} ");
        let at = self.0.iter().position(|line| line.starts_with(&start));
        let lines = &self.0[at.unwrap_or_else(|| panic!("{item} is gone"))..];
        let inside = lines[1..].iter().take_while(|line| line.is_empty() || line.starts_with(' '));
        &lines[..=inside.count()]
    }
}

fn leading_name(text: &str) -> Option<String> {
    let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    (!name.is_empty()).then(|| name.to_owned())
}
