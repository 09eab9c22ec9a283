import { explain } from "../../platform/errors.ts";
import { git } from "../../platform/git.ts";
import { check } from "./check.ts";
import type { DoctorCheck } from "./client.ts";

/** The first release that has `ls-files --deduplicate`. */
const OLDEST_GIT = "2.31";

/** Whether git is new enough, and works in this repository for this user. */
export async function gitCheck(root: string): Promise<DoctorCheck> {
  const name = `git is ${OLDEST_GIT} or later, and can read the repository`;
  const upgrade = `Put git ${OLDEST_GIT} or later first on PATH. A cluster often has one as a module.`;

  // Git refuses a checkout that another user owns until it is listed under safe.directory, and says how to do that.
  const [said, refusal] = await Promise.all([
    git(root, ["--version"]).catch(() => ""),
    git(root, ["rev-parse", "--git-dir"]).then(() => undefined, explain),
  ]);

  const version = /\d+\.\d+(\.\d+)?/.exec(said)?.[0];
  if (!version) return check(name, "git is not on PATH.", upgrade);
  if (version.localeCompare(OLDEST_GIT, "en", { numeric: true }) < 0)
    return check(name, `This is git ${version}, which is too old for the kit.`, upgrade);

  return check(name, refusal, "Do as git says, then try again.");
}
