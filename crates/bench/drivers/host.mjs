// The official TypeScript SDK's side of a job: node host.mjs SDK_DIRECTORY JOB
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const entry = pathToFileURL(`${process.argv[2]}/sdk.mjs`);
const sdk = await import(entry.href);
const { cli, runs, at_once: atOnce, work } = JSON.parse(process.argv[3]);
const zod = work.echo && createRequire(entry)("zod");

/** @param {() => void} count */
function options(count) {
  /** @param {(input: { text: string }) => object} answer */
  const counted = (answer) => async (/** @type {{ text: string }} */ input) => {
    count();
    return answer(input);
  };
  const echo = counted(({ text }) => ({ content: [{ type: "text", text }] }));
  const tools = work.echo && [sdk.tool("echo", "Repeats a text", { text: zod.string() }, echo)];
  return {
    pathToClaudeCodeExecutable: cli,
    includePartialMessages: work.partial_messages,
    allowedTools: work.allowed_tools,
    resume: work.resume ?? undefined,
    ...(work.approve && { permissionMode: "default", canUseTool: counted(() => ({ behavior: "allow" })) }),
    ...(work.hook && { hooks: { PreToolUse: [{ hooks: [counted(() => ({}))] }] } }),
    ...(tools && { mcpServers: { bench: sdk.createSdkMcpServer({ name: "bench", tools }) } }),
  };
}

/** @param {string | { text: string }[]} content */
const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text).join("\n"));

async function query() {
  const seen = { text: "", result_ms: 0, deltas: 0, tool_results: /** @type {string[]} */ ([]), callbacks: 0 };
  const chosen = { options: options(() => seen.callbacks++) };
  const warm = work.warmth === "session" && (await sdk.startup(chosen));
  if (warm) await sleep(1000);
  const began = performance.now();
  for await (const message of warm ? warm.query("go") : sdk.query({ prompt: "go", ...chosen })) {
    if (message.type === "stream_event" && message.event.delta?.type === "text_delta") seen.deltas += 1;
    if (message.type === "result") [seen.text, seen.result_ms] = [message.result, performance.now() - began];
    if (message.type !== "user") continue;
    for (const block of message.message.content) {
      if (block.type === "tool_result" && !block.is_error) seen.tool_results.push(textOf(block.content));
    }
  }
  return seen;
}

/** @type {Record<string, () => Promise<object>>} */
const kinds = {
  query,
  async list() {
    /** @type {{ sessionId: string, summary: string }[]} */
    const infos = await sdk.listSessions();
    return { text: infos.map((info) => `${info.sessionId} ${info.summary}`).join("\n") };
  },
  async read() {
    /** @type {{ uuid: string }[]} */
    const messages = await sdk.getSessionMessages(work.session);
    return { text: messages.map((message) => message.uuid).join("\n") };
  },
  fork: async () => ({ text: (await sdk.forkSession(work.session)).sessionId }),
};

let left = runs;
async function worker() {
  const done = [];
  while (left-- > 0) {
    const began = performance.now();
    const seen = await kinds[work.kind]();
    done.push({ ...seen, wall_ms: performance.now() - began });
  }
  return done;
}

const began = performance.now();
const cpuBefore = process.cpuUsage();
const all = (await Promise.all(Array.from({ length: atOnce }, worker))).flat();
const { user, system } = process.cpuUsage(cpuBefore);
const wallMs = performance.now() - began;
const status = readFileSync("/proc/self/status", "utf8");
const [peak, anonymous] = ["VmHWM:", "RssAnon:"].map((label) => Number.parseInt(status.split(label)[1], 10) / 1024);
const usage = { wall_ms: wallMs, cpu_ms: (user + system) / 1000, peak_mb: peak, private_mb: anonymous };
console.log(JSON.stringify({ runs: all, ...usage }));
