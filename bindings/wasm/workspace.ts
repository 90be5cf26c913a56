// Wasm memory as a stack. Nothing lives there between calls to the library, and a call made from
// inside a basis callback simply stacks its own scope on top of the interrupted one.

import { MAX_WORKSPACE_BYTES } from "../limits.js";
import { instantiate, type Kernels } from "./load.js";

const PAGE = 2 ** 16;
const CACHE_LINE = 64;

/** Wasm memory cannot shrink, so an instance that has grown past this is replaced after use. */
const RETAINED_BYTES = 2 ** 26;

/** Valid inside `scoped`. */
export let kernels: Kernels;

/** All of memory. Growth detaches it: read it afresh after an allocation or a callback. */
export let heap: Float64Array;

/** The next free address, or 0 before first use. */
let top = 0;
let depth = 0;

function start(): void {
  kernels = instantiate();
  heap = new Float64Array(kernels.memory.buffer);
  top = alignUp(kernels.workspaceStart());
}

function alignUp(address: number): number {
  return Math.ceil(address / CACHE_LINE) * CACHE_LINE;
}

/** Runs `work`, and then releases all that it allocated, even if it throws. */
export function scoped<T>(work: () => T): T {
  if (top === 0) start();
  const mark = top;
  depth++;
  try {
    return work();
  } finally {
    top = mark;
    if (--depth === 0 && heap.byteLength > RETAINED_BYTES) start();
  }
}

/** The address of n doubles of garbage, valid until the next call of `scratch` or `allocate`. */
export function scratch(n: number): number {
  const end = alignUp(top + n * 8);
  if (end > heap.byteLength) {
    if (end > MAX_WORKSPACE_BYTES) {
      throw new RangeError(
        `this problem needs a workspace of more than ${Math.floor(end / 2 ** 20)} MiB; ` +
          "the limit is 2 GiB. Use fewer terms or outputs.",
      );
    }
    kernels.memory.grow(Math.ceil((end - heap.byteLength) / PAGE));
    heap = new Float64Array(kernels.memory.buffer);
  }
  return top;
}

/** The address of n zeros, which last to the end of the current scope. */
export function allocate(n: number): number {
  const address = scratch(n);
  top = alignUp(address + n * 8);
  heap.fill(0, address / 8, top / 8);
  return address;
}

/** Allocates a copy of some numbers. */
export function upload(values: ArrayLike<number>): number {
  const address = allocate(values.length);
  heap.set(values, address / 8);
  return address;
}

/** n doubles in place. Like `heap`, the view does not survive growth. */
export function view(address: number, n: number): Float64Array {
  return heap.subarray(address / 8, address / 8 + n);
}
