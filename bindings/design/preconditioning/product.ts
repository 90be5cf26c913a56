import { multiply } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { flatten, tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { type ColumnOperation, renumber } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import { writeOnes } from "./affine-map.js";
import { Composite } from "./composite.js";
import { leibniz, scaled, withValues, writeStencils } from "./derivative.js";
import type { Inputs, Unit, WorkingBasis, WorkingBasisFactory } from "./working-basis.js";

/** One factor of a product: a member, and which of its columns. */
export type ProductFactor = readonly [member: number, column: number];

/**
 * Which products there are. Each lists its factors by member, leaving out any column of ones. With
 * every product, those of earlier columns must be there too, and come before it.
 */
export interface Products {
  readonly factors: readonly (readonly ProductFactor[])[];
  /** For each member, the runs of products that differ only in its column, indexed by that column. */
  readonly lines: readonly (readonly number[])[][];
  /** −1 if there is no such product. */
  positionOf(product: readonly ProductFactor[]): number;
}

/** @param constants Each member's column of ones, or −1. */
export function someProducts(
  all: readonly (readonly ProductFactor[])[],
  constants: readonly number[],
): Products {
  const factors = all.map((product) => product.filter(([m, k]) => k !== constants[m]));
  const positions = new Map(factors.map((product, at) => [String(product), at]));
  const lines = constants.map(() => new Map<string, number[]>());
  factors.forEach((product, at) => {
    for (const [m, column] of product) {
      const rest = String(product.filter(([member]) => member !== m));
      const line = lines[m].get(rest) ?? [];
      if (constants[m] >= 0) line[constants[m]] = positions.get(rest) as number;
      line[column] = at;
      lines[m].set(rest, line);
    }
  });
  return {
    factors,
    lines: lines.map((byRest) => [...byRest.values()]),
    positionOf: (product) => positions.get(String(product)) ?? -1,
  };
}

/** Those of every pair from two members of these sizes, with the second's columns running fastest. */
export function allProducts([a, b]: readonly number[], constants: readonly number[]): Products {
  const [left, right] = [a, b].map((size, m) =>
    tabulate(size, (k): ProductFactor[] => (k === constants[m] ? [] : [[m, k]])),
  );
  return {
    factors: tabulate(a * b, (at) => left[Math.floor(at / b)].concat(right[at % b])),
    lines: [
      tabulate(b, (j) => tabulate(a, (i) => i * b + j)),
      tabulate(a, (i) => tabulate(b, (j) => i * b + j)),
    ],
    positionOf(product) {
      const columns = [...constants];
      for (const [m, column] of product) columns[m] = column;
      return Math.min(...columns) < 0 ? -1 : columns[0] * b + columns[1];
    },
  };
}

/** Products of the members' columns. Whatever is done to a member is done along each of its lines. */
export class Product extends Composite {
  readonly size: number;
  readonly constant: number;

  constructor(
    parts: readonly WorkingBasisFactory[],
    members: readonly WorkingBasis[],
    readonly products: Products,
  ) {
    super(parts, members);
    this.size = products.factors.length;
    this.constant = products.positionOf([]);
  }

  get factors(): Products["factors"] {
    return this.products.factors;
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    const split = this.split(inputs);
    this.multiplyOut(rows, roots, out, (m, panel) =>
      this.members[m].evaluate(rows, split[m], null, panel),
    );
  }

  /** Writes the products, given a way to write each member's columns. */
  private multiplyOut(
    rows: number,
    roots: number | null,
    out: Panel,
    write: (m: number, panel: Panel) => void,
  ): void {
    scoped(() => {
      const panels: Panel[] = [];
      this.products.factors.forEach((product, k) => {
        const at = out.address(k);
        let sofar = roots;
        for (const [m, column] of product) {
          if (!panels[m]) write(m, (panels[m] = Panel.reserve(this.members[m].size, out.length)));
          const own = panels[m].address(column);
          if (sofar !== null) multiply(rows, sofar, own, at);
          sofar = sofar === null ? own : at;
        }
        if (sofar !== at) writeOnes(rows, sofar, at);
      });
    });
  }

  evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void {
    scoped(() => {
      const [split, panels]: [Inputs[], DDPanel[]] = [this.split(inputs), []];
      this.products.factors.forEach((product, k) => {
        if (product.length === 0) out.fill(k, 1);
        product.forEach(([m, column], order) => {
          if (!panels[m]) {
            panels[m] = DDPanel.allocate(this.members[m].size, out.high.length);
            this.members[m].evaluateDD(rows, split[m], panels[m]);
          }
          if (order === 0) out.copy(k, panels[m], column);
          else out.multiply(rows, k, panels[m], column);
        });
      });
    });
  }

  protected differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    return this.leibniz(inputs, height, by).map(([multiple, factors, orders]) => {
      const all = withValues(this.denseStencil(inputs, height), (rows, roots, out) =>
        this.multiplyOut(rows, roots, out, (m, panel) => writeStencils(rows, factors[m], panel)),
      );
      // A product that leaves out a member has its ones, whose derivative is zero.
      const multiples = this.products.factors.map((product) =>
        product.reduce((sum, [m]) => sum + orders[m].length, 0) < by.length ? 0 : multiple,
      );
      return scaled(all, (k) => multiples[k]);
    });
  }

  /** The terms of a derivative: a multiple of the product of a derivative of each member, and what those are by. */
  protected leibniz(
    inputs: Inputs,
    height: number,
    by: Inputs,
  ): [multiple: number, factors: Stencil[][], by: readonly Inputs[]][] {
    const split = this.split(inputs);
    return leibniz(by, split).map(([multiple, own]) => [
      multiple,
      this.members.map((member, m) => member.derivative(split[m], height, own[m])),
      own,
    ]);
  }

  override unit(term: number): Unit {
    const exponent = this.products.factors[term].reduce(
      (sum, [m, k]) => sum + this.members[m].unit(k).exponent,
      0,
    );
    return { exponent, divisor: 1 };
  }

  protected withMembers(members: readonly WorkingBasis[]): Product {
    return new Product(this.parts, members, this.products);
  }

  protected lift(m: number, operations: ColumnOperation[], _onColumns: boolean): ColumnOperation[] {
    return operations.length === 0
      ? []
      : flatten(this.products.lines[m].map((line) => renumber(operations, line)));
  }

  /** A member's own columns are its products with the others' ones. */
  protected positionsOf(m: number): readonly number[] {
    const { lines, factors } = this.products;
    const alone = lines[m].find((line) =>
      line.every((at) => factors[at].every(([other]) => other === m)),
    );
    if (alone) return alone;
    throw new TypeError(
      "tensor() can pair orthogonal() only with a basis that has a constant. Use legendre().",
    );
  }

  /** Members of a product are centred only on ones of their own. */
  protected staysUncentred(): boolean {
    return false;
  }
}
