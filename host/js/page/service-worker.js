// Keeps the static site's files, so that it opens without a network. The build puts `RELEASE` above this.
/* global RELEASE */

/**
 * @typedef {object} Release
 * @property {string} version a hash of all its files
 * @property {{ path: string, integrity: string }[]} files
 * @property {{ path: string, integrity: string, key: string }[]} modules cached by the store's worker under `key`
 * @property {string} moduleCache
 */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
/** @type {Release} */
// @ts-expect-error: only the built file has it.
const release = RELEASE;
const FAMILY = `memorandum-page ${worker.registration.scope} `;
const CACHE = FAMILY + release.version;

/** The hash keeps a file of another release, or a proxy's own page, out of the cache. */
const checked = (/** @type {Release["files"][number]} */ { path, integrity }) => new Request(path, { cache: "no-cache", integrity });

async function install() {
  await (await caches.open(CACHE)).addAll(release.files.map(checked));
  // An update takes over only when it can open offline too. On a first visit, the page is fetching these itself.
  const cache = await caches.open(release.moduleCache);
  for (const module of worker.registration.active ? release.modules : []) {
    if (!(await cache.match(module.key))) await cache.put(module.key, await fetch(checked(module)));
  }
  await worker.skipWaiting();
}

async function dropOlderReleases() {
  for (const name of await caches.keys()) if (name.startsWith(FAMILY) && name !== CACHE) await caches.delete(name);
}

worker.oninstall = (event) => event.waitUntil(install());
// Claiming the first visit's page lets it load the importers later, without a network.
worker.onactivate = (event) => event.waitUntil(dropOlderReleases().then(() => worker.clients.claim()));
worker.onfetch = (event) => {
  const url = new URL(event.request.url);
  url.search = url.hash = "";
  const path = url.href.replace(worker.registration.scope, "./").replace(/^\.\/index\.html$/, "./");
  if (!release.files.some((file) => file.path === path)) return;
  event.respondWith(caches.match(path, { cacheName: CACHE, ignoreVary: true }).then((kept) => kept ?? fetch(event.request)));
};
