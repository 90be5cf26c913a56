// A request as plain data, for a thread that has nothing but the code.

import { JsonReader, toStorable } from "../../core/json.js";
import type { Design } from "../../design/design.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Pass, Request } from "../../passes/pass.js";
import type { Reading } from "../../passes/tiles/reader.js";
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

export function encodeRequest({ pass, args, reading }: Request, design: Design): Order {
  const { preconditioner, ...plain } = (args ?? {}) as { preconditioner?: Preconditioner };
  const stored = JSON.stringify(
    toStorable({
      model: saveDesign(design),
      preconditioner: preconditioner && savePreconditioner(preconditioner),
    }),
  );
  return { stored, pass: pass.name, args: plain, reading };
}

/** The parts of a pass all have the same. */
let latest: { stored: string; design: Design; preconditioner: Preconditioner | null } | undefined;

/** @param known An object that has every pass among its values. */
export function decodeRequest(
  { stored, pass, args, reading }: Order,
  known: object,
): { design: Design; request: Request } {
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
  const { design, preconditioner } = latest;
  const found: Pass<unknown, unknown> = Object.values(known).find(
    ({ name, start }) => start && name === pass,
  );
  return { design, request: { pass: found, args: { ...args, preconditioner }, reading } };
}
