use longrein::protocol::JsonObject;
use longrein::sessions::{MessageOptions, Sessions, Summary};
use longrein::settings::{ResolvedSettings, resolve_settings};
use longrein::{ToolServer, prewarm, query, startup, tool};

use crate::any;
use crate::declarations::Declarations;
use crate::page::assert_covered;

#[test]
fn exported_functions() {
    let covered = covered! { |s: Sessions|
        "archiveSession" => s.archive(""),
        "createSdkMcpServer" => ToolServer::new([]),
        "deleteSession" => s.delete(""),
        "filterEscalatingDefaultMode" => ResolvedSettings::filter_escalating_default_mode,
        "foldSessionSummary" => Summary::add,
        "forkSession" => s.fork("", any()),
        "getSessionInfo" => s.info(""),
        "getSessionMessages" => s.messages("", any()),
        "getSubagentMessages" => s.messages("", any::<MessageOptions>().subagent("")),
        "importSessionToStore" => s.import(any(), ""),
        "listSessions" => s.list(any()),
        "listSubagents" => s.subagents(""),
        "prewarm" => prewarm(any()),
        "query" => query("", any()),
        "renameSession" => s.rename("", ""),
        "resolveSettings" => resolve_settings(any()),
        "startup" => startup(any()),
        "tagSession" => s.tag("", None),
        "tool" => tool("", "", async |_: JsonObject| Ok("")),
        "unarchiveSession" => s.unarchive(""),
    };
    assert_covered("Functions", &Declarations::sdk().exported("function"), &covered);
}
