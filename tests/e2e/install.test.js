// The archive that `./x dist` makes, and the script that installs it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, createReadStream, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { notFound } from "./hub.js";
import { BINARY, scratch } from "./product.js";
import { greeted, outcomeOf } from "./wire.js";

const script = (name) => fileURLToPath(new URL(`../../release/${name}`, import.meta.url));

/** Gives the URL of the folder's files. */
async function serveFolder(t, folder) {
  const server = createServer(({ url }, response) => {
    const file = join(folder, basename(url));
    return url.startsWith("/v1/") && existsSync(file) ? createReadStream(file).pipe(response) : notFound(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/v1/`;
}

test("a release", async (t) => {
  const { path, env } = scratch(t);
  const release = path("a release");
  const archive = basename(execFileSync(script("archive.sh"), [BINARY, release], { encoding: "utf8" }).trim());

  /** An empty home, and a copy of the release to spoil. */
  function newcomer(t) {
    const box = scratch(t);
    const [home, copy] = [box.path("my home"), box.path("release")];
    mkdirSync(home);
    cpSync(release, copy, { recursive: true });
    const options = { cwd: box.folder, env: { HOME: home, PATH: process.env.PATH } };
    const install = (...words) => outcomeOf(spawn("sh", [join(release, "install.sh"), ...words], options));
    return {
      ...box,
      copy,
      install,
      local: (name) => join(home, ".local", name),
      files: () => readdirSync(home, { recursive: true }).sort(),
      async installed(...words) {
        const { status, stdout, stderr } = await install(...words);
        assert.deepEqual([status, stderr], [0, ""]);
        return stdout;
      },
    };
  }

  await t.test("passes the trial that the workflow gives it", () => {
    assert.match(execFileSync(script("try-archive.sh"), [release], { env, encoding: "utf8" }), /never eat meat/);
  });

  await t.test("installs from a folder, with its manual and licences", async (t) => {
    const { installed, local } = newcomer(t);
    assert.match(await installed("release"), /^Installed memorandum \d.*\nAdd .*my home\/\.local\/bin to your PATH/);
    assert.deepEqual(readdirSync(local("bin")), ["memorandum"]);
    assert.ok(readFileSync(local("bin/memorandum")).equals(readFileSync(BINARY)));
    for (const name of ["man/man1/memorandum-recall.1", "zsh/site-functions/_memorandum", "doc/memorandum/docs/cli.md"]) {
      assert.ok(existsSync(local(`share/${name}`)), name);
    }
    const licences = readFileSync(local("share/doc/memorandum/licences/crates.txt"), "utf8");
    // One of the host's, one of the WebAssembly's, and one that has no licence file of its own.
    for (const crate of ["wasmtime", "tract-core", "instant-distance"]) assert.match(licences, new RegExp(`^${crate} v\\d`, "m"));
    assert.match(licences, /Permission is hereby granted/);
    assert.doesNotMatch(licences, /^(memorandum|libfuzzer-sys|serde_derive)\b/m);
  });

  await t.test("installs from a URL, and again over a server that is running", async (t) => {
    const { installed, path, env } = newcomer(t);
    const url = await serveFolder(t, release);
    await installed(url, "opt");
    const server = await greeted(spawn(path("opt/bin/memorandum"), ["mcp"], { env }));
    t.after(server.kill);
    await installed(url, "opt");
    assert.equal((await server.call("memory_store", { text: "I like tea" })).outcome, "stored");
  });

  await t.test("that is spoilt is refused, and what was installed stays", async (t) => {
    const { copy, install, installed, local, files } = newcomer(t);
    await installed(copy);
    writeFileSync(local("bin/memorandum"), "an earlier release");
    const [before, url] = [files(), await serveFolder(t, copy)];
    const [file, sums] = [join(copy, archive), join(copy, "SHA256SUMS")];
    const listed = readFileSync(sums, "utf8");
    const list = (bytes, name) => writeFileSync(sums, `${createHash("sha256").update(bytes).digest("hex")}  ${name}\n`);

    function flipOneBit() {
      const bytes = readFileSync(file);
      bytes[bytes.length >> 1] ^= 1;
      writeFileSync(file, bytes);
    }

    for (const [spoil, message] of [
      [flipOneBit, /does not match its checksum/],
      [() => truncateSync(file, 1000), /does not match its checksum/],
      [() => list(readFileSync(file), archive), /cannot unpack/],
      [() => rmSync(file), /cannot get memorandum-/],
      [() => writeFileSync(sums, listed + listed), /several archives/],
      [() => list("", "memorandum-1.0.0-riscv64gc-unknown-linux-gnu.tar.gz"), /has no archive for/],
      [() => list("", `../${archive}`), /has no archive for/],
      [() => rmSync(sums), /cannot get SHA256SUMS/],
    ]) {
      spoil();
      for (const source of [copy, url]) {
        const { status, stdout, stderr } = await install(source);
        assert.deepEqual([status, stdout], [1, ""]);
        assert.match(stderr, message);
        assert.deepEqual([files(), readFileSync(local("bin/memorandum"), "utf8")], [before, "an earlier release"]);
      }
    }
  });

  await t.test("is not installed by wrong words", async (t) => {
    const { install, files } = newcomer(t);
    for (const words of [[], ["--help"], ["release", ""], ["release", "opt", "more"]]) {
      const { status, stderr } = await install(...words);
      assert.deepEqual([status, /usage: sh install\.sh/.test(stderr), files()], [2, true, []]);
    }
  });
});
