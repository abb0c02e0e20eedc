// The arguments that REST and the package take, beyond those that MCP lists.
import assert from "node:assert/strict";

import { texts } from "./evidence.js";

/** `call` takes an operation's name and its arguments, and reaches an empty store. */
export async function assertNarrowsAndMoves(call) {
  const [green, black, mint] = ["I like green tea", "I like black tea", "I like mint tea"];
  const { memory } = await call("store", { text: green, scope: "home", thread: "chat", metadata: { cups: 1 } });
  await call("store", { text: black, scope: "work", category: "drinks" });
  await call("store", { text: mint, tags: ["herbal"] });

  async function assertFinds(filter, expected) {
    assert.deepEqual(texts((await call("recall", { query: "tea", ...filter })).results), expected);
    assert.deepEqual(texts((await call("recent", filter)).results), expected);
  }
  await assertFinds({ only_scope: "work" }, [black]);
  await assertFinds({ only_scope: "" }, [mint]);
  await assertFinds({ thread: "chat" }, [green]);

  const first = await call("recent", { oldest_first: true, limit: 2 });
  const second = await call("recent", { oldest_first: true, cursor: first.cursor });
  assert.deepEqual([texts(first.results), texts(second.results)], [[green, black], [mint]]);

  assert.deepEqual(texts((await call("context", { category: "drinks" })).memories), [black]);
  assert.deepEqual(texts((await call("context", { query: "tea", tags: ["herbal"] })).memories), [mint]);

  const moved = { id: memory.id, scope: "cabin", thread: "diary", metadata: { pots: 2 } };
  assert.deepEqual((await call("correct", moved)).memory, { ...memory, ...moved });
  await assertFinds({ only_scope: "cabin", thread: "diary" }, [green]);
  await assertFinds({ only_scope: "home" }, []);
  const { scope, thread } = (await call("correct", { id: memory.id, scope: "", thread: "" })).memory;
  assert.deepEqual([scope, thread], [undefined, undefined]);
}
