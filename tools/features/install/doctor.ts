import { existsSync } from "node:fs";
import { join } from "node:path";
import { listSessions } from "../../core/archive/session.ts";
import { verifySessions } from "../../core/archive/verify.ts";
import { BUNDLES, KIT } from "../../core/protocol/layout.ts";
import type { Client } from "../../core/protocol/names.ts";
import { explain } from "../../platform/errors.ts";
import { gitList } from "../../platform/git.ts";
import { type Project, privatePath } from "../../platform/project.ts";
import { listSome, plural } from "../../platform/text.ts";
import { bundleItems, damagedBundles, FROM_PACKAGE } from "./bundles.ts";
import { check } from "./check.ts";
import type { DoctorCheck } from "./client.ts";
import { installerOf } from "./clients.ts";
import { digest } from "./content.ts";
import { hookScript } from "./git-hook.ts";
import { gitHookChecks } from "./git-hook-checks.ts";
import { gitCheck } from "./git-requirements.ts";
import { planKit } from "./kit-plan.ts";
import { isShared, MANIFEST, type Manifest, manifestPath, readManifest } from "./manifest.ts";
import { personalAgentsCheck } from "./own-agents.ts";
import type { FilePlan } from "./plan.ts";
import type { Site } from "./site.ts";

/** Tests what would otherwise fail in silence. One check that breaks does not hide the others. */
export async function diagnose(site: Site): Promise<DoctorCheck[]> {
  const installed = "the kit is installed";
  return guarded(installed, async () => {
    const manifest = readManifest(site);
    if (!manifest)
      return [check(installed, `${manifestPath(site)} does not exist.`, `Run "${initOf(site)}".`)];
    const { project, root } = site;
    const git = project ? [await gitCheck(root)] : [];
    if (git[0]?.problem) return git;

    const groups = await Promise.all([
      [
        check(
          installed,
          manifest.unfinished && "The last init was interrupted.",
          "Run the same init command again.",
        ),
      ],
      git,
      guarded("the bundles match", () => bundleChecks(site, manifest)),
      guarded("the kit's files are in place", () => fileChecks(site, manifest)),
      ...manifest.clients.map((client) => clientChecks(site, client)),
      project
        ? guarded("personal agents can be read", async () => [
            await personalAgentsCheck(site, manifest),
          ])
        : [],
      project
        ? guarded("git runs the commit check", () =>
            gitHookChecks(project, hookScript(root, manifest)),
          )
        : [],
      project ? guarded("the kit is committed", () => commitChecks(root, manifest)) : [],
      project ? guarded("the archive verifies", () => archiveChecks(project)) : [],
    ]);
    return groups.flat();
  });
}

async function guarded(
  name: string,
  checks: () => DoctorCheck[] | Promise<DoctorCheck[]>,
): Promise<DoctorCheck[]> {
  try {
    return await checks();
  } catch (error) {
    return [check(name, explain(error), "Repair that, then run doctor again.")];
  }
}

function initOf({ scope }: Site): string {
  return `four-powers init${scope === "user" ? " --user" : ""}`;
}

function bundleChecks(site: Site, manifest: Manifest): DoctorCheck[] {
  const name = "the bundles match";
  const damaged = damagedBundles(join(site.root, site.bundles), manifest);
  if (damaged.length > 0)
    return [
      check(name, `Missing or changed in ${site.bundles}/: ${listSome(damaged)}.`, FROM_PACKAGE),
    ];

  const problem =
    !isThisBuild(site, manifest) &&
    `They are version ${manifest.version}, from another build than this ${KIT_VERSION}.`;
  return [check(name, problem, "To upgrade, run init from the newer one.", true)];
}

function isThisBuild(site: Site, { files }: Manifest): boolean {
  return bundleItems(site).every(({ path, content }) =>
    files[path]?.digests?.includes(digest(content)),
  );
}

/** Whatever `init` would change is a fault, apart from prompts that are only from another version. */
async function fileChecks(site: Site, manifest: Manifest): Promise<DoctorCheck[]> {
  const { plans } = await planKit(site, manifest.clients, [], manifest);
  const own = plans.filter(({ path }) => !path.startsWith(`${site.bundles}/`));
  const due = own.filter(({ before, after }) => before !== after);
  const list = (found: FilePlan[], words: string): string | false =>
    found.length > 0 && `${words}: ${listSome(found.map(({ path }) => path))}.`;
  const missing = due.filter(({ before }) => before === undefined);
  const edited = own.filter(({ kept }) => kept);
  const behind = edited.filter(({ kept }) => kept?.why === "conflict");

  return [
    check(
      "the kit's files are in place",
      list(missing, "Missing") || list(due, "Out of date, or without the kit's part"),
      `Run "${site.init}".`,
      missing.length === 0 && manifest.version !== KIT_VERSION,
    ),
    check(
      "the prompts and hooks are the kit's own",
      list(behind, "Not upgraded, since your edits conflict with the kit's changes") ||
        list(edited, "Your text stands in for the kit's"),
      `"${site.init} --dry-run" shows the difference. Edits that you meant can stay.`,
      true,
    ),
  ];
}

async function clientChecks(site: Site, client: Client): Promise<DoctorCheck[]> {
  const installer = await installerOf(site, client);
  const checks = await guarded("its files can be read", () => installer.checks(site));
  const heard = site.project && privatePath(site.project, "heard", client);
  if (heard) {
    const fix = `Start ${installer.title} in ${site.root}, then run doctor again.`;
    checks.push(
      check(
        "the hooks have run",
        !existsSync(heard) && "None has run in this clone yet.",
        fix,
        true,
      ),
    );
  }

  return checks.map((each) => ({ ...each, name: `${installer.title}: ${each.name}` }));
}

async function commitChecks(root: string, { files }: Manifest): Promise<DoctorCheck[]> {
  const paths = [...Object.keys(files).filter(isShared), `${BUNDLES}/${MANIFEST}`];
  const tracked = new Set(
    await gitList(root, ["--literal-pathspecs", "ls-files", "-z", "--", ...paths]),
  );
  const absent = paths.filter((path) => !tracked.has(path));
  const problem = absent.length > 0 && `Git does not track ${listSome(absent, 3)}.`;

  return [
    check(
      "the kit is in git",
      problem,
      "Commit them, or teammates and agents in worktrees will lack them.",
      true,
    ),
  ];
}

function archiveChecks(project: Project): DoctorCheck[] {
  const { problems } = verifySessions(listSessions(project));
  const [first] = problems;
  const problem =
    first &&
    `${plural(problems.length, "problem")}. In ${first.session}, entry ${first.seq} ${first.problem}.`;

  return [
    check("the archive verifies", problem, `${first?.remedy} "${KIT} verify" lists them all.`),
  ];
}
