// Wasm memory as a stack. Nothing lives there between calls to the library, and a call made from
// inside a basis callback simply stacks its own scope on top of the interrupted one.

import type { Binary } from "./embedded.js";
import { MAX_WORKSPACE_BYTES } from "./limits.js";
import { extend, instantiate, type Kernels } from "./wasm.js";

const PAGE = 2 ** 16;
const CACHE_LINE = 64;

/** Wasm memory cannot shrink, so an instance that has grown past this is replaced after use. */
const RETAINED_BYTES = 2 ** 26;

/** The core's kernels. Valid inside `scoped`. */
export let kernels: Kernels;

/** The extensions that have been instantiated on their memory, each in its slot. */
let extensions: unknown[];

/** All of memory. Growth detaches it: read it afresh after an allocation or a callback. */
export let heap: Float64Array;

/** The same memory as 32-bit numbers. */
export let floats: Float32Array;
export let integers: Int32Array;

/** The next free address, or 0 before first use. */
let top = 0;
let depth = 0;

function start(): void {
  kernels = instantiate();
  extensions = [];
  attach();
  top = alignUp(kernels.workspaceStart());
}

function attach(): void {
  const { buffer } = kernels.memory;
  [heap, floats, integers] = [
    new Float64Array(buffer),
    new Float32Array(buffer),
    new Int32Array(buffer),
  ];
}

/** Returns the way to an extension's kernels, which are valid for as long as `kernels` is. */
export function extension<Exports>(slot: number, binary: Binary): () => Exports {
  return () => (extensions[slot] ??= extend(kernels, binary)) as Exports;
}

function alignUp(address: number): number {
  return Math.ceil(address / CACHE_LINE) * CACHE_LINE;
}

/** Runs `work`, and then releases all that it allocated, even if it throws. */
export function scoped<T>(work: () => T): T {
  const mark = enter();
  try {
    return work();
  } finally {
    leave(mark);
  }
}

/** The same for a generator. Unless it is run to its end without a pause, it needs a workspace of its own. */
export function* scopedSteps<Out, T>(
  steps: Generator<Out, T, unknown>,
): Generator<Out, T, unknown> {
  const mark = enter();
  try {
    return yield* steps;
  } finally {
    leave(mark);
  }
}

function enter(): number {
  if (top === 0) start();
  depth++;
  return top;
}

function leave(mark: number): void {
  top = mark;
  if (--depth === 0 && 8 * heap.length > RETAINED_BYTES) start();
}

/** Returns a function that runs work in a separate workspace, whose contents last from call to call. */
export function separateWorkspace(): <T>(work: () => T) => T {
  let other = { kernels, extensions, heap, floats, integers, top: 0, depth: 0 };
  const swap = (): void => {
    const present = { kernels, extensions, heap, floats, integers, top, depth };
    ({ kernels, extensions, heap, floats, integers, top, depth } = other);
    other = present;
  };
  return (work) => {
    swap();
    try {
      return work();
    } finally {
      swap();
    }
  };
}

/** The address of n doubles of garbage, valid until the next call of `scratch` or `allocate`. */
export function scratch(n: number): number {
  const end = alignUp(top + n * 8);
  if (end > 8 * heap.length) {
    if (end > MAX_WORKSPACE_BYTES) {
      throw new RangeError(
        `this problem needs a workspace of more than ${Math.floor(end / 2 ** 20)} MiB; ` +
          "the limit is 2 GiB. Use fewer terms or outputs.",
      );
    }
    kernels.memory.grow(Math.ceil((end - heap.byteLength) / PAGE));
    attach();
  }
  return top;
}

/** The address of n doubles of garbage, which last to the end of the current scope. */
export function reserve(n: number): number {
  const address = scratch(n);
  top = alignUp(address + n * 8);
  return address;
}

/** The same for n zeros. */
export function allocate(n: number): number {
  const address = reserve(n);
  heap.fill(0, address / 8, top / 8);
  return address;
}

/** Allocates a copy of some numbers. */
export function upload(values: ArrayLike<number>): number {
  const address = allocate(values.length);
  heap.set(values, address / 8);
  return address;
}

/** The same for 32-bit integers. */
export function uploadIntegers(values: ArrayLike<number>): number {
  const address = reserve(Math.ceil(values.length / 2));
  integers.set(values, address / 4);
  return address;
}

/** n doubles in place. Like `heap`, the view does not survive growth. */
export function view(address: number, n: number): Float64Array {
  return heap.subarray(address / 8, address / 8 + n);
}
