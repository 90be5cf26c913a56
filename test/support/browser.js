import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createProfile } from "@puppeteer/browsers";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";
import { preview } from "vite";
import which from "which";

/** The headers that give a page `SharedArrayBuffer`. */
export const ISOLATED = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/** Starts the `chromium` on PATH, headless. */
export function launch() {
  return chromium.launch({ executablePath: which.sync("chromium") });
}

/** Starts the `firefox-esr` on PATH, headless. Playwright needs a build of its own, and Puppeteer does not. */
export function launchFirefox() {
  return puppeteer.launch({ browser: "firefox", executablePath: which.sync("firefox-esr") });
}

/**
 * What `visit(address)` makes a page post to that address, as JSON.
 *
 * @param visit Returns a function that closes the page.
 */
export async function reportOf(visit) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const posted = once(server, "request", { signal: AbortSignal.timeout(120_000) });
  const close = await visit(`http://127.0.0.1:${server.address().port}/`);
  try {
    return await json((await posted)[0]);
  } finally {
    await close();
    server.close().closeAllConnections();
  }
}

/** Opens a page in a Firefox that nothing drives. WebDriver watches workers, which can deadlock one that starts another. */
export async function visitInFirefox(url) {
  const profile = mkdtempSync(join(tmpdir(), "gramfit-firefox-"));
  // Its preferences turn off updates and telemetry.
  await createProfile("firefox", { path: profile, preferences: {} });
  const firefox = spawn("firefox-esr", ["--headless", "--profile", profile, url], {
    stdio: "ignore",
  });
  const ended = once(firefox, "exit");
  return async () => {
    firefox.kill();
    await ended;
    rmSync(profile, { recursive: true, maxRetries: 10 });
  };
}

/** Serves a folder as it is, on a free port of this machine. */
export async function serve(folder, headers = {}) {
  const server = await preview({
    root: folder,
    configFile: false,
    appType: "mpa",
    logLevel: "error",
    build: { outDir: "." },
    preview: { host: "127.0.0.1", port: 0, headers },
  });
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}
