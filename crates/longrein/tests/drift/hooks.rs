use longrein::hook::{self, HookEvent};

use crate::assert_no_drift;
use crate::declarations::Declarations;

macro_rules! names {
    ($($event:ident)+) => { [$(hook::$event::NAME),+] };
}

#[test]
fn hook_events() {
    let covered = names! {
        ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged
        InstructionsLoaded Interrupt MessageDisplay Notification PermissionDenied PermissionRequest
        PostCompact PostModelSwitch PostToolBatch PostToolUse PostToolUseFailure PreCompact
        PreModelSwitch PreSkillShellCommand PreToolUse SessionEnd SessionStart Setup Stop
        StopFailure SubagentStart SubagentStop TaskCompleted TaskCreated TeammateIdle
        UserPromptExpansion UserPromptSubmit WorktreeCreate WorktreeRemove
    };
    assert_no_drift(&Declarations::sdk().alternatives("type HookEvent"), &covered, &[]);
}
