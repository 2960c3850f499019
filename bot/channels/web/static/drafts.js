// What is typed in a form that posts is kept in this browser until it is sent or discarded.
// A form's `data-draft` names its draft. Without one, the page and the form's address do.
const PREFIX = "draft:";
const BOXES = "form[data-send] :is(textarea, input[type=text], input:not([type]))";
const unkept = new Set(); // boxes whose text the browser would not store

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
  const wanted = box.value !== box.defaultValue && !/^\s*\/secret\b/i.test(box.value);
  if (write(keyOf(box), wanted && { text: box.value, address: address(box.form) })) unkept.delete(box);
  else unkept.add(box);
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
  } else if (!write(key, { text })) return false;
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
