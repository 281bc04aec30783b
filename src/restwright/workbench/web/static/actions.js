// Every change is a call to the JSON API, which a button or a form describes in its data attributes.

import { finish, send } from "./api.js";
import { close, fill, submit } from "./forms.js";
import { all, makeCurrent, refresh, selectedRows, showSelection, toast } from "./page.js";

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
  const warning = data.selection ? selectedRows().find((row) => row.dataset.ownWork)?.dataset.ownWork : data.confirm;
  if (warning && !confirm(warning)) return;
  if (data.selection) values[data.selection] = JSON.stringify(selection(data.selection));
  if (data.target) form.dataset.call = data.target;
  fill(form, values);
  dialog.showModal();
  dialog.dispatchEvent(new Event("opened", { bubbles: true }));
}

function addItem(button) {
  const last = all("[data-item]", button.closest("[data-list]")).at(-1);
  const item = last.cloneNode(true);
  for (const field of all("[data-telling]", item)) {
    Object.assign(field, { value: "", defaultValue: "", placeholder: "", required: false });
  }
  last.after(item);
  item.querySelector("input").focus();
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
  else if (control?.hasAttribute("data-close")) close(control.closest("dialog"));
  else if (control?.hasAttribute("data-add-item")) addItem(control);
  else if (control?.id === "menu") document.body.classList.toggle("with-menu");
  else if (control?.dataset.download) event.preventDefault(), download(control);
});

document.addEventListener("submit", (event) => {
  if (event.target.dataset.call) event.preventDefault(), submit(event.target);
});

document.addEventListener("input", ({ target }) => {
  const halves = target.closest("[data-item]") ? all("[data-telling]", target.closest("[data-item]")) : [];
  for (const field of halves) field.required = halves.some(({ value }) => value);
  if (target.matches("[data-select-all]")) for (const box of all(".task > input")) box.checked = target.checked;
  showSelection();
});
