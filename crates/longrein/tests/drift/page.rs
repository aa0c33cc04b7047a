//! The tables of docs/names.md, which also give the reason for whatever is left out.

use crate::assert_no_drift;

const PAGE: &str = include_str!("../../../../docs/names.md");
/// The sections that list something other than types and constants.
const NOT_TYPES: [&str; 3] = ["Functions", "Options", "Methods"];

/// A column of the page.
#[derive(Clone, Copy)]
pub(crate) enum Sdk {
    TypeScript,
    Python,
}

/// An official name, and what the page says that it is in longrein.
type Entry = (&'static str, &'static str);

fn entries(sdk: Sdk, in_section: impl Fn(&str) -> bool) -> Vec<Entry> {
    let sections = PAGE.split("\n## ").filter(|text| text.lines().next().is_some_and(&in_section));
    let tables = sections.filter_map(|text| text.split_once("| TypeScript | Python | longrein |"));
    let rows = tables.flat_map(|(_, table)| table.lines().filter(|line| line.starts_with("| ")));
    rows.flat_map(|row| {
        let cells: Vec<_> = row.split('|').skip(1).map(str::trim).collect();
        let ours = cells[2];
        code_in(cells[sdk as usize]).map(move |name| (name, ours))
    })
    .collect()
}

fn code_in(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

/// Fails unless `section` lists exactly the declared names.
#[track_caller]
pub(crate) fn assert_listed(sdk: Sdk, section: &str, declared: &[String]) {
    let listed = entries(sdk, |title| title == section);
    assert_no_drift(declared, &Vec::from_iter(listed.iter().map(|(name, _)| *name)), &[]);
}

/// The same for TypeScript, where each name must also be left out, or have in `uses` a use of the
/// counterpart that the page gives it.
#[track_caller]
pub(crate) fn assert_covered(section: &str, declared: &[String], uses: &[(&str, &str)]) {
    assert_listed(Sdk::TypeScript, section, declared);
    let listed = entries(Sdk::TypeScript, |title| title == section);
    let reasons =
        listed.iter().filter_map(|(name, ours)| Some((*name, ours.strip_prefix("Left out:")?)));
    let covered: Vec<_> = uses.iter().map(|(name, _)| *name).collect();
    assert_no_drift(declared, &covered, &Vec::from_iter(reasons));

    for (name, ours) in listed {
        let Some((_, usage)) = uses.iter().find(|(used, _)| *used == name) else { continue };
        let is_used = |path: &str| {
            let mut words = usage.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.any(|word| path.rsplit("::").next() == Some(word))
        };
        let agrees = match ours.starts_with("The same") {
            true => is_used(&snake_case(name)),
            false => code_in(ours).any(is_used),
        };
        assert!(agrees, "docs/names.md gives {name} as {ours:?}, but its use is `{usage}`");
    }
}

/// Fails unless the other sections list the declared types and constants, by name or by pattern.
#[track_caller]
pub(crate) fn assert_types_listed(sdk: Sdk, declared: &[String]) {
    let mut listed = Vec::new();
    for (name, _) in entries(sdk, |title| !NOT_TYPES.contains(&title)) {
        let fits = |one: &&str| {
            name.split_once('*')
                .is_some_and(|(start, end)| one.starts_with(start) && one.ends_with(end))
        };
        let matches: Vec<_> = declared.iter().map(String::as_str).filter(fits).collect();
        listed.extend(if matches.is_empty() { vec![name] } else { matches });
    }
    assert_no_drift(declared, &listed, &[]);
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().map(|c| [c.is_uppercase().then_some('_'), Some(c)]);
    letters.flatten().flatten().collect::<String>().to_lowercase()
}
