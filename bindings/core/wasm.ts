// Chooses, compiles and instantiates the kernels.

import { type Binary, type Build, decode } from "./embedded.js";
import { show } from "./errors.js";
import { core, extensions } from "./generated/binaries.js";
import type { CoreKernels } from "./generated/extensions.js";

/** @internal */
export type Kernels = CoreKernels;

/** @internal Compiled modules, by the first name of their binary. A published one takes the core's place. */
export type Modules = Record<string, WebAssembly.Module>;

const VERSIONS = "Node 20, Chrome or Edge 114, Firefox 97, Safari 16.4, or later";

const compiled: Modules = {};

/** The core, which is compiled first, settles the build for its extensions. */
let builds: readonly Build[] = ["fma", "simd"];

function supportedBytes(binary: Binary): Uint8Array<ArrayBuffer> {
  for (const build of typeof WebAssembly === "undefined" ? [] : builds) {
    const bytes = decode(binary, build);
    if (!WebAssembly.validate(bytes)) continue;
    builds = [build];
    return bytes;
  }
  throw new Error(
    "gramfit needs WebAssembly with SIMD, which this runtime lacks or has turned off. " +
      `Use ${VERSIONS}.`,
  );
}

function compile(binary: Binary): WebAssembly.Module {
  const bytes = supportedBytes(binary);
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    throw new Error(
      "this runtime refuses to compile WebAssembly from bytes. In a page, add 'wasm-unsafe-eval' to " +
        'the script-src of its Content Security Policy. Elsewhere, import "gramfit/simd.wasm" as a ' +
        `compiled module and pass it to setWasmModule(). gramfit needs ${VERSIONS}.`,
      { cause },
    );
  }
}

function moduleOf(binary: Binary): WebAssembly.Module {
  return (compiled[binary.names[0]] ??= compile(binary));
}

function holds(module: WebAssembly.Module, { names }: Binary): boolean {
  return WebAssembly.Module.exports(module).some(({ name }) => name === names[0]);
}

/** @internal Every kernel, for a worker, which has no bytes of its own. */
export function allModules(): Modules {
  const host = moduleOf(core);
  const needed = [core, ...extensions.filter((binary) => !holds(host, binary))];
  return Object.fromEntries(needed.map((binary) => [binary.names[0], moduleOf(binary)]));
}

/** @internal The worker's side of that. */
export function adoptModules(modules: Modules): void {
  Object.assign(compiled, modules);
}

/**
 * Supplies the kernels already compiled, for a runtime that refuses to compile bytes. Call it before
 * the first fit, with the `WebAssembly.Module` of `gramfit/simd.wasm` or `gramfit/fma.wasm`.
 */
export function setWasmModule(module: object): void {
  const isOurs =
    Object.prototype.toString.call(module) === "[object WebAssembly.Module]" && holds(module, core);
  if (!isOurs) {
    throw new TypeError(
      `setWasmModule() needs "gramfit/simd.wasm" as a WebAssembly.Module, got ${show(module)}`,
    );
  }
  compiled[core.names[0]] = module;
}

/** The build of the kernels that this runtime uses. */
export function kernelBuild(): Build {
  return instantiate().fused() ? "fma" : "simd";
}

/** @internal */
export function instantiate(): Kernels {
  // First, since it explains a runtime that has no WebAssembly.
  const module = moduleOf(core);
  return new WebAssembly.Instance(module).exports as unknown as Kernels;
}

/** @internal An extension's kernels, on the memory of `host`. A published module has them already. */
export function extend(host: Kernels, binary: Binary): object {
  if (binary.names[0] in host) return host;
  return new WebAssembly.Instance(moduleOf(binary), { core: { memory: host.memory } }).exports;
}
