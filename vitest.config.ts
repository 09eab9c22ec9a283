import { defineConfig } from "vitest/config";

const common = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    globalSetup: "tests/support/setup.ts",
    maxWorkers: 2,
    projects: [
      { test: { ...common, name: "kit", include: ["tests/**/*.test.ts"], exclude: ["tests/clients/**"] } },
      { test: { ...common, name: "clients", include: ["tests/clients/*.test.ts"] } },
    ],
  },
});
