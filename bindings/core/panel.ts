import { allocate, heap, kernels, reserve, view } from "./workspace.js";

/** The length of vector for which the updates of a factor are fastest. Its stride is a constant in assembly/linalg/micro.ts. */
export const TILE_ROWS = 896;

/** A view costs more than copying a few dozen numbers one by one. */
function transfer(
  source: Float64Array,
  from: number,
  target: Float64Array,
  to: number,
  n: number,
): void {
  if (n > 40) target.set(source.subarray(from, from + n), to);
  else for (let i = 0; i < n; i++) target[to + i] = source[from + i];
}

/** An odd number of cache lines, so that the vectors spread over all the cache's sets. */
const spacingOf = (length: number): number => (Math.ceil(length / 8) | 1) * 8;

/**
 * `count` vectors of `length` doubles in the workspace, `stride` bytes apart: the columns of a tile,
 * or the rows of a triangular factor.
 */
export class Panel {
  constructor(
    readonly at: number,
    readonly count: number,
    readonly length: number,
    readonly stride: number,
  ) {}

  /** A panel of zeros. */
  static allocate(count: number, length: number): Panel {
    const spacing = spacingOf(length);
    return new Panel(allocate(count * spacing), count, length, spacing * 8);
  }

  /** A panel whose entries are yet to be written. Only the slack after them is zero. */
  static reserve(count: number, length: number): Panel {
    const spacing = spacingOf(length);
    const at = reserve(count * spacing);
    for (let k = 0, start = at >>> 3; k < count; k++, start += spacing)
      for (let i = length; i < spacing; i++) heap[start + i] = 0;
    return new Panel(at, count, length, spacing * 8);
  }

  /** A panel holding a copy of `values`, vector after vector. */
  static from(values: Float64Array, count: number, length: number): Panel {
    const panel = Panel.reserve(count, length);
    for (let k = 0; k < count; k++)
      transfer(values, k * length, heap, panel.address(k) >>> 3, length);
    return panel;
  }

  /** A copy that outlives the workspace, vector after vector. */
  save(): Float64Array {
    const values = new Float64Array(this.count * this.length);
    for (let k = 0; k < this.count; k++)
      transfer(heap, this.address(k) >>> 3, values, k * this.length, this.length);
    return values;
  }

  /** The address of entry i of vector k. */
  address(k: number, i = 0): number {
    return this.at + k * this.stride + i * 8;
  }

  get(k: number, i: number): number {
    return heap[this.address(k, i) >>> 3];
  }

  set(k: number, i: number, value: number): void {
    heap[this.address(k, i) >>> 3] = value;
  }

  view(k: number, length = this.length): Float64Array {
    return view(this.address(k), length);
  }

  /** Makes vector k a copy of vector j of an equally long panel. */
  copy(k: number, source: Panel, j: number): void {
    heap.copyWithin(this.address(k) / 8, source.address(j) / 8, source.address(j, this.length) / 8);
  }

  /** Some of the vectors, sharing their memory. */
  slice(first: number, count = this.count - first): Panel {
    return new Panel(this.address(first), count, this.length, this.stride);
  }

  /** The vectors without their first i entries, sharing their memory. */
  below(i: number): Panel {
    return i === 0 ? this : new Panel(this.at + 8 * i, this.count, this.length - i, this.stride);
  }

  /** Every so many of the vectors, starting with one of them. */
  every(step: number, first: number, count: number): Panel {
    return new Panel(this.address(first), count, this.length, step * this.stride);
  }

  /** What is left of a matrix without its first k rows and columns, sharing its memory. */
  trailing(k: number): Panel {
    return new Panel(this.address(k, k), this.count - k, this.length - k, this.stride);
  }

  /** A new panel whose vectors run across this one's. */
  transposed(): Panel {
    const result = Panel.reserve(this.length, this.count);
    kernels.transpose(this.count, this.length, this.at, this.stride, result.at, result.stride);
    return result;
  }

  fill(value: number): this {
    heap.fill(value, this.at / 8, this.address(this.count) / 8);
    return this;
  }
}
