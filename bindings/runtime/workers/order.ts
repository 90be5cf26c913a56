// A request as plain data, for a thread that has nothing but the code.

import { JsonReader, toStorable } from "../../core/json.js";
import type { Design } from "../../design/design.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Pass, Request } from "../../passes/pass.js";
import type { Reading } from "../../passes/tiles/reader.js";
import type { Strategy } from "../../solvers/linear/reduction.js";
import {
  restoreDesign,
  restorePreconditioner,
  restoreSpecification,
  saveDesign,
  savePreconditioner,
} from "../storage/design.js";

export interface Order {
  /** The stored model and any preconditioner, as JSON. Text is quick to send and to compare. */
  readonly stored: string;
  readonly pass: string;
  readonly args: object;
  readonly reading: Reading;
}

/** A fit for each range of the rows. */
export interface GroupsOrder extends Pick<Order, "stored"> {
  readonly strategy: Strategy;
  readonly offsets: Float64Array;
}

export function encodeModel(design: Design, preconditioner?: Preconditioner): string {
  return JSON.stringify(
    toStorable({
      model: saveDesign(design),
      preconditioner: preconditioner && savePreconditioner(preconditioner),
    }),
  );
}

export function encodeRequest({ pass, args, reading }: Request, design: Design): Order {
  const { preconditioner, ...plain } = (args ?? {}) as { preconditioner?: Preconditioner };
  return { stored: encodeModel(design, preconditioner), pass: pass.name, args: plain, reading };
}

/** The parts of a pass all have the same. */
let latest: { stored: string; design: Design; preconditioner: Preconditioner | null } | undefined;

export function decodeModel(stored: string): {
  design: Design;
  preconditioner: Preconditioner | null;
} {
  if (latest?.stored !== stored) {
    const saved = new JsonReader("job", JSON.parse(stored));
    const specification = restoreSpecification(saved.get("model"), undefined);
    const { design } = restoreDesign(saved.get("model"), specification, saved.get("dates"), 2);
    latest = {
      stored,
      design,
      preconditioner: saved
        .get("preconditioner")
        .optional((own) => restorePreconditioner(own, design)),
    };
  }
  return latest;
}

/** @param known An object that has every pass among its values. */
export function decodeRequest({ stored, pass, args, reading }: Order, known: object): Request {
  const { preconditioner } = decodeModel(stored);
  const found: Pass<unknown, unknown> = Object.values(known).find(
    ({ name, start }) => start && name === pass,
  );
  return { pass: found, args: { ...args, preconditioner }, reading };
}
