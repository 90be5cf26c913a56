// A request as plain data, for a thread that has nothing but the code.

import { JsonReader, toStorable } from "../../core/json.js";
import type { Design } from "../../design/design.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { inTurn, type Pass, type Request } from "../../passes/pass.js";
import type { Reading } from "../../passes/tiles/reader.js";
import type { Strategy } from "../../solvers/linear/reduction.js";
import type { CriterionDescription } from "../../solvers/reweighted/criterion.js";
import {
  restoreDesign,
  restorePreconditioner,
  restoreSpecification,
  saveDesign,
  savePreconditioner,
} from "../storage/design.js";

export interface Order {
  /** The stored model and any preconditioners, as JSON. Text is quick to send and to compare. */
  readonly stored: string;
  readonly pass: string;
  readonly args: object;
  readonly reading: Reading;
}

/** A fit for each range of the rows. */
export interface GroupsOrder extends Pick<Order, "stored"> {
  readonly strategy: Omit<Strategy, "criterion">;
  readonly criterion?: CriterionDescription;
  readonly offsets: Float64Array;
}

type Preconditioners = Record<string, Preconditioner>;

export function encodeModel(design: Design, preconditioners: Preconditioners = {}): string {
  const saved = Object.entries(preconditioners).map(([key, own]) => [key, savePreconditioner(own)]);
  return JSON.stringify(toStorable({ model: saveDesign(design), preconditioners: saved }));
}

export function encodeRequest({ pass, args, reading }: Request, design: Design): Order {
  const entries = Object.entries(args ?? {});
  const [plain, others] = [false, true].map((wanted) =>
    Object.fromEntries(entries.filter(([, own]) => own instanceof Preconditioner === wanted)),
  );
  return {
    stored: encodeModel(design, others as Preconditioners),
    pass: pass.name,
    args: plain,
    reading,
  };
}

/** The parts of a pass all have the same. */
let latest: { stored: string; design: Design; preconditioners: Preconditioners } | undefined;

export function decodeModel(stored: string): { design: Design; preconditioners: Preconditioners } {
  if (latest?.stored !== stored) {
    const saved = new JsonReader("job", JSON.parse(stored));
    const specification = restoreSpecification(saved.get("model"), undefined);
    const { design } = restoreDesign(saved.get("model"), specification, saved.get("dates"), 2);
    const pairs = saved
      .get("preconditioners")
      .list()
      .map((pair) => pair.list(2));
    const entries = pairs.map(([key, own]) => [key.text(), restorePreconditioner(own, design)]);
    latest = { stored, design, preconditioners: Object.fromEntries(entries) };
  }
  return latest;
}

/** @param known An object that has every pass among its values. */
export function decodeRequest({ stored, pass, args, reading }: Order, known: object): Request {
  const find = (name: string): Pass<unknown, unknown> => {
    const [stage, ...rest] = name.split(", ");
    const found = Object.values(known).find((own) => own.start && own.name === name);
    return found ?? inTurn(find(stage), find(rest.join(", ")));
  };
  return { pass: find(pass), args: { ...args, ...decodeModel(stored).preconditioners }, reading };
}
