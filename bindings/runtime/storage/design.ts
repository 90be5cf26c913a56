// Designs and preconditioners as plain data: what stored fits, stored accumulators and worker threads all need.

import { show } from "../../core/errors.js";
import type { JsonReader } from "../../core/json.js";
import type { Shape } from "../../data/table.js";
import type { Level } from "../../data/types.js";
import { type Basis, checkBasis } from "../../design/bases/basis.js";
import { restoreBasis, spell } from "../../design/bases/catalogue.js";
import { checkLevels } from "../../design/bases/categorical.js";
import { Design, type Layout, type Specification } from "../../design/design.js";
import {
  contradicts,
  type Fingerprint,
  fingerprint,
  type Range,
} from "../../design/fingerprint.js";
import { restoreMetric } from "../../design/metric.js";
import { restoreAffineMap, saveAffineMap } from "../../design/preconditioning/affine-map.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Description } from "../../design/schema.js";
import type { StoredPreconditioner, StoredDesign, StoredSpecification } from "./schema.js";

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

export function saveSpecification({
  basis,
  metric,
  missing,
  absorb,
}: Specification): StoredSpecification {
  return { basis: basis.description, metric: metric && Array.from(metric.data), missing, absorb };
}

/** `supplied` is the basis that the caller gave, if any. */
export function restoreSpecification(saved: JsonReader, supplied: unknown): Specification {
  return {
    basis: chooseBasis(saved.get("basis"), supplied),
    metric: saved.get("metric").optional((metric) => restoreMetric(metric.numbers())),
    missing: saved.get("missing").choice(["error", "omit"]),
    absorb: saved.get("absorb").optional((names) => names.texts()) ?? undefined,
  };
}

function chooseBasis(saved: JsonReader, supplied: unknown): Basis {
  const restored = restoreBasis(saved);
  const stored = spell(saved.value as Description);
  if (supplied === undefined) {
    if (restored) return restored;
    if (saved.get("name").value === "curve")
      throw new TypeError(
        "the model is code, which cannot be stored. Supply it again as { model }.",
      );
    throw new TypeError(
      `the basis ${stored} has callbacks, which cannot be stored. Supply it again as { basis }.`,
    );
  }
  const basis = checkBasis("basis", supplied);
  if (spell(basis.description) === stored) return basis;
  throw new RangeError(`basis must be the stored one, ${stored}, got ${spell(basis.description)}`);
}

/** @param ranges Where to probe any callbacks. */
export function saveDesign(design: Design, ranges: readonly Range[] = []): StoredDesign {
  const { predictors, outputs, plain, weighting, levels, formerReferences } = design.layout;
  const { values, sums } = fingerprint(design, ranges);
  return {
    ...saveSpecification(design.specification),
    predictors: { cols: predictors.cols, names: predictors.names },
    outputs: { cols: outputs.cols, names: outputs.names },
    plain,
    tied: weighting === "blocks",
    storage: design.storage,
    levels: levels ? Array.from(levels, (own) => own ?? null) : null,
    formerReferences: Array.from(formerReferences ?? [], (own) => (own?.length ? own : null)),
    fingerprint: values,
    probes: { ranges, sums },
  };
}

export function restoreDesign(
  saved: JsonReader,
  specification: Specification,
  dates: JsonReader,
  version: number,
): { design: Design; ranges: readonly Range[] } {
  const levels = restoreLevels(saved.get("levels"));
  const design = new Design(specification, {
    predictors: restoreShape(saved.get("predictors")),
    outputs: restoreShape(saved.get("outputs")),
    plain: saved.get("plain").boolean(),
    weighting: saved.get("tied").boolean() ? "blocks" : "rows",
    storage:
      saved.get("storage").optional((own) => own.choice(["dense", "sparse"] as const)) ?? "dense",
    dates: dates.optional((names) => names.texts()),
    levels,
    // Version 1 did not say, so any may have been.
    formerReferences:
      restoreLevels(saved.get("formerReferences")) ?? levels?.map((own) => own && own.slice(1)),
  });
  const values = saved.get("fingerprint").statistics();
  const probes =
    version > 1 ? restoreProbes(saved.get("probes"), design) : { ranges: [], sums: [] };
  if (contradicts(design, { values, ...probes })) {
    throw new RangeError("basis must be the stored one, but its callbacks give different values");
  }
  return { design, ranges: probes.ranges };
}

function restoreLevels(saved: JsonReader): Layout["levels"] {
  const restore = (own: JsonReader): Level[] | null =>
    own.optional(({ value }) => checkLevels(value));
  return saved.optional((all) => all.list().map(restore)) ?? undefined;
}

function restoreProbes(saved: JsonReader, design: Design): Omit<Fingerprint, "values"> {
  const ranges = saved.get("ranges");
  return {
    ranges: ranges.list(ranges.list().length && design.sources.length).map((range) => {
      const [low, high] = range.statistics(2);
      return [low, high];
    }),
    sums: saved.get("sums").numbers(),
  };
}

function restoreShape(saved: JsonReader): Shape {
  const cols = saved.get("cols").integer(0, MAX_COLUMNS);
  return { cols, names: saved.get("names").optional((names) => names.texts(cols)) };
}

export function savePreconditioner({
  equations,
  outputs,
  weightExponent,
}: Preconditioner): StoredPreconditioner {
  return {
    equations: equations.map((workingBasis) => workingBasis.save()),
    outputs: outputs.map(saveAffineMap),
    weightExponent,
  };
}

export function restorePreconditioner(saved: JsonReader, design: Design): Preconditioner {
  const equations = saved.get("equations").list(design.equations.length);
  return new Preconditioner(
    design,
    design.equations.map((equation, e) => equation.restore(equations[e])),
    saved.get("outputs").list(design.outputs).map(restoreAffineMap),
    saved.get("weightExponent").integer(-1000, 1000),
  );
}
