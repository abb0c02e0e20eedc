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
 * `/blank.html` is an empty page. A test may set `tamper` to change a file on its way out.
 */
export async function serve(folder) {
  const site = { requests: [], tamper: (_path, body) => body };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, site.url);
    site.requests.push(pathname);
    const path = pathname === "/" ? "/index.html" : pathname;
    try {
      const body = path === "/blank.html" ? "<!doctype html><title>Blank</title>" : await readFile(join(folder, path));
      response.writeHead(200, {
        "Content-Type": TYPES[extname(path)] ?? "application/octet-stream",
        "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
        "Cache-Control": "no-store",
      });
      response.end(site.tamper(path, body));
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
