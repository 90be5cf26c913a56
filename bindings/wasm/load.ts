// The only file that knows the loader.

import { instantiateSync } from "@assemblyscript/loader";
import { fma, simd } from "./generated/binaries.js";
import type * as Exports from "./generated/kernels.js";

/** @internal */
export type Kernels = typeof Exports;

/** Which binary runs: 128-bit SIMD alone, or with relaxed fused multiply-adds. */
export type Build = "simd" | "fma";

let compiled: { build: Build; module: WebAssembly.Module } | undefined;

function decode(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

function compile(): { build: Build; module: WebAssembly.Module } {
  const fused = decode(fma);
  return WebAssembly.validate(fused)
    ? { build: "fma", module: new WebAssembly.Module(fused) }
    : { build: "simd", module: new WebAssembly.Module(decode(simd)) };
}

/** The build of the kernels that this runtime uses. */
export function kernelBuild(): Build {
  return (compiled ??= compile()).build;
}

/** @internal */
export function instantiate(): Kernels {
  // The instance's own exports: the loader's wrappers would cost more than a small kernel does.
  return instantiateSync((compiled ??= compile()).module).instance.exports as unknown as Kernels;
}
