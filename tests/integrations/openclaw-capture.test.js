// Which runs the OpenClaw plugin captures. One command cannot start most of them, so the test calls the hook itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { open } from "../../host/js/src/node/open.js";
import { texts } from "../e2e/evidence.js";
import { built, installed, scratch } from "../js/rig/paths.js";

test("only a user's run that succeeded, and is not incognito, is captured", async (t) => {
  const folder = scratch();
  execFileSync("tar", ["-xf", built("dist/memorandum-openclaw.tgz"), "-C", folder]);
  symlinkSync(installed("integrations", "openclaw"), join(folder, "package/node_modules/openclaw"));
  const { default: plugin } = await import(join(folder, "package/src/index.js"));
  const hooks = {};
  plugin.register({
    pluginConfig: { capture: true },
    runtime: { state: { resolveStateDir: () => folder } },
    registerTool() {},
    registerService: ({ stop }) => t.after(stop),
    on: (name, hook) => (hooks[name] = hook),
  });

  const usual = { success: true, trigger: "user", sessionKey: "agent:main:main" };
  const runs = {
    "An ordinary run": {},
    "A failed run": { success: false },
    "A heartbeat": { trigger: "heartbeat" },
    "A scheduled run": { trigger: "cron" },
    "An incognito run": { sessionKey: "agent:main:dashboard:incognito-1" },
  };
  for (const [content, difference] of Object.entries(runs)) {
    const { success, ...run } = { ...usual, ...difference };
    await hooks.agent_end({ success, messages: [{ role: "user", content }] }, run);
  }
  const store = await open({ folder: join(folder, "memorandum/main") });
  t.after(() => store.close());
  assert.deepEqual(texts((await store.recent({ kind: "conversations" })).results), ["An ordinary run"]);
});
