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
import { numeric } from "./lower.js";
import { deparse, fault } from "./syntax.js";

/** One reading of the data, for all that a frame can learn at once. */
export class Learner {
  private readonly expressions;
  private readonly extract: Extractor;
  private readonly statistics: ColumnStatistics[];
  private readonly counts: number[];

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
    this.statistics = this.expressions.map(() => EMPTY);
    this.counts = this.expressions.map(() => 0);
  }

  add(data: unknown): this {
    const table = this.extract(data);
    scoped(() => {
      const panel = Panel.allocate(2, Math.min(table.rows, TILE_ROWS));
      const ones = panel.slice(1).fill(1).at;
      for (let start = 0; start < table.rows; start += TILE_ROWS) {
        for (let col = 0; col < table.cols; col++) {
          const rows = loadPresent(table, col, start, panel.slice(0, 1));
          if (rows > 0)
            this.statistics[col] = join(this.statistics[col], describer(rows, ones)(panel.at));
          this.counts[col] += rows;
        }
      }
    });
    return this;
  }

  /** The frame that knows it. */
  finish(): Frame {
    const { recipe, lowering } = this.frame;
    const learned = Array.from(lowering.lessons.values(), ({ key, of, expression, pick }) => {
      const col = this.expressions.indexOf(expression);
      if (this.counts[col] === 0) throw fault(of, `${deparse(of)} has no values to learn from`);
      return [key, pick(this.statistics[col], this.counts[col])] as const;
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
