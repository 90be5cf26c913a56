// The packed package in headless Chromium and Firefox: as it is, and through each bundler with its defaults.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import esbuild from "esbuild";
import * as vite from "vite";
import webpack from "webpack";
import {
  ISOLATED,
  launch,
  launchFirefox,
  reportOf,
  serve,
  visitInFirefox,
} from "../support/browser.js";
import { install, pack, root } from "../support/package.js";

const project = install(pack());

/** A copy of the app beside the installed package, and a folder for its bundle that has the page. */
function copyApp(name) {
  const [source, out] = [join(project, name), join(project, name, "out")];
  cpSync(join(root, "test/browser/app"), source, { recursive: true });
  cpSync(join(source, "index.html"), join(out, "index.html"));
  return { source, out };
}

/** Builds a folder once, and serves it under any headers. */
function built(build) {
  let folder;
  return async (headers) => serve(await (folder ??= build()), headers);
}

const SETUPS = {
  async "a plain module script"(headers) {
    const file = join(copyApp("plain").source, "checks.js");
    const code = readFileSync(file, "utf8")
      .replace('"gramfit"', '"/node_modules/gramfit/dist/esm/index.js"')
      .replace('"gramfit/present"', '"/node_modules/gramfit/dist/esm/present/index.js"')
      .replace('"gramfit/parallel"', '"/node_modules/gramfit/dist/esm/parallel/web.js"');
    writeFileSync(file, code);
    const server = await serve(project, headers);
    return { ...server, url: `${server.url}plain/index.html` };
  },

  async "Vite's dev server"(headers) {
    const server = await vite.createServer({
      root: copyApp("dev").source,
      logLevel: "error",
      server: { host: "127.0.0.1", port: 0, headers },
    });
    await server.listen();
    return { url: server.resolvedUrls.local[0], close: () => server.close() };
  },

  "a Vite build": built(async () => {
    const { source } = copyApp("vite");
    await vite.build({ root: source, logLevel: "warn" });
    return join(source, "dist");
  }),

  webpack: built(async () => {
    const { source, out } = copyApp("webpack");
    const options = {
      mode: "production",
      context: source,
      entry: "./main.js",
      output: { path: out },
    };
    const stats = await promisify(webpack)(options);
    assert.ok(!stats.hasErrors(), stats.toString());
    return out;
  }),

  esbuild: built(async () => {
    const { source, out } = copyApp("esbuild");
    const entryPoints = ["main.js", "worker.js"].map((file) => join(source, file));
    await esbuild.build({ entryPoints, bundle: true, format: "esm", outdir: out });
    return out;
  }),
};

const WAYS = ["fit", "json", "bytes", "stream", "parallel", "crowd", "afterAbort", "plot"];
const allRight = (shared) => ({
  shared,
  build: "fma",
  ...Object.fromEntries(WAYS.map((way) => [way, "1,2,3"])),
});

for (const [name, start] of Object.entries({ Chromium: launch, Firefox: launchFirefox })) {
  describe(name, () => {
    let browser;
    before(async () => (browser = await start()));
    after(() => browser.close());

    async function visit(url) {
      const page = await browser.newPage();
      await page.goto(url);
      return () => page.close();
    }

    for (const setup of Object.keys(SETUPS)) {
      for (const isolated of [false, true]) {
        test(`${setup}, ${isolated ? "with" : "without"} isolation`, async (context) => {
          const server = await SETUPS[setup](isolated ? ISOLATED : {});
          context.after(server.close);
          const [onPage, inWorker] = await reportOf((address) =>
            (name === "Firefox" ? visitInFirefox : visit)(`${server.url}#${address}`),
          );
          assert.deepEqual(onPage, allRight(isolated));
          assert.deepEqual(inWorker, allRight(isolated));
        });
      }
    }

    async function open(context, headers) {
      const server = await SETUPS.esbuild(headers);
      const page = await browser.newPage();
      context.after(() => page.close().then(server.close));
      await page.goto(server.url);
      return page;
    }

    const underPolicy = async (context, policy) =>
      (await open(context, { "Content-Security-Policy": policy })).evaluate("onPage()");

    test("the documented Content Security Policy is enough", async (context) => {
      const policy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:";
      assert.deepEqual(await underPolicy(context, policy), allRight(false));
    });

    test("a stricter policy gets errors that say what it lacks", async (context) => {
      assert.match((await underPolicy(context, "script-src 'self'")).fit, /'wasm-unsafe-eval'/);
      assert.match(
        (await underPolicy(context, "script-src 'self' 'wasm-unsafe-eval'")).parallel,
        /worker-src blob:/,
      );
    });

    test("a worker that is killed without a word gives a rejection, and is replaced", async (context) => {
      const page = await open(context, {});
      await page.evaluate(() => {
        const { postMessage } = Worker.prototype;
        Worker.prototype.postMessage = function () {
          Worker.prototype.postMessage = postMessage;
          this.terminate();
        };
      });
      assert.match((await page.evaluate("onPage()")).parallel, /a worker thread has stopped/);
      assert.deepEqual(await page.evaluate("onPage()"), allRight(false));
    });
  });
}
