// Every change is a call to the JSON API, which a button or a form describes in its data attributes.

import { all, makeCurrent, refresh, selectedRows, showSelection, toast } from "./page.js";

// Only the page of the link has the proof. Unlike a cookie, local storage is not shared with the host's other ports.
const proof = document.querySelector("meta[name=csrf-token]");
if (proof) localStorage.setItem("csrf", proof.content);

async function send(call, body) {
  const [method, url] = call.split(" ");
  const headers = { "content-type": "application/json", "x-csrf-token": localStorage.getItem("csrf") ?? "" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The workbench cannot be reached. Nothing was saved.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ message: `The server answered ${response.status}.`, tip: "" }));
  throw new Error(`${problem.message} ${problem.tip}`);
}

async function finish(source, response) {
  const then = source.dataset.then;
  if (then) location.assign(then.includes("{id}") ? then.replace("{id}", (await response.json()).id) : then);
  else await refresh();
}

async function everyItem(url) {
  const items = [];
  for (let page; !page || (page.items.length && items.length < page.total); ) {
    page = await (await send(`GET ${url}&limit=1000&offset=${items.length}`)).json();
    items.push(...page.items.map(({ id, version }) => ({ id, version })));
  }
  return items;
}

function selection(name) {
  const items = selectedRows().map((row) => ({ id: +row.dataset.id, version: +row.dataset.version }));
  return name === "items" ? items : items.map((item) => item.id);
}

async function press(button) {
  const data = button.dataset;
  if (data.confirm && !confirm(data.confirm)) return;
  button.disabled = true;
  try {
    const body = data.body && JSON.parse(data.body);
    if (data.selection) body[data.selection] = selection(data.selection);
    if (data.all) body.items = await everyItem(data.all);
    const response = await send(data.call, body);
    if (data.selection) for (const box of all(".task > input")) box.checked = false;
    await finish(button, response);
  } catch (error) {
    toast(error.message);
    await refresh();
  }
  button.disabled = false;
  showSelection();
}

function open(button) {
  const data = button.dataset;
  const dialog = document.getElementById(data.open);
  const form = dialog.querySelector("form");
  const values = JSON.parse(data.values ?? "{}");
  if (data.selection) values[data.selection] = JSON.stringify(selection(data.selection));
  form.reset();
  form.querySelector(".problem")?.toggleAttribute("hidden", true);
  if (data.target) form.dataset.call = data.target;
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  dialog.showModal();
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

async function bodyOf(form) {
  const body = {};
  for (const field of all("[name]", form)) {
    const [file] = field.files ?? [];
    if (file) Object.assign(body, { [field.name]: await textOf(file), filename: file.name });
    else if (field.dataset.type === "json") body[field.name] = JSON.parse(field.value);
    else if (field.dataset.type === "lines") body[field.name] = field.value.split("\n").map((line) => line.trim()).filter(Boolean);
    else if (field.type !== "file") body[field.name] = field.value;
  }
  for (const list of all("[data-list]", form)) {
    const filled = all("[data-item]", list).filter((item) => all("[data-telling]", item).some((field) => field.value));
    body[list.dataset.list] = filled.map((item) => Object.fromEntries(all("[data-field]", item).map((f) => [f.dataset.field, f.value])));
  }
  return body;
}

async function submit(form) {
  const [problem, button] = [form.querySelector(".problem"), form.querySelector("button.primary")];
  if (button.disabled) return; // Ctrl+Enter submits a form even so
  button.disabled = true;
  try {
    const response = await send(form.dataset.call, await bodyOf(form));
    form.closest("dialog")?.close();
    await finish(form, response);
  } catch (error) {
    problem.textContent = error.message; // the form stays as it is, so nothing typed is lost
    problem.hidden = false;
  }
  button.disabled = false;
}

async function download(link) {
  try {
    const href = URL.createObjectURL(await (await send(`GET ${link.href}`)).blob());
    Object.assign(document.createElement("a"), { href, download: link.dataset.download }).click();
  } catch (error) {
    toast(error.message);
  }
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, [data-download]");
  if (event.target.closest(".task")) makeCurrent(event.target.closest(".task"));
  if (control?.dataset.call) press(control);
  else if (control?.dataset.open) open(control);
  else if (control?.hasAttribute("data-close")) control.closest("dialog").close();
  else if (control?.dataset.download) event.preventDefault(), download(control);
});

document.addEventListener("submit", (event) => {
  if (event.target.dataset.call) event.preventDefault(), submit(event.target);
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.call && !target.closest("dialog")) target.form.dataset.touched = "";
  const halves = target.closest("[data-item]") ? all("[data-telling]", target.closest("[data-item]")) : [];
  for (const field of halves) field.required = halves.some(({ value }) => value);
  if (target.matches("[data-select-all]")) for (const box of all(".task > input")) box.checked = target.checked;
  showSelection();
});

// After a conflict, the next edit must start from the other person's version.
document.addEventListener("close", ({ target }) => target.querySelector(".problem:not([hidden])") && refresh(), true);
