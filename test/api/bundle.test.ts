import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";

test("a bundle of fit alone is at most 85 kB gzipped, with no reader and no distribution", () => {
  const stdin = { contents: 'export { fit } from "gramfit";', resolveDir: process.cwd() };
  const [{ text }] = buildSync({
    stdin,
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  }).outputFiles;
  expect(gzipSync(text).length).toBeLessThanOrEqual(85_000);
  expect(text).not.toMatch(/TableError|Pr\(>|invalid argument/);
});
