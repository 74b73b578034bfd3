import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  outputDir: join(tmpdir(), "triode-playwright"),
  reporter: "list",
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    { name: "bench", testMatch: "bench.ts" },
  ],
  use: {
    viewport: { width: 1366, height: 768 },
    launchOptions: {
      executablePath: execFileSync("which", ["chromium"]).toString().trim(),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
