"""The official Python SDK's side of a job: python host.py JOB."""

import asyncio
import json
import sys
import time
from pathlib import Path

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    PermissionResultAllow,
    ResultMessage,
    StreamEvent,
    ToolResultBlock,
    UserMessage,
)

JOB = json.loads(sys.argv[1])


async def allow(*_: object) -> PermissionResultAllow:
    return PermissionResultAllow()


async def one_query(slots: asyncio.Semaphore) -> dict[str, float]:
    options = ClaudeAgentOptions(
        cli_path=JOB["cli"],
        include_partial_messages=JOB["partial_messages"],
        # Its default of 1 MiB is less than the longest answer here.
        max_buffer_size=1 << 28,
    )
    if JOB["approve"]:
        options.permission_mode, options.can_use_tool = "default", allow
    seen = {"deltas": 0, "tool_results": 0, "result_chars": 0}
    async with slots:
        began = time.perf_counter()
        async with ClaudeSDKClient(options) as client:
            await client.query("go")
            async for message in client.receive_response():
                if isinstance(message, StreamEvent):
                    delta = message.event.get("delta", {})
                    seen["deltas"] += delta.get("type") == "text_delta"
                elif isinstance(message, UserMessage):
                    seen["tool_results"] += sum(
                        isinstance(block, ToolResultBlock) and not block.is_error
                        for block in message.content
                    )
                elif isinstance(message, ResultMessage):
                    seen["result_chars"] = len(message.result or "")
        return {"wall_ms": (time.perf_counter() - began) * 1e3, **seen}


async def main() -> dict[str, object]:
    slots = asyncio.Semaphore(JOB["at_once"])
    began, cpu_before = time.perf_counter(), time.process_time()
    sessions = await asyncio.gather(*(one_query(slots) for _ in range(JOB["sessions"])))
    return {
        "sessions": sessions,
        "wall_ms": (time.perf_counter() - began) * 1e3,
        "cpu_ms": (time.process_time() - cpu_before) * 1e3,
    }


sample = asyncio.run(main())
peak_kb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
print(json.dumps({**sample, "peak_mb": peak_kb / 1024}))
