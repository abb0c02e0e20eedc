// The ways to name a PostgreSQL and to trust it. psql gets the same settings, and must end the same way.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";

import { PASSWORD, startCluster } from "./cluster.js";

const ODD_PASSWORD = "a:b\\c @%41+";
const IRREGULAR = { dbname: "PGDATABASE", application_name: "PGAPPNAME", connect_timeout: "PGCONNECT_TIMEOUT" };
const NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
const SIGNED = ["-CA", "ca.pem", "-CAkey", "ca.key"];

let cluster;
before(async () => {
  cluster = await startCluster();
  for (const [role, password] of Object.entries({ odd: ODD_PASSWORD, holder: "unused", sealed: PASSWORD, plain: PASSWORD })) {
    cluster.sql("postgres", `CREATE ROLE ${role} LOGIN SUPERUSER PASSWORD '${password}'`);
  }
  await cluster.reconfigure(["log_connections = on"], []);
});
after(() => cluster?.remove());

const pem = (name) => join(cluster.folder, `${name}.pem`);

function client(t) {
  const product = cluster.scratch(t);
  const { database } = product;

  /** Gives the message of a refusal, or what the database logged of the connection. */
  function outcomeOf(attempt) {
    const logged = cluster.log().length;
    const { status, stderr } = attempt();
    if (status !== 0) return stderr;
    const [, user, database, application, tls] = /connection authorized: user=(\S+) database=(\S+)(?: application_name=(\S+))?( SSL)?/.exec(cluster.log().slice(logged));
    return { user, database, application, tls: Boolean(tls) };
  }

  /** Expects a refusal that matches a pattern, or a connection that has these fields. */
  function expect(expected, url, variables = {}, { withoutPsql = false } = {}) {
    const env = { ...product.env, ...variables };
    const psql = () => spawnSync(join(cluster.bin, "psql"), ["-Xw", "-c", "", url], { env, encoding: "utf8" });
    const ours = () => product.attempt(["--store", url, "recent"], { env });
    for (const attempt of withoutPsql ? [ours] : [psql, ours]) {
      const outcome = outcomeOf(attempt);
      const about = `${attempt.name}, with ${url} and ${JSON.stringify(variables)}: ${JSON.stringify(outcome)}`;
      assert.equal(typeof outcome === "string", expected instanceof RegExp, about);
      if (!(expected instanceof RegExp)) assert.deepEqual(outcome, { ...outcome, database, ...expected }, about);
      else if (attempt === ours) assert.ok(expected.test(outcome) && !outcome.includes(PASSWORD), about);
    }
  }

  return {
    ...product,
    expect,
    /** The same, with the settings as the URL's parameters and then as variables. */
    expectEitherWay(expected, url, settings, options) {
      const pairs = Object.entries(settings);
      const variable = (name) => IRREGULAR[name] ?? `PG${name.replaceAll("_", "").toUpperCase()}`;
      expect(expected, `${url}?${pairs.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&")}`, {}, options);
      expect(expected, url, Object.fromEntries(pairs.map(([name, value]) => [variable(name), value])), options);
    },
    url: (user = "tester", host = "127.0.0.1") => cluster.url(database, host).replace("tester", user),
    withoutPassword: (user = "tester") => `postgres://${user}@127.0.0.1:${cluster.port}/${database}`,
    /** Writes a file in the home folder. */
    keep(name, content, mode = 0o600) {
      mkdirSync(dirname(product.path(name)), { recursive: true });
      chmodSync(product.write(name, content), mode);
      return product.path(name);
    },
  };
}

test("what the URL leaves out comes from its parameters or from variables, and the URL comes first", (t) => {
  const { expect, expectEitherWay, database, sql, url } = client(t);
  const settings = { host: "127.0.0.1", port: cluster.port, dbname: database, user: "odd", password: ODD_PASSWORD, application_name: "ours" };
  expectEitherWay({ user: "odd", application: "ours", tls: false }, "postgres://", settings);
  expectEitherWay({ user: "odd" }, "postgresql://", { ...settings, host: "localhost", hostaddr: "127.0.0.1" });
  expect({ user: "tester", application: "url" }, `${url()}?application_name=url`, { PGUSER: "odd", PGPASSWORD: "wrong", PGDATABASE: "none", PGAPPNAME: "variable" });
  sql(`CREATE ROLE hasty LOGIN SUPERUSER PASSWORD 'a?b=c'`);
  expect({ user: "hasty" }, url("hasty").replace(PASSWORD, "a?b=c"));
  expect(/colour/, `${url()}?colour=red`);
  expectEitherWay(/sslmode/i, url(), { sslmode: "sometimes" });
});

