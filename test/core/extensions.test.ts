// Every extension, embedded and as part of a published module, on this thread and on workers.

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { runScript } from "../support/script.js";

const EXTENSIONS = readdirSync("assembly/extensions").map((file) => file.replace(".ts", ""));

/** A call that needs each extension. Where workers can do it, it goes through the `fit` that it is given. */
const USES = {
  absorb: `gramfit.fit("y ~ x | g + h", data)`,
  deletion: `fit("y ~ x", data, { standardErrors: "hc3" })`,
  expression: `fit("y ~ log(x) + I(x * x) + abs(x)", data)`,
  fold: `{ coefficients: [gramfit.crossValidate(x, y, { folds: 5 }).meanSquaredError] }`,
  rolling: `gramfit.fitRolling(x, y, { window: 50 })`,
  series: `fit(x, y, { basis: gramfit.fourier({ period: 3, harmonics: 2 }) })`,
  sparse: `fit(x, y, { basis: gramfit.bspline({ knots: 200 }) })`,
  spline: `fit("y ~ ns(x, df = 4)", data)`,
};

/** Runs `body` in a Node of its own. `loaded` names the built modules that it has compiled, byte for byte. */
const run = (body) =>
  JSON.parse(
    runScript(`
      import { readFileSync } from "node:fs";
      import * as gramfit from "gramfit";
      import { fitParallel } from "gramfit/parallel";

      const build = WebAssembly.validate(readFileSync("dist/fma.wasm")) ? "fma" : "simd";
      const built = (name) => readFileSync("build/" + build + "." + name + ".wasm");
      const loaded = [];
      WebAssembly.Module = new Proxy(WebAssembly.Module, {
        construct(Module, [bytes]) {
          loaded.push(${JSON.stringify(["core", ...EXTENSIONS])}.find((name) => built(name).equals(bytes)));
          return new Module(bytes);
        },
      });

      const x = Float64Array.from({ length: 20_000 }, (_, i) => 1 + ((i * 0.618034) % 1) * 9);
      const y = x.map((value, i) => Math.sqrt(value) + Math.sin(i) / 10);
      const data = { x, y, g: x.map((_, i) => i % 31), h: x.map((_, i) => i % 7) };
      const uses = { ${Object.entries(USES).map(([name, use]) => `${name}: (fit) => (${use})`)} };
      const use = async (name, fit) => [...(await uses[name](fit)).coefficients.slice(-4)];
      const useAll = async (fit) => {
        const results = [];
        for (const name in uses) results.push(...(await use(name, fit)));
        return results;
      };
      console.log(JSON.stringify(await (async () => { ${body} })()));`),
  );

const PUBLISHED_ONLY = `
  const url = new URL(import.meta.resolve("gramfit/" + build + ".wasm"));
  gramfit.setWasmModule(new WebAssembly.Module(readFileSync(url)));
  WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct() { throw new WebAssembly.CompileError("disallowed by embedder"); },
  });`;

test.each(EXTENSIONS)("%s is compiled when it is first needed, and only once", (name) => {
  const [before, after] = run(`
    gramfit.fit(x, y);
    const before = [...loaded];
    for (let k = 0; k < 2; k++) await use("${name}", gramfit.fit);
    return [before, loaded];`);
  expect(before).toEqual(["core"]);
  expect(after.filter((module) => module === name)).toEqual([name]);
});

test.each([
  ["this thread", "gramfit.fit"],
  ["workers", "fitParallel"],
])("on %s, a published module gives the extensions' results without compiling", (_, fit) => {
  const embedded = run(`return useAll(${fit});`);
  expect(embedded.every(Number.isFinite)).toBe(true);
  expect(run(`${PUBLISHED_ONLY} return useAll(${fit});`)).toEqual(embedded);
});

test("extensions follow the workspace to another memory", () => {
  const { first, parallel, last, replaced } = run(`
    const first = await useAll(gramfit.fit);
    const parallel = await useAll(fitParallel);
    let replaced = 0;
    WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
      construct: (Instance, args) => (replaced++, new Instance(...args)),
    });
    const outputs = Array.from({ length: 900 }, (_, i) => new Float64Array(10_000).fill(y[i]));
    gramfit.fit(x.slice(0, 900), outputs);
    return { first, parallel, replaced, last: await useAll(gramfit.fit) };`);
  expect(replaced).toBe(1);
  expect(last).toEqual(first);
  parallel.forEach((value, k) => expect(value).toBeCloseTo(first[k], 9));
});
