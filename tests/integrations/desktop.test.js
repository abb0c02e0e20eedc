// The bundle for Claude Desktop, unpacked and started by its maker's library.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { scratch } from "../e2e/product.js";
import { built, installed } from "../js/rig/paths.js";

test("the bundle is valid, and its server stores in the personal scope", async (t) => {
  const { path, env, json, run } = scratch(t);
  const mcpb = (...words) => execFileSync(process.execPath, [installed("integrations", "@anthropic-ai/mcpb/dist/cli/cli.js"), ...words]);
  mcpb("unpack", built("dist/memorandum.mcpb"), path("bundle"));
  assert.match(String(mcpb("validate", path("bundle/manifest.json"))), /validation passes/);
  const manifest = JSON.parse(readFileSync(path("bundle/manifest.json")));
  assert.equal(run("--version").trim(), `memorandum ${manifest.version}`);

  const { getMcpConfigForManifest } = await import(installed("integrations", "@anthropic-ai/mcpb/dist/index.js"));
  const place = { extensionPath: path("bundle"), systemDirs: {}, userConfig: {}, pathSeparator: "/" };
  const { command, args } = await getMcpConfigForManifest({ manifest, ...place });
  const client = new Client({ name: "desktop", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env }));
  try {
    await client.callTool({ name: "memory_store", arguments: { text: "I never eat meat" } });
  } finally {
    await client.close();
  }
  assert.equal(json("recall", "dietary restrictions").results[0].scope, "personal");
});
