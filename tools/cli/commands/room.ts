import type { Command } from "commander";
import { DEFAULTS, METHODS, readGiven } from "../../features/discussions/room/config.ts";
import { isComplete, runRoom } from "../../features/discussions/room/room.ts";
import type { Turn } from "../../features/discussions/room/transcript.ts";
import type { PersonaRef } from "../../features/discussions/seats/personas.ts";
import { relativePath } from "../../platform/files.ts";
import { findProject } from "../../platform/project.ts";
import { continuation, createFrontend, seatFlags } from "../discussion.ts";
import { print, printJson, warn } from "../output.ts";
import { collect, examples } from "../program.ts";

interface RoomFlags {
  persona?: string[];
  preApproved?: boolean;
  brief?: boolean;
  json?: boolean;
  resume?: string | true;
}

export function define(command: Command): void {
  command
    .argument(
      "[goal...]",
      "the question, or one JSON object (also read from ROOM_CONFIG); with --resume, a correction",
    )
    .option("--method <name>", `${METHODS.join(", ")} (default: ${DEFAULTS.method})`)
    .option("--agents <count>", `how many speakers (default: ${DEFAULTS.agents})`)
    .option(
      "--max-turns <count>",
      `the most turns, openings included (default: ${DEFAULTS.maxTurns})`,
    )
    .option(
      "--threshold <0..1>",
      `how sure the check must be of a consensus (default: ${DEFAULTS.threshold})`,
    )
    .option(
      "--persona <who>",
      'a persona\'s name or file, or "Name: description"; may be repeated',
      collect,
    )
    .option(
      "--web",
      "let speakers search and fetch (default: only as far as your own settings allow that)",
    )
    .option("--no-web", "no web search or fetch, whatever your settings allow")
    .option("--brief", "show one line a turn")
    .option("--silent", "show only the synthesis");
  examples(
    seatFlags(command, `${DEFAULTS.budget}`),
    'four-powers room "Should we move our tooling to Bun?" --method parallel --persona security',
    'four-powers room --resume "We must still support Windows."',
  ).action(run);
}

async function run(
  words: string[],
  { persona, preApproved, brief, json, resume, ...flags }: RoomFlags,
): Promise<void> {
  // What follows --resume is a correction unless it could be an ID.
  const corrects = typeof resume === "string" && !/^[\w-]+$/.test(resume);
  const argument = [...(corrects ? [resume] : []), ...words].join(" ");
  const options = { ...flags, personas: persona?.map(personaRef) };
  const given = await readGiven(argument, options, resume ? undefined : process.env.ROOM_CONFIG);
  const frontend = createFrontend("room", preApproved, given.silent);
  const show = json ? warn : print;
  const onTurn = ({ speaker, position, text }: Turn, number: number): void => {
    if (given.silent) return;
    show(brief ? `${number}. ${speaker}: ${position}` : `### ${number}. ${speaker}\n\n${text}\n`);
  };

  const result = await runRoom(findProject(), given, corrects || resume, { ...frontend, onTurn });
  if (result.outcome === "failed") process.exitCode = 1;
  if (json) return printJson(result);

  const correct = `To correct it: ${frontend.command} --resume ${result.thread} "<correction>"`;
  const next = isComplete(result) ? correct : continuation(frontend, result);
  print(
    `${brief && !given.silent ? "\n" : ""}${result.synthesis}\n\nArchive: ${relativePath(process.cwd(), result.archive)}\n${next}`,
  );
}

function personaRef(text: string): PersonaRef {
  const [, name, description] = /^(?!expert:)([^:]+):\s+(\S.*)$/is.exec(text) ?? [];
  return name && description ? { name, description } : text;
}
