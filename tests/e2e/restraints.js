// A full disk and a read-only one, for root and for anyone else. A launcher is a command to run another under.
import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/** With the signal ignored, a write that takes a file past this size fails as it would on a full disk. */
export const withRoomFor = (bytes) => ["sh", "-c", `trap "" XFSZ; ulimit -f ${Math.floor(bytes / 512)}; exec "$@"`, "sh"];

/** Root heeds a file's mode only once it has given up the capability to override it. */
export const HEEDING_MODES =
  process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];

/** Runs `action` while a file, or a folder and all that it holds, is read-only. */
export async function whileReadOnly(path, action) {
  const inner = statSync(path).isDirectory() ? readdirSync(path, { recursive: true }) : [];
  const modes = [path, ...inner.map((name) => join(path, name))].map((each) => [each, statSync(each).mode]);
  for (const [each, mode] of modes) chmodSync(each, mode & ~0o222);
  try {
    await action();
  } finally {
    for (const [each, mode] of modes) chmodSync(each, mode);
  }
}
