// A service worker: the chute page and its files come from the last visit when the farm's network doesn't answer.
const PATIENCE_MS = 4000;

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("message", ({ data: addresses }) => addresses.forEach(fresh));

async function fresh(address) {
  const reply = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (reply.ok) await (await caches.open("chute")).put(address, reply.clone());
  return reply;
}

self.addEventListener("fetch", (event) => {
  const { method, url, mode } = event.request;
  if (method !== "GET" || !(mode === "navigate" || new URL(url).pathname.startsWith("/static/"))) return;
  event.respondWith(fresh(url).catch(async () => (await caches.match(url)) ?? Response.error()));
});
