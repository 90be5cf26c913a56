// The columns of a formula's terms: a block of products for each.

import { flatten, tabulate } from "../../core/numbers.js";
import type { Combination } from "../../linalg/column-operations.js";
import type { ProductFactor, Products } from "./product.js";
import type { Form } from "./working-basis.js";

/** A member, and the one column of it that is meant, if not all but its constant are. */
export type Range = readonly [member: number, column?: number];

export interface Member {
  readonly size: number;
  /** 0, or −1 if it has none. */
  readonly constant: number;
  readonly sparse: boolean;
  /** The same for a factor's contrasts and its full set of indicators. */
  readonly variable: number;
}

/** Products whose non-zeros a row has in one stencil: those of some sparse members, times each of some dense products. */
export interface Group {
  readonly sparse: readonly number[];
  readonly dense: (readonly ProductFactor[])[];
}

interface Block {
  readonly ranges: readonly Range[];
  readonly first: number;
  readonly size: number;
}

/** A tree in which the ranges of a block, sorted by member, lead to it. */
interface Branch {
  readonly next: Map<number, Branch>;
  block?: Block;
}

/** The products of each term's ranges, with the first running fastest as in R. */
export class Blocks implements Products {
  readonly blocks: readonly Block[];
  readonly factors: readonly (readonly ProductFactor[])[];
  readonly lines: number[][][];
  /** For each line whose constant is no column but a sum of some, that sum. */
  readonly sums = new Map<readonly number[], Combination>();
  /** For each member, whether every term with it is also there without it. */
  readonly hasMargins: boolean[];
  readonly groups: Record<Form, readonly Group[]>;
  /** The sparse members that are in their local form when the whole is. */
  readonly local: number[] = [];
  private readonly root: Branch = { next: new Map() };
  /** The members whose columns lie in separate blocks. */
  private readonly split = new Set<number>();

  /** How many columns each term has. */
  static sizes(members: readonly Member[], terms: readonly (readonly Range[])[]): number[] {
    return terms.map((ranges) => ranges.reduce((size, own) => size * widthOf(members, own), 1));
  }

  constructor(
    private readonly members: readonly Member[],
    terms: readonly (readonly Range[])[],
  ) {
    for (const [m, column] of terms.flat()) if (column !== undefined) this.split.add(m);
    let end = 0;
    this.blocks = Blocks.sizes(members, terms).map((size, t) => {
      const block = { ranges: terms[t], first: (end += size) - size, size };
      (this.branch(block.ranges, true) as Branch).block = block;
      return block;
    });
    this.factors = flatten(this.blocks.map(({ ranges }) => this.productsOf(ranges)));

    this.lines = members.map(() => []);
    this.hasMargins = members.map(() => true);
    for (const { ranges, first } of this.blocks) {
      for (const [m, column = 1] of ranges) {
        const { size, constant, sparse } = members[m];
        const margin = without(ranges, m);
        if (!this.find(margin)) this.hasMargins[m] = false;
        const sumOf =
          constant === 0 && !sparse && !this.find(margin) && this.summation(margin, first);
        for (const rest of column === 1 ? this.productsOf(margin) : []) {
          const line = tabulate(size, (k) =>
            this.positionOf(k === constant ? rest : [...rest, [m, k]]),
          );
          this.lines[m].push(line);
          if (sumOf) this.sums.set(line, sumOf(rest));
        }
      }
    }

    // The largest gain most. Two can both have the place of a margin only if their product has too.
    const has = (...ranges: Range[]): boolean => this.find(ranges) !== undefined;
    const agree = (m: number, other: number): boolean =>
      this.blocks.every(({ ranges }) => {
        const margin = without(ranges, m);
        const clear = margin.length === ranges.length || ranges.some(([own]) => own === other);
        return clear || !has(...margin, [other]) || has(...ranges, [other]);
      });
    for (const m of [...members.keys()].sort((a, b) => members[b].size - members[a].size)) {
      const { sparse, constant } = members[m];
      if (
        sparse &&
        constant === 0 &&
        this.hasMargins[m] &&
        this.local.every((own) => agree(m, own))
      )
        this.local.push(m);
    }
    this.groups = { working: this.group([]), local: this.group(this.local) };
  }

