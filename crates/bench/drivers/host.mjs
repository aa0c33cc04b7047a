// The official TypeScript SDK's side of a job: node host.mjs SDK_DIRECTORY JOB
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { query } = await import(pathToFileURL(`${process.argv[2]}/sdk.mjs`).href);
const job = JSON.parse(process.argv[3]);
const options = {
  pathToClaudeCodeExecutable: job.cli,
  includePartialMessages: job.partial_messages,
  ...(job.approve && { permissionMode: "default", canUseTool: async () => ({ behavior: "allow" }) }),
};

async function oneQuery() {
  const began = performance.now();
  const seen = { deltas: 0, tool_results: 0, result_chars: 0 };
  for await (const message of query({ prompt: "go", options })) {
    if (message.type === "stream_event" && message.event.delta?.type === "text_delta") seen.deltas += 1;
    if (message.type === "result") seen.result_chars = message.result.length;
    if (message.type !== "user") continue;
    for (const block of message.message.content) {
      if (block.type === "tool_result" && !block.is_error) seen.tool_results += 1;
    }
  }
  return { wall_ms: performance.now() - began, ...seen };
}

let left = job.sessions;
async function worker() {
  const runs = [];
  while (left-- > 0) runs.push(await oneQuery());
  return runs;
}

const began = performance.now();
const cpuBefore = process.cpuUsage();
const sessions = (await Promise.all(Array.from({ length: job.at_once }, worker))).flat();
const { user, system } = process.cpuUsage(cpuBefore);
const wallMs = performance.now() - began;
const peakKb = Number.parseInt(readFileSync("/proc/self/status", "utf8").split("VmHWM:")[1], 10);
console.log(JSON.stringify({ sessions, wall_ms: wallMs, cpu_ms: (user + system) / 1000, peak_mb: peakKb / 1024 }));
