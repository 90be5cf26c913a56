import { DDPanel } from "../../core/dd-panel.js";
import { flatten, tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { type ColumnOperation, renumber } from "../../linalg/column-operations.js";
import { renumbered, type Stencil } from "../../linalg/sparse/stencil.js";
import { Composite } from "./composite.js";
import type {
  Form,
  Inputs,
  Stage,
  Unit,
  WorkingBasis,
  WorkingBasisFactory,
} from "./working-basis.js";

/** Members side by side. A member may go without its column of ones, and use another member's. */
export class Joined extends Composite {
  readonly size: number;
  readonly constant: number = -1;
  /** Where each member's columns lie, with −1 for one that is left out. */
  readonly own: number[][];
  /** The same with the shared column of ones in its place. */
  readonly borrowed: number[][];
  /** Where each member's columns begin. */
  private readonly firsts: number[] = [];

  constructor(
    parts: readonly WorkingBasisFactory[],
    members: readonly WorkingBasis[],
    /** For each member, the column that it goes without, or −1. */
    readonly spared: readonly number[],
  ) {
    super(parts, members);
    let size = 0;
    this.own = members.map((member, m) => {
      this.firsts[m] = size;
      return tabulate(member.size, (k) => (k === spared[m] ? -1 : size++));
    });
    const first = members.findIndex(({ constant }, m) => constant >= 0 && spared[m] < 0);
    if (first >= 0) this.constant = this.own[first][members[first].constant];
    this.borrowed = this.own.map((positions) =>
      positions.map((at) => (at < 0 ? this.constant : at)),
    );
    this.size = size;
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

  override stencils(inputs: Inputs, height: number, form: Form): Stencil[] {
    if (!this.sparse) return super.stencils(inputs, height, form);
    return this.split(inputs)
      .flatMap((own, m) => {
        const positions = form === "local" ? this.localPositions(m) : this.own[m];
        return this.members[m]
          .stencils(own, height, form)
          .map((stencil) => renumbered(stencil, (k) => positions[k]));
      })
      .filter(({ columns }) => columns.some((k) => k >= 0));
  }

  protected differentiate(inputs: Inputs, height: number, by: Inputs): Stencil[] {
    return this.split(inputs).flatMap((own, m) =>
      this.members[m]
        .derivative(own, height, by)
        .map((stencil) => renumbered(stencil, (k) => this.own[m][k])),
    );
  }

  override operations(stage: Stage): ColumnOperation[] {
    if (stage !== "differencing") return super.operations(stage);
    return flatten(
      this.members.map((member, m) => renumber(member.operations(stage), this.localPositions(m))),
    );
  }

  /** In the local form the constant's column goes to the largest sparse member, whose conditioning gains most. */
  private localPositions(m: number): readonly number[] {
    const { members, constant } = this;
    const claim = (own: WorkingBasis): number => (own.sparse && own.constant >= 0 ? own.size : 0);
    const largest = members.reduce(
      (best, own, k) => (claim(own) > claim(members[best]) ? k : best),
      0,
    );
    if (claim(members[largest]) === 0) return this.own[m];
    return m === largest ? this.borrowed[m] : this.own[m].map((at) => (at === constant ? -1 : at));
  }

  override unit(term: number): Unit {
    let m = this.members.length - 1;
    while (this.firsts[m] > term) m--;
    const k = term - this.firsts[m];
    return this.members[m].unit(this.own[m][k] === term ? k : k + 1);
  }

  override constantHolds(rows: number, inputs: Inputs, weights: number): boolean {
    return this.split(inputs).every((own, m) => this.members[m].constantHolds(rows, own, weights));
  }

  override correctConstant(rows: number, inputs: Inputs, out: Panel): void {
    this.split(inputs).forEach((own, m) => {
      if (this.spared[m] < 0) this.members[m].correctConstant(rows, own, out.slice(this.own[m][0]));
    });
  }

  protected withMembers(members: readonly WorkingBasis[]): Joined {
    return new Joined(this.parts, members, this.spared);
  }

  /** A member reads a borrowed column and adds to its coefficient, but not the reverse. */
  protected lift(m: number, operations: ColumnOperation[], onColumns: boolean): ColumnOperation[] {
    const [own, borrowed] = [this.own[m], this.borrowed[m]];
    return onColumns ? renumber(operations, own, borrowed) : renumber(operations, borrowed, own);
  }

  protected positionsOf(m: number): readonly number[] {
    return this.borrowed[m];
  }

  protected staysUncentred(m: number, uncentred: boolean): boolean {
    return (
      uncentred || (this.spared[m] >= 0 && this.own[m].some((at) => at >= 0 && at < this.constant))
    );
  }
}
