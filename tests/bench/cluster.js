// Prints the URL of a new PostgreSQL, and keeps it running until standard input ends.
import { startCluster } from "../e2e/cluster.js";

const cluster = await startCluster();
console.log(JSON.stringify({ url: cluster.url("postgres") }));
await process.stdin.toArray();
await cluster.remove();
