// The card on which a call is decided.

/** @import { Call, Pending, Question } from "./api.js" */
/** @typedef {(verdict: object) => Promise<unknown>} Decide */
import { post } from "./api.js";
import { el, exact, form, hidesSomething, row, textBox } from "./dom.js";
import { drawCall } from "./timeline.js";

/** A new card is disabled for this long, so that a click meant for the last one cannot land on it. */
const SETTLING_MS = 500;

/** @param {string} task @param {Pending} pending */
export function drawApproval(task, { call, may_have_run, behind }) {
  // The card decides the call that it shows, whatever is waiting by the time of the click.
  /** @type {Decide} */
  const decide = (verdict) => post(["tasks", task, "calls", call.id], verdict);
  const choices = el("fieldset", { disabled: true });
  setTimeout(() => choices.removeAttribute("disabled"), SETTLING_MS);
  choices.append(may_have_run ? moveOn(decide) : allChoices(call, decide));
  return el(
    "section",
    { className: "approval" },
    el("h2", { tabIndex: -1 }, may_have_run ? "Its worker died while this ran" : headline(call)),
    drawCall(call),
    choices,
    behind > 0 && el("p", { className: "quiet" }, `${behind} more after this`),
  );
}

/** @param {Call} call */
function headline(call) {
  switch (call.subject) {
    case "command":
      return "Run this command?";
    case "change":
      if (call.tool === "Edit") return "Make this change?";
      return call.overwrites ? "Overwrite this file?" : "Create this file?";
    case "questions":
      return "The agent asks";
    default:
      return `Use ${call.tool}?`;
  }
}

/**
 * The usual answer, and a panel in its place for each other one.
 * @param {Call} call @param {Decide} decide
 */
function allChoices(call, decide) {
  const holder = el("div");
  /** @param {string} label @param {() => HTMLElement} panel */
  const opener = (label, panel) => {
    const onclick = () => {
      holder.replaceChildren(panel());
      holder.querySelector("textarea")?.focus();
    };
    return el("button", { type: "button", className: label.toLowerCase(), onclick }, label);
  };
  const back = () => {
    const onclick = () => {
      holder.replaceChildren(usual);
      denyButton.focus();
    };
    return el("button", { type: "button", className: "back", onclick }, "Back");
  };
  const { editable } = call;
  const denyButton = opener("Deny", () => denial(call, decide, back()));
  const editButton = editable !== null && opener("Edit", () => editor(call, editable, decide, back()));
  const usual =
    call.subject === "questions"
      ? answers(call.id, call.questions, decide, denyButton)
      : form("approve", () => decide({ verdict: "approve" }), row("Approve", editButton, denyButton));
  holder.append(usual);
  return holder;
}

/** @param {Call} call @param {string} original @param {Decide} decide @param {Node} back */
function editor(call, original, decide, back) {
  const isCommand = call.subject === "command";
  const rows = Math.min(original.split("\n").length + 1, 20);
  const box = textBox(`edit ${call.id}`, { value: original, rows, spellcheck: false });
  // A text box turns CRLF into LF.
  const keepsCrlf = !isCommand && original.includes("\r\n");
  const text = () => (keepsCrlf ? box.value.replaceAll("\n", "\r\n") : box.value);
  const revealed = el("pre", { className: "revealed" });
  const reveal = () => {
    revealed.hidden = !hidesSomething(box.value);
    revealed.replaceChildren("With its invisible characters:\n", exact(box.value));
  };
  box.addEventListener("input", reveal);
  reveal();
  return form(
    "editor",
    () => decide({ verdict: "edit", text: text() }),
    el("label", {}, isCommand ? "Your command" : "Your new text", box),
    revealed,
    row("Approve my version", back),
  );
}

/** @param {Call} call @param {Decide} decide @param {Node} back */
function denial(call, decide, back) {
  const box = textBox(`reason ${call.id}`);
  return form(
    "denial",
    () => decide({ verdict: "deny", reason: box.value }),
    el("label", {}, "Tell the agent why, or what to do instead", box),
    row("Deny", back),
  );
}

/** @param {Decide} decide */
function moveOn(decide) {
  return form(
    "move-on",
    () => decide({ verdict: "deny", reason: "" }),
    el("p", {}, "It may have taken effect, so it will not be run again. The agent will be told."),
    row("Continue"),
  );
}

/** @param {string} id @param {Question[]} questions @param {Decide} decide @param {Node} deny */
function answers(id, questions, decide, deny) {
  const asked = questions.map((question, index) => ask(`answer ${id} ${index}`, question));
  const send = async () => {
    const given = asked.map(({ answer }) => answer());
    if (given.some(({ labels, text }) => labels.length === 0 && !text.trim())) {
      throw new Error("Each question needs an answer.");
    }
    await decide({ verdict: "answer", answers: given });
  };
  return form("answers", send, ...asked.map(({ element }) => element), row("Answer", deny));
}

/** @param {string} name @param {Question} question */
function ask(name, { question, options, multiSelect }) {
  const type = multiSelect ? "checkbox" : "radio";
  const inputs = options.map(({ label }) => el("input", { type, name, value: label }));
  const own = textBox(name, { rows: 1 });
  if (!multiSelect) {
    // The latest of a choice and the person's own words is the answer.
    own.addEventListener("input", () => {
      for (const input of inputs) input.checked = false;
    });
    for (const input of inputs) input.addEventListener("change", () => own.setRangeText("", 0, own.textLength));
  }
  const cards = options.map(({ label, description, preview }, index) =>
    el(
      "label",
      { className: "option" },
      el("b", {}, inputs[index], label),
      el("span", { className: "quiet" }, description),
      preview && el("pre", {}, preview),
    ),
  );
  return {
    element: el(
      "fieldset",
      { className: "question" },
      el("legend", {}, question),
      el("div", { className: "options" }, ...cards),
      el("label", {}, "In your own words", own),
    ),
    answer: () => ({
      labels: inputs.filter((input) => input.checked).map((input) => input.value),
      text: own.value,
    }),
  };
}
