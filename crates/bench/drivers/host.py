"""The official Python SDK's side of a job: python host.py JOB."""

import asyncio
import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk

JOB = json.loads(sys.argv[1])
WORK = JOB["work"]


def options(seen: Counter[str]) -> sdk.ClaudeAgentOptions:
    async def allow(*_: object) -> sdk.PermissionResultAllow:
        seen["callbacks"] += 1
        return sdk.PermissionResultAllow()

    async def hook(*_: object) -> sdk.HookJSONOutput:
        seen["callbacks"] += 1
        return {"continue_": True}

    async def echo(arguments: dict[str, Any]) -> dict[str, Any]:
        seen["callbacks"] += 1
        return {"content": [{"type": "text", "text": arguments["text"]}]}

    chosen = sdk.ClaudeAgentOptions(
        cli_path=JOB["cli"],
        include_partial_messages=WORK["partial_messages"],
        allowed_tools=WORK["allowed_tools"],
        resume=WORK["resume"],
        # Its default of 1 MiB is less than the longest answer here.
        max_buffer_size=1 << 28,
    )
    if WORK["approve"]:
        chosen.permission_mode, chosen.can_use_tool = "default", allow
    if WORK["hook"]:
        chosen.hooks = {"PreToolUse": [sdk.HookMatcher(hooks=[hook])]}
    if WORK["echo"]:
        tool = sdk.tool("echo", "Repeats a text", {"text": str})(echo)
        chosen.mcp_servers = {"bench": sdk.create_sdk_mcp_server("bench", tools=[tool])}
    return chosen


def text_of(content: str | list[dict[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "\n".join(p["text"] for p in content or [])


async def query() -> dict[str, object]:
    seen, text, results = Counter[str](), None, list[str]()
    async with sdk.ClaudeSDKClient(options(seen)) as client:
        await client.query("go")
        async for message in client.receive_response():
            if isinstance(message, sdk.StreamEvent):
                seen["deltas"] += message.event.get("delta", {}).get("type") == "text_delta"
            elif isinstance(message, sdk.UserMessage):
                results.extend(
                    text_of(block.content)
                    for block in message.content
                    if isinstance(block, sdk.ToolResultBlock) and not block.is_error
                )
            elif isinstance(message, sdk.ResultMessage):
                text = message.result
    return {"text": text, "tool_results": results, **seen}


async def work() -> dict[str, object]:
    match WORK["kind"]:
        case "list":
            lines = [f"{info.session_id} {info.summary}" for info in sdk.list_sessions()]
        case "read":
            lines = [message.uuid for message in sdk.get_session_messages(WORK["session"])]
        case "fork":
            lines = [sdk.fork_session(WORK["session"]).session_id]
        case _:
            return await query()
    return {"text": "\n".join(lines)}


async def timed(slots: asyncio.Semaphore) -> dict[str, object]:
    async with slots:
        began = time.perf_counter()
        seen = await work()
        return {**seen, "wall_ms": (time.perf_counter() - began) * 1e3}


async def main() -> dict[str, object]:
    slots = asyncio.Semaphore(JOB["at_once"])
    began, cpu_before = time.perf_counter(), time.process_time()
    runs = await asyncio.gather(*(timed(slots) for _ in range(JOB["runs"])))
    return {
        "runs": runs,
        "wall_ms": (time.perf_counter() - began) * 1e3,
        "cpu_ms": (time.process_time() - cpu_before) * 1e3,
    }


sample = asyncio.run(main())
status = Path("/proc/self/status").read_text()
for name, label in [("peak_mb", "VmHWM:"), ("private_mb", "RssAnon:")]:
    sample[name] = int(status.split(label)[1].split()[0]) / 1024
print(json.dumps(sample))
