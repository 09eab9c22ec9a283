import { join } from "node:path";
import { execa } from "execa";
import { UsageError } from "../../../platform/errors.ts";
import { git, gitAnswer, gitList } from "../../../platform/git.ts";
import { oneLine } from "../../../platform/text.ts";
import { needsApproval, type SeatAccess } from "../seats/access.ts";
import type { CitableSource } from "../seats/sources.ts";
import {
  type Gathered,
  isLeftOut,
  listedFiles,
  type Material,
  refuseTooLarge,
  textMaterial,
} from "./material.ts";

/** The user's git settings must not change the form of the diff, or run a program over it. */
const DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--unified=25",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];
const PLAIN = ["-c", "diff.suppressBlankEmpty=false"];

/** The change that `A..B` or one commit stands for, or undefined if git knows no such thing. */
export async function gitChange(access: SeatAccess, word: string): Promise<Gathered | undefined> {
  const { root } = access;
  const ends = word.split(/\.{2,3}/).map((end) => end || "HEAD");
  const known = (end: string) =>
    gitAnswer(root, ["rev-parse", "--verify", "--end-of-options", `${end}^{commit}`]);
  const commits = await Promise.all(ends.map(known));
  if (ends.length > 2 || commits.includes(undefined)) return undefined;

  // Three dots leave out what the base has gained since, as a pull request does.
  const asked = ends.length === 2 ? ["diff"] : ["show", "--format=", "--first-parent"];
  return parseDiff(
    access,
    await git(root, [...PLAIN, ...asked, ...DIFF, commits.join("..."), "--"]),
  );
}

export async function uncommitted(access: SeatAccess): Promise<Gathered> {
  const { root } = access;
  const changed = parseDiff(access, await git(root, [...PLAIN, "diff", ...DIFF, "HEAD", "--"]));
  const added = listedFiles(
    access,
    root,
    await gitList(root, ["ls-files", "-z", "--others", "--exclude-standard"]),
  );
  return {
    materials: [...changed.materials, ...added.materials],
    leftOut: [...changed.leftOut, ...added.leftOut],
  };
}

export async function pullRequest(
  access: SeatAccess,
  which: string,
): Promise<Gathered & { title: string }> {
  // gh would send the address to whatever host it names.
  if (access.preApproved && !/^(\d+$|https:\/\/github\.com\/)/i.test(which))
    throw needsApproval(`Fetching ${which}`);

  const gh = async (...args: string[]): Promise<string> => {
    const { failed, code, stdout, stderr } = await execa("gh", ["pr", ...args], {
      cwd: access.root,
      stdin: "ignore",
      reject: false,
      timeout: 60_000,
    });
    if (!failed) return stdout;
    const cause =
      code === "ENOENT"
        ? "gh is not on PATH"
        : oneLine(stderr, 300).replace(/\.$/, "") || "gh gave no answer";
    throw new UsageError(
      `Pull request ${which} could not be fetched: ${cause}. Set up gh, or check the branch out and name a range such as main..HEAD.`,
    );
  };

  const [view, diff] = await Promise.all([
    gh("view", which, "--json", "title,body"),
    gh("diff", which, "--color", "never"),
  ]);

  const { title, body }: { title: string; body: string } = JSON.parse(view);
  const { materials, leftOut } = parseDiff(access, diff);
  return {
    title,
    leftOut,
    materials: [textMaterial("pull-request", `${title}\n\n${body}`), ...materials],
  };
}

function parseDiff(access: SeatAccess, diff: string): Gathered {
  const isWithheld = (path: string): boolean =>
    isLeftOut(path) || access.isDenied(join(access.root, path));
  const files = diff.split(/(?:^|\n)diff --git /).slice(1);
  refuseTooLarge(files.length, diff.length);

  const gathered: Gathered = { materials: [], leftOut: [] };
  for (const file of files) {
    const [header = "", ...hunks] = file.split(/\n(?=@@ )/);
    const paths = /^(?:--- "?a\/|\+\+\+ "?b\/|rename (?:from|to) "?)(.*?)"?\t?$/gm;
    const names = [...header.matchAll(paths)].map((match) => unescapePath(match[1]));
    const name = names.at(-1) ?? unescapePath(/ "?b\/(.*?)"?$/m.exec(header)?.[1]);
    if ([name, ...names].some(isWithheld)) gathered.leftOut.push(name);
    else gathered.materials.push(changeMaterial(name, header, hunks));
  }

  return gathered;
}

/** A diff spells the bytes of a name outside ASCII in octal. */
function unescapePath(path = ""): string {
  const decode = (run: string): string =>
    Buffer.from(
      run
        .split("\\")
        .slice(1)
        .map((digits) => Number.parseInt(digits, 8)),
    ).toString();
  return path.replace(/(?:\\[0-7]{3})+|\\(["\\])/g, (run, escaped) => escaped ?? decode(run));
}

/** Lines carry their numbers after the change. A quotation may come from either side of it. */
function changeMaterial(name: string, header: string, hunks: string[]): Material {
  const after: Required<CitableSource> = { name, text: "", numbers: [] };
  const before: Required<CitableSource> = { name, text: "", numbers: [] };
  const shown = header.split("\n").filter((line) => /^(new|old|deleted|rename|Binary) /.test(line));

  for (const hunk of hunks) {
    const [range = "", ...lines] = hunk.split(/\r?\n/);
    let number = Number(/\+(\d+)/.exec(range)?.[1]);
    shown.push(range);
    for (const line of lines.filter((each) => /^[-+ ]/.test(each))) {
      for (const side of { "+": [after], "-": [before] }[line.charAt(0)] ?? [before, after]) {
        side.text += `${line.slice(1)}\n`;
        side.numbers.push(number);
      }
      shown.push(`${line[0] === "-" ? "" : number++}\t${line}`);
    }
  }

  return { name, content: shown.join("\n"), numbered: true, sources: [after, before] };
}
