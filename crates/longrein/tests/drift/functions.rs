use longrein::protocol::JsonObject;
use longrein::sessions::{MessageOptions, Sessions, Summary};
use longrein::settings::{ResolvedSettings, resolve_settings};
use longrein::{ToolServer, prewarm, query, startup, tool};

use crate::declarations::Declarations;
use crate::{any, assert_no_drift};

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
    let fork_step = "one step of a fork, which `Sessions::fork` does whole on any store";
    let left_out = [
        ("copySubagentsForFork", fork_step),
        ("copyTranscriptForFork", fork_step),
        ("loadRemoteControlHost", "alpha; it loads JavaScript for Anthropic's Remote Control"),
        ("matchDeniedModels", "it needs the model catalogue inside the official package"),
        ("readUsageStats", "alpha; it draws Claude Code's own `/stats` screen"),
    ];
    assert_no_drift(&Declarations::sdk().functions(), &covered, &left_out);
}
