// A call on (formula, data) is one on (x, y), with the columns that the formula makes and its basis.

import { tabulate } from "../core/numbers.js";
import { Computed } from "../data/computed.js";
import { columnsNamed } from "../data/keys.js";
import { NamedData } from "../data/named.js";
import type { Table } from "../data/table.js";
import { someBasis } from "../design/bases/basis.js";
import { withAbsorbed } from "../design/formula/formula.js";
import { type Compiler, Frame } from "../design/formula/frame.js";
import { Learner } from "../design/formula/learn.js";

type Options = Record<string, unknown>;

/** @internal The arguments of a call, as they are if it has no formula. */
export function translate(x: unknown, y: unknown, options: Options): [unknown, unknown, Options] {
  if (typeof x !== "string") return [x, y, options];
  const data = new NamedData(y);
  const factors = columnsNamed(options.absorb, data);
  if (factors) return translate(withAbsorbed(x, factors), y, { ...options, absorb: undefined });
  let frame = frameFor(x, data, options, isSelective({ ...options, missing: null }));
  // Only poly() cares, and it is much quicker if no row is left out after all.
  if (
    options.missing === "omit" &&
    someBasis(frame.formula.basis.description, ({ name }) => name === "poly") &&
    frame.recipe.kinds.some(([name]) => data.findRow(name, false) >= 0)
  )
    frame = frameFor(x, data, options, true);
  return readWith(taught(frame, data), data, options);
}

/** @internal The frame once its transforms have learned from the data. */
export function taught(frame: Frame, data: NamedData): Frame {
  while (frame.lowering.lessons.size > 0) frame = new Learner(frame).add(data.source).finish();
  return frame;
}

/** @internal Whether some rows may count for less than others, or not at all. */
export function isSelective({ weights, weightBlocks, covariances, missing }: Options): boolean {
  return (weights ?? weightBlocks ?? covariances) !== undefined || missing === "omit";
}

/** @internal */
export function checkNoBasis({ basis }: Options): void {
  if (basis !== undefined) throw new TypeError("give either a formula or a basis, not both");
}

const MAX_FRAMES = 16;

/** Compiling a formula costs more than a small fit, so the last few are kept. They have learned nothing. */
const kept: Frame[] = [];

/** @internal The frame for data with these columns. */
export function frameFor(
  text: string,
  data: NamedData,
  options: Options,
  selective: boolean,
  parameters?: readonly string[],
  compile?: Compiler,
): Frame {
  checkNoBasis(options);
  const keys = [options.by, options.folds].flatMap((own) => columnsNamed(own, data) ?? []);
  const names = (): string[] => data.names().filter((name) => !keys.includes(name));
  const found = kept.find(
    ({ recipe, lowering }) =>
      recipe.text === text &&
      recipe.selective === selective &&
      (recipe.parameters === parameters ||
        JSON.stringify(recipe.parameters) === JSON.stringify(parameters)) &&
      recipe.kinds.every(([name, kind]) => data.kindOf(name) === kind) &&
      !lowering.constantsUsed.some((name) => data.has(name)) &&
      (!recipe.names || JSON.stringify(recipe.names) === JSON.stringify(names())),
  );
  if (found) return found;
  const frame = Frame.probe(
    { text, selective, parameters },
    { names, kindOf: (name) => data.kindOf(name) },
    compile,
  );
  if (kept.unshift(frame) > MAX_FRAMES) kept.pop();
  return frame;
}

/** @internal The x and y of some data, and the options with columns in place of their names. */
export function readWith(frame: Frame, data: NamedData, given: Options): [Table, Table, Options] {
  const { predictors, absorbed } = frame.formula;
  // An offset cannot be taken from a y that is on another scale.
  const apart = given.family !== undefined && frame.formula.offset;
  const [x, y] = [frame.read.x(data.source), frame.read[apart ? "observed" : "y"](data.source)];
  // Reading them together tells which column is of another length.
  if (x.rows !== y.rows) data.table([...frame.read.y.reads, ...frame.read.x.reads]);
  const columns = (option: unknown): unknown =>
    typeof option === "string"
      ? data.column(option)
      : (columnsNamed(option, data)?.map((name) => data.column(name)) ?? option);

  const options: Options = { ...given, frame };
  if (apart) options.offset = frame.read.offset(data.source);
  if (x instanceof Computed && frame.abscissa !== null) options.abscissa = x.source;
  for (const key of ["weights", "time", "by"])
    if (given[key] !== undefined) options[key] = columns(given[key]);
  if (typeof given.folds === "string") {
    const folds = data.table([given.folds]);
    options.folds = tabulate(folds.rows, (row) => folds.cell(row, 0));
  }
  const errors = given.standardErrors as Options | undefined;
  const clusters = columnsNamed(errors?.cluster, data);
  const factors = predictors.slice(predictors.length - absorbed);
  // Clusters that are absorbed factors keep their names, and are read only once.
  if (clusters?.some((own) => !factors.some(({ name, column }) => name === own && column === own)))
    options.standardErrors = { ...errors, cluster: data.table(clusters) };
  if (given.absorb !== undefined)
    throw new TypeError("with a formula, absorb must name columns of the data");
  if (absorbed > 0) options.absorb = factors.map(({ name }) => name);
  return [x, y, options];
}
