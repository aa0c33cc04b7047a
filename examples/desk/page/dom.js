// Building elements. Strings only ever become text nodes, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** What draws as nothing or as a plain space, or reorders its neighbours. */
const UNSEEN = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text */
export function hidesSomething(text) {
  return UNSEEN.test(text);
}

/**
 * Text as a program reads it: left to right, with each unseen character named.
 * @param {string} text
 */
export function exact(text) {
  const parts = text.split(UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return el("mark", { title: "An invisible character" }, `U+${code}`);
  });
  const code = el("code");
  for (const part of parts) code.append(part);
  return code;
}

/**
 * A text box whose typing survives a reload, until its form is sent.
 * @param {string} key
 * @param {Partial<HTMLTextAreaElement>} properties
 */
export function textBox(key, properties = {}) {
  const box = el("textarea", { name: key, rows: 2, ...properties });
  box.value = sessionStorage.getItem(key) ?? box.value;
  box.addEventListener("input", () => sessionStorage.setItem(key, box.value));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form?.requestSubmit();
  });
  return box;
}

/**
 * A form that is disabled once it is sent. If that fails, it says why and can be sent again.
 * @param {string} className
 * @param {() => Promise<unknown>} send
 * @param {Child[]} children
 */
export function form(className, send, ...children) {
  const fields = el("fieldset", {}, ...children);
  const element = el("form", { className }, fields);
  // It outlasts the form, which is gone as soon as someone else's decision shows.
  const problem = byId("problem");
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    fields.disabled = true;
    problem.textContent = "";
    try {
      await send();
      for (const box of element.querySelectorAll("textarea")) sessionStorage.removeItem(box.name);
    } catch (error) {
      fields.disabled = false;
      problem.textContent = error instanceof Error ? error.message : String(error);
      problem.scrollIntoView({ block: "nearest" });
    }
  });
  return element;
}

/**
 * A form's buttons. The one with `label` sends it.
 * @param {string} label
 * @param {Child[]} others
 */
export function row(label, ...others) {
  const submit = el("button", { type: "submit", className: "primary" }, label);
  return el("div", { className: "row" }, submit, ...others);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Gives `parent` a child for each item. One whose item is unchanged stays, with its focus and typing.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => Element} draw
 */
export function sync(parent, items, draw) {
  const old = [...parent.children];
  for (const [index, item] of items.entries()) {
    const json = JSON.stringify(item);
    if (old[index] && drawnFrom.get(old[index]) === json) continue;
    const child = draw(item);
    drawnFrom.set(child, json);
    if (old[index]) old[index].replaceWith(child);
    else parent.append(child);
  }
  for (const child of old.slice(items.length)) child.remove();
}
