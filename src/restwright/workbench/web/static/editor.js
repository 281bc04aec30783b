// The code editor: Ace, which writes through to the form's hidden field. The server's Python checks the syntax.

import { send } from "./api.js";

const PAUSE_MS = 400;

ace.config.set("basePath", "/editor");
ace.config.set("useStrictCSP", true); // its style sheet is linked, and the colours are in editor.css

function start(box, field, message) {
  const theme = { cssClass: "ace-page", cssText: "" }; // in place of Ace's own, which is only light
  const editor = ace.edit(box, { theme, mode: "ace/mode/python", useWorker: false, showPrintMargin: false, tabSize: 4 });
  let timer;

  async function checkSyntax() {
    const code = editor.getValue();
    const syntax = await (await send(box.dataset.syntax, { code })).json();
    if (code !== editor.getValue()) return;
    editor.session.setAnnotations(syntax.ok ? [] : [{ row: syntax.line - 1, text: syntax.message, type: "error" }]);
    message.textContent = syntax.ok ? "" : `Line ${syntax.line}: ${syntax.message}.`;
  }

  editor.setOptions({ textInputAriaLabel: "Code", newLineMode: "unix" });
  editor.on("change", () => {
    field.value = editor.getValue();
    clearTimeout(timer);
    timer = setTimeout(() => checkSyntax().catch(() => {}), PAUSE_MS);
  });
  return editor;
}

document.addEventListener("opened", ({ target: dialog }) => {
  const box = dialog.querySelector(".editor");
  if (!box) return;
  const field = dialog.querySelector("[name=code]");
  const code = field.value;
  const editor = box.env?.editor ?? start(box, field, dialog.querySelector(".syntax"));
  editor.session.setValue(code);
  editor.resize();
  editor.focus();
});
