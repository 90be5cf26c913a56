// A tally as stored bytes, and back.

import type { Profile } from "../coordinates/profile.js";
import type { Field } from "../field.js";
import { Cascade } from "../fold/cascade.js";
import type { Fold } from "../fold/folds.js";
import type { ColumnRecord } from "../model/census.js";
import type { Model } from "../model/model.js";
import { restoreCensus, saveCensus } from "../storage/census.js";
import { restoreFrame, saveFrame } from "../storage/model.js";
import type { StoredProfile, StoredState } from "../storage/schema.js";
import type { Tally } from "./tally.js";

export function saveTally({ survey, census, cascade }: Tally): {
  header: StoredState;
  numbers: number[];
} {
  const triangle = cascade.total();
  const numbers: number[] = [];
  triangle.eachEntry((at) => numbers.push(triangle.data[at]));
  const header = {
    frame: saveFrame(cascade.frame),
    survey: {
      inputs: survey.inputs.map((profiles) => profiles.map(saveProfile)),
      outputs: survey.outputs.map(saveProfile),
    },
    census: saveCensus(census),
    columns: census.columns.map(({ argument, name, profile, rounding }) => ({
      argument,
      name,
      profile: saveProfile(profile),
      rounding,
    })),
    dates: cascade.frame.model.layout.dates,
  };
  return { header, numbers };
}

export function restoreTally(
  header: Field,
  numbers: Float64Array,
  model: Model,
  fold: Fold,
): Tally {
  const empty = Cascade.empty(fold, restoreFrame(header.get("frame"), model));
  const triangle = empty.total().copy();
  let next = 0;
  triangle.eachEntry((at) => (triangle.data[at] = numbers[next++]));
  if (next !== numbers.length) {
    throw new RangeError(
      `the stored accumulator is damaged: it needs ${next} numbers, and has ${numbers.length}`,
    );
  }

  const survey = header.get("survey");
  const inputs = survey.get("inputs").list(model.equations.length);

  return {
    cascade: empty.include(triangle),
    survey: {
      inputs: model.equations.map((equation, e) =>
        inputs[e].list(equation.inputs.length).map(restoreProfile),
      ),
      outputs: survey.get("outputs").list(model.outputs).map(restoreProfile),
    },
    census: restoreCensus(
      header.get("census"),
      header.get("columns").optional((all) => all.list().map(restoreColumn)) ?? [],
    ),
  };
}

function restoreColumn(saved: Field): ColumnRecord {
  return {
    argument: saved.get("argument").choice(["x", "y"]),
    name: saved.get("name").text(),
    profile: restoreProfile(saved.get("profile")),
    rounding: saved.get("rounding").finite(),
  };
}

function saveProfile({ min, max, mean, deviation, mass }: Profile): StoredProfile {
  return { min, max, mean, deviation, mass };
}

function restoreProfile(saved: Field): Profile {
  const [min, max, mean, deviation, mass] = ["min", "max", "mean", "deviation", "mass"].map((key) =>
    saved.get(key).number(),
  );
  return { min, max, mean, deviation, mass };
}
