export interface ShellResult {
  failed: boolean;
  /** Standard output and standard error together. */
  all: string;
  stdout: string;
}

interface ShellOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/** Runs a command line in the shell that git runs hooks in, at the top of the worktree. Windows has no other `sh`. */
export async function runInGitShell(
  line: string,
  args: string[],
  options: ShellOptions,
): Promise<ShellResult> {
  const { execa } = await import("execa");
  const alias = ["-c", "alias.four-powers-shell=!sh -c", "four-powers-shell"];

  const settings = { input: "", ...options, all: true, reject: false, timeout: 30_000 } as const;
  const { failed, all, stdout, shortMessage } = await execa(
    "git",
    [...alias, line, "sh", ...args],
    settings,
  );
  return { failed, stdout: stdout ?? "", all: all || shortMessage || "" };
}
