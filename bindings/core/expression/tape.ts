// Expressions compiled to a list of operations on vectors.

import { exponentOf } from "../numbers.js";
import { Panel } from "../panel.js";
import { heap, integers, reserve, scoped } from "../workspace.js";
import { codeOf, execute, type Scalar, scalarOf, WORDS } from "./elementwise.js";
import { reduce, type Expression, type Operator } from "./expression.js";

/** Each factor adds a rounding. Beyond this many, the general power is more accurate. */
const MAX_FACTORS = 6;

const COMMUTATIVE = ["add", "multiply", "strongProduct"];

/** A distinct subexpression. */
interface Value {
  readonly id: number;
  readonly node: Expression;
  readonly args: readonly Value[];
  /** The bytes from each pair of its entries to the next. It is 0 for a scalar, which is one pair. */
  readonly step: number;
  /** The output that it is, or −1. */
  output: number;
  /** The last value that reads it, or itself. */
  lastUse?: Value;
  /** Which of the spare vectors holds it, or which of the pairs. */
  slot: number;
  /** Its address, while the tape is being loaded. */
  at: number;
}

/** The distinct subexpressions, each after its arguments. */
function schedule(outputs: readonly Expression[], firstScalar: number): Value[] {
  const values = new Map<string, Value>();

  function intern(node: Expression, args: readonly Value[], name: unknown, step = 0): Value {
    const key = [node.op, name, ...args.map(({ id }) => id)].join();
    let value = values.get(key);
    if (!value) {
      step ||= args.some(({ step }) => step) ? 16 : 0;
      value = { id: values.size, node, args, step, output: -1, slot: 0, at: 0 };
      values.set(key, value);
      for (const used of [value, ...args]) used.lastUse = value;
    }
    return value;
  }

  const constant = (value: number): Value =>
    intern({ op: "number", value }, [], Object.is(value, -0) ? "-0" : value);
  // The kernels are fastest with a scalar as the second operand.
  const operation = (op: Operator, ...args: Value[]): Value =>
    intern({ op, args: [] }, COMMUTATIVE.includes(op) && !args[0].step ? args.reverse() : args, "");

  function power(x: Value, n: number): Value {
    if (n === 1) return x;
    if (n > 1) return operation("multiply", power(x, n - 1), x);
    return operation("divide", n === -1 ? constant(1) : power(x, n + 1), x);
  }

  reduce<Value>(outputs, (node, args) => {
    if (node.op === "number") return constant(node.value);
    if (node.op === "input") return intern(node, [], node.index, node.index < firstScalar ? 16 : 0);
    if (node.op === "negate") return operation("multiply", args[0], constant(-1));
    if (node.op === "divide" && node.args[1].op === "number") {
      // A division is slow, and by a power of two it is exactly a product.
      const by = node.args[1].value;
      if (by === 1) return args[0];
      if (by === 2 ** exponentOf(by)) return operation("multiply", args[0], constant(1 / by));
    }
    if (node.op === "power" && node.args[1].op === "number") {
      const n = node.args[1].value;
      if (n === 0.5) return operation("sqrt", args[0]);
      if (n && Number.isInteger(n) && Math.abs(n) <= MAX_FACTORS) return power(args[0], n);
    }
    return operation(node.op, ...args);
  }).forEach((value, k) => {
    // An operation on vectors writes straight to its output. Anything else is copied there.
    const direct = value.step && value.args.length > 0 && value.output < 0;
    (direct ? value : intern({ op: "multiply", args: [] }, [value, constant(1)], k, 16)).output = k;
  });
  return [...values.values()];
}

/** Gives each value its slot, which for a vector passes on after its last use. Returns how many there are. */
function assignSlots(values: readonly Value[]): [pairs: number, vectors: number] {
  const isSpare = ({ step, args, output }: Value): boolean => !!step && !!args[0] && output < 0;
  const free: number[] = [];
  let [pairs, vectors] = [0, 0];
  for (const value of values) {
    if (!value.step) value.slot = pairs++;
    else if (isSpare(value)) value.slot = free.pop() ?? vectors++;
    for (const used of new Set([value, ...value.args]))
      if (used.lastUse === value && isSpare(used)) free.push(used.slot);
  }
  return [pairs, vectors];
}

