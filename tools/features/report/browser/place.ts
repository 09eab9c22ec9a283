import { elementAt, open, opened } from "./cards.ts";
import { type CardSelection, selection, show } from "./lists.ts";

/** Where the reader is. Each entry of the browser's history holds one. */
export interface Place extends CardSelection {
  address: string;
  open: string[];
  scroll: number;
  /** In a search: where the reader was when it began. */
  origin?: Place;
}

export const input = document.getElementById("search") as HTMLInputElement;

let origin: Place | undefined;

/** Makes a change that Back undoes, and gives it an address. */
export function visit(address: string, change: () => void): void {
  save();
  change();

  const isSameEntry = address === currentAddress() && history.state?.query === selection.query;
  history[isSameEntry ? "replaceState" : "pushState"]({ ...here(), address }, "", urlOf(address));
}

/** Notes the place in the current entry. A search gets an entry of its own only once a result is opened. */
export function save(address = currentAddress()): void {
  const isOurs = !history.state || history.state.query === selection.query;
  if (isOurs) history.replaceState({ ...here(), address }, "", urlOf(address));
}

export function restore(place: Place): void {
  const { query, state, limits } = place;
  Object.assign(selection, { query, state, limits: { ...limits } });
  input.value = query;
  origin = place.origin;

  for (const fold of opened()) fold.open = false;
  for (const address of place.open) elementAt(address)?.setAttribute("open", "");
  show();
  scrollTo(0, place.scroll);
}

/** Shows the results for what is typed. With nothing typed, the reader is back where the search began. */
export function search(query: string): void {
  if (query === selection.query) return;
  if (query) showResults(query);
  else endSearch();
}

/** Goes to what an address names, even if a search, the filter or the length of its list has hidden it. */
export function reveal(address: string): void {
  const target = elementAt(address);
  if (!target) return;

  const card = target.closest<HTMLElement>(".card");
  if ((selection.query || selection.state) && (!card || card.hidden)) {
    restore({ ...(origin ?? here()), state: "" });
  }

  open(target);
  target.scrollIntoView();
  target.querySelector<HTMLElement>(":scope > summary")?.focus({ preventScroll: true });
}

export function currentAddress(): string {
  return addressIn(location.hash);
}

export function addressIn(hash: string): string {
  // Unlike decodeURIComponent, this bears a stray "%".
  return (
    new URLSearchParams(`id=${hash.slice(1).replace(/[&+]/g, encodeURIComponent)}`).get("id") ?? ""
  );
}

function showResults(query: string): void {
  if (!selection.query) {
    save();
    origin = here();
  }
  Object.assign(selection, { query, limits: {} });

  for (const fold of opened()) fold.open = false;
  show();
  scrollTo(0, 0);
}

function endSearch(): void {
  const place = origin as Place;
  if (history.state?.query) visit(place.address, () => restore(place));
  else restore(place);
}

function here(): Place {
  const open = opened().map(({ id }) => id);
  return {
    ...structuredClone(selection),
    address: currentAddress(),
    open,
    scroll: scrollY,
    origin,
  };
}

function urlOf(address: string): string {
  return `${location.href.split("#")[0]}${address && `#${address}`}`;
}
