import type { Field } from "../field.js";
import type { Coordinates, Inputs, Learned } from "./coordinates.js";
import type { Profile } from "./profile.js";

/** Something that makes coordinates for so many inputs. */
export interface Maker {
  readonly inputs: readonly unknown[];
  /** Working coordinates that suit inputs with these profiles. */
  coordinates(profiles: readonly Profile[]): Coordinates;
  /** The coordinates whose `save` gave this. */
  restore(saved: Field): Coordinates;
}

/** Cuts a list that has an entry for each input into a list for each maker. */
function deal<T>(makers: readonly Maker[], entries: readonly T[]): T[][] {
  let end = 0;
  return makers.map(({ inputs }) => entries.slice(end, (end += inputs.length)));
}

/** Makes the coordinates of several makers, whose inputs follow one another, and puts them together. */
export function compose(
  makers: readonly Maker[],
  together: (members: Coordinates[]) => Coordinates,
): Omit<Maker, "inputs"> {
  return {
    coordinates: (profiles) =>
      together(deal(makers, profiles).map((own, k) => makers[k].coordinates(own))),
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
    protected readonly members: readonly Coordinates[],
  ) {}

  save(): object {
    return { members: this.members.map((member) => member.save()) };
  }

  learned(): Learned[] {
    return this.members.flatMap((member) => member.learned?.() ?? []);
  }

  /** Each member's inputs. */
  protected deal(inputs: Inputs): Inputs[] {
    return deal(this.makers, inputs);
  }
}
