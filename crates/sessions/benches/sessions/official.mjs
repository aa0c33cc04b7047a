// Times the official TypeScript SDK: official.mjs SDK_DIR RUNS [SESSION_ID]
import { pathToFileURL } from "node:url";

const [dir, runs, id] = process.argv.slice(2);
/**
 * @type {{
 *   getSessionMessages(id: string): Promise<{ uuid: string }[]>,
 *   listSessions(): Promise<{ sessionId: string, summary: string }[]>,
 * }}
 */
const sdk = await import(pathToFileURL(`${dir}/sdk.mjs`).href);
const times = [];
let answer;
for (let run = 0; run < Number(runs); run++) {
  const start = performance.now();
  answer = id
    ? (await sdk.getSessionMessages(id)).map((message) => message.uuid)
    : (await sdk.listSessions()).map((info) => `${info.sessionId} ${info.summary}`);
  times.push(performance.now() - start);
}
console.log(JSON.stringify({ times, answer }));
for await (const _ of process.stdin);