/** Evaluates a loaded tape on so many rows, given its scalar inputs. */
export type Program = (rows: number, scalars?: readonly number[]) => void;

/** Holds nothing in the workspace, so it may be kept from call to call. */
export class Tape {
  /** The indices of the vectors that it reads, in ascending order. */
  readonly inputs: readonly number[];
  private readonly values: readonly Value[];
  private readonly instructions: readonly Value[];
  private readonly codes: readonly number[];
  private readonly fallbacks: readonly Scalar[];
  /** For each scalar input that it reads, its slot and then its position among them. */
  private readonly scalars: number[] = [];
  private readonly slots: readonly [pairs: number, vectors: number];

  /** @param firstScalar The inputs from this index on are the same for every row. */
  constructor(outputs: readonly Expression[], firstScalar = Infinity) {
    this.values = schedule(outputs, firstScalar);
    this.slots = assignSlots(this.values);
    this.instructions = this.values.filter(({ args }) => args.length > 0);
    const operators = this.instructions.map(({ node }) => node.op as Operator);
    this.codes = operators.map(codeOf);
    this.fallbacks = operators.map(scalarOf);
    const vectors: number[] = [];
    for (const { node, step, slot } of this.values) {
      if (node.op !== "input") continue;
      if (step) vectors.push(node.index);
      else this.scalars.push(slot, node.index - firstScalar);
    }
    this.inputs = vectors.sort((a, b) => a - b);
  }

  /**
   * Lays it out in the workspace, for the present scope.
   *
   * @param inputs The address of each vector, by its index.
   * @param outputs Those of vectors that overlap no input, and have room for one entry past an odd end.
   */
  load(height: number, inputs: readonly number[], outputs: readonly number[]): Program {
    const { values, instructions, codes, fallbacks, scalars, slots } = this;
    const pairs = reserve(2 * slots[0]);
    const spare = Panel.reserve(slots[1], height);
    const table = reserve(Math.ceil((WORDS * instructions.length) / 2));
    for (const value of values) {
      const { node, step, output, slot } = value;
      if (!step) value.at = pairs + 16 * slot;
      else if (node.op === "input") value.at = inputs[node.index];
      else value.at = output < 0 ? spare.address(slot) : outputs[output];
      if (node.op === "number") heap[value.at >>> 3] = heap[(value.at >>> 3) + 1] = node.value;
    }
    for (let k = 0, words = integers, word = table >>> 2; k < instructions.length; k++) {
      words[word++] = codes[k];
      for (let j = -1, own = instructions[k]; j < 3; j++) {
        const { at, step } = j < 0 ? own : (own.args[j] ?? own.args[0]);
        words[word++] = at;
        words[word++] = step;
      }
    }
    return (rows, given = []) => {
      for (let k = 0, memory = heap; k < scalars.length; k += 2) {
        const at = (pairs >>> 3) + 2 * scalars[k];
        memory[at] = memory[at + 1] = given[scalars[k + 1]];
      }
      execute(table, fallbacks, rows);
    };
  }

  /**
   * Writes exactly `rows` entries to each output, of a tape without scalar inputs.
   *
   * @param inputs The address of each of `this.inputs`.
   */
  evaluate(rows: number, inputs: readonly number[], outputs: readonly number[]): void {
    scoped(() => {
      const byIndex: number[] = [];
      this.inputs.forEach((index, k) => (byIndex[index] = inputs[k]));
      const own = outputs.map(() => reserve(rows + 1));
      this.load(rows, byIndex, own)(rows);
      own.forEach((at, k) => heap.copyWithin(outputs[k] >>> 3, at >>> 3, (at >>> 3) + rows));
    });
  }
}