test("options reach the session, and the wrong kind of session is refused", (t) => {
  const { expectEitherWay, sql, url } = client(t);
  sql("CREATE SCHEMA elsewhere");
  expectEitherWay({}, url(), { options: "-c search_path=elsewhere", target_session_attrs: "read-write" });
  assert.equal(sql("SELECT schemaname FROM pg_tables WHERE tablename = 'memorandum_entries'"), "elsewhere");
  expectEitherWay({}, url(), { target_session_attrs: "primary" });
  expectEitherWay(/read.only/, url(), { target_session_attrs: "read-only" });
});

test("a host that stays silent for `connect_timeout` is given up, and the next is tried with its own password", async (t) => {
  const { expect, expectEitherWay, database, keep } = client(t);
  const silent = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  t.after(() => silent.close());
  await once(silent, "listening");
  // From here on this process is blocked, so only the kernel takes the connections.
  const [first, second] = [silent.address().port, cluster.port].map((port) => `127.0.0.1:${port}`);
  keep(".pgpass", `${first}:*:*:wrong\n${second}:*:*:${PASSWORD}`);
  expectEitherWay(/no answer in 1s/, `postgres://tester@${first}/${database}`, { connect_timeout: 1 }, { withoutPsql: true });
  expect({}, `postgres://tester@${first},${second}/${database}?connect_timeout=4`);
});

test("the password file's first line that fits gives the password, unless others can read it", (t) => {
  const { expect, expectEitherWay, database, keep, withoutPassword } = client(t);
  const lines = [
    "# *:*:*:*:wrong",
    "elsewhere:*:*:*:wrong",
    "*:1:*:*:wrong",
    "*:*:other:*:wrong",
    `127.0.0.1:${cluster.port}:${database}:odd:${ODD_PASSWORD.replace(/[:\\]/g, "\\$&")}`,
    `*:*:*:tester:${PASSWORD}\r`,
    "*:*:*:*:wrong",
  ].join("\n");
  expect(/password/, withoutPassword());
  expectEitherWay({ user: "odd" }, withoutPassword("odd"), { passfile: keep("pass words", lines) });
  keep(".pgpass", lines);
  expect({ user: "tester" }, withoutPassword());
  expect(/password authentication failed/, withoutPassword(), { PGPASSWORD: "wrong" });
  keep(".pgpass", lines, 0o640);
  expect(/password/, withoutPassword());
});

test("a service's settings come after the URL's, and before the variables", (t) => {
  const { expect, expectEitherWay, database, keep } = client(t);
  const file = ["# Ours", "[other]", "user=nobody", "", "[memory]", `dbname=${database}`, "user=odd", `password=${ODD_PASSWORD}`, "application_name=service", "[last]", "user=nobody"].join("\n");
  expect({ user: "odd", application: "service" }, "postgres://", { PGSERVICE: "memory", PGSERVICEFILE: keep("services", file), PGUSER: "tester" });
  keep(".pg_service.conf", file);
  expectEitherWay({ user: "odd" }, "postgres://", { service: "memory" });
  expect({ user: "tester" }, `postgres://tester:${PASSWORD}@/?service=memory`);
  expect(/missing/, "postgres://?service=missing");
});

test("a database without TLS needs no roots, and is refused where TLS is required", (t) => {
  const { expect, expectEitherWay, path, url } = client(t);
  for (const mode of ["disable", "allow", "prefer"]) expect({ tls: false }, `${url()}?sslmode=${mode}`, { SSL_CERT_FILE: path("none"), SSL_CERT_DIR: path("none") });
  for (const sslmode of ["require", "verify-ca", "verify-full"]) expectEitherWay(/TLS/, url(), { sslmode });
  expectEitherWay(/channel binding/, url(), { channel_binding: "require" });
});

