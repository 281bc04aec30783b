// Calls to the JSON API.

import { refresh } from "./page.js";

// Only the page of the link has the proof. Unlike a cookie, local storage is not shared with the host's other ports.
const proof = document.querySelector("meta[name=csrf-token]");
if (proof) localStorage.setItem("csrf", proof.content);

// `call` is a method and an address. A refusal is thrown as an error with its status.
export async function send(call, body) {
  const [method, url] = call.split(" ");
  const headers = { "content-type": "application/json", "x-csrf-token": localStorage.getItem("csrf") ?? "" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The workbench cannot be reached. Nothing was saved.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ message: `The server answered ${response.status}.`, tip: "" }));
  throw Object.assign(new Error(`${problem.message} ${problem.tip}`), { status: response.status });
}

// Go where the button or form says, or else show the page anew.
export async function finish(source, response) {
  const then = source.dataset.then;
  if (then) location.assign(then.includes("{id}") ? then.replace("{id}", (await response.json()).id) : then);
  else await refresh();
}
