import type { JsonReader } from "../../core/json.js";
import type { ColumnStatistics } from "./column-statistics.js";
import type { Inputs, Learned, WorkingBasis } from "./working-basis.js";

/** Something that makes coordinates for so many inputs. */
export interface Maker {
  readonly inputs: readonly unknown[];
  /** Working coordinates that suit inputs with these allStats. */
  workingBasis(allStats: readonly ColumnStatistics[]): WorkingBasis;
  /** The coordinates whose `save` gave this. */
  restore(saved: JsonReader): WorkingBasis;
}

/** Cuts a list that has an entry for each input into a list for each maker. */
function split<T>(makers: readonly Maker[], entries: readonly T[]): T[][] {
  let end = 0;
  return makers.map(({ inputs }) => entries.slice(end, (end += inputs.length)));
}

/** Makes the coordinates of several makers, whose inputs follow one another, and puts them together. */
export function compose(
  makers: readonly Maker[],
  together: (members: WorkingBasis[]) => WorkingBasis,
): Omit<Maker, "inputs"> {
  return {
    workingBasis: (allStats) =>
      together(split(makers, allStats).map((own, k) => makers[k].workingBasis(own))),
    restore: (saved) =>
      together(
        saved
          .get("members")
          .list(makers.length)
          .map((own, k) => makers[k].restore(own)),
      ),
  };
}

/** What coordinates that are made of others have in common. */
export class Composite {
  constructor(
    protected readonly makers: readonly Maker[],
    protected readonly members: readonly WorkingBasis[],
  ) {}

  save(): object {
    return { members: this.members.map((member) => member.save()) };
  }

  learned(): Learned[] {
    return this.members.flatMap((member) => member.learned?.() ?? []);
  }

  /** Each member's inputs. */
  protected split(inputs: Inputs): Inputs[] {
    return split(this.makers, inputs);
  }
}
