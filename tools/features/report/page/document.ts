import { createHash } from "node:crypto";
import { entryFolder, LOG_FOLDER } from "../../../core/archive/session.ts";
import type { Verification } from "../../../core/archive/verify.ts";
import type { Entry } from "../../../core/protocol/entry.ts";
import { plural } from "../../../platform/text.ts";
import { localTime } from "../calendar.ts";
import { isSeated } from "../digest.ts";
import type { Statistics } from "../statistics.ts";
import { period } from "../wording.ts";
import { type Content, Html, html } from "./html.ts";
import { models, tiles } from "./models.ts";
import { looseRecords, sittingRecords } from "./sittings.ts";
import { openNow, type ShownTask, taskRecords } from "./tasks.ts";
import type { Texts } from "./timeline.ts";

/** Marks a file as one of these pages, which the next may replace. */
export const GENERATOR = html`<meta name="generator" content="Four Powers">`;

export interface Report {
  name: string;
  /** The filter, as its options. */
  options: string;
  statistics: Statistics;
  tasks: ShownTask[];
  entries: Entry[];
  verification: Verification;
  texts: Texts;
}

type Section = [id: string, short: string, title: string, content: Content];

/** The whole page. All of it can be read without its script, which adds the search. */
export async function renderPage(report: Report): Promise<string> {
  const { script, style } = await import("four-powers:page");
  // Should archived text ever get past the escaping, the browser would still run none of it and fetch nothing.
  const digest = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; script-src 'sha256-${digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
  const shown = sections(report).filter(([, , , content]) => content);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${GENERATOR}
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${report.name}: Four Powers report</title>
<style>${new Html(style)}</style>
</head>
<body>
${header(report)}
<nav aria-label="Sections"><div class="links">${shown.map(([id, short]) => short && html`<a href="#${id}">${short}</a>`)}</div>
<input type="search" id="search" aria-label="Search every text" placeholder="Search every text" autocomplete="off" hidden></nav>
<main>
<p id="found" role="status"></p>
${tiles(report.statistics)}
${shown.map(([id, , title, content]) => html`<section id="${id}"><h2>${title}</h2>${content}</section>\n`)}
</main>
${footer()}
<script>${new Html(script)}</script>
</body>
</html>
`.markup;
}

function sections({ statistics, tasks, entries, verification, options, texts }: Report): Section[] {
  const told = new Set(tasks.flatMap(({ moments }) => moments.map(({ entry }) => entry)));
  const loose = entries.filter((entry) => !told.has(entry) && !isSeated(entry));
  const list = (records: Html[]): Content => records.length > 0 && html`<div class="records">${records}</div>`;
  const none = html`<p class="empty">${options ? `No task fits ${options}.` : "No tasks yet."}</p>`;
  return [
    ["open", "Open", "Open now", tasks.length > 0 && openNow(tasks)],
    ["models", "Models", "Models", tasks.length > 0 && models(statistics)],
    ["tasks", "Tasks", "Tasks", list(taskRecords(tasks, texts)) || none],
    ["debates", "Debates", "Debates and panels", list(sittingRecords(entries, texts))],
    ["other", "Other", "Outside any task", list(looseRecords(loose, texts))],
    ["verify", "", "Check of the archive", check(verification, options)],
  ];
}

function header({ name, options, statistics, entries, verification: { problems } }: Report): Html {
  const facts = [period(statistics), plural(entries.length, "entry", "entries"), options && `only ${options}`];
  const [tone, verdict] =
    problems.length === 0
      ? ["good", "Archive verified"]
      : ["bad", `Archive damaged: ${plural(problems.length, "problem")}`];
  return html`<header><div><p class="kicker">Four Powers report</p><h1>${name}</h1><p class="quiet">${facts.filter(Boolean).join(" · ")}</p></div><a class="pill ${tone}" href="#verify">${verdict}</a></header>`;
}

function check({ entries, problems, repairs }: Verification, options: string): Html {
  const where = options ? " in the sessions that this page draws on" : "";
  const found = problems.map(
    ({ session, seq, problem, remedy }) =>
      html`<p class="effect bad"><b>${session}/${LOG_FOLDER}/${entryFolder(seq)}</b> ${problem}. ${remedy}</p>`,
  );
  const meaning =
    problems.length > 0 ? "The figures and texts above may be wrong." : "None is edited, missing or out of order.";
  return html`<p>Checked ${plural(entries, "entry", "entries")}${where}: ${plural(problems.length, "problem")}. ${meaning}</p>${found}${repairs.map((repair) => html`<p class="hint">${repair}</p>`)}`;
}

function footer(): Html {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return html`<footer><p>Written ${localTime(new Date().toISOString())} by Four Powers ${KIT_VERSION}. Times are in ${zone}. Common keys and tokens are masked, but no scan knows every secret.</p></footer>`;
}
