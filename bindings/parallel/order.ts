// A request as plain data, for a thread that has nothing but the code.

import { Field, toStorable } from "../field.js";
import type { Frame } from "../model/frame.js";
import type { Model } from "../model/model.js";
import type { Pass, Request } from "../passes/pass.js";
import {
  restoreFrame,
  restoreModel,
  restoreSpecification,
  saveFrame,
  saveModel,
} from "../storage/model.js";
import type { Reading } from "../tiles/reader.js";

export interface Order {
  /** The stored model and any frame, as JSON. Text is quick to send and to compare. */
  readonly design: string;
  readonly pass: string;
  readonly args: object;
  readonly reading: Reading;
}

export function encodeRequest({ pass, args, reading }: Request, model: Model): Order {
  const { frame, ...plain } = (args ?? {}) as { frame?: Frame };
  const design = JSON.stringify(
    toStorable({ model: saveModel(model), frame: frame && saveFrame(frame) }),
  );
  return { design, pass: pass.name, args: plain, reading };
}

/** The parts of a pass all have the same. */
let latest: { design: string; model: Model; frame: Frame | null } | undefined;

/** @param known An object that has every pass among its values. */
export function decodeRequest(
  { design, pass, args, reading }: Order,
  known: object,
): { model: Model; request: Request } {
  if (latest?.design !== design) {
    const saved = new Field("job", JSON.parse(design));
    const specification = restoreSpecification(saved.get("model"), undefined);
    const { model } = restoreModel(saved.get("model"), specification, saved.get("dates"), 2);
    latest = {
      design,
      model,
      frame: saved.get("frame").optional((own) => restoreFrame(own, model)),
    };
  }
  const { model, frame } = latest;
  const found: Pass<unknown, unknown> = Object.values(known).find(
    ({ name, start }) => start && name === pass,
  );
  return { model, request: { pass: found, args: { ...args, frame }, reading } };
}
