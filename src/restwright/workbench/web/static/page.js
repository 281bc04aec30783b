// Keeps the page current: after a change, and while a job runs, its regions are fetched again.

const REGIONS = ["tree", "activity", "outcomes", "main"];
const POLL_MS = 700;
const shown = Object.fromEntries(REGIONS.map((id) => [id, document.getElementById(id)?.innerHTML]));
let timer, latest = 0;

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const selectedRows = () => all(".task > input:checked").map((box) => box.parentElement);

export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(box.timer);
  box.timer = setTimeout(() => (box.hidden = true), 8000);
}

export function showSelection() {
  const number = selectedRows().length;
  for (const label of all("[data-selected]")) label.textContent = number ? `${number} selected` : "";
  for (const box of all("[data-select-all]")) box.checked = number > 0 && number === all(".task").length;
}

export function makeCurrent(row) {
  document.querySelector(".task.current")?.classList.remove("current");
  row?.classList.add("current");
}

export async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  let held = false;
  try {
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latest) return;
    if (response.status === 404) return location.reload();
    if (!response.ok) toast(`${page.querySelector("h1").textContent} ${page.querySelector("h1 + p").textContent}`);
    for (const id of response.ok ? REGIONS : []) {
      const [region, html] = [document.getElementById(id), page.getElementById(id)?.innerHTML];
      if (!region || html === shown[id]) continue;
      // What a person is typing is never replaced.
      if (region.querySelector("dialog[open], form[data-touched], [type=search]:focus")) held = true;
      else replace(region, page.getElementById(id)), (shown[id] = html);
    }
  } catch {
    toast("The workbench cannot be reached.");
  }
  if (held || document.querySelector("[data-live]")) timer = setTimeout(refresh, POLL_MS);
}

function replace(region, fresh) {
  const folds = all("details[id]", region).map((fold) => [fold.id, fold.open]);
  const checked = all("input[id]:checked", region).map((box) => box.id);
  const current = region.querySelector(".task.current");
  const place = all(".task", region).indexOf(current);
  const [ended, endedBefore] = [fresh, region].map((root) => root.querySelector("[data-ended]"));
  if (ended && ended.dataset.ended !== endedBefore?.dataset.ended) toast(ended.textContent);
  region.replaceChildren(...fresh.childNodes);
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  for (const id of checked) document.getElementById(id)?.toggleAttribute("checked", true);
  if (current) makeCurrent(document.getElementById(current.id) ?? all(".task", region)[place]);
  showSelection();
  hideReadNotices();
  document.dispatchEvent(new Event("refreshed"));
}

function hideReadNotices() {
  for (const notice of all("[data-notice]")) notice.hidden = `read ${notice.dataset.notice}` in localStorage;
}

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-hide]")) return;
  localStorage.setItem(`read ${target.closest("[data-notice]").dataset.notice}`, "");
  hideReadNotices();
});

hideReadNotices();
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token"); // the cookie stands in for it from here on
  history.replaceState(null, "", address);
}
addEventListener("pageshow", ({ persisted }) => persisted && refresh()); // Back may bring the page as it was left
document.querySelector("#tree [aria-current]")?.scrollIntoView({ block: "nearest" });
if (document.querySelector("[data-live]")) timer = setTimeout(refresh, POLL_MS);
