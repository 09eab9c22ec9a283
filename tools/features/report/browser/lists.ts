import { cards } from "./cards.ts";
import { queryOf } from "./query.ts";
import { addSnippet, find, highlight } from "./search.ts";

/** How many cards a list shows before its button is pressed. */
const BATCH = 20;
const HOLDING_UP = ["escalated", "blocked"];
const MAX_NAMED = 10;

/** Which cards are on show. */
export interface CardSelection {
  query: string;
  /** A task's state, or "" for all cards. */
  state: string;
  /** How many cards each list shows, where that is more than at first. */
  limits: Record<string, number>;
}

export const selection: CardSelection = { query: "", state: "", limits: {} };

const results = document.querySelector("#results .cards") as HTMLElement;
const sections = [...document.querySelectorAll<HTMLElement>("section .cards")];
const homes = new Map(sections.map((list) => [list, [...list.children] as HTMLDetailsElement[]]));

/** Makes the page agree with `selection`. A search moves the cards that it shows into one list, the best first. */
export function show(): void {
  const query = queryOf(selection.query);
  const fits = ({ dataset }: HTMLElement): boolean =>
    !selection.state || dataset.kind === selection.state;
  const matches = (query ? find(query) : cards).filter(fits);

  for (const old of document.querySelectorAll(".snippet, .cards + button")) old.remove();
  if (results.childElementCount > 0) for (const [list, own] of homes) list.append(...own);
  for (const card of cards) card.hidden = true;

  if (query) {
    const shown = showFirst(results, matches);
    results.append(...shown);
    for (const card of shown) addSnippet(card, query);
  } else {
    for (const [list, own] of homes) showFirst(list, own.filter(fits));
  }

  document.body.classList.toggle("searching", query !== undefined);
  document.body.classList.toggle("filtering", selection.state !== "");
  for (const button of document.querySelectorAll<HTMLButtonElement>("#states button"))
    button.ariaPressed = String(button.value === selection.state);

  tellCount(matches.length, query?.typed);
  tellWhatIsHeldUp(new Set(matches));
  highlight(query);
}

/** An open card stays on show, wherever it is in its list. */
function showFirst(list: HTMLElement, matches: HTMLDetailsElement[]): HTMLDetailsElement[] {
  const section = list.parentElement as HTMLElement;
  const limit = selection.limits[section.id] ?? BATCH;
  const shown = matches.filter((card, i) => i < limit || card.open);

  for (const card of shown) card.hidden = false;
  section.classList.toggle("matched", matches.length > 0);
  if (shown.length === matches.length) return shown;

  const button = document.createElement("button");
  button.textContent = `Show more (${matches.length - shown.length} left)`;
  button.addEventListener("click", () => {
    selection.limits[section.id] = 4 * limit;
    show();
    matches[limit]?.querySelector("summary")?.focus();
  });
  list.after(button);
  return shown;
}

function tellCount(count: number, typed: string | undefined): void {
  const among = selection.state && ` among ${selection.state} tasks`;
  const text = `${count || "No"} ${count === 1 ? "match" : "matches"} for ${typed}${among}`;
  (document.getElementById("found") as HTMLElement).textContent = typed ? text : "";
}

/** Neither the filter nor a search may hide that something is blocked. */
function tellWhatIsHeldUp(matches: Set<Element>): void {
  const notice = document.getElementById("held") as HTMLElement;
  const unseen = cards.filter(
    (card) => HOLDING_UP.includes(card.dataset.kind ?? "") && !matches.has(card),
  );

  const named = unseen.slice(0, MAX_NAMED).flatMap((card, i) => {
    const link = card.querySelector(".name")?.cloneNode(true) ?? "";
    return [i > 0 ? ", " : "", link, ` is ${card.dataset.kind}`];
  });
  const rest = unseen.length > MAX_NAMED ? `, and so are ${unseen.length - MAX_NAMED} more.` : ".";

  notice.hidden = unseen.length === 0;
  notice.replaceChildren(...(notice.hidden ? [] : ["Not shown here: ", ...named, rest]));
}
