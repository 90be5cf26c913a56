import { chromium } from "playwright-core";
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
