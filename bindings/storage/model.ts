// Models and frames as plain data: what stored fits, stored accumulators and worker threads all need.

import { type Basis, checkBasis, type Description } from "../basis/basis.js";
import { checkLevels } from "../basis/categorical.js";
import { restoreBasis, spell } from "../basis/catalogue.js";
import { restoreAxis, saveAxis } from "../coordinates/axis.js";
import type { Shape } from "../data/table.js";
import { show } from "../errors.js";
import { Field, toStorable } from "../field.js";
import { contradicts, fingerprint } from "../model/fingerprint.js";
import { Frame } from "../model/frame.js";
import { readMetric } from "../model/metric.js";
import { Model, type Specification } from "../model/model.js";

/** More columns than any model within the limits can have. */
const MAX_COLUMNS = 2 ** 24;

export function checkVersion(subject: string, version: unknown, known: number): void {
  if (version === known) return;
  throw new RangeError(
    `the ${subject} has format version ${show(version)}, but this release of gramfit reads version ${known}`,
  );
}

export function saveSpecification({ basis, metric, missing }: Specification): object {
  return { basis: basis.description, metric: metric && Array.from(metric.data), missing };
}

/** `supplied` is the basis that the caller gave, if any. */
export function restoreSpecification(saved: Field, supplied: unknown): Specification {
  return {
    basis: chooseBasis(saved.get("basis"), supplied),
    metric: saved
      .get("metric")
      .optional((metric) => readMetric(metric.numbers(metric.list().length))),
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

export function saveModel(model: Model): object {
  return {
    ...saveSpecification(model.specification),
    ...model.layout,
    fingerprint: fingerprint(model),
  };
}

export function restoreModel(saved: Field, specification: Specification): Model {
  const model = new Model(specification, {
    predictors: restoreShape(saved.get("predictors")),
    outputs: restoreShape(saved.get("outputs")),
    plain: saved.get("plain").boolean(),
    tied: saved.get("tied").boolean(),
    levels:
      saved
        .get("levels")
        .optional((all) =>
          all.list().map((own) => own.optional(({ value }) => checkLevels(value))),
        ) ?? undefined,
  });
  const marks = saved.get("fingerprint");
  if (contradicts(model, marks.numbers(marks.list().length))) {
    throw new RangeError("basis must be the stored one, but its callbacks give different values");
  }
  return model;
}

function restoreShape(saved: Field): Shape {
  const cols = saved.get("cols").integer(0, MAX_COLUMNS);
  return { cols, names: saved.get("names").optional((names) => names.texts(cols)) };
}

export function saveFrame({ equations, outputs, weightExponent }: Frame): object {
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
