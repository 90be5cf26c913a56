import { flatten } from "../../core/numbers.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { StoredComposite } from "../schema.js";
import {
  type Factoriser,
  type Inputs,
  type Learned,
  type Stage,
  WorkingBasis,
  type WorkingBasisFactory,
} from "./working-basis.js";

/** Cuts a list that has an entry for each input into a list for each part. */
function split<T>(parts: readonly WorkingBasisFactory[], entries: readonly T[]): T[][] {
  let end = 0;
  return parts.map(({ inputs }) => entries.slice(end, (end += inputs.length)));
}

/** Makes the working bases of several parts, whose inputs follow one another, and puts them together. */
export function compose(
  parts: readonly WorkingBasisFactory[],
  together: (members: WorkingBasis[]) => Composite,
): Omit<WorkingBasisFactory, "inputs"> {
  return {
    workingBasis: (statistics) =>
      together(split(parts, statistics).map((own, m) => parts[m].workingBasis(own))),
    restore(saved) {
      const members = saved.get("members").list(parts.length);
      return together(members.map((own, m) => parts[m].restore(own)));
    },
    adapt: ({ members }: Composite) => together(members.map((own, m) => parts[m].adapt(own))),
  };
}

/** A working basis made of others. A subclass says where the columns of its members lie. */
export abstract class Composite extends WorkingBasis {
  override readonly sparse: boolean;

  constructor(
    protected readonly parts: readonly WorkingBasisFactory[],
    readonly members: readonly WorkingBasis[],
  ) {
    super();
    this.sparse = members.some(({ sparse }) => sparse);
  }

  /** The same arrangement of other members. */
  protected abstract withMembers(members: readonly WorkingBasis[]): Composite;

  /** Renumbers the operations of member m, which act on its columns or else on its coefficients. */
  protected abstract lift(
    m: number,
    operations: ColumnOperation[],
    onColumns: boolean,
  ): ColumnOperation[];

  /** Where each of the columns of member m lies. */
  protected abstract positionsOf(m: number): readonly number[];

  /** Whether member m must go uncentred for the whole to be nested. */
  protected abstract staysUncentred(m: number, uncentred: boolean): boolean;

  save(): StoredComposite {
    return { members: this.members.map((member) => member.save()) };
  }

  override learned(): Learned[] {
    return this.members.flatMap((member) => member.learned());
  }

  override operations(stage: Stage): ColumnOperation[] {
    return flatten(
      this.members.map((member, m) => this.lift(m, member.operations(stage), stage === "rounding")),
    );
  }

  override changeTo(next: this): ColumnOperation[] {
    return this.members.flatMap((member, m) =>
      this.lift(m, member.changeTo(next.members[m]), true),
    );
  }

  override nested(uncentred: boolean): Composite {
    return this.withMembers(
      this.members.map((member, m) => member.nested(this.staysUncentred(m, uncentred))),
    );
  }

  override finalised(factorise: Factoriser): Composite {
    const members = this.members.map((member, m) =>
      member.finalised((columns) => {
        const positions = this.positionsOf(m);
        return factorise(columns.map((k) => positions[k]));
      }),
    );
    return members.every((own, m) => own === this.members[m]) ? this : this.withMembers(members);
  }

  /** Each member's inputs. */
  split(inputs: Inputs): Inputs[] {
    return split(this.parts, inputs);
  }
}
