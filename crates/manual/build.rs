//! Makes each page the documentation of a module, so that none can be forgotten.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The pages are linked into this folder, so that the package holds them.
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::rerun-if-changed=docs");
    let docs = fs::read_dir(root.join("docs"))?.map(|entry| entry.map(|entry| entry.path()));
    let mut modules = String::new();
    for page in docs.chain([Ok(root.join("README.md"))]) {
        let page = page?;
        if let Some(name) = page.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) {
            let module = name.to_lowercase().replace('-', "_");
            writeln!(modules, "#[doc = include_str!({page:?})] mod {module} {{}}")?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("pages.rs"), modules)?)
}
