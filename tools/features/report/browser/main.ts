import { elementAt, open, opened, unpack } from "./cards.ts";
import { selection, show } from "./lists.ts";
import { addressIn, currentAddress, input, restore, reveal, save, search, visit } from "./place.ts";
import { queryOf } from "./query.ts";
import { highlight, landOnMatch } from "./search.ts";

const TYPING_MS = 120;

let typing = 0;

input.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(searchNow, TYPING_MS);
});
document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
document.addEventListener("scrollend", () => save());
// The browser's own search, for one, opens a card without a click.
document.addEventListener("toggle", ({ target }) => unpackIfOpen(target as Element), true);
window.addEventListener("load", followAddress);
window.addEventListener("popstate", ({ state }) => (state ? restore(state) : followAddress()));

history.scrollRestoration = "manual";
input.hidden = false;
for (const button of document.querySelectorAll("button")) button.disabled = false;
document.body.classList.add("ready");
show();

function followAddress(): void {
  history.replaceState(null, "");
  reveal(currentAddress());
  save();
}

function searchNow(): void {
  clearTimeout(typing);
  search(input.value.trim());
}

function onKey(event: KeyboardEvent): void {
  const isTyping = event.target === input;
  if (event.ctrlKey || event.metaKey || event.isComposing) return;

  if (event.key === "/" && !isTyping) {
    event.preventDefault();
    input.focus({ preventScroll: true });
    input.select();
  } else if (event.key === "Escape") {
    input.value = "";
    searchNow();
  } else if (event.key === "Enter" && isTyping) {
    event.preventDefault();
    searchNow();
    const best = document.querySelector<HTMLDetailsElement>("#results .card");
    best?.querySelector("summary")?.focus({ preventScroll: true });
    if (best) openFold(best);
  }
}

function onClick(event: MouseEvent): void {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;

  const control = (event.target as Element).closest(
    "a, #states button, .card > summary, .step > summary",
  );
  if (!control) return;
  event.preventDefault();

  if (control instanceof HTMLButtonElement) filter(control.value);
  else if (control instanceof HTMLAnchorElement) follow(control);
  else if (!endsSelection(event, control)) toggle(control.parentElement as HTMLDetailsElement);
}

/** A drag that selects a claim, to copy it, ends in a click too. */
function endsSelection({ detail }: MouseEvent, summary: Element): boolean {
  const selected = getSelection();
  return detail === 1 && selected?.type === "Range" && summary.contains(selected.anchorNode);
}

function toggle(fold: HTMLDetailsElement): void {
  if (fold.open) closeFold(fold);
  else openFold(fold);
}

/** A second press lifts the filter. */
function filter(state: string): void {
  selection.state = state === selection.state ? "" : state;
  show();

  const named = elementAt(currentAddress());
  save(named && !named.closest("[hidden]") ? currentAddress() : lastOpenCard());
}

function follow(link: HTMLAnchorElement): void {
  const address = addressIn(link.hash);
  const fold = link.closest("summary")?.parentElement;

  if (fold?.id === address) openFold(fold as HTMLDetailsElement);
  else visit(address, () => reveal(address));
}

function openFold(fold: HTMLDetailsElement): void {
  visit(fold.id, () => {
    const query = queryOf(selection.query);
    open(fold);
    if (query && fold.matches(".card")) landOnMatch(fold, query);
    highlight(query);
  });
}

/** The address moves on to something that is still open. */
function closeFold(fold: HTMLDetailsElement): void {
  fold.open = false;

  const address = currentAddress();
  const wasNamed = address === fold.id || address.startsWith(`${fold.id}/`);
  save(wasNamed ? (fold.parentElement?.closest(".card")?.id ?? lastOpenCard()) : address);
}

function lastOpenCard(): string {
  return opened().findLast((fold) => fold.matches(".card:not([hidden])"))?.id ?? "";
}

function unpackIfOpen(element: Element): void {
  if (element.matches(".card[open]")) unpack(element);
}
