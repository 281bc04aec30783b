// Forms. Nothing that was typed is dropped without a question, and nothing of a teammate's is overwritten unseen.

import { finish, send } from "./api.js";
import { all, refresh } from "./page.js";

const starts = new WeakMap(); // what each form held before the typing began
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

// What is not JSON is taken as a text, and the server says whether that will do.
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function valuesOf(form) {
  const values = {};
  for (const field of all("[name]:not([type=file])", form)) {
    const lines = () => field.value.split("\n").map((line) => line.trim()).filter(Boolean);
    if (field.dataset.type === "json") values[field.name] = parsed(field.value);
    else values[field.name] = field.dataset.type === "lines" ? lines() : field.value;
  }
  for (const list of all("[data-list]", form)) {
    const filled = all("[data-item]", list).filter((item) => all("[data-telling]", item).some(({ value }) => value.trim()));
    const fields = (item) => all("[data-field]", item).map((field) => [field.dataset.field, field.value]);
    values[list.dataset.list] = filled.map((item) => Object.fromEntries(fields(item)));
  }
  return values;
}

function changedIn(form) {
  const start = starts.get(form);
  return Object.fromEntries(Object.entries(valuesOf(form)).filter(([name, value]) => !same(value, start[name])));
}

const hasTyping = (form) => starts.has(form) && Object.keys(changedIn(form)).length > 0;

export function fill(form, values) {
  form.reset();
  form.querySelector(".problem")?.toggleAttribute("hidden", true);
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  starts.set(form, valuesOf(form));
}

export function close(dialog) {
  const form = dialog.querySelector("form");
  if (hasTyping(form) && !confirm("Discard what you typed?")) return;
  starts.delete(form);
  dialog.close();
  refresh();
}

async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const wide = bytes[0] === 0xff || bytes[1] === 0 ? "utf-16le" : bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : null;
  try {
    return new TextDecoder(wide ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

// An edit sends only what was changed, so it cannot undo another's change to the rest.
async function bodyOf(form) {
  const values = valuesOf(form);
  const hidden = Object.fromEntries(all("[type=hidden]", form).map(({ name }) => [name, values[name]]));
  const body = form.elements.version ? { ...changedIn(form), ...hidden } : values;
  for (const field of all("[type=file]", form)) {
    const [file] = field.files;
    if (file) Object.assign(body, { [field.name]: await textOf(file), filename: file.name });
  }
  return body;
}

export async function submit(form) {
  const problem = form.querySelector(".problem");
  const button = form.querySelector("button.primary");
  if (button.disabled) return; // Ctrl+Enter submits a form even so
  button.disabled = true;
  try {
    const response = await send(form.dataset.call, await bodyOf(form));
    starts.set(form, valuesOf(form));
    delete form.dataset.touched;
    form.closest("dialog")?.close();
    await finish(form, response);
  } catch (error) {
    problem.textContent = error.message; // the form stays as it is, so nothing typed is lost
    if (error.status === 409 && form.elements.version) await showConflict(form, problem).catch(() => {});
    problem.hidden = false;
    problem.scrollIntoView({ block: "nearest" });
  }
  button.disabled = false;
}

async function showConflict(form, problem) {
  const theirs = await (await send(`GET ${form.dataset.call.split(" ")[1]}`)).json();
  const start = starts.get(form);
  const mine = changedIn(form);
  const names = Object.keys(start).filter((name) => name !== "version" && name in theirs && textFor(theirs[name]) !== textFor(start[name]));
  problem.textContent = "Someone else changed this after you loaded it, so nothing was saved.";
  for (const name of names) {
    const fate = name in mine ? "Keeping yours replaces this." : "This stays.";
    problem.append(element("h4", `Their change to ${name}. ${fate}`), difference(start[name], theirs[name]));
  }
  const keep = Object.assign(element("button", "Keep mine and save"), { type: "button" });
  keep.addEventListener("click", () => {
    form.elements.version.value = theirs.version;
    form.requestSubmit();
  });
  problem.append(keep);
}

function textFor(value) {
  if (!Array.isArray(value)) return String(value);
  return value.map((item) => (typeof item === "object" ? Object.values(item).sort().join(" ") : item)).join("\n");
}

function difference(before, after) {
  const [old, fresh] = [before, after].map((value) => textFor(value).split("\n"));
  const removed = old.filter((line) => !fresh.includes(line)).map((line) => element("span", `-${line}`, "removed"));
  const added = fresh.filter((line) => !old.includes(line)).map((line) => element("span", `+${line}`, "added"));
  const block = element("pre", "", "card diff");
  block.append(...removed, ...added);
  return block;
}

function element(tag, textContent, className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

function rememberPageForms() {
  for (const form of all("main > form[data-call]")) if (!starts.has(form)) starts.set(form, valuesOf(form));
}

rememberPageForms();
document.addEventListener("refreshed", rememberPageForms);

document.addEventListener("input", ({ target: { form } }) => {
  if (form?.dataset.call && !form.closest("dialog")) form.dataset.touched = "";
});

// The key is taken, not the dialog's `cancel`, which a browser lets a page refuse only once.
document.addEventListener("keydown", (event) => {
  const dialog = document.querySelector("dialog[open]");
  if (event.key === "Escape" && dialog) event.preventDefault(), close(dialog);
});

document.addEventListener("cancel", (event) => {
  if (event.target.matches("dialog")) event.preventDefault(), close(event.target); // a phone's Back
}, true);

addEventListener("beforeunload", (event) => all("form").some(hasTyping) && event.preventDefault());
