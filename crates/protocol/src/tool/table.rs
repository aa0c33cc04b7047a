//! Which name goes with which input and output.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::*;
use crate::JsonObject;

macro_rules! tools {
    ($($variant:ident($input:ty, $output:ty) = $name:literal $(| $other:literal)*,)+) => {
        /// The input of a tool call. It serializes as the input alone, without the tool's name.
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(untagged)]
        #[doc(alias = "ToolInputSchemas")]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "a box could not be matched through")]
        pub enum ToolInput {
            $(
                #[doc = concat!("A call of `", $name, $("` or `", $other,)* "`.")]
                $variant($input),
            )+
            /// A call of an MCP server's tool.
            Mcp(McpCall),
            /// A call of another tool, or an input that does not fit its tool.
            Unknown(JsonObject),
        }

        /// What a tool call produced: the `tool_use_result` of a user message, or the
        /// `tool_response` of a hook. It serializes as that value.
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(untagged)]
        #[doc(alias = "ToolOutputSchemas")]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "a box could not be matched through")]
        pub enum ToolOutput {
            $(
                #[doc = concat!("The output of `", $name, $("` or `", $other,)* "`.")]
                $variant($output),
            )+
            /// The output of an MCP server's tool.
            Mcp(McpOutput),
            /// The output of another tool, or one that does not fit its tool, such as the error
            /// text of a failed call.
            Unknown(Value),
        }

        // These and their callers are `inline` so that the decoders are compiled only where used.
        #[inline]
        fn typed_input(tool_name: &str, input: &JsonObject) -> Option<ToolInput> {
            let fields = lenient::object(input);
            match tool_name {
                $($name $(| $other)* => {
                    <$input>::deserialize(fields).ok().map(ToolInput::$variant)
                })+
                _ => {
                    let (server, tool) = split_mcp_name(tool_name)?;
                    let (server, tool) = (server.to_owned(), tool.to_owned());
                    Some(ToolInput::Mcp(McpCall { server, tool, arguments: input.clone() }))
                }
            }
        }

        #[inline]
        fn typed_output(tool_name: &str, output: &Value) -> Option<ToolOutput> {
            match tool_name {
                $($name $(| $other)* => {
                    <$output>::deserialize(output).ok().map(ToolOutput::$variant)
                })+
                _ => {
                    split_mcp_name(tool_name)?;
                    McpOutput::deserialize(output).ok().map(ToolOutput::Mcp)
                }
            }
        }
    };
}

