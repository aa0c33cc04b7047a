use crate::declarations::Declarations;
use crate::page::{Sdk, assert_types_listed};

#[test]
fn exported_types_and_constants() {
    let sdk = Declarations::sdk();
    let names = ["type", "interface", "class", "const"].map(|kind| sdk.exported(kind));
    assert_types_listed(Sdk::TypeScript, &names.concat());
}
