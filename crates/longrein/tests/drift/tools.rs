use longrein::{ToolInput, ToolOutput};

use crate::assert_no_drift;
use crate::declarations::Declarations;

/// The stem of each tool's official type names. `as` gives our variant, where it differs.
macro_rules! stems {
    ($($stem:ident $(as $variant:ident)?,)+) => { [$(stems!(@ $stem $($variant)? $stem)),+] };
    (@ $stem:ident $variant:ident $($_:ident)?) => {{
        _ = (ToolInput::$variant, ToolOutput::$variant);
        stringify!($stem)
    }};
}

#[test]
fn tool_inputs_and_outputs() {
    let covered = stems! {
        Agent, Artifact, AskUserQuestion, Bash, CronCreate, CronDelete, CronList, EnterPlanMode,
        EnterWorktree, ExitPlanMode, ExitWorktree, FileEdit as Edit, FileRead as Read,
        FileWrite as Write, Glob, Grep, ListMcpResources as ListMcpResourcesTool, Mcp, Monitor,
        NotebookEdit, OfferChromeSetup, Projects, ProposeGoal, ProposeSkills, PushNotification,
        ReadMcpResource as ReadMcpResourceTool, ReadMcpResourceDir as ReadMcpResourceDirTool,
        ReadNotifications, RefreshMcpTools, RemoteTrigger, ReportFindings, ScheduleWakeup,
        ShowOnboardingRolePicker, TaskCreate, TaskGet, TaskList, TaskStop, TaskUpdate, TodoWrite,
        WebFetch, WebSearch, Workflow,
    };
    for side in ["Input", "Output"] {
        let types = Declarations::tools().alternatives(&format!("type Tool{side}Schemas"));
        // The union of inputs also holds that of the outputs.
        let types = types.iter().filter(|name| *name != "ToolOutputSchemas");
        let stems: Vec<_> = types.map(|name| name.trim_end_matches(side).to_owned()).collect();
        assert_no_drift(&stems, &covered, &[]);
    }
}
