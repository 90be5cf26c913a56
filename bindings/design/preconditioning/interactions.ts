import { renumbered, type Stencil } from "../../linalg/sparse/stencil.js";
import { type ColumnOperation, renumber } from "../../linalg/column-operations.js";
import { flatten } from "../../core/numbers.js";
import type { Blocks } from "./blocks.js";
import { leibniz, scaled } from "./derivative.js";
import { Product, type ProductFactor } from "./product.js";
import { multiplyStencils } from "./tensor.js";
import type { Form, Inputs, Stage, WorkingBasis } from "./working-basis.js";

/** A stencil, how many columns it is among, and the factors that each of those is. */
type Piece = readonly [
  Stencil,
  size: number,
  factorsOf: (column: number) => readonly ProductFactor[],
];

/**
 * Blocks of products. A member's constant need not be among them, unless its terms are found from its
 * working columns with the help of that.
 */
export class Interactions extends Product {
  declare readonly products: Blocks;

  override stencils(inputs: Inputs, height: number, form: Form): Stencil[] {
    if (!this.sparse) return super.stencils(inputs, height, form);
    const { parts, members, products } = this;
    const local = form === "local" ? products.local : [];
    const split = this.split(inputs);
    return products.groups[form]
      .map(({ sparse, dense }) => {
        const pieces = sparse.map((m) =>
          this.piece(
            m,
            members[m].stencils(split[m], height, local.includes(m) ? form : "working")[0],
          ),
        );
        if (pieces.length > 0 && dense.length === 1 && dense[0].length === 0)
          return this.multiply(pieces, height);
        const rest = new Product(parts, members, {
          factors: dense,
          lines: [],
          positionOf: () => -1,
        });
        return this.multiply(
          [[rest.denseStencil(inputs, height), dense.length, (k) => dense[k]], ...pieces],
          height,
        );
      })
      .filter(isUsed);
  }

  protected override differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    if (!this.sparse) return super.differentiate(inputs, height, by);
    const split = this.split(inputs);
    return this.products.blocks.flatMap(({ ranges, first, size }) =>
      leibniz(
        by,
        ranges.map(([m]) => split[m]),
      ).flatMap(([multiple, orders]) =>
        ranges
          .map(([m], r) =>
            this.members[m]
              .derivative(split[m], height, orders[r])
              .map((own) => this.piece(m, own)),
          )
          .reduce<Piece[][]>(
            (all, own) => all.flatMap((rest) => own.map((piece) => [...rest, piece])),
            [[]],
          )
          .map((pieces) =>
            renumbered(this.multiply(pieces, height), (k) =>
              k >= first && k < first + size ? k : -1,
            ),
          )
          .filter(isUsed)
          .map((stencil) => scaled(stencil, () => multiple)),
      ),
    );
  }

  override operations(stage: Stage): ColumnOperation[] {
    if (stage === "rounding") return [...super.operations(stage), ...this.subtracted()];
    if (stage !== "differencing") return super.operations(stage);
    return flatten(
      this.products.local.map((m) => this.lift(m, this.members[m].operations(stage), false)),
    );
  }

  /** A reference level's columns are centred by subtracting the other levels from one, and so are rounded at the scale of that. */
  private subtracted(): ColumnOperation[] {
    return [...this.products.sums].flatMap(([line, [[source], next]]) =>
      next?.[1] === -1
        ? line.filter((at) => at >= 0).map((target) => ({ target, source, factor: 1 }))
        : [],
    );
  }

  /** A member reads a constant that is a sum of columns and adds to their coefficients, but not the reverse. */
  protected override lift(
    m: number,
    operations: ColumnOperation[],
    onColumns: boolean,
  ): ColumnOperation[] {
    const { lines, sums } = this.products;
    if (sums.size === 0 || operations.length === 0) return super.lift(m, operations, onColumns);
    const end = onColumns ? "source" : "target";
    return lines[m].flatMap((line) =>
      operations.flatMap((own) => {
        const sum = own[end] === 0 && own.target !== own.source && sums.get(line);
        if (!sum) return renumber([own], line);
        const { factor, low = 0 } = own;
        return sum.flatMap(([column, sign]) =>
          renumber(
            [{ ...own, factor: sign * factor, low: sign * low }],
            [column, ...line.slice(1)],
          ),
        );
      }),
    );
  }

  protected override withMembers(members: readonly WorkingBasis[]): Interactions {
    return new Interactions(this.parts, members, this.products);
  }

  private piece(m: number, stencil: Stencil): Piece {
    const { size, constant } = this.members[m];
    return [stencil, size, (k) => (k === constant ? [] : [[m, k]])];
  }

  /** Their product, among these columns. */
  private multiply(pieces: readonly Piece[], height: number): Stencil {
    const [stencil, , factorsOf] = pieces.reduce(([a, size, left], [b, step, right]) => [
      multiplyStencils(a, b, step, height),
      size * step,
      (k) => [...left(Math.floor(k / step)), ...right(k % step)],
    ]);
    return renumbered(stencil, (k) => this.products.positionOf(factorsOf(k)));
  }
}

const isUsed = ({ columns }: Stencil): boolean => columns.some((k) => k >= 0);
