use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::process::Command;

use longrein_testkit::{needs, pinned_python};

use crate::page::{Sdk, assert_listed, assert_types_listed};

/// Prints the public names, by their section of docs/names.md.
const LIST: &str = r#"
import dataclasses, inspect, json
import claude_agent_sdk as sdk

functions = [name for name in sdk.__all__ if inspect.isfunction(getattr(sdk, name))]
print(json.dumps({
    "Functions": functions,
    "Options": [field.name for field in dataclasses.fields(sdk.ClaudeAgentOptions)],
    "Methods": [name for name in dir(sdk.ClaudeSDKClient) if not name.startswith("_")],
    "Types": [name for name in sdk.__all__ if name not in functions],
}))
"#;

#[test]
fn python_names() {
    let python = pinned_python();
    let is_missing = python.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if !needs("python3", !is_missing).unwrap() {
        return;
    }
    let output = Command::new(python.unwrap()).args(["-I", "-c", LIST]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let names: BTreeMap<String, Vec<String>> = serde_json::from_slice(&output.stdout).unwrap();

    for section in ["Functions", "Options", "Methods"] {
        assert_listed(Sdk::Python, section, &names[section]);
    }
    assert_types_listed(Sdk::Python, &names["Types"]);
}
