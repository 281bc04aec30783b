// The keyboard. A key presses the button that carries it: of the selection, else of the current row, else of the page.

import { all, makeCurrent, selectedRows } from "./page.js";

function move(by) {
  const rows = all(".task");
  const place = rows.indexOf(document.querySelector(".task.current"));
  const row = rows[place < 0 ? 0 : Math.max(0, Math.min(rows.length - 1, place + by))];
  makeCurrent(row);
  row?.scrollIntoView({ block: "nearest" });
}

function controlFor(key) {
  const [row, name] = [document.querySelector(".task.current"), CSS.escape(key)];
  if (key === "x") return row?.querySelector(":scope > input");
  if (key === "X") return document.querySelector("[data-select-all]");
  const bulk = selectedRows().length ? document.querySelector(`[data-bulk-key="${name}"]`) : null;
  // With a current row, a key that it lacks must not fall through to the page's own Accept or Reject.
  const own = row && "ar".includes(key) ? null : all(`[data-key="${name}"]`).find((one) => !one.closest(".task"));
  return bulk ?? row?.querySelector(`[data-key="${name}"]`) ?? own;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  const typing = target.matches("textarea, select, input:not([type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  const control = key === "/" ? document.querySelector("[type=search]") : controlFor(key);
  if (!control) return;
  event.preventDefault();
  if (key === "/") return control.focus();
  control.click();
  if ("ar".includes(key) && control.closest(".task") && !control.dataset.open) move(1);
});
