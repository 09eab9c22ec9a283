/** The version in package.json. */
declare const KIT_VERSION: string;

declare module "four-powers:kit" {
  /** The text of each shipped prompt and hook, by its path in this repository. */
  export const files: Record<string, string>;
}

declare module "four-powers:page" {
  /** What the report page holds of tools/features/report/browser, bundled. */
  export const script: string;
  export const style: string;
}

/** Changes with the source of the fold, so that no other build's checkpoint is believed. */
declare const FOLD_DIGEST: string;
