// Inside the namespaces: serves the scripted model, and runs a client once.
// It reads `{client, program, words, script, typed}`, and prints `{stdout, requests}`. The client's errors and status are its own.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { json, text } from "node:stream/consumers";

import { minutes } from "../deadlines/processes.js";
import { awaitBackground } from "../e2e/background.js";
import { CLIENTS } from "./clients.js";
import { serveModel } from "./model.js";

const job = await json(process.stdin);
const client = CLIENTS.find(({ id }) => id === job.client);

assert.deepEqual(Object.keys(networkInterfaces()), [], "a client may only run in a new network namespace");
execFileSync("ip", ["link", "set", "lo", "up"], { timeout: minutes(1) });
const requests = await serveModel(client.api, job.script);

const child = spawn(process.execPath, [job.program, ...job.words], { stdio: [job.typed ? "pipe" : "ignore", "pipe", "inherit"] });
child.stdin?.end(job.typed);
const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
// The namespace ends with this process, and would take along what the capture hook left running.
await awaitBackground(process.env.HOME);
if (status !== 0) console.error(stdout);
process.stdout.write(JSON.stringify({ stdout, requests }), () => process.exit(status ?? 1));
