import { DDPanel } from "../../core/dd-panel.js";
import { Panel } from "../../core/panel.js";
import { allocateStarts, scatter } from "../../core/sparse-ops.js";
import { scoped } from "../../core/workspace.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import { renumbered, type Stencil } from "../../linalg/sparse/stencil.js";
import { writeOnes } from "./affine-map.js";
import { type Form, type Inputs, WorkingBasis } from "./working-basis.js";

/**
 * Functions that sum to one, and of which only a few are non-zero on any row. So any one of them, the
 * *reference*, can give way to a column of ones. If none does, there is no constant.
 */
export abstract class PartitionOfUnity extends WorkingBasis {
  override readonly sparse = true;

  /** All the functions, with the reference in the constant's column. It allocates. */
  protected abstract functions(inputs: Inputs, height: number): Stencil;

  /** The columns that they fill are these, and any others are zero. */
  protected get extent(): readonly [first: number, end: number] {
    return [0, this.size];
  }

  override stencils(inputs: Inputs, height: number, form: Form): Stencil[] {
    const functions = this.functions(inputs, height);
    if (form === "local" || this.constant < 0) return [functions];
    const ones: Stencil = {
      offsets: [0],
      columns: Int32Array.of(this.constant),
      starts: allocateStarts(height),
      evaluate: (rows, roots, out) => writeOnes(rows, roots, out.at),
      evaluateDD: (_, out) => out.fill(0, 1),
    };
    return [this.withoutReference(functions), ones];
  }

  protected withoutReference(functions: Stencil): Stencil {
    return renumbered(functions, (k) => (k === this.constant ? -1 : k));
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    scoped(() => {
      const functions = this.functions(inputs, rows);
      const values = Panel.allocate(functions.offsets.length, rows);
      functions.evaluate(rows, roots, values);
      scatter(
        rows,
        values,
        functions.starts,
        out.slice(0, this.size).fill(0).slice(this.extent[0]),
      );
    });
    if (this.constant >= 0) writeOnes(rows, roots, out.address(this.constant));
  }

  evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void {
    out.slice(0, this.size).halves.fill(0);
    scoped(() => {
      const functions = this.functions(inputs, rows);
      const values = DDPanel.allocate(functions.offsets.length, rows);
      functions.evaluateDD(rows, values);
      for (const half of ["high", "low"] as const)
        scatter(rows, values[half], functions.starts, out[half].slice(this.extent[0]));
    });
    if (this.constant >= 0) out.fill(this.constant, 1);
  }

  protected override differencing(): ColumnOperation[] {
    return this.constant < 0 ? [] : this.fromReference(-1);
  }

  /** Adds a multiple of the reference's coefficient to those of all the other functions. */
  protected fromReference(factor: number): ColumnOperation[] {
    const { constant: source, extent } = this;
    const operations: ColumnOperation[] = [];
    for (let target = extent[0]; target < extent[1]; target++)
      if (target !== source) operations.push({ target, source, factor });
    return operations;
  }
}
