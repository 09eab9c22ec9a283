import { textOf, unpack } from "./records.ts";
import { highlight, type Query, queryOf, snippet } from "./search.ts";

/** How many records a list shows before its button is pressed. */
const BATCH = 50;
const TYPING_MS = 120;

const input = document.getElementById("search") as HTMLInputElement;
const found = document.getElementById("found") as HTMLElement;
const lists = [...document.querySelectorAll<HTMLElement>(".records")].map((element) => {
  const records = [...element.children] as HTMLDetailsElement[];
  const list = { element, records, matches: records, limit: BATCH, button: document.createElement("button") };
  list.button.addEventListener("click", () => {
    const next = list.matches[list.limit];
    list.limit *= 4;
    show();
    next?.querySelector("summary")?.focus();
  });
  element.after(list.button);
  return list;
});
let query: Query | undefined;
let timer = 0;

input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_MS);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  input.focus();
  input.select();
});
// A link to the place that the address already names causes no change of the hash, so clicks are followed too.
document.addEventListener("click", ({ target }) => reveal((target as Element).closest("a")?.hash));
window.addEventListener("hashchange", () => reveal(location.hash));
document.addEventListener("toggle", ({ target }) => onOpen(target as Element), true);
input.hidden = false;
document.body.classList.add("ready");
show();
reveal(location.hash);

/** Keeps the records that hold every word. */
function search(): void {
  query = queryOf(input.value);
  for (const list of lists) {
    list.matches = list.records.filter((record) => query?.words.every((word) => word.test(textOf(record))) ?? true);
    list.limit = BATCH;
  }
  const count = lists.reduce((total, { matches }) => total + matches.length, 0);
  found.textContent = query ? `${count || "No"} ${count === 1 ? "match" : "matches"} for ${input.value.trim()}` : "";
  document.body.classList.toggle("searching", query !== undefined);
  show();
  for (const record of document.querySelectorAll<HTMLDetailsElement>(".record[open]")) onOpen(record);
  if (query) found.scrollIntoView();
}

function show(): void {
  for (const old of document.querySelectorAll(".snippet")) old.remove();
  for (const { element, records, matches, limit, button } of lists) {
    const shown = new Set(matches.slice(0, limit));
    for (const record of records) record.hidden = !shown.has(record);
    if (query) for (const record of shown) record.firstElementChild?.append(snippet(record, query));
    element.parentElement?.classList.toggle("matched", matches.length > 0);
    button.hidden = matches.length <= limit;
    button.textContent = `Show more (${matches.length - limit} left)`;
  }
  highlight(query);
}

/** Builds a record when it is opened. If the search found it, the texts in it that match open too. */
function onOpen(record: Element): void {
  if (!record.matches(".record[open]")) return;
  unpack(record);
  if (!query) return;
  for (const text of record.querySelectorAll(".step > pre"))
    if (text.textContent?.match(query.any)) (text.parentElement as HTMLDetailsElement).open = true;
  highlight(query);
}

/** Goes to what a link names, even if a search or the length of its list has hidden it. Task IDs ignore case. */
function reveal(hash = ""): void {
  // Unlike decodeURIComponent, this bears a stray "%".
  const name = new URLSearchParams(`id=${hash.slice(1)}`).get("id") ?? "";
  const target = document.getElementById(name.replace(/(?<=^task-).*/, (id) => id.toUpperCase()));
  if (!target) return;
  if (query) {
    input.value = "";
    search();
  }
  if (target instanceof HTMLDetailsElement) {
    target.hidden = false;
    target.open = true;
    unpack(target);
    target.querySelector("summary")?.focus();
  }
  target.scrollIntoView();
}
