import { writeFileSync } from "node:fs";
import { join } from "node:path";
import esbuild from "esbuild";
import { ISOLATED, launch, serve } from "../test/support/browser.js";
import { root, scratchFolder } from "../test/support/package.js";

/** Runs `measure` from a module of bench/page/ in a page, and returns what it returns. */
export async function inChromium(name, { isolated = true, argument } = {}) {
  const folder = scratchFolder();
  esbuild.buildSync({
    entryPoints: [join(root, `bench/page/${name}.js`)],
    ...{ bundle: true, format: "esm", outfile: join(folder, "page.js") },
  });
  writeFileSync(join(folder, "index.html"), "<!doctype html>");
  const [server, browser] = [await serve(folder, isolated ? ISOLATED : {}), await launch()];
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    return await page.evaluate(
      async (argument) => (await import("/page.js")).measure(argument),
      argument,
    );
  } finally {
    await browser.close();
    await server.close();
  }
}
