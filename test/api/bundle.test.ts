import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { fit } from "gramfit";
import { expect, test } from "vitest";

function bundle(names, entry = "gramfit") {
  const stdin = { contents: `export { ${names} } from "${entry}";`, resolveDir: process.cwd() };
  const options = { stdin, bundle: true, minify: true, format: "esm", write: false };
  return buildSync(options).outputFiles[0].text;
}

test.each([
  ["gramfit/lean", 85],
  ["gramfit", 140],
])(
  "a bundle of fit from %s is at most %i kB gzipped, with no reader or distribution",
  (entry, kB) => {
    const text = bundle("fit", entry);
    expect(gzipSync(text).length).toBeLessThanOrEqual(1000 * kB);
    expect(text).not.toMatch(
      /TableError|Pr\(>|invalid argument|stored model|needs a spline|\.bstr=/,
    );
  },
);

test("a bundle that imports Fit restores a stored model", async () => {
  const { Fit } = await import(`data:text/javascript;base64,${btoa(bundle("Fit"))}`);
  const model = fit([1, 2, 3], [2, 3, 7]);
  const restored = Fit.fromJSON(JSON.stringify(model));
  expect(restored).toBeInstanceOf(Fit);
  expect(restored.predict([5])).toEqual(model.predict([5]));
});
