import { writeFileSync } from "node:fs";
import { join } from "node:path";
import esbuild from "esbuild";
import { ISOLATED, launch, serve } from "../test/support/browser.js";
import { scratchFolder } from "../test/support/package.js";
import type { Job, Runner } from "./contest.js";

declare const bench: typeof import("./page.js");

/** Prepares a job in a page, and gives the runner of each contender there by its position. */
export async function openPage(job: Job): Promise<(k: number) => Runner> {
  const folder = scratchFolder();
  await esbuild.build({
    entryPoints: ["bench/page.ts"],
    bundle: true,
    format: "esm",
    external: ["node:*"],
    outdir: folder,
  });
  writeFileSync(
    join(folder, "index.html"),
    '<!doctype html><script type="module">import * as bench from "/page.js"; window.bench = bench</script>',
  );
  const [server, browser] = [await serve(folder, ISOLATED), await launch()];
  const page = await browser.newPage();
  await page.goto(server.url);
  await page.evaluate((job) => bench.start(job), job);
  return (k) => ({
    turn: (seconds) =>
      page.evaluate(([k, seconds]) => bench.runners[k].turn(seconds), [k, seconds]),
    answer: () => page.evaluate((k) => bench.runners[k].answer(), k),
  });
}
