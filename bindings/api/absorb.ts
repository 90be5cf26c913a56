// The option `absorb`.

import { show } from "../core/errors.js";
import { scoped } from "../core/workspace.js";
import { Beside } from "../data/beside.js";
import { columnsNamedInTable, readKeyColumns } from "../data/keys.js";
import type { Table } from "../data/table.js";
import { absorbing } from "../design/bases/absorbing.js";
import { namesOf } from "../design/design.js";
import { Reader } from "../passes/tiles/reader.js";
import { fitAbsorbed } from "../solvers/absorbed/solve.js";
import type { Solution } from "../solvers/linear/solution.js";
import { constraining } from "./constraints.js";
import type { By } from "./grouping.js";
import { type Defaults, pose, readArguments } from "./options.js";
import { readEstimator } from "./standard-errors.js";

export interface AbsorbOptions {
  /**
   * Factors whose effects are fitted, and left out of `terms` with the intercept: the names of columns of x,
   * or columns of their own. For `predict`, those count as further columns of x.
   */
  readonly absorb?: By;
}

/**
 * The factors' names, and a table with them and the predictors.
 *
 * @param rest What is left of x without any clusters, which may be factors too.
 */
function readFactors(absorb: unknown, x: Table, rest: Table): [names: string[], x: Table] {
  const { columns } = readKeyColumns("absorb", absorb, x);
  const numbered = namesOf({ cols: columns.length, names: null }, "absorb");
  const names = columns.map(({ table, col }, f) => table.names?.[col] ?? numbered[f]);
  const apart = columns[0].table !== x;
  const own = namesOf(x, "x")
    .map((name, col) => ({ name, table: x, col }))
    .filter(({ name }) => rest.names?.includes(name) !== false || (!apart && names.includes(name)));
  const repeat = names.find(
    (name, f) => names.indexOf(name) < f || (apart && own.some((other) => other.name === name)),
  );
  if (repeat !== undefined)
    throw new RangeError(`absorb needs a name for each column, but ${show(repeat)} is there twice`);
  if (apart) own.push(...columns.map((column, f) => ({ ...column, name: names[f] })));
  return [names, apart || rest !== x ? new Beside(x, own) : x];
}

/** @internal */
export function fitAbsorbing(
  table: Table,
  y: unknown,
  { absorb, ...options }: Record<string, unknown>,
  defaults?: Defaults,
): Solution {
  // Clusters that are all absorbed factors need no reading of their own.
  const estimator = readEstimator(options);
  const clusters =
    columnsNamedInTable(
      (options.standardErrors as { cluster?: unknown } | undefined)?.cluster,
      table,
    ) ?? [];
  const factors = columnsNamedInTable(absorb, table) ?? [];
  const shared = [1, 2].includes(clusters.length) && clusters.every((own) => factors.includes(own));
  if (shared) options.standardErrors = undefined;
  const {
    specification,
    strategy,
    batch: given,
  } = readArguments(table.name, table, y, options, defaults);
  const { basis, metric, penalised } = specification;
  const { criterion } = strategy;
  const kind = estimator?.kind;
  const conflict =
    (basis.kind === "vector" && "a vector basis") ||
    (metric && "metric") ||
    (given.blocks && "weightBlocks or covariances") ||
    (penalised && "ridge") ||
    (strategy.penalty && "penalty") ||
    constraining(options) ||
    (criterion &&
      !criterion.solveAbsorbed &&
      `${criterion.option} ${criterion.description.name}()`) ||
    ((kind === "hc2" || kind === "hc3") && `standardErrors "${kind}". Use "hc1".`);
  if (conflict) throw new TypeError(`absorb cannot be combined with ${conflict}`);
  const [names, x] = readFactors(absorb, table, given.x);
  const { design, batch } = pose({
    specification: { ...specification, basis: absorbing(basis, names), absorb: names },
    strategy,
    batch: { ...given, x },
  });
  if (estimator && design.unknowns === 0)
    throw new TypeError("with absorb, standardErrors needs a term besides the effects");
  const own = shared
    ? { ...strategy, estimator: { kind: "cluster" as const, names: clusters } }
    : strategy;
  return scoped(() => {
    const reader = new Reader(design, batch);
    return criterion?.solveAbsorbed?.(reader, own) ?? fitAbsorbed(reader, own);
  });
}
