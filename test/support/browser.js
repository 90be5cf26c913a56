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
