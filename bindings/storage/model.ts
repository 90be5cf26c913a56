// Models and frames as plain data: what stored fits, stored accumulators and worker threads all need.

import { type Basis, checkBasis, type Description } from "../basis/basis.js";
import { checkLevels } from "../basis/categorical.js";
import { restoreBasis, spell } from "../basis/catalogue.js";
import { restoreAxis, saveAxis } from "../coordinates/axis.js";
import type { Shape } from "../data/table.js";
import { show } from "../errors.js";
import { Field, toStorable } from "../field.js";
import { contradicts, type Fingerprint, fingerprint, type Range } from "../model/fingerprint.js";
import { Frame } from "../model/frame.js";
import { restoreMetric } from "../model/metric.js";
import { Model, type Specification } from "../model/model.js";
import type { StoredFrame, StoredModel, StoredSpecification } from "./schema.js";

/** More columns than any model within the limits can have. */
const MAX_COLUMNS = 2 ** 24;

/** Every version up to the latest can be read. */
export function checkVersion(subject: string, version: unknown, latest: number): number {
  if (Number.isInteger(version) && Number(version) >= 1 && Number(version) <= latest)
    return version as number;
  throw new RangeError(
    `the ${subject} has format version ${show(version)}, but this release of gramfit reads versions 1 to ${latest}`,
  );
}

export function saveSpecification({ basis, metric, missing }: Specification): StoredSpecification {
  return { basis: basis.description, metric: metric && Array.from(metric.data), missing };
}

/** `supplied` is the basis that the caller gave, if any. */
export function restoreSpecification(saved: Field, supplied: unknown): Specification {
  return {
    basis: chooseBasis(saved.get("basis"), supplied),
    metric: saved.get("metric").optional((metric) => restoreMetric(metric.numbers())),
    missing: saved.get("missing").choice(["error", "omit"]),
  };
}

function chooseBasis(saved: Field, supplied: unknown): Basis {
  const restored = restoreBasis(saved);
  const stored = spell(saved.value as Description);
  if (supplied === undefined) {
    if (restored) return restored;
    throw new TypeError(
      `the basis ${stored} has callbacks, which cannot be stored. Supply it again as { basis }.`,
    );
  }
  const basis = checkBasis("basis", supplied);
  if (spell(basis.description) === stored) return basis;
  throw new RangeError(`basis must be the stored one, ${stored}, got ${spell(basis.description)}`);
}

/** @param ranges Where to probe any callbacks. */
export function saveModel(model: Model, ranges: readonly Range[] = []): StoredModel {
  const { predictors, outputs, plain, tied, levels } = model.layout;
  const { values, sums } = fingerprint(model, ranges);
  return {
    ...saveSpecification(model.specification),
    predictors: { cols: predictors.cols, names: predictors.names },
    outputs: { cols: outputs.cols, names: outputs.names },
    plain,
    tied,
    levels: levels ? Array.from(levels, (own) => own ?? null) : null,
    fingerprint: values,
    probes: { ranges, sums },
  };
}

export function restoreModel(
  saved: Field,
  specification: Specification,
  dates: Field,
  version: number,
): { model: Model; ranges: readonly Range[] } {
  const model = new Model(specification, {
    predictors: restoreShape(saved.get("predictors")),
    outputs: restoreShape(saved.get("outputs")),
    plain: saved.get("plain").boolean(),
    tied: saved.get("tied").boolean(),
    dates: dates.optional((names) => names.texts()),
    levels:
      saved
        .get("levels")
        .optional((all) =>
          all.list().map((own) => own.optional(({ value }) => checkLevels(value))),
        ) ?? undefined,
  });
  const values = saved.get("fingerprint").statistics();
  const probes = version > 1 ? restoreProbes(saved.get("probes"), model) : { ranges: [], sums: [] };
  if (contradicts(model, { values, ...probes })) {
    throw new RangeError("basis must be the stored one, but its callbacks give different values");
  }
  return { model, ranges: probes.ranges };
}

function restoreProbes(saved: Field, model: Model): Omit<Fingerprint, "values"> {
  const ranges = saved.get("ranges");
  return {
    ranges: ranges.list(ranges.list().length && model.sources.length).map((range) => {
      const [low, high] = range.statistics(2);
      return [low, high];
    }),
    sums: saved.get("sums").numbers(),
  };
}

function restoreShape(saved: Field): Shape {
  const cols = saved.get("cols").integer(0, MAX_COLUMNS);
  return { cols, names: saved.get("names").optional((names) => names.texts(cols)) };
}

export function saveFrame({ equations, outputs, weightExponent }: Frame): StoredFrame {
  return {
    equations: equations.map((coordinates) => coordinates.save()),
    outputs: outputs.map(saveAxis),
    weightExponent,
  };
}

export function restoreFrame(saved: Field, model: Model): Frame {
  const equations = saved.get("equations").list(model.equations.length);
  return new Frame(
    model,
    model.equations.map((equation, e) => equation.restore(equations[e])),
    saved.get("outputs").list(model.outputs).map(restoreAxis),
    saved.get("weightExponent").integer(-1000, 1000),
  );
}

/** The same coordinates for a model that differs only in its degree or its levels, which no frame records. */
export function frameFor(model: Model, frame: Frame): Frame {
  return restoreFrame(new Field("frame", toStorable(saveFrame(frame))), model);
}