describe("with a certificate for 127.0.0.1", () => {
  before(async () => {
    const openssl = (...words) => execFileSync("openssl", words, cluster.options);
    const certificate = (name, ...words) => openssl("req", "-x509", ...NEW_KEY, "-subj", `/CN=${name}`, "-keyout", `${name}.key`, "-out", `${name}.pem`, ...words);
    certificate("ca");
    certificate("other");
    certificate("server", ...SIGNED, "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE");
    // With no extensions, OpenSSL before 3.2 makes a certificate of version 1, as many people's are.
    openssl("req", "-new", ...NEW_KEY, "-subj", "/CN=holder", "-keyout", "holder.key", "-out", "holder.csr");
    openssl("x509", "-req", "-in", "holder.csr", ...SIGNED, "-out", "holder.pem");
    await cluster.reconfigure(
      ["ssl = on", "ssl_cert_file = '../server.pem'", "ssl_key_file = '../server.key'", "ssl_ca_file = '../ca.pem'"],
      ["hostssl all holder all cert", "hostnossl all holder,sealed all reject", "hostssl all plain all reject"],
    );
  });

  test("`allow` and `prefer` use TLS unchecked, and `disable` does not use it", (t) => {
    const { expect, expectEitherWay, url } = client(t);
    expect({ tls: true }, url());
    for (const sslmode of ["allow", "prefer"]) expectEitherWay({ tls: true }, url("sealed", "localhost"), { sslmode });
    for (const sslmode of ["allow", "prefer"]) expectEitherWay({ tls: false }, url("plain"), { sslmode });
    expectEitherWay({ tls: false }, url(), { sslmode: "disable" });
    expectEitherWay({ tls: true }, url(), { channel_binding: "require" });
  });

  test("a root certificate checks the chain, and `verify-full` the name too", (t) => {
    const { expect, expectEitherWay, keep, path, url } = client(t);
    for (const sslmode of ["require", "verify-ca", "verify-full"]) {
      expectEitherWay({ tls: true }, url(), { sslmode, sslrootcert: pem("ca") });
      expectEitherWay(/certificate/, url(), { sslmode, sslrootcert: pem("other") });
      expectEitherWay(sslmode === "verify-full" ? /certificate/ : { tls: true }, url("tester", "localhost"), { sslmode, sslrootcert: pem("ca") });
    }
    const full = { sslmode: "verify-full", sslrootcert: pem("ca") };
    expectEitherWay(/none\.pem/, url(), { ...full, sslrootcert: path("none.pem") });
    keep(".postgresql/root.crt", readFileSync(pem("ca")));
    expect({ tls: true }, `${url()}?sslmode=verify-full`);
  });

  test("without a root certificate, the platform's roots check the chain and the name", (t) => {
    const { expect, url } = client(t);
    for (const query of ["sslmode=require", "sslmode=verify-ca", "sslmode=verify-full", "sslrootcert=system"]) {
      for (const [expected, host, roots] of [[{ tls: true }, "127.0.0.1", "ca"], [/certificate/, "127.0.0.1", "other"], [/certificate/, "localhost", "ca"]]) {
        expect(expected, `${url("tester", host)}?${query}`, { SSL_CERT_FILE: pem(roots) }, { withoutPsql: true });
      }
    }
    expect(/sslmode/, `${url()}?sslrootcert=system&sslmode=prefer`, {}, { withoutPsql: true });
  });

  test("a client certificate signs in without a password", (t) => {
    const { expect, expectEitherWay, keep, withoutPassword } = client(t);
    const [url, certificate, key] = [withoutPassword("holder"), readFileSync(pem("holder")), readFileSync(join(cluster.folder, "holder.key"))];
    expect(/certificate|pg_hba/, url);
    expectEitherWay({ user: "holder", tls: true }, url, { sslcert: pem("holder"), sslkey: keep("key", key) });
    keep(".postgresql/postgresql.crt", certificate);
    expect(/sslkey/, url);
    keep(".postgresql/postgresql.key", key);
    expect({ user: "holder", tls: true }, url);
  });

  // Last, as it replaces the certificate.
  test("a self-signed certificate can be its own root", async (t) => {
    await cluster.reconfigure(["ssl_cert_file = '../other.pem'", "ssl_key_file = '../other.key'"], []);
    const { expectEitherWay, url } = client(t);
    expectEitherWay({ tls: true }, url(), { sslmode: "require", sslrootcert: pem("other") });
    expectEitherWay(/certificate/, url(), { sslmode: "require", sslrootcert: pem("ca") });
  });
});
