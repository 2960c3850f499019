// Pages are drawn by the server. This keeps them current, and posts forms without leaving them.
import * as drafts from "./drafts.js";

const $ = (selector, root = document) => root.querySelector(selector);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const FIELDS = "textarea, input:not([type=hidden])";

function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => ($("#toast").textContent = ""), 7000);
}

// Live regions. A form that holds typing is not changed. It is removed only if it has somewhere to
// put the text: `data-else` names that draft, and `data-moved` tells the owner.

const holdsTyping = (node) =>
  [...(node.querySelectorAll?.(FIELDS) ?? [])].some((field) => field.value !== field.defaultValue);
const alike = (a, b) => a.nodeName === b.nodeName && (a.id ?? "") === (b.id ?? "");

function drop(node) {
  if (!holdsTyping(node)) return node.remove();
  const forms = node.matches("form") ? [node] : [...node.querySelectorAll("form")];
  if (forms.filter(holdsTyping).every(moveTyping)) node.remove();
}

function moveTyping(form) {
  if (form.ariaBusy || !form.dataset.else || !drafts.move($(FIELDS, form), form.dataset.else)) return false;
  toast(form.dataset.moved);
  return true;
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (old.matches("form") && (holdsTyping(old) || old.ariaBusy)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "style") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) {
    if (child.id && !wanted.has(child.id)) drop(child);
  }
  const spare = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    const at = child.id ? spare.findIndex((node) => alike(node, child)) : spare[0] && alike(spare[0], child) ? 0 : -1;
    if (at < 0) {
      old.insertBefore(child, spare[0] ?? null);
      continue;
    }
    const passed = spare.splice(0, at + 1), match = passed.pop();
    passed.forEach(drop);
    morph(match, child);
  }
  spare.forEach(drop);
}

async function refresh() {
  refresh.due = true;
  if (refresh.running) return;
  refresh.running = true;
  while (refresh.due) {
    refresh.due = false;
    const response = await fetch(location.href).catch(() => null);
    const page = parse((await response?.text().catch(() => "")) ?? "");
    $("#offline").hidden = response?.ok && stream?.readyState !== EventSource.CLOSED;
    $("#offline").textContent = $("[role=alert]", page)?.textContent ?? document.body.dataset.offline;
    if (response?.ok) redraw(() => {
      for (const old of document.querySelectorAll("[data-live]")) {
        const fresh = page.getElementById(old.id);
        if (fresh) morph(old, fresh);
      }
      // Signing in again, in any tab, changes the token.
      for (const token of document.getElementsByName("csrf")) token.value = $("[name=csrf]", page).value;
      if ($("#draft")?.dataset.over) $("#draft").hidden = true;
      drafts.dropSecrets();
      filter();
    });
  }
  refresh.running = false;
}

// A card's button that has just moved or appeared may be under a finger meant for another.
const settling = new WeakMap();

function redraw(change) {
  const buttons = () => [...document.querySelectorAll(".card .row button")];
  const tops = new Map(buttons().map((button) => [button, button.getBoundingClientRect().top]));
  const log = $("#scroller"), following = log && log.scrollHeight - log.scrollTop - log.clientHeight < 80;
  change();
  if (following) log.scrollTop = log.scrollHeight;
  for (const button of buttons()) {
    if (Math.abs(tops.get(button) - button.getBoundingClientRect().top) < 8) continue;
    clearTimeout(settling.get(button));
    button.style.pointerEvents = "none";
    settling.set(button, setTimeout(() => (button.style.pointerEvents = ""), 500));
  }
}

function showDraft(text) {
  const draft = $("#draft");
  if (!draft) return;
  draft.dataset.over = text === null ? "yes" : "";
  if (text === null) return void refresh(); // it stays until the reply takes its place
  redraw(() => {
    draft.hidden = false;
    $(".text", draft).textContent = text;
  });
}

// A hidden tab lets go of its stream, since a browser allows only six to one host.
let stream;

function listen() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource("/live?persona=" + encodeURIComponent($("#draft")?.dataset.persona ?? ""));
  stream.addEventListener("change", refresh);
  stream.addEventListener("draft", (event) => showDraft(JSON.parse(event.data)));
  stream.addEventListener("error", () => {
    refresh();
    if (stream.readyState === EventSource.CLOSED) setTimeout(listen, 5000);
  });
}

// Forms. Text is cleared only once the server has it.

async function send(form, button) {
  if (form.ariaBusy) return;
  const body = new FormData(form, button), typed = $(FIELDS, form), text = typed?.value;
  body.set("once", (form.once ??= `${Date.now()}${Math.random()}`)); // a retry is stored once
  if ($("#scroller")) body.set("watching", "yes");
  form.ariaBusy = "true";
  drafts.noteSent(form, text);
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    if (!response.ok) return toast($("[role=alert]", parse(await response.text()))?.textContent ?? response.statusText);
    drafts.forget(form);
    // Back returns to the page as it was left, so an editor must be left with its text.
    if (response.redirected && "editor" in form.dataset) return location.assign(response.url);
    const since = typed?.value.startsWith(text) ? typed.value.slice(text.length) : typed?.value;
    form.reset();
    if (typed) typed.value = since;
    (typed ?? form).dispatchEvent(new Event("input", { bubbles: true }));
    if (response.redirected) return location.assign(response.url);
    const said = await response.text();
    if (said) toast(said);
    if (form.id === "composer") $("#scroller").scrollTop = $("#scroller").scrollHeight;
  } catch {
    toast(document.body.dataset.offline);
  } finally {
    form.ariaBusy = null;
    refresh();
  }
}

function filter() {
  const wanted = $("#filter")?.value.trim().toLowerCase() ?? "";
  for (const node of document.querySelectorAll("[data-words]")) {
    node.hidden = !node.dataset.words.toLowerCase().includes(wanted);
  }
}

function fitComposer() {
  const box = $("#message"), file = $("#file");
  if (!box) return;
  $("#chosen").hidden = !file.files.length;
  $("#chosen span").textContent = file.files[0]?.name ?? "";
  redraw(() => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + 2}px`;
  });
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-send]")) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("input", (event) => {
  delete event.target.closest("form")?.once;
  filter();
  fitComposer();
});

$("#detach")?.addEventListener("click", () => {
  $("#file").value = "";
  $("#file").dispatchEvent(new Event("input", { bubbles: true }));
});

document.addEventListener("keydown", (event) => {
  // Safari ends a composition before the Enter that confirms it, which then has the code 229.
  const composing = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || composing || !event.target.matches("textarea[data-enter]")) return;
  if (matchMedia("(pointer: coarse)").matches) return; // a phone's keyboard has no Shift+Enter
  event.preventDefault();
  event.target.form.requestSubmit();
});

function takeKey() {
  if (location.hash) $("#key").value = location.hash.slice(1);
}

if ($("#key")) {
  takeKey();
  addEventListener("hashchange", takeKey);
} else if (location.pathname === "/enter") {
  // A refusal. A new link differs from this address only after the #, so the browser loads nothing.
  addEventListener("hashchange", () => location.replace(`/enter?again${location.hash}`));
} else if ($("#top")) {
  drafts.start();
  fitComposer();
  const linked = document.getElementById(location.hash.slice(1));
  if ($("#scroller")) $("#scroller").scrollTop = $("#scroller").scrollHeight;
  if (linked?.matches("#log *")) linked.scrollIntoView();
  document.addEventListener("visibilitychange", listen);
  listen();
}
