"""Drives an engine with the official Python SDK: host.py ENGINE."""

import asyncio
import sys
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

import claude_agent_sdk as sdk

to_interrupt = asyncio.Event()


@sdk.tool("add", "Adds", {"a": int, "b": int})
async def add(terms: dict[str, int]) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": f"The sum is {sum(terms.values())}"}]}


async def guard(event: Any, _id: object, _context: object) -> sdk.HookJSONOutput:
    if event["tool_input"]["command"] == "touch hooked":
        return {"decision": "block", "reason": "The hook refuses"}
    return {}


async def can_use_tool(
    _tool: str, call: dict[str, Any], _context: object
) -> sdk.PermissionResult:
    print("asked:", call["command"])
    if call["command"] == "touch interrupted":
        to_interrupt.set()
        await asyncio.Future()
    if call["command"] == "touch approved":
        return sdk.PermissionResultAllow()
    return sdk.PermissionResultDeny(message="The host refuses")


async def report(messages: AsyncIterator[sdk.Message]) -> str:
    [result] = [m async for m in messages if isinstance(m, sdk.ResultMessage)]
    print(f"{result.subtype}: {result.result or ''}")
    return result.session_id


async def main() -> None:
    options = sdk.ClaudeAgentOptions(cli_path=sys.argv[1], system_prompt="Be brief.")
    with_callbacks = replace(
        options,
        can_use_tool=can_use_tool,
        hooks={"PreToolUse": [sdk.HookMatcher(matcher="Bash", hooks=[guard])]},
        mcp_servers={"math": sdk.create_sdk_mcp_server("math", tools=[add])},
        allowed_tools=["mcp__math__add"],
    )
    async with sdk.ClaudeSDKClient(with_callbacks) as client:
        for prompt in ["One", "Two", "Three"]:
            await client.query(prompt)
            if prompt == "Two":
                await to_interrupt.wait()
                await client.interrupt()
            session = await report(client.receive_response())
    await report(sdk.query(prompt="Four", options=replace(options, resume=session)))


asyncio.run(main())
