// The official TypeScript SDK's side of a job: node query.mjs SDK_DIRECTORY JOB
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { query } = await import(pathToFileURL(`${process.argv[2]}/sdk.mjs`).href);
const job = JSON.parse(process.argv[3]);

const began = performance.now();
const cpuBefore = process.cpuUsage();
const options = { pathToClaudeCodeExecutable: job.cli, includePartialMessages: job.partial_messages };
let deltas = 0;
let resultChars = 0;
for await (const message of query({ prompt: "go", options })) {
  if (message.type === "stream_event" && message.event.delta?.type === "text_delta") deltas += 1;
  if (message.type === "result") resultChars = message.result.length;
}
const { user, system } = process.cpuUsage(cpuBefore);
const wallMs = performance.now() - began;
const peakKb = Number(readFileSync("/proc/self/status", "utf8").split("VmHWM:")[1].trim().split(" ")[0]);
console.log(
  JSON.stringify({
    wall_ms: wallMs,
    cpu_ms: (user + system) / 1000,
    peak_mb: peakKb / 1024,
    deltas,
    result_chars: resultChars,
  }),
);
