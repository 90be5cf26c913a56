// Expressions compiled to a list of operations on vectors.

import { TILE_ROWS } from "../panel.js";
import { heap, scratch } from "../workspace.js";
import { elementwise, type Elementwise, type Operand } from "./elementwise.js";
import { reduce, type Expression, type Operator } from "./expression.js";

/** Each factor adds a rounding. Beyond this many, the general power is more accurate. */
const MAX_FACTORS = 6;

/** A distinct subexpression. One that depends on no input is worked out as a single pair. */
interface Value extends Operand {
  readonly id: number;
  readonly node: Expression;
  readonly args: readonly Value[];
  readonly run: Elementwise | undefined;
  /** The outputs that it is. */
  readonly outputs: number[];
  /** The last value that reads it, or itself. */
  lastUse?: Value;
  /** Of its room in the scratch space, in doubles. */
  offset: number;
}

/** The distinct subexpressions, each after its arguments. */
function schedule(outputs: readonly Expression[]): Value[] {
  const values = new Map<string, Value>();

  function intern(node: Expression, args: readonly Value[], name: unknown): Value {
    const key = [node.op, name, ...args.map(({ id }) => id)].join();
    let value = values.get(key);
    if (!value) {
      const step = node.op === "input" || args.some(({ step }) => step) ? 16 : 0;
      const run = "args" in node ? elementwise(node.op) : undefined;
      value = { id: values.size, node, args, run, outputs: [], at: 0, step, offset: 0 };
      values.set(key, value);
      for (const used of [value, ...args]) used.lastUse = value;
    }
    return value;
  }

  const constant = (value: number): Value =>
    intern({ op: "number", value }, [], Object.is(value, -0) ? "-0" : value);
  const operation = (op: Operator, ...args: Value[]): Value => intern({ op, args: [] }, args, "");

  function power(x: Value, n: number): Value {
    if (n === 1) return x;
    if (n > 1) return operation("multiply", power(x, n - 1), x);
    return operation("divide", n === -1 ? constant(1) : power(x, n + 1), x);
  }

  reduce<Value>(outputs, (node, args) => {
    if (node.op === "number") return constant(node.value);
    if (node.op === "input") return intern(node, [], node.index);
    if (node.op === "power" && node.args[1].op === "number") {
      const n = node.args[1].value;
      if (n === 0.5) return operation("sqrt", args[0]);
      if (n && Number.isInteger(n) && Math.abs(n) <= MAX_FACTORS) return power(args[0], n);
    }
    return operation(node.op, ...args);
  }).forEach((value, k) => value.outputs.push(k));
  return [...values.values()];
}

/** Gives each value its room, which for a vector passes on after its last use. Returns the doubles needed. */
function assignRoom(values: readonly Value[]): number {
  const free: number[] = [];
  let size = 0;
  const take = (n: number): number => (size += n) - n;
  for (const value of values) {
    if (!value.step) value.offset = take(8);
    else if (value.run) value.offset = free.pop() ?? take(TILE_ROWS + 8);
    for (const used of new Set([value, ...value.args]))
      if (used.lastUse === value && used.step && used.run) free.push(used.offset);
  }
  return size;
}

/** Holds nothing in the workspace, so it may be kept from call to call. */
export class Tape {
  /** The indices that it reads, in ascending order. */
  readonly inputs: readonly number[];
  private readonly sources: readonly Value[];
  private readonly values: readonly Value[];
  private readonly size: number;

  constructor(outputs: readonly Expression[]) {
    this.values = schedule(outputs);
    this.size = assignRoom(this.values);
    const sources = this.values
      .flatMap((value) => (value.node.op === "input" ? { value, index: value.node.index } : []))
      .sort((a, b) => a.index - b.index);
    this.inputs = sources.map(({ index }) => index);
    this.sources = sources.map(({ value }) => value);
  }

  /**
   * Writes exactly `rows` entries, at most TILE_ROWS, to each output. It works in scratch.
   *
   * @param inputs The address of each of `this.inputs`. No output may overlap one.
   */
  evaluate(rows: number, inputs: readonly number[], outputs: readonly number[]): void {
    const base = scratch(this.size);
    this.sources.forEach((source, k) => (source.at = inputs[k]));
    for (const value of this.values) {
      const { node, args, step } = value;
      if (node.op !== "input") value.at = base + 8 * value.offset;
      const first = value.at >>> 3;
      if (node.op === "number") heap[first] = heap[first + 1] = node.value;
      value.run?.(step ? rows : 2, value.at, args[0], args[1], args[2]);
      for (const k of value.outputs) {
        const to = outputs[k] >>> 3;
        if (step) heap.copyWithin(to, first, first + rows);
        else heap.fill(heap[first], to, to + rows);
      }
    }
  }
}
