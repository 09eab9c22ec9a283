import { createHash } from "node:crypto";
import { CLOSED_STATES } from "../../../core/protocol/names.ts";
import { plural } from "../../../platform/text.ts";
import { localTime } from "../calendar.ts";
import { sum } from "../lists.ts";
import { period } from "../wording.ts";
import { type Content, Html, html } from "./html.ts";
import { TONES } from "./marks.ts";
import { OPEN_STATES, type PageContent, sectionsOf } from "./sections.ts";

/** Marks a file as one of these pages, which the next may replace. */
export const GENERATOR = html`<meta name="generator" content="Four Powers">`;

/** The whole page. All of it can be read without its script, which adds the search and the filter. */
export async function renderPage(page: PageContent): Promise<string> {
  const { script, style } = await import("four-powers:page");
  const sections = sectionsOf(page);

  // Should archived text ever get past the escaping, the browser would still run none of it and fetch nothing.
  const digest = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;

  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${GENERATOR}
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${page.name}: Four Powers report</title>
<style>${new Html(style)}</style>
</head>
<body>
${header(page)}
<nav aria-label="Sections"><div class="links">${sections.map(({ id, link }) => link && html`<a href="#${id}">${link}</a>`)}</div>
<input type="search" id="search" aria-label="Search every text" placeholder="Search every text" autocomplete="off" hidden></nav>
<main>
${stateButtons(page)}
<p id="held" class="notice" role="status" hidden></p>
<div id="results"><p id="found" role="status"></p><div class="cards"></div></div>
${sections.map(({ id, title, content }) => html`<section id="${id}"><h2>${title}</h2>${content}</section>\n`)}
</main>
${footer()}
<script>${new Html(script)}</script>
</body>
</html>
`.markup;
}

function header({
  name,
  options,
  statistics,
  tasks,
  verification: { entries, problems },
}: PageContent): Html {
  const facts = [
    plural(tasks.length, "task"),
    period(statistics),
    options && `only ${options}`,
  ].filter(Boolean);
  const title = html`<p class="kicker">Four Powers report</p><h1>${name}</h1><p class="about">${facts.join(" · ")}</p>`;

  const sound = entries > 0 ? ["good", "Archive verified"] : ["plain", "From committed records"];
  const [tone, verdict] =
    problems.length > 0 ? ["bad", `Archive damaged: ${plural(problems.length, "problem")}`] : sound;
  return html`<header><div>${title}</div><a class="pill ${tone}" href="#verify">${verdict}</a></header>`;
}

/** How many tasks are in each state. The script makes a filter of them. */
function stateButtons({ tasks }: PageContent): Content {
  const buttons = [...OPEN_STATES, ...CLOSED_STATES].flatMap((state) => {
    const count = sum(tasks, ({ view }) => view.state === state);
    const button = html`<button class="${TONES[state]}" value="${state}" disabled><b>${count}</b> ${state}</button>`;
    return count > 0 ? button : [];
  });

  const all = html`<button class="plain" value="" disabled>All</button>`;
  return (
    buttons.length > 0 &&
    html`<div id="states" role="group" aria-label="Filter by state">${all}${buttons}</div>`
  );
}

function footer(): Html {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return html`<footer><p>Written ${localTime(new Date().toISOString())} by Four Powers ${KIT_VERSION}. Times are in ${zone}. Common keys and tokens are masked, but no scan knows every secret.</p></footer>`;
}
