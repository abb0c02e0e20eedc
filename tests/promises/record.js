// Records the interfaces of the sources and of dist/memorandum as a new release's promises.
// Usage: node tests/promises/record.js VERSION
import { record } from "./snapshots.js";
import { SURFACES } from "./surfaces/index.js";

const endings = [];
try {
  const descriptions = {};
  for (const [surface, describe] of Object.entries(SURFACES)) {
    descriptions[surface] = await describe({ after: (ending) => endings.push(ending) });
  }
  console.log(record(process.argv[2], descriptions).join("\n"));
} catch (error) {
  console.error(`${error.message}\nNothing was recorded.`);
  process.exitCode = 1;
} finally {
  for (const ending of endings) await ending();
}
