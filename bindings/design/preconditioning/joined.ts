import { DDPanel } from "../../core/dd-panel.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import {
  type ColumnOperation,
  type Combination,
  renumber,
} from "../../linalg/column-operations.js";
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

/** Members side by side. A member may go without its column of ones, and use another member's. */
export class Joined extends Composite implements WorkingBasis {
  readonly size: number;
  readonly constant: number = -1;
  /** Where each member's columns lie, with −1 for one that is left out. */
  private readonly own: number[][];
  /** The same with the shared column of ones in its place. */
  private readonly borrowed: number[][];
  /** The member and the column behind each position. */
  private readonly owners: [WorkingBasis, number][] = [];

  constructor(
    makers: readonly Maker[],
    members: readonly WorkingBasis[],
    /** For each member, the column that it goes without, or −1. */
    private readonly spared: readonly number[],
  ) {
    super(makers, members);
    this.own = members.map((member, m) =>
      tabulate(member.size, (k) => (k === spared[m] ? -1 : this.owners.push([member, k]) - 1)),
    );
    const first = members.findIndex(({ constant }, m) => constant >= 0 && spared[m] < 0);
    if (first >= 0) this.constant = this.own[first][members[first].constant];
    this.borrowed = this.own.map((positions) =>
      positions.map((at) => (at < 0 ? this.constant : at)),
    );
    this.size = this.owners.length;
  }

  evaluate(rows: number, inputs: Inputs, roots: number | null, out: Panel): void {
    this.split(inputs).forEach((own, m) => {
      const member = this.members[m];
      if (this.spared[m] < 0)
        return member.evaluate(rows, own, roots, out.slice(this.own[m][0], member.size));
      scoped(() => {
        const columns = Panel.allocate(member.size, out.length);
        member.evaluate(rows, own, roots, columns);
        this.own[m].forEach((at, k) => at >= 0 && out.copy(at, columns, k));
      });
    });
  }

  evaluateDD(rows: number, inputs: Inputs, out: DDPanel): void {
    this.split(inputs).forEach((own, m) =>
      scoped(() => {
        const columns = DDPanel.allocate(this.members[m].size, out.high.length);
        this.members[m].evaluateDD(rows, own, columns);
        this.own[m].forEach((at, k) => at >= 0 && out.copy(at, columns, k));
      }),
    );
  }

  // A member adds to the coefficient of a borrowed column, and reads the column itself, but not the reverse.

  operations(stage: Stage): ColumnOperation[] {
    const { own, borrowed } = this;
    const [targets, sources] = stage === "rounding" ? [own, borrowed] : [borrowed, own];
    return this.members.flatMap((member, m) =>
      renumber(member.operations?.(stage) ?? [], targets[m], sources[m]),
    );
  }

  changeTo(next: this): ColumnOperation[] {
    return this.members.flatMap((member, m) =>
      renumber(member.changeTo?.(next.members[m]) ?? [], this.own[m], this.borrowed[m]),
    );
  }

  grownFrom(earlier: this): Combination[] {
    return this.members.flatMap((member, m) =>
      growthOf(member, earlier.members[m])
        .filter((_, k) => k !== this.spared[m])
        .map((combination): Combination =>
          combination.map(([k, factor]) => [earlier.borrowed[m][k], factor]),
        ),
    );
  }

  unit(term: number): Unit {
    return unitOf(...this.owners[term]);
  }

  holds(rows: number, inputs: Inputs, weights: number): boolean {
    return this.split(inputs).every(
      (own, m) => this.members[m].holds?.(rows, own, weights) ?? true,
    );
  }

  depart(rows: number, inputs: Inputs, out: Panel): void {
    this.split(inputs).forEach((own, m) => {
      if (this.spared[m] < 0) this.members[m].depart?.(rows, own, out.slice(this.own[m][0]));
    });
  }

  nested(early: boolean): Joined {
    const members = this.members.map((member, m) => {
      const before = this.spared[m] >= 0 && this.own[m].some((at) => at >= 0 && at < this.constant);
      return member.nested?.(early || before) ?? member;
    });
    return new Joined(this.makers, members, this.spared);
  }

  finalised(factorise: Factoriser): Joined {
    const members = this.members.map(
      (member, m) =>
        member.finalised?.((columns) => factorise(columns.map((k) => this.borrowed[m][k]))) ??
        member,
    );
    return new Joined(this.makers, members, this.spared);
  }
}
