// Plays the steps of tests/storage-suite.json, in Node or in a browser's worker.

function bytes(value) {
  if (value.hex) return Uint8Array.from(value.hex.match(/../g), (pair) => parseInt(pair, 16));
  return new TextEncoder().encode(value.times ? value.repeat.repeat(value.times) : value);
}

/** A long value is given by its length and a hash, so that a failure stays readable. */
function spelled(value) {
  if (!value) return null;
  if (value.length <= 64) return String.fromCharCode(...value);
  return `${value.length} bytes, hash ${value.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 1)}`;
}

/** What a step must give, in the form that `play` reports. */
export function expected(step) {
  const spell = (value) => (value === null ? null : spelled(bytes(value)));
  if (step.op === "get") return [step.revision, step.values.map(spell)];
  if (step.op === "scan") return [step.revision, step.entries.map(([key, value]) => [key, spell(value)])];
  return step.result ?? step.found ?? null;
}

function call(storage, step) {
  if (step.op === "get") {
    const { revision, values } = storage.get(step.keys);
    return [String(revision), values.map(spelled)];
  }
  if (step.op === "scan") {
    const { revision, entries } = storage.scan(step.prefix, step.after ?? undefined, step.limit);
    return [String(revision), entries.map(({ key, value }) => [key, spelled(value)])];
  }
  try {
    storage.commit({
      expected: BigInt(step.expected),
      next: BigInt(step.next),
      puts: Object.entries(step.puts).map(([key, value]) => ({ key, value: bytes(value) })),
      deletes: step.deletes,
      erase: step.erase,
    });
    return "ok";
  } catch (error) {
    if (error.payload?.tag === "conflict") return "conflict";
    throw new Error(error.payload?.val ?? error.message, { cause: error });
  }
}

/** `connect` gives a function that lends a storage to an action. */
export async function play(steps, { connect, search }) {
  const observed = [];
  let handles = [];
  for (const step of steps) {
    if (step.op === "reopen") {
      handles = [];
      observed.push(null);
    } else if (step.op === "search") {
      observed.push(await search(step.text));
    } else {
      const lend = (handles[step.handle ?? 0] ??= await connect());
      observed.push(await lend((storage) => call(storage, step)));
    }
  }
  return observed;
}
