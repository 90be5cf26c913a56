// A source's setting and findings as plain data, for a machine that has nothing but the code.

import { JsonReader, toStorable } from "../../core/json.js";
import type { Specification } from "../../design/design.js";
import type { Method } from "../../linalg/factor.js";
import {
  restoreDesign,
  restoreSpecification,
  saveDesign,
  saveSpecification,
} from "../storage/design.js";
import { restoreFrame } from "../storage/formula.js";
import { restoreState, saveState } from "../storage/state.js";
import type { Findings, Setting } from "./source.js";

export interface PortableSetting extends Omit<Setting, "specification"> {
  readonly stored: unknown;
  /** A stored specification leaves these to the options. */
  readonly flags: Pick<Specification, "penalised" | "smoothed" | "stacked">;
}

export function encodeSetting({ specification, ...rest }: Setting): PortableSetting {
  const { penalised, smoothed, stacked, frame } = specification;
  const stored = toStorable({ model: saveSpecification(specification), formula: frame?.recipe });
  return { ...rest, stored, flags: { penalised, smoothed, stacked } };
}

export function decodeSetting({ stored, flags, ...rest }: PortableSetting): Setting {
  const saved = new JsonReader("job", stored);
  const model = restoreSpecification(saved.get("model"), undefined);
  return {
    ...rest,
    specification: { ...model, ...flags, frame: restoreFrame(saved.get("formula")) },
  };
}

export interface PortableFindings {
  readonly rows: number;
  readonly stored: unknown;
  /** Those of the factor, if there is one. */
  readonly numbers?: Float64Array;
}

export function encodeFindings({ rows, design, state }: Findings): PortableFindings {
  const { header, numbers } = state ? saveState(state) : {};
  const stored = toStorable({ model: saveDesign(design), dates: design.layout.dates, header });
  return { rows, stored, numbers };
}

export function decodeFindings(
  { rows, stored, numbers }: PortableFindings,
  { specification, method }: Setting,
): Findings {
  const saved = new JsonReader("state", stored);
  const { design } = restoreDesign(saved.get("model"), specification, saved.get("dates"), 2);
  const state = numbers && restoreState(saved.get("header"), numbers, design, method as Method);
  return { rows, design, state };
}
