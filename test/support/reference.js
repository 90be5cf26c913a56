import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { affine, blockDesign, bspline, concat, fourier, linear, polynomial } from "gramfit";

/** The JSON files of one part of the reference folder. */
export function readReference(folder, part) {
  return readdirSync(join(folder, part))
    .filter((file) => file.endsWith(".json"))
    .map((file) => JSON.parse(readFileSync(join(folder, part, file), "utf8")));
}

/** The basis for a description in a reference file. */
export function basisOf({
  kind,
  degree,
  period,
  harmonics,
  trendDegree,
  knots,
  boundaryKnots,
  outputs,
}) {
  if (kind === "fourier") return concat(polynomial(trendDegree), fourier({ period, harmonics }));
  if (kind === "bspline") return bspline({ degree, knots, domain: boundaryKnots });
  return kind === "vector"
    ? blockDesign({ outputs })
    : { linear, affine, polynomial }[kind](degree);
}

/** The digits of NIST's certified coefficients that survive rounding its data to doubles. */
export function nistCeiling(name) {
  const lower = {
    Norris: 14.1,
    Pontius: 13.5,
    NoInt1: 14.7,
    Filip: 14,
    Longley: 14.6,
    Wampler2: 13.2,
  };
  return lower[name] ?? 15;
}
