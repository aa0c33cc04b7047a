use futures_util::stream;
use longrein::{Controls, Input};

use crate::any;
use crate::declarations::Declarations;
use crate::page::assert_covered;

#[test]
fn query_methods() {
    let covered = covered! { |c: Controls|
        "accountInfo" => c.account_info(),
        "applyFlagSettings" => c.apply_flag_settings(any()),
        "backgroundTasks" => c.background_tasks(any()),
        "close" => c.close(),
        "getContextUsage" => c.get_context_usage(any()),
        "initializationResult" => c.initialization_result(),
        "interrupt" => c.interrupt(),
        "mcpServerStatus" => c.mcp_server_status(),
        "readFile" => c.read_file("", any(), any()),
        "readMcpResource" => c.read_mcp_resource("", ""),
        "reconnectMcpServer" => c.reconnect_mcp_server(""),
        "reinitialize" => c.reinitialize(),
        "reloadOutputStyles" => c.reload_output_styles(),
        "reloadPlugins" => c.reload_plugins(any()),
        "reloadSkills" => c.reload_skills(),
        "rewindFiles" => c.rewind_files(""),
        "seedReadState" => c.seed_read_state("", any()),
        "setMaxThinkingTokens" => c.set_max_thinking_tokens(any()),
        "setMcpPermissionModeOverride" => c.set_mcp_permission_mode_override("", any()),
        "setMcpServers" => c.set_mcp_servers(any()),
        "setModel" => c.set_model(""),
        "setPermissionMode" => c.set_permission_mode(any()),
        "stopTask" => c.stop_task(""),
        "streamInput" => Input::stream(stream::iter([""])),
        "supportedAgents" => c.supported_agents(),
        "supportedCommands" => c.supported_commands(),
        "supportedModels" => c.supported_models(),
        "toggleMcpServer" => c.toggle_mcp_server("", true),
        "updateSettings" => c.update_settings(any(), "", ""),
        "usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET" => c.usage(),
    };
    assert_covered("Methods", &Declarations::sdk().members("interface Query"), &covered);
}
