// The page draws what the worker last said. It keeps nothing but the token and unsent typing.

/** @import { Events, Heading, Pending, Status } from "./api.js" */
import { Locked, listen, post } from "./api.js";
import { drawApproval } from "./approval.js";
import { byId, el, form, row, sync, textBox } from "./dom.js";
import { drawItem } from "./timeline.js";

const RECONNECT_MS = 1000;

const STATUSES = {
  working: "Working",
  waiting: "Needs you",
  done: "Done",
  stopped: "Stopped",
  failed: "Failed",
  abandoned: "Worker died",
};

/** The task that is open. @type {string | null} */
let open = null;
/** @type {Partial<Events>} */
let state = {};
let listening = new AbortController();

function route() {
  const hash = new URLSearchParams(location.hash.slice(1));
  const token = hash.get("token");
  if (token !== null) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", "/");
  }
  open = token === null ? hash.get("task") : null;
  state = { project: state.project, tasks: state.tasks };
  byId("problem").textContent = "";
  // A link has been followed, so the keyboard moves on to what it opens.
  if (document.activeElement instanceof HTMLAnchorElement) document.activeElement.blur();
  listening.abort();
  listening = new AbortController();
  draw();
  follow(listening.signal);
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  const connection = byId("connection");
  while (!signal.aborted) {
    try {
      await listen(open, signal, (news) => {
        if (news.tasks) connection.hidden = true;
        Object.assign(state, news);
        showLock(false);
        draw();
      });
    } catch (error) {
      if (signal.aborted) return;
      connection.hidden = error instanceof Locked;
      if (error instanceof Locked) return showLock(true);
      const isNetwork = error instanceof TypeError || !(error instanceof Error);
      connection.textContent = `Trying again: ${isNetwork ? "the worker cannot be reached" : error.message}`;
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}

/** @param {boolean} isLocked */
function showLock(isLocked) {
  byId("desk").hidden = byId("home").hidden = isLocked;
  byId("lock").hidden = !isLocked;
  if (!isLocked) return;
  const advice = "Open the link that the worker printed, or enter the token.";
  const wasRefused = sessionStorage.getItem("token") !== null;
  byId("lock-reason").textContent = wasRefused ? `That token is wrong. ${advice}` : advice;
  byId("lock").querySelector("input")?.focus();
}

function draw() {
  const wasAtTheEnd = byId("next").getBoundingClientRect().bottom < innerHeight + 80;
  byId("project").textContent = state.project?.split(/[/\\]/).at(-1) ?? "";
  byId("project").title = state.project ?? "";
  drawList(state.tasks ?? []);
  drawTask();
  if (wasAtTheEnd && state.timeline?.status === "working") byId("next").scrollIntoView(false);
}

/** @param {Heading[]} tasks */
function drawList(tasks) {
  const waiting = tasks.filter(({ status }) => status === "waiting");
  const others = tasks.filter(({ status }) => status !== "waiting");
  document.title = waiting.length ? `(${waiting.length}) Approval desk` : "Approval desk";
  /** @param {string} name @param {Heading[]} group */
  const section = (name, group) =>
    group.length ? [name, ...group.map((task) => ({ task, isOpen: task.id === open }))] : [];
  sync(byId("tasks"), [...section("Waiting", waiting), ...section("Tasks", others)], (item) => {
    if (typeof item === "string") return el("h2", {}, item);
    const { task, isOpen } = item;
    const link = { href: `#task=${task.id}`, ariaCurrent: isOpen ? "page" : null };
    return el("a", link, el("span", { className: "name" }, task.title), drawState(task));
  });
}

/** @param {Pick<Heading, "status" | "cost">} task */
function drawState({ status, cost }) {
  return el(
    "span",
    { className: "state" },
    el("span", { className: `badge ${status}` }, STATUSES[status]),
    cost !== null && el("span", { className: "cost", title: "Estimated cost" }, `$${cost.toFixed(4)}`),
  );
}

function drawTask() {
  const { timeline: task, draft } = state;
  const isMissing = task === null && draft === null;
  const untitled = !open ? "What should the agent do?" : isMissing ? "There is no such task" : "…";
  byId("title").textContent = task?.title ?? untitled;
  sync(byId("state"), task ? [{ status: task.status, cost: task.cost }] : [], drawState);
  sync(byId("timeline"), task?.items ?? [], drawItem);

  const lastReply = task?.items.findLast((item) => item.kind === "reply");
  const isStored = draft && lastReply?.text.startsWith(draft);
  byId("draft").hidden = !draft || Boolean(isStored) || task?.status !== "working";
  byId("draft").textContent = draft ?? "";

  if (!task) return sync(byId("next"), open ? [] : ["start"], drawStart);
  const { id, status, reason, pending } = task;
  const canStop = status === "working" && typeof draft === "string";
  // The count makes a new form after each run, even if the page never saw that run under way.
  const count = status === "working" ? 0 : task.items.length;
  sync(byId("next"), [{ id, status, reason, pending, canStop, count }], drawNext);
}

function drawStart() {
  const box = textBox("new task", { rows: 4, required: true, ariaLabel: "The task" });
  const start = async () => {
    location.hash = `task=${await post(["tasks"], { prompt: box.value })}`;
  };
  const hint = "It reads the project by itself. Commands, changes and questions wait for you.";
  return focused(form("start", start, el("p", { className: "quiet" }, hint), box, row("Start")));
}

/** @param {{id: string, status: Status, reason?: string, pending: Pending | null, canStop: boolean}} task */
function drawNext({ id, status, reason, pending, canStop }) {
  if (pending) return focused(drawApproval(id, pending));
  if (status === "working") {
    const stop = canStop && el("button", { type: "submit" }, "Stop");
    const progress = el("div", { className: "row" }, el("progress", { ariaLabel: "Working" }), stop);
    return form("stop", () => post(["tasks", id, "stop"]), progress);
  }
  const isDone = status === "done";
  const value = isDone ? "" : "Continue from where you stopped.";
  const box = textBox(`prompt ${id}`, { value, required: true });
  const died = status === "abandoned" && "The worker died while it ran this task. What it stored is above.";
  const notice = reason ?? died;
  return focused(
    form(
      "follow-up",
      () => post(["tasks", id, "prompts"], { prompt: box.value }),
      notice && el("p", { className: "notice" }, notice),
      el("label", {}, "Your next message", box),
      row(isDone ? "Send" : "Continue"),
    ),
  );
}

/**
 * Leads the keyboard to `element` once it is in the page: never to a button, and never away
 * from where the person has put it.
 * @param {HTMLElement} element
 */
function focused(element) {
  requestAnimationFrame(() => {
    const target = element.querySelector("h2") ?? element.querySelector("textarea");
    if (document.activeElement === document.body) target?.focus({ preventScroll: true });
    if (open) element.scrollIntoView({ block: "nearest" });
  });
  return element;
}

byId("lock").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("lock").querySelector("input")?.value.trim() ?? "");
  route();
});
addEventListener("hashchange", route);
route();
