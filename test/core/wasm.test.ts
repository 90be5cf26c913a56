// Runtimes that lack something, each stood in for by a Node of its own.

import { kernelBuild, setWasmModule } from "gramfit";
import { expect, test } from "vitest";
import { runScript } from "../support/script.js";

const attempt = (prelude, flags) =>
  runScript(
    `import { readFileSync } from "node:fs";
    import { fit, setWasmModule } from "gramfit";
    ${prelude}
    try {
      console.log(fit([1, 2, 3], [2, 3, 7]).coefficients.join());
    } catch (error) {
      console.log(error.message);
    }`,
    flags,
  );

const NO_COMPILING = `
  const module = new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("gramfit/simd.wasm"))));
  WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct() { throw new WebAssembly.CompileError("disallowed by embedder"); },
  });`;

test("the expected Wasm build is the one running", () => {
  expect(kernelBuild()).toBe(process.env.GRAMFIT_TEST_BUILD);
});

test("the embedded core is the one that was built, byte for byte", () => {
  const printed = attempt(`
    const tried = [];
    WebAssembly.validate = (bytes) => !tried.push(bytes);
    process.on("exit", () => {
      console.log(["fma", "simd"].map((name, k) => readFileSync("build/" + name + ".core.wasm").equals(tried[k])));
    });`);
  expect(printed).toContain("[ true, true ]");
});

test("without SIMD, WebAssembly or a compiler, the error names the versions needed", () => {
  const versions = /Node 20, Chrome or Edge 114, Firefox 97, Safari 16\.4/;
  expect(attempt("WebAssembly.validate = () => false;")).toMatch(versions);
  expect(attempt("delete globalThis.WebAssembly;")).toMatch(versions);
  expect(attempt(NO_COMPILING)).toMatch(versions);
});

test("where bytes may not be compiled, the error names setWasmModule, which then gives a fit", () => {
  expect(attempt(NO_COMPILING)).toContain("setWasmModule()");
  expect(attempt(`${NO_COMPILING} setWasmModule(module);`)).toBe("-1,2.5\n");
});

test("setWasmModule refuses anything but the kernels", () => {
  const empty = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0);
  for (const module of [empty, new WebAssembly.Module(empty), undefined]) {
    expect(() => setWasmModule(module)).toThrow(
      'needs "gramfit/simd.wasm" as a WebAssembly.Module',
    );
  }
  expect(kernelBuild()).toBe(process.env.GRAMFIT_TEST_BUILD);
});