  positionOf(product: readonly ProductFactor[]): number {
    const block = this.find(product);
    if (!block) return -1;
    let [position, step] = [block.first, 1];
    for (const range of block.ranges) {
      const [, column] = product.find(([m]) => m === range[0]) as ProductFactor;
      position += step * (column - (range[1] ?? this.members[range[0]].constant + 1));
      step *= widthOf(this.members, range);
    }
    return position;
  }

  /** How the products of a margin that is no block are sums of columns before the given one, if they are. */
  private summation(
    margin: readonly Range[],
    end: number,
  ): ((product: ProductFactor[]) => Combination) | null {
    const { members } = this;
    for (const [full, { size, constant, sparse, variable }] of members.entries()) {
      if (!sparse || constant === 0) continue;
      const levels = (
        product: ProductFactor[],
        m: number,
        from: number,
        sign: number,
      ): Combination =>
        tabulate(size - from, (k) => [this.positionOf([...product, [m, from + k]]), sign]);
      const others = without(margin, full);
      // A factor's indicators sum to one.
      if (others.length === margin.length) {
        if ((this.find([...margin, [full]])?.first ?? end) < end)
          return (product) => levels(product, full, 0, 1);
        continue;
      }
      // They are also its contrasts, but for the reference, which is what those leave of one.
      const contrasts = members.findIndex((own) => own.variable === variable && own.constant === 0);
      if (contrasts < 0 || !this.find(others) || !this.find([...others, [contrasts]])) continue;
      return (product) => {
        const rest = without(product, full);
        const [, level] = product.find(([m]) => m === full) as ProductFactor;
        return level > 0
          ? [[this.positionOf([...rest, [contrasts, level]]), 1]]
          : [[this.positionOf(rest), 1], ...levels(rest, contrasts, 1, -1)];
      };
    }
    return null;
  }

  /** In the local form, a member's stencil takes in the margins of its terms. */
  private group(local: readonly number[]): Group[] {
    const groups = new Map<string, Group>();
    for (const { ranges } of this.blocks) {
      const isMargin = (m: number): boolean =>
        ranges.every(([own]) => own !== m) && this.find([...ranges, [m]]) !== undefined;
      if (local.some(isMargin)) continue;
      const sparse = ranges.map(([m]) => m).filter((m) => this.members[m].sparse);
      const group = groups.get(String(sparse)) ?? { sparse, dense: [] };
      for (const product of this.productsOf(ranges.filter(([m]) => !sparse.includes(m))))
        group.dense.push(product);
      groups.set(String(sparse), group);
    }
    return [...groups.values()].filter(({ dense }) => dense.length > 0);
  }

  private productsOf(ranges: readonly Range[]): ProductFactor[][] {
    return ranges.reduce<ProductFactor[][]>(
      (earlier, range) => {
        const [m, first = this.members[m].constant + 1] = range;
        return tabulate(earlier.length * widthOf(this.members, range), (at) => [
          ...earlier[at % earlier.length],
          [m, first + Math.floor(at / earlier.length)],
        ]);
      },
      [[]],
    );
  }

  private find(ranges: readonly Range[]): Block | undefined {
    return this.branch(ranges, false)?.block;
  }

  private branch(ranges: readonly Range[], grow: boolean): Branch | undefined {
    let branch: Branch | undefined = this.root;
    for (const [m, column = 0] of ranges.length > 1
      ? [...ranges].sort(([a], [b]) => a - b)
      : ranges) {
      const key = this.split.has(m) ? m + this.members.length * column : m;
      if (grow && !branch?.next.has(key)) branch?.next.set(key, { next: new Map() });
      branch = branch?.next.get(key);
    }
    return branch;
  }
}

const without = <R extends Range>(ranges: readonly R[], m: number): R[] =>
  ranges.filter(([own]) => own !== m);

const widthOf = (members: readonly Member[], [m, column]: Range): number =>
  column === undefined ? members[m].size - members[m].constant - 1 : 1;
