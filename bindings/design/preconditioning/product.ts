import { multiply } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { Panel } from "../../core/panel.js";
import { kernels, scoped } from "../../core/workspace.js";
import {
  type ColumnOperation,
  type Combination,
  renumber,
} from "../../linalg/column-operations.js";
import { writeOnes } from "./affine-map.js";
import { Composite, type Maker } from "./composite.js";
import {
  type Factoriser,
  growthOf,
  type Inputs,
  type Stage,
  type Unit,
  unitOf,
  type WorkingBasis,
} from "./working-basis.js";

/** One factor of a product: a member, and which of its columns. */
export type ProductFactor = readonly [member: number, column: number];

/**
 * Which products there are. Each lists its factors by member, leaving out any column of ones. With
 * every product, those of earlier columns must be there too, and come before it.
 */
export class Products {
  /** For each member, the runs of products that differ only in its column, indexed by that column. */
  readonly lines: number[][][];
  private readonly positions: Map<string, number>;

  constructor(
    readonly factors: readonly (readonly ProductFactor[])[],
    /** Each member's column of ones, or −1. */
    constants: readonly number[],
  ) {
    this.positions = new Map(factors.map((product, at) => [String(product), at]));
    const lines = constants.map(() => new Map<string, number[]>());
    factors.forEach((product, at) => {
      for (const [m, column] of product) {
        const rest = String(product.filter(([member]) => member !== m));
        const line = lines[m].get(rest) ?? [];
        if (constants[m] >= 0) line[constants[m]] = this.positions.get(rest) as number;
        line[column] = at;
        lines[m].set(rest, line);
      }
    });
    this.lines = lines.map((byRest) => [...byRest.values()]);
  }

  /** −1 if there is no such product. */
  positionOf(product: readonly ProductFactor[]): number {
    return this.positions.get(String(product)) ?? -1;
  }

  /** The position of the product of nothing but ones. */
  get constant(): number {
    return this.positionOf([]);
  }
}

/** Products of the members' columns. Whatever is done to a member is done along each of its lines. */
export class Product extends Composite implements WorkingBasis {
  readonly size: number;
  readonly constant: number;

  constructor(
    makers: readonly Maker[],
    members: readonly WorkingBasis[],
    private readonly products: Products,
  ) {
    super(makers, members);
    this.size = products.factors.length;
    this.constant = products.constant;
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    scoped(() => {
      const panels = this.split(inputs).map((own, m) => {
        const panel = Panel.allocate(this.members[m].size, out.length);
        this.members[m].evaluate(rows, own, null, panel);
        return panel;
      });
      this.products.factors.forEach((product, k) => {
        const at = out.address(k);
        writeOnes(rows, roots, at);
        for (const [m, column] of product) multiply(rows, at, panels[m].address(column), at);
      });
    });
  }

  evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void {
    scoped(() => {
      const panels = this.split(inputs).map((own, m) => {
        const panel = DDPanel.allocate(this.members[m].size, out.high.length);
        this.members[m].evaluateDD(rows, own, panel);
        return panel;
      });
      this.products.factors.forEach((product, k) => {
        out.fill(k, 1);
        for (const [m, column] of product)
          kernels.multiplyDD(rows, panels[m].address(column), out.address(k), out.gap);
      });
    });
  }

  operations(stage: Stage): ColumnOperation[] {
    return this.alongLines((member) => member.operations?.(stage));
  }

  changeTo(next: this): ColumnOperation[] {
    return this.alongLines((member, m) => member.changeTo?.(next.members[m]));
  }

  /** Each product is multiplied out. */
  grownFrom(earlier: this): Combination[] {
    const growths = this.members.map((member, m) => growthOf(member, earlier.members[m]));
    return this.products.factors.map((product) => {
      let terms: [ProductFactor[], number][] = [[[], 1]];
      for (const [m, column] of product) {
        const { constant } = earlier.members[m];
        terms = terms.flatMap(([factors, multiple]) =>
          growths[m][column].map(([k, factor]): [ProductFactor[], number] => [
            k === constant ? factors : [...factors, [m, k]],
            multiple * factor,
          ]),
        );
      }
      return terms.map(([factors, multiple]) => [earlier.products.positionOf(factors), multiple]);
    });
  }

  unit(term: number): Unit {
    const exponents = this.products.factors[term].map(
      ([m, k]) => unitOf(this.members[m], k).exponent,
    );
    return { exponent: exponents.reduce((sum, exponent) => sum + exponent, 0), divisor: 1 };
  }

  nested(): Product {
    const members = this.members.map((member) => member.nested?.(false) ?? member);
    return new Product(this.makers, members, this.products);
  }

  finalised(factorise: Factoriser): Product {
    const members = this.members.map((member, m) => {
      // A member's own columns are its products with the others' ones.
      const alone = this.products.lines[m].find((line) =>
        line.every((at) => this.products.factors[at].every(([other]) => other === m)),
      );
      const own: Factoriser = (columns) => {
        if (alone) return factorise(columns.map((k) => alone[k]));
        throw new TypeError(
          "tensor() can pair orthogonal() only with a basis that has a constant. Use legendre().",
        );
      };
      return member.finalised?.(own) ?? member;
    });
    return new Product(this.makers, members, this.products);
  }

  private alongLines(
    operationsOf: (member: WorkingBasis, m: number) => ColumnOperation[] | undefined,
  ): ColumnOperation[] {
    return this.members.flatMap((member, m) => {
      const operations = operationsOf(member, m) ?? [];
      return this.products.lines[m].flatMap((line) => renumber(operations, line));
    });
  }
}
