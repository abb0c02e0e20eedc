import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Serves a folder on loopback, uncached, under the policy that docs/javascript.md gives.
 * `/blank.html` is an empty page. A test may set `tamper` to change a file on its way out, and `send`
 * to decide how it is sent. `ranges` has the offset of each request for the rest of a file.
 */
export async function serve(folder) {
  const site = { requests: [], ranges: [], tamper: (_path, body) => body, send: (_path, body, response) => response.end(body) };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, site.url);
    site.requests.push(pathname);
    const path = pathname.endsWith("/") ? `${pathname}index.html` : pathname;
    try {
      const body = path === "/blank.html" ? "<!doctype html><title>Blank</title>" : await readFile(join(folder, path));
      const content = Buffer.from(site.tamper(path, body));
      const start = Number(/^bytes=(\d+)-$/.exec(request.headers.range)?.[1] ?? 0);
      if (start > 0) site.ranges.push(start);
      response.writeHead(start > 0 ? 206 : 200, {
        ...(start > 0 && { "Content-Range": `bytes ${start}-${content.length - 1}/${content.length}` }),
        "Content-Type": TYPES[extname(path)] ?? "application/octet-stream",
        "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
        "Cache-Control": "no-store",
      });
      site.send(path, content.subarray(start), response);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.url = `http://127.0.0.1:${server.address().port}`;
  site.close = () => {
    server.closeAllConnections();
    server.close();
  };
  return site;
}
