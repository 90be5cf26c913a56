// The only file that knows the loader.

import { instantiateSync } from "@assemblyscript/loader";
import { show } from "./errors.js";
import { pieces } from "./generated/binaries.js";
import type * as Exports from "./generated/kernels.js";

/** @internal */
export type Kernels = typeof Exports;

/** Which binary runs: 128-bit SIMD alone, or with relaxed fused multiply-adds. */
export type Build = "simd" | "fma";

const VERSIONS = "Node 20, Chrome or Edge 114, Firefox 97, Safari 16.4, or later";

let compiled: WebAssembly.Module | undefined;

/**
 * The binaries are embedded in a form that gzip can shrink. Each byte is two letters from "a" to "p", since
 * base 64 hides repeats. And each piece of one binary lies beside that of the other, which is nearly the same.
 */
function decode(build: Build): Uint8Array<ArrayBuffer> {
  const text = pieces.map(([simd, fma]) => (build === "fma" ? fma : simd)).join("");
  const bytes = new Uint8Array(text.length / 2);
  for (let at = 0; at < bytes.length; at++) {
    bytes[at] = 16 * (text.charCodeAt(2 * at) - 97) + text.charCodeAt(2 * at + 1) - 97;
  }
  return bytes;
}

function supportedBinary(): Uint8Array<ArrayBuffer> {
  for (const build of typeof WebAssembly === "undefined" ? [] : (["fma", "simd"] as const)) {
    const bytes = decode(build);
    if (WebAssembly.validate(bytes)) return bytes;
  }
  throw new Error(
    "gramfit needs WebAssembly with SIMD, which this runtime lacks or has turned off. " +
      `Use ${VERSIONS}.`,
  );
}

/** @internal The kernels, compiled on first use. */
export function wasmModule(): WebAssembly.Module {
  if (compiled) return compiled;
  const bytes = supportedBinary();
  try {
    return (compiled = new WebAssembly.Module(bytes));
  } catch (cause) {
    throw new Error(
      "this runtime refuses to compile WebAssembly from bytes. In a page, add 'wasm-unsafe-eval' to " +
        'the script-src of its Content Security Policy. Elsewhere, import "gramfit/simd.wasm" as a ' +
        `compiled module and pass it to setWasmModule(). gramfit needs ${VERSIONS}.`,
      { cause },
    );
  }
}

/**
 * Supplies the kernels already compiled, for a runtime that refuses to compile bytes. Call it before
 * the first fit, with the `WebAssembly.Module` of `gramfit/simd.wasm` or `gramfit/fma.wasm`.
 */
export function setWasmModule(module: object): void {
  const isOurs =
    Object.prototype.toString.call(module) === "[object WebAssembly.Module]" &&
    WebAssembly.Module.exports(module).some(({ name }) => name === "householderUpdate");
  if (!isOurs) {
    throw new TypeError(
      `setWasmModule() needs "gramfit/simd.wasm" as a WebAssembly.Module, got ${show(module)}`,
    );
  }
  compiled = module;
}

/** The build of the kernels that this runtime uses. */
export function kernelBuild(): Build {
  return instantiate().fused() ? "fma" : "simd";
}

/** @internal */
export function instantiate(): Kernels {
  // The instance's own exports: the loader's wrappers would cost more than a small kernel does.
  return instantiateSync(wasmModule()).instance.exports as unknown as Kernels;
}
