import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { BUNDLES } from "../../core/protocol/layout.ts";
import { UsageError } from "../../platform/errors.ts";
import { ifPresent, isInside } from "../../platform/files.ts";
import { findProject, findRepository, type Project, privatePath } from "../../platform/project.ts";
import type { Installers, InstallTarget } from "./client.ts";
import { destination } from "./content.ts";

const USER_BUNDLES = ".four-powers";

/** Where the kit is installed: in a project, or for a user. */
export interface Site extends InstallTarget {
  project?: Required<Project>;
  /** Where the settings are read. */
  settings: Project;
  lock: string;
  backups: string;
  /** The command that installs here, run from the installed bundles. */
  init: string;
  installers: Installers;
}

export function findSite(installers: Installers, dir: string | undefined, user = false): Site {
  if (user && dir)
    throw new UsageError("--user is for all of your projects. Leave out the folder, or --user.");
  return { ...(user ? userSite() : projectSite(resolve(dir ?? defaultFolder()))), installers };
}

/** Inside the command's own project that project is meant, even in a submodule. Elsewhere, the one that is there. */
function defaultFolder(): string {
  const { root } = findProject();
  return isInside(root, process.cwd()) ? root : process.cwd();
}

function userSite(): Omit<Site, "installers"> {
  const root = homedir();
  const folder = join(root, USER_BUNDLES);
  return {
    scope: "user",
    root,
    bundles: USER_BUNDLES,
    settings: { root: folder, home: folder },
    lock: folder,
    backups: join(folder, "replaced"),
    init: `node ~/${USER_BUNDLES}/four-powers.cjs init --user`,
  };
}

function projectSite(dir: string): Omit<Site, "installers"> {
  if (!ifPresent(() => statSync(dir).isDirectory()))
    throw new UsageError(`${dir} is not a folder. Name the folder of your project.`);

  const project = findRepository(dir);
  // The clients' project settings would there be the user's own, and our hooks would run in every project.
  if (project.root === destination(homedir()))
    throw new UsageError(
      `The repository round ${dir} is your home folder. Run "git init" in the project, or use --user.`,
    );
  return {
    scope: "project",
    root: project.root,
    bundles: BUNDLES,
    project,
    settings: project,
    lock: join(project.gitDir, "four-powers-install"),
    backups: `${privatePath(project, "replaced")}`,
    init: `node ${BUNDLES}/four-powers.cjs init`,
  };
}
