// Talking to the worker. The types are those of its Rust structs.

/**
 * @typedef {"working" | "waiting" | "done" | "stopped" | "failed" | "abandoned"} Status
 * @typedef {{id: string, title: string, cost: number | null, status: Status, reason?: string}} Heading
 * @typedef {{label: string, description: string, preview?: string}} Option
 * @typedef {{question: string, header: string, options: Option[], multiSelect: boolean}} Question
 * @typedef {{subject: "command", command: string}
 *   | {subject: "change", path: string, hunks: string[][], overwrites: boolean}
 *   | {subject: "file", path: string}
 *   | {subject: "questions", questions: Question[]}
 *   | {subject: "other"}} Subject
 * @typedef {Subject & {id: string, tool: string, arguments: object, editable: string | null}} Call
 * @typedef {"approved" | "edited" | "denied" | "answered" | "may_have_run"} Ruling
 * @typedef {{kind: "prompt", text: string} | {kind: "reply", text: string}
 *   | {kind: "call", call: Call, ruling: Ruling | null, output: {text: string, is_error: boolean} | null}} Item
 * @typedef {{call: Call, may_have_run: boolean, behind: number}} Pending
 * @typedef {Heading & {items: Item[], pending: Pending | null}} Timeline
 * @typedef {{project: string, tasks: Heading[], timeline: Timeline | null, draft: string | null}} Events
 */

/** The worker does not take this tab's token. */
export class Locked extends Error {}

/** @param {string} path @param {RequestInit} init */
async function request(path, init) {
  const headers = {
    authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}`,
    "content-type": "application/json",
  };
  const response = await fetch(`/api/${path}`, { ...init, headers });
  if (response.ok) return response;
  throw new (response.status === 401 ? Locked : Error)(await response.text());
}

/** @param {string[]} path @param {object} body */
export async function post(path, body = {}) {
  const init = { method: "POST", body: JSON.stringify(body) };
  return (await request(path.map(encodeURIComponent).join("/"), init)).json();
}

/**
 * Passes each server-sent event on, until the stream fails. EventSource cannot send the token.
 * @param {string | null} task
 * @param {AbortSignal} signal
 * @param {(news: Partial<Events>) => void} onNews
 */
export async function listen(task, signal, onNews) {
  const { body } = await request(`events?${new URLSearchParams(task ? { task } : {})}`, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const chunk = await reader?.read();
    signal.throwIfAborted();
    if (chunk?.value === undefined) throw new Error("the worker closed the connection");
    const events = (unfinished + chunk.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
      if (name === "problem") {
        await reader?.cancel();
        throw new Error(JSON.parse(data));
      }
      if (name) onNews({ [name]: JSON.parse(data) });
    }
  }
}
