// Drives an engine with the official TypeScript SDK: host.mjs SDK_DIR ENGINE
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [dir, engine] = process.argv.slice(2);
const sdk = await import(pathToFileURL(`${dir}/sdk.mjs`).href);
const { z } = createRequire(`${dir}/`)("zod");

const add = sdk.tool("add", "Adds", { a: z.number(), b: z.number() }, async ({ a, b }) => ({
  content: [{ type: "text", text: `The sum is ${a + b}` }],
}));
const guard = async ({ tool_input }) =>
  tool_input.command === "touch hooked" ? { decision: "block", reason: "The hook refuses" } : {};

async function canUseTool(_, input) {
  console.log(`asked: ${input.command}`);
  if (input.command === "touch interrupted") await conversation.interrupt();
  return input.command === "touch approved"
    ? { behavior: "allow", updatedInput: input }
    : { behavior: "deny", message: "The host refuses" };
}

let turnEnded;
async function* prompts() {
  for (const content of ["One", "Two", "Three"]) {
    const ended = new Promise((resolve) => {
      turnEnded = resolve;
    });
    yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
    await ended;
  }
}

async function report(messages) {
  let session;
  for await (const message of messages) {
    if (message.type !== "result") continue;
    console.log(`${message.subtype}: ${message.result ?? ""}`);
    session = message.session_id;
    turnEnded();
  }
  return session;
}

const options = { pathToClaudeCodeExecutable: engine, systemPrompt: "Be brief." };
const conversation = sdk.query({
  prompt: prompts(),
  options: {
    ...options,
    canUseTool,
    hooks: { PreToolUse: [{ matcher: "Bash", hooks: [guard] }], Setup: [{ hooks: [guard] }] },
    mcpServers: { math: sdk.createSdkMcpServer({ name: "math", tools: [add] }) },
    allowedTools: ["mcp__math__add"],
  },
});
const resume = await report(conversation);
await report(sdk.query({ prompt: "Four", options: { ...options, resume } }));