tools! {
    Agent(AgentInput, AgentOutput) = "Agent" | "Task",
    Artifact(ArtifactInput, ArtifactOutput) = "Artifact",
    AskUserQuestion(AskUserQuestionInput, AskUserQuestionOutput) = "AskUserQuestion",
    Bash(BashInput, BashOutput) = "Bash",
    CronCreate(CronCreateInput, CronCreateOutput) = "CronCreate",
    CronDelete(CronDeleteInput, CronDeleteOutput) = "CronDelete",
    CronList(CronListInput, CronListOutput) = "CronList",
    Edit(EditInput, EditOutput) = "Edit",
    EnterPlanMode(EnterPlanModeInput, EnterPlanModeOutput) = "EnterPlanMode",
    EnterWorktree(EnterWorktreeInput, EnterWorktreeOutput) = "EnterWorktree",
    ExitPlanMode(ExitPlanModeInput, ExitPlanModeOutput) = "ExitPlanMode",
    ExitWorktree(ExitWorktreeInput, ExitWorktreeOutput) = "ExitWorktree",
    Glob(GlobInput, GlobOutput) = "Glob",
    Grep(GrepInput, GrepOutput) = "Grep",
    ListMcpResourcesTool(ListMcpResourcesInput, ListMcpResourcesOutput) = "ListMcpResourcesTool",
    Monitor(MonitorInput, MonitorOutput) = "Monitor",
    NotebookEdit(NotebookEditInput, NotebookEditOutput) = "NotebookEdit",
    OfferChromeSetup(OfferChromeSetupInput, OfferChromeSetupOutput) = "OfferChromeSetup",
    Projects(ProjectsInput, ProjectsOutput) = "Projects",
    ProposeGoal(ProposeGoalInput, ProposeGoalOutput) = "ProposeGoal" | "SetGoal",
    ProposeSkills(ProposeSkillsInput, ProposeSkillsOutput) = "propose_skills",
    PushNotification(PushNotificationInput, PushNotificationOutput) = "PushNotification",
    Read(ReadInput, ReadOutput) = "Read",
    ReadMcpResourceDirTool(ReadMcpResourceDirInput, ReadMcpResourceDirOutput)
        = "ReadMcpResourceDirTool",
    ReadMcpResourceTool(ReadMcpResourceInput, ReadMcpResourceOutput) = "ReadMcpResourceTool",
    ReadNotifications(ReadNotificationsInput, ReadNotificationsOutput) = "ReadNotifications",
    RefreshMcpTools(RefreshMcpToolsInput, RefreshMcpToolsOutput) = "RefreshMcpTools",
    RemoteTrigger(RemoteTriggerInput, RemoteTriggerOutput) = "RemoteTrigger",
    ReportFindings(ReportFindingsInput, ReportFindingsOutput) = "ReportFindings",
    ScheduleWakeup(ScheduleWakeupInput, ScheduleWakeupOutput) = "ScheduleWakeup",
    ShowOnboardingRolePicker(ShowOnboardingRolePickerInput, ShowOnboardingRolePickerOutput)
        = "ShowOnboardingRolePicker",
    TaskCreate(TaskCreateInput, TaskCreateOutput) = "TaskCreate",
    TaskGet(TaskGetInput, TaskGetOutput) = "TaskGet",
    TaskList(TaskListInput, TaskListOutput) = "TaskList",
    TaskStop(TaskStopInput, TaskStopOutput) = "TaskStop",
    TaskUpdate(TaskUpdateInput, TaskUpdateOutput) = "TaskUpdate",
    TodoWrite(TodoWriteInput, TodoWriteOutput) = "TodoWrite",
    WebFetch(WebFetchInput, WebFetchOutput) = "WebFetch",
    WebSearch(WebSearchInput, WebSearchOutput) = "WebSearch",
    Workflow(WorkflowInput, WorkflowOutput) = "Workflow",
    Write(WriteInput, WriteOutput) = "Write",
}

impl ToolInput {
    /// Gives `input` the type of the tool called `tool_name`.
    ///
    /// Like Claude Code, it takes `"true"` for a flag and `"2"` for a number. A count that is
    /// fractional or negative is cut to a whole number from zero up.
    #[inline]
    pub fn parse(tool_name: &str, input: &JsonObject) -> Self {
        typed_input(tool_name, input).unwrap_or_else(|| Self::Unknown(input.clone()))
    }
}

impl ToolOutput {
    /// Gives `output` the type of the tool called `tool_name`.
    #[inline]
    pub fn parse(tool_name: &str, output: &Value) -> Self {
        match typed_output(tool_name, output) {
            // So that callers have one place to look for what did not fit.
            Some(
                Self::Agent(AgentOutput::Unknown(raw))
                | Self::Artifact(ArtifactOutput::Unknown(raw))
                | Self::Mcp(McpOutput::Unknown(raw))
                | Self::Projects(ProjectsOutput::Unknown(raw))
                | Self::Read(ReadOutput::Unknown(raw)),
            ) => Self::Unknown(raw),
            Some(typed) => typed,
            None => Self::Unknown(output.clone()),
        }
    }
}

/// A call of the tool named `mcp__<server>__<tool>`. It serializes as its arguments.
///
/// The name is split at the first `__` after the prefix.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(transparent)]
#[doc(alias = "McpInput")]
#[non_exhaustive]
pub struct McpCall {
    /// The server, as the tool's name spells it.
    #[serde(skip)]
    pub server: String,
    /// The tool's name on that server.
    #[serde(skip)]
    pub tool: String,
    /// What the model passed. Claude Code does not check it against the tool's schema.
    pub arguments: JsonObject,
}

fn split_mcp_name(tool_name: &str) -> Option<(&str, &str)> {
    tool_name.strip_prefix("mcp__")?.split_once("__")
}
