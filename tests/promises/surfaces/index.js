// How to get the description of each promised surface from the product.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import { scratch } from "../../e2e/product.js";
import { serve } from "../../e2e/serving.js";
import { describeCommand, describeCommands, describeVariables } from "./command-line.js";
import { describePackage } from "./javascript.js";
import { describeOperations } from "./json-api.js";
import { describeTools } from "./mcp.js";
import { describeRoutes } from "./openapi.js";
import { describePython } from "./python.js";
import { describeDependent, describeWit } from "./wit.js";

const source = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** By the name of its snapshot. Each takes a test, or anything else with an `after`. */
export const SURFACES = {
  wit: () => describeWit(source("wit")),

  "tools-wit": () => describeDependent(source("integrations/component/tools.wit"), source("wit")),

  "json-api": () => describeOperations(JSON.parse(readFileSync(source("guest/api/operations.json"), "utf8"))),

  async mcp(t) {
    const product = scratch(t);
    const description = {};
    for (const set of describeCommand(product.run("mcp", "-h")).takes["--tools"].values) {
      const { client, tools } = await product.mcp("--tools", set);
      Object.assign(description, describeTools(set, { tools, ...(await client.listResources()) }));
    }
    return description;
  },

  async openapi(t) {
    const server = await serve(scratch(t));
    return describeRoutes((await server.anonymous.send("/openapi.json")).body);
  },

  "command-line"(t) {
    const product = scratch(t);
    product.run("manual", product.folder);
    const completions = readFileSync(product.path("completions/_memorandum"), "utf8");
    return {
      ...describeCommands((words) => product.run(...words, "-h"), completions),
      ...describeVariables(readFileSync(source("docs/cli.md"), "utf8")),
    };
  },

  javascript: () => describePackage(source("host/js")),

  python: () => describePython(source("integrations/python/memorandum")),
};
