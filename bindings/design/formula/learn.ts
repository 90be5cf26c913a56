// Transforms such as scale(x) learn from all the rows before the fit reads any.

import { Panel, TILE_ROWS } from "../../core/panel.js";
import { allFinite } from "../../core/tile-ops.js";
import { scoped } from "../../core/workspace.js";
import { notFinite } from "../../data/forms.js";
import type { Table } from "../../data/table.js";
import {
  type ColumnStatistics,
  describer,
  EMPTY,
  join,
} from "../preconditioning/column-statistics.js";
import { type Extractor, Frame } from "./frame.js";
import { deparse, fault } from "./syntax.js";
import { numeric } from "./typed.js";

/** What has been seen of each expression that a frame learns from. */
export type Tallies = readonly { readonly statistics: ColumnStatistics; readonly count: number }[];

export function mergeTallies(first: Tallies, second: Tallies): Tallies {
  return first.map(({ statistics, count }, k) => ({
    statistics: join(statistics, second[k].statistics),
    count: count + second[k].count,
  }));
}

/** One reading of the data, for all that a frame can learn at once. */
export class Learner {
  private readonly expressions;
  private readonly extract: Extractor;
  readonly tallies: { statistics: ColumnStatistics; count: number }[];

  constructor(private readonly frame: Frame) {
    const names = new Map(
      Array.from(frame.lowering.lessons.values(), ({ expression, of }) => [
        expression,
        deparse(of),
      ]),
    );
    this.expressions = [...names.keys()];
    this.extract = frame.extractor(
      Array.from(names, ([own, name]) => ({ ...numeric(own), key: name, name })),
    );
    this.tallies = this.expressions.map(() => ({ statistics: EMPTY, count: 0 }));
  }

  add(data: unknown): this {
    const table = this.extract(data);
    scoped(() => {
      const panel = Panel.allocate(2, Math.min(table.rows, TILE_ROWS));
      const ones = panel.slice(1).fill(1).at;
      for (let start = 0; start < table.rows; start += TILE_ROWS) {
        for (let col = 0; col < table.cols; col++) {
          const rows = loadPresent(table, col, start, panel.slice(0, 1));
          const own = this.tallies[col];
          if (rows > 0) own.statistics = join(own.statistics, describer(rows, ones)(panel.at));
          own.count += rows;
        }
      }
    });
    return this;
  }

  /** The frame that knows it, or what was seen elsewhere. */
  finish(tallies: Tallies = this.tallies): Frame {
    const { recipe, lowering } = this.frame;
    const learned = Array.from(lowering.lessons.values(), ({ key, of, expression, pick }) => {
      const { statistics, count } = tallies[this.expressions.indexOf(expression)];
      if (count === 0) throw fault(of, `${deparse(of)} has no values to learn from`);
      return [key, pick(statistics, count)] as const;
    });
    return new Frame({ ...recipe, learned: [...recipe.learned, ...learned] }, this.frame.compile);
  }
}

/** Copies a tile of a column without its missing values, and counts the rest. */
function loadPresent(table: Table, col: number, start: number, out: Panel): number {
  const n = Math.min(out.length, table.rows - start);
  table.copyColumn(col, start, n, out.at);
  if (allFinite(n, out)) return n;
  const values = out.view(0, n);
  let rows = 0;
  values.forEach((value, i) => {
    if (Number.isFinite(value)) values[rows++] = value;
    else if (!Number.isNaN(value)) throw notFinite(table, start + i, col);
  });
  return rows;
}
