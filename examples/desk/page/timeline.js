// What has happened in a task.

/** @import { Call, Item } from "./api.js" */
import { el, exact } from "./dom.js";

const RULINGS = {
  approved: "Approved",
  edited: "Edited",
  denied: "Denied",
  answered: "Answered",
  may_have_run: "May have run",
};

/** @param {Item} item */
export function drawItem(item) {
  if (item.kind !== "call") return el("li", { className: item.kind }, item.text);
  const { call, ruling, output } = item;
  const failed = output?.is_error && ruling !== "denied" && ruling !== "may_have_run";
  const summary = el(
    "summary",
    {},
    el("b", {}, call.subject === "questions" ? "Question" : call.tool),
    exact(gist(call)),
    ruling && el("span", { className: `badge ${ruling}` }, RULINGS[ruling]),
    failed && el("span", { className: "badge failed" }, "Failed"),
  );
  const result = output && el("pre", { className: "output" }, exact(output.text || "(no output)"));
  return el("li", { className: "call" }, el("details", {}, summary, drawCall(call), result));
}

/** @param {Call} call */
function gist(call) {
  switch (call.subject) {
    case "command":
      return call.command;
    case "questions":
      return call.questions.map(({ question }) => question).join(" ");
    case "other":
      return Object.values(call.arguments).map(asText).join(" ");
    default:
      return call.path;
  }
}

/**
 * All that a call would do. Nothing is cut short or needs scrolling by itself.
 * @param {Call} call
 */
export function drawCall(call) {
  const rest = Object.entries(call.arguments).flatMap(([name, value]) => [
    el("dt", {}, exact(name)),
    el("dd", {}, exact(asText(value))),
  ]);
  return el(
    "div",
    { className: "subject" },
    "path" in call && el("p", { className: "path" }, exact(call.path)),
    call.subject === "command" && drawLines("command", call.command.split("\n")),
    ...(call.subject === "change" ? call.hunks.map((hunk) => drawLines("hunk", hunk)) : []),
    rest.length > 0 && el("dl", {}, ...rest),
  );
}

/**
 * Each line has a sign in its margin, so that a line break is not mistaken for wrapping.
 * @param {"command" | "hunk"} kind
 * @param {string[]} lines
 */
function drawLines(kind, lines) {
  const block = el("div", { className: `lines ${kind}` });
  for (const [index, line] of lines.entries()) {
    const [sign, text] = kind === "hunk" ? [line[0], line.slice(1)] : [index ? ">" : "$", line];
    const tag = sign === "+" ? "ins" : sign === "-" ? "del" : "div";
    block.append(el(tag, {}, el("span", {}, sign), exact(text.replace(/\n$/, ""))));
  }
  return block;
}

/** @param {unknown} value */
function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}
