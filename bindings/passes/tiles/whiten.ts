import { Panel } from "../../core/panel.js";
import { rootWeights, sumScaledRows } from "../../core/tile-ops.js";
import { applyAffineMap } from "../../design/preconditioning/affine-map.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { SparseRows } from "../../linalg/sparse/rows.js";
import type { Sink } from "../../linalg/pairwise.js";
import type { Blocks } from "./blocks.js";
import type { Reader } from "./reader.js";

/** Turns the reader's current tile into rows of an ordinary least-squares problem: √w·Lᵀ[F y]. */
abstract class Whitening {
  /** The address of the root weights, unless they are all 1. */
  readonly roots: number | null;

  constructor(
    protected readonly reader: Reader,
    protected readonly preconditioner: Preconditioner,
  ) {
    const weighted = reader.weighted || preconditioner.weightExponent !== 0;
    this.roots = weighted ? Panel.allocate(1, reader.tile.height).at : null;
  }

  /** Whether every input that the preconditioner takes to be constant is so on these rows. */
  constantsHold(rows: number): boolean {
    const { reader } = this;
    return this.preconditioner.equations.every(
      (workingBasis, e) =>
        reader.design.equations[e].constant >= 0 ||
        workingBasis.constantHolds(rows, reader.inputs[e], reader.weightsOf(e)),
    );
  }

  /** Takes the root weights, and writes the outputs times those. */
  protected begin(rows: number, outputs: Panel): void {
    const { reader, preconditioner, roots } = this;
    const { weights, y } = reader.tile;
    if (roots !== null) rootWeights(rows, weights.at, 2 ** -preconditioner.weightExponent, roots);
    preconditioner.outputs.forEach((affineMap, k) =>
      applyAffineMap(affineMap, rows, y.address(k), roots, outputs.address(k)),
    );
  }
}

/** For a design with a pattern. It leaves the tile as it is. */
export class SparseWhitener extends Whitening {
  readonly rows: SparseRows;

  constructor(reader: Reader, preconditioner: Preconditioner) {
    super(reader, preconditioner);
    const { design, tile, inputs } = reader;
    const stencils = preconditioner.equations[0].stencils(inputs[0], tile.height, "local");
    this.rows = new SparseRows(
      stencils,
      preconditioner.operations("differencing"),
      design.responses,
      tile.height,
    );
  }

  fill(rows: number): void {
    this.begin(rows, this.rows.responses);
    this.rows.evaluate(rows, this.roots);
  }
}

export class Whitener extends Whitening {
  /** The working columns of each equation, then the outputs, all times the root weights. */
  private readonly working: Panel;
  private readonly designs: readonly Panel[];
  private readonly mixed: Panel;

  constructor(
    reader: Reader,
    preconditioner: Preconditioner,
    /** Whether it may work where the tile's columns lie, and so destroy them. */
    where: "in place" | "copy" = "in place",
  ) {
    super(reader, preconditioner);
    const { design, tile } = reader;
    const width = design.columns + design.outputs;
    this.working =
      where === "in place" ? design.workingPanel(tile.x) : Panel.allocate(width, tile.height);
    this.designs = design.equations.map(({ column, size }) => this.working.slice(column, size));
    this.mixed = Panel.allocate(reader.blocks ? design.unknowns + 1 : 0, tile.height);
  }

  emit(rows: number, sink: Sink): void {
    const { reader, working } = this;
    const { design, blocks } = reader;
    this.begin(rows, working.slice(design.columns));
    design.fill(this.preconditioner.equations, rows, reader.inputs, this.roots, working);
    this.preconditioner.effects?.subtract(rows, reader.inputs[0], this.roots, working);
    if (blocks) this.mix(rows, blocks, sink);
    else sink(rows, working);
  }

  /** Emits q panels. Panel r holds row r of every observation's LᵀF, which is Σₒ Lₒᵣ·Fₒ. */
  private mix(rows: number, blocks: Blocks, sink: Sink): void {
    const { mixed, designs } = this;
    const { equations, columns, unknowns, outputs, groups } = this.reader.design;
    const y = this.working.slice(columns);
    for (let o = 0; o < outputs; o++) {
      blocks.mask(o, designs[o]);
      blocks.mask(o, y.slice(o, 1));
    }
    for (let r = 0; r < outputs; r++) {
      const [from, to] = blocks.extent(r);
      const l = (o: number, count: number): Panel =>
        blocks.factors.every(outputs, o * outputs + r, count);
      sumScaledRows(rows, l(from, to - from), y.slice(from), mixed.slice(unknowns));
      if (groups.length === 1)
        sumScaledRows(rows, l(from, to - from), designs[from], mixed.slice(0, unknowns));
      else
        equations.forEach(({ size, first, step }, o) =>
          sumScaledRows(rows, l(o, 1), designs[o], mixed.every(step, first, size)),
        );
      sink(rows, mixed);
    }
  }
}
