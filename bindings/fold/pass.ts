import type { Census } from "../model/census.js";
import type { Frame } from "../model/frame.js";
import type { Reader, Reading } from "../tiles/reader.js";
import { type Sink, Whitener } from "../tiles/whiten.js";
import { Panel } from "../wasm/panel.js";
import { scoped } from "../wasm/workspace.js";
import type { Cascade } from "./cascade.js";
import { addFits } from "./triangle.js";

export interface PassOptions extends Reading {
  /**
   * Working coefficients for each response, whose fit is taken from it before folding. With a
   * rough solution as origin, sums of squares are about the size of the residual's own, and
   * subtracting them loses nothing.
   */
  readonly origin?: Float64Array | null;
}

export interface Pass {
  readonly census: Census;
  /** False if a tentative pass found that an input which its frame takes to be constant is not. */
  readonly valid: boolean;
}

/** One pass that whitens a batch into a sink. */
export function feedBatch(
  frame: Frame,
  reader: Reader,
  sink: Sink,
  options: PassOptions = {},
): Pass {
  const { origin, tentative } = options;
  const { unknowns, responses } = reader.model;
  const whitener = new Whitener(reader, frame);
  const origins = origin ? Panel.from(origin, responses, unknowns) : null;
  const fold = (rows: number, panel: Panel): void => {
    if (origins) addFits(rows, panel, origins, -1);
    sink(rows, panel);
  };
  let valid = true;
  const census = reader.each((rows) => {
    if (tentative) valid &&= whitener.constantsHold(rows);
    if (valid) whitener.emit(rows, fold);
  }, options);
  return { census, valid };
}

/** One pass that folds a batch into a cascade. */
export function foldBatch(
  start: Cascade,
  reader: Reader,
  options?: PassOptions,
): Pass & { readonly cascade: Cascade } {
  return scoped(() => {
    const { sink, close } = start.open();
    return { ...feedBatch(start.frame, reader, sink, options), cascade: close() };
  });
}
