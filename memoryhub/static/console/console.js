// Small behaviours that pages ask for with data attributes.
(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const on = (type, selector, handle) =>
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });

  // Menus are <details> elements. They close on Escape or a click elsewhere.
  document.addEventListener("click", (event) => {
    for (const menu of all("details.menu[open]")) menu.open = menu.contains(event.target);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    for (const menu of all("details.menu[open]")) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  });

  on("click", "[data-sidebar-switch]", (button) => {
    button.setAttribute("aria-expanded", document.body.classList.toggle("sidebar-open"));
  });

  // data-key="x": that key presses the control, or focuses it if it takes text.
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const control = all("[data-key]").find((element) => element.dataset.key === event.key.toLowerCase());
    if (!control) return;
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else control.click();
  });

  on("click", "[data-copy]", async (button) => {
    const source = button.parentElement.querySelector("code");
    getSelection().selectAllChildren(source);
    // Only HTTPS and loopback pages have a clipboard. Elsewhere the text stays selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(source.textContent);
    button.classList.add("text-success");
    setTimeout(() => button.classList.remove("text-success"), 1500);
  });

  // Rows chosen for a bulk action.
  on("change", "[data-selection] input[type=checkbox]", (box) => {
    const form = box.closest("[data-selection]");
    const rows = all("input[name=selected]", form);
    if ("selectAll" in box.dataset) for (const row of rows) row.checked = box.checked;
    const chosen = rows.filter((row) => row.checked).length;
    form.classList.toggle("has-selection", chosen > 0);
    form.querySelector("[data-selected-count]").textContent = chosen;
  });

  // Text selected inside data-redactable fills the redaction form.
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const field = document.querySelector("[data-redaction-text]");
    if (!field || selection.isCollapsed) return;
    const start = selection.anchorNode.parentElement.closest("[data-redactable]");
    if (start && selection.toString().trim()) field.value = selection.toString().trim();
  });

  // A page that a form drew has no address to return to, so after a reveal the form with data-redraw asks for it again.
  on("submit", "#reveal", async (reveal, event) => {
    const form = document.querySelector("[data-redraw]");
    if (!form) return;
    event.preventDefault();
    await fetch(reveal.action, { method: "POST", body: new FormData(reveal, event.submitter), redirect: "manual" });
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "redraw" }));
    form.submit();
  });

  // A page that a form drew becomes an ordinary entry of the history, so that Back and reload do not send the form again.
  if (document.body.dataset.reloadAt) history.replaceState(null, "", document.body.dataset.reloadAt);
  // Nor may the browser bring a page back from its memory, with a secret or an erased text on it.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  // The second half of a double click would drop the reply to the first. After a download the page stays in use.
  const DOUBLE_CLICK_MS = 1000;
  const pressed = new WeakMap();
  on("submit", "form[method=post]", (form, event) => {
    const button = event.submitter ?? form;
    if (event.timeStamp - pressed.get(button) < DOUBLE_CLICK_MS) event.preventDefault();
    else pressed.set(button, event.timeStamp);
  });

  // A refused or lost request would otherwise change nothing on the page, silently.
  const showFailure = (failed) => (event) => {
    if (!event.detail.elt.matches("[data-live]")) document.getElementById("request-failed").hidden = !failed;
  };
  document.addEventListener("htmx:responseError", showFailure(true));
  document.addEventListener("htmx:sendError", showFailure(true));
  document.addEventListener("htmx:beforeRequest", showFailure(false));
})();
