// What is typed in a form that posts is kept in this browser until it is sent or discarded.
// A form's `data-draft` names its draft. Without one, the page and the form's address do.
const PREFIX = "draft:";
const BOXES = "form[data-send] :is(textarea, input[type=text], input:not([type]))";
const unkept = new Set(); // boxes whose text is not stored

// `/secret` anywhere and however mistyped, an address that ends a sign-in, or a sign-in link's key.
const SECRET = /[/／\\] ?s[ecr]{3,5}t|[?&]code=|rtnk[0-9a-f]/i;
// Forms that have sent such a text. The value may follow before the server has said that it waits.
const sentSecret = new WeakSet();

const mayBeSecret = (box) =>
  SECRET.test(box.value) ||
  sentSecret.has(box.form) ||
  (box.form.id === "composer" && document.querySelector("[data-awaits-secret]"));

const address = (form) => form.getAttribute("action");
const keyOf = (box, name = box.form.dataset.draft) =>
  `${PREFIX}${name ?? `${location.pathname} ${address(box.form)} ${box.form.id}`} ${box.name}`;

function read(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

// Return whether it worked: storage may be full, or turned off.
function write(key, draft) {
  try {
    localStorage.removeItem(key);
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    return true;
  } catch {
    return !draft;
  }
}

function keep(box) {
  const isChanged = box.value !== box.defaultValue, isSecret = isChanged && mayBeSecret(box);
  const worked = write(keyOf(box), isChanged && !isSecret && { text: box.value, address: address(box.form) });
  if (worked && !isSecret) unkept.delete(box);
  else unkept.add(box);
}

export function noteSent(form, text) {
  if (SECRET.test(text ?? "")) sentSecret.add(form);
}

// Remove the drafts that have turned out to be secret, because another tab sent `/secret`.
export function dropSecrets() {
  for (const box of document.querySelectorAll(BOXES)) {
    if (box.value !== box.defaultValue && mayBeSecret(box)) keep(box);
  }
}

export function forget(form) {
  for (const box of form.querySelectorAll(BOXES)) {
    write(keyOf(box), null);
    unkept.delete(box);
  }
}

// Add a box's text to another draft. Return whether it is safe there.
export function move(box, name) {
  const key = keyOf(box, name);
  const shown = [...document.querySelectorAll(BOXES)].find((other) => keyOf(other) === key);
  const text = [shown ? shown.value : read(key)?.text, box.value].filter(Boolean).join("\n");
  if (shown) {
    shown.value = text;
    shown.dispatchEvent(new Event("input", { bubbles: true }));
  } else if (SECRET.test(text) || !write(key, { text })) return false;
  forget(box.form);
  return true;
}

// An editor's address names the version that it edits. A draft goes back to the version that it
// was made from, so that saving it cannot silently write over what has changed since.
async function returnsToItsVersion(form, draft) {
  if (!("editor" in form.dataset) || draft.address === address(form)) return false;
  const response = await fetch(draft.address).catch(() => null);
  if (response?.ok) location.replace(draft.address);
  return response?.ok;
}

async function restore(box) {
  const draft = read(keyOf(box));
  if (!draft || box.value !== box.defaultValue || (await returnsToItsVersion(box.form, draft))) return;
  box.value = draft.text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

export function start() {
  document.addEventListener("input", ({ target }) => target.matches(BOXES) && keep(target));
  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-discard]")) forget(document.getElementById(target.dataset.discard));
  });
  document.addEventListener("submit", ({ target }) => address(target) === "/leave" && localStorage.clear());
  addEventListener("beforeunload", (event) => {
    const hasFile = [...document.querySelectorAll("input[type=file]")].some((input) => input.value);
    if (hasFile || unkept.size) event.preventDefault(); // the browser then asks before leaving
  });
  for (const note of document.querySelectorAll("[data-if-draft]")) {
    note.hidden = !read(`${PREFIX}${note.dataset.ifDraft} text`);
  }
  document.querySelectorAll(BOXES).forEach(restore);
}
