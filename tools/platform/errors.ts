/** Bad usage or input, found before anything changed. Commands exit 2. Every other error exits 1. */
export class UsageError extends Error {}

const REMEDIES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space and try again.",
  EDQUOT: "The disk quota is used up. Free some space and try again.",
  EROFS: "That folder is read-only. Run the command where it can write, outside any sandbox.",
  EACCES: "Check the permissions of that path and try again.",
  EPERM: "Check the permissions of that path, and whether a sandbox protects it.",
};

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** What a user is told about an error: the cause and the way out, never a stack. */
export function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  // A recursive mkdir on a read-only file system reports that the folder is missing.
  const readOnly =
    errorCode(error) === "ENOENT" && (error as NodeJS.ErrnoException).syscall === "mkdir";
  const remedy = REMEDIES[readOnly ? "EROFS" : (errorCode(error) ?? "")];
  return remedy ? `${message}. ${remedy}` : message;
}
