import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import esbuild from "esbuild";
import { ISOLATED, launch, serve } from "../test/support/browser.js";
import { root, scratchFolder } from "../test/support/package.js";

/** Runs `measure` from a module of bench/page/ in a page, and returns what it returns. */
export async function inChromium(name, { isolated = true, argument } = {}) {
  const folder = scratchFolder();
  esbuild.buildSync({
    entryPoints: [join(root, `bench/page/${name}.js`)],
    ...{ bundle: true, format: "esm", outfile: join(folder, "page.js") },
    external: ["node:*"],
    // benchmark.js finds its helpers only as a classic script.
    alias: { benchmark: join(root, "bench/page/benchmark.js") },
  });
  writeFileSync(join(folder, "index.html"), "<!doctype html>");
  const [server, browser] = [await serve(folder, isolated ? ISOLATED : {}), await launch()];
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    for (const name of ["lodash", "benchmark"])
      await page.addScriptTag({ path: fileURLToPath(import.meta.resolve(name)) });
    return await page.evaluate(
      async (argument) => (await import("/page.js")).measure(argument),
      argument,
    );
  } finally {
    await browser.close();
    await server.close();
  }
}
