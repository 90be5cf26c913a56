// Chooses, compiles and instantiates the kernels.

import { show } from "./errors.js";
import { indices, rest } from "./generated/binaries.js";
import type * as Exports from "./generated/kernels.js";

/** @internal */
export type Kernels = typeof Exports;

/** Which binary runs: 128-bit SIMD alone, or with relaxed fused multiply-adds. */
export type Build = "simd" | "fma";

const VERSIONS = "Node 20, Chrome or Edge 114, Firefox 97, Safari 16.4, or later";

let compiled: WebAssembly.Module | undefined;

/**
 * The binaries are embedded in a form that gzip can shrink, since base 64 hides repeats.
 *
 * - Kernels repeat their instructions with other locals. So every byte that follows 0x20, 0x21 or 0x22
 *   (local.get, set and tee) is in one stream, and the rest are in another.
 * - A byte is written as its rank by frequency in its stream: a "~" for every 86, then the remainder as a
 *   character from "(" to "}".
 * - The binaries are nearly the same, and share their text. Where they differ, it has `!simd#fma$`.
 */
function decode(build: Build): Uint8Array<ArrayBuffer> {
  const [locals, others] = [indices, rest].map(({ bytesByRank, merged }) => ({
    bytesByRank: Uint8Array.from(atob(bytesByRank), (byte) => byte.charCodeAt(0)),
    text: merged.replace(/!(.*?)#(.*?)\$/g, build === "simd" ? "$1" : "$2"),
    at: 0,
  }));
  const bytes = new Uint8Array(locals.text.length + others.text.length);
  let length = 0;
  for (let stream = others, rank = 0; stream.at < stream.text.length;) {
    const digit = stream.text.charCodeAt(stream.at++) - 40;
    rank += digit;
    if (digit === 86) continue;
    const byte = (bytes[length++] = stream.bytesByRank[rank]);
    stream = byte >= 0x20 && byte <= 0x22 ? locals : others;
    rank = 0;
  }
  return bytes.subarray(0, length);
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
  // First, since it explains a runtime that has no WebAssembly.
  const module = wasmModule();
  return new WebAssembly.Instance(module).exports as unknown as Kernels;
}
