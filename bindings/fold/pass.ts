import { type Census, NO_ROWS } from "../model/survey.js";
import type { Reader, Reading } from "../tiles/reader.js";
import { Whitener } from "../tiles/whiten.js";
import { Panel } from "../wasm/panel.js";
import { kernels } from "../wasm/workspace.js";
import type { Cascade } from "./cascade.js";

export interface PassOptions extends Reading {
  /**
   * Working coefficients for each response, whose fit is taken from it before folding. With a
   * rough solution as origin, sums of squares are about the size of the residual's own, and
   * subtracting them loses nothing.
   */
  readonly origin?: Float64Array | null;
}

export interface Pass {
  readonly cascade: Cascade;
  readonly census: Census;
  /** False if a tentative pass found that an input which its frame takes to be constant is not. */
  readonly valid: boolean;
}

/** One pass that folds a batch into a cascade. */
export function foldBatch(start: Cascade, reader: Reader, options: PassOptions = {}): Pass {
  const { origin, tentative } = options;
  const { unknowns, responses } = reader.model;
  let census = NO_ROWS;
  let valid = true;
  const cascade = start.absorb((sink) => {
    const whitener = new Whitener(reader, start.frame);
    const origins = origin ? Panel.from(origin, responses, unknowns) : null;
    const fold = (rows: number, panel: Panel): void => {
      for (let r = 0; origins && r < responses; r++) {
        const y = panel.address(unknowns + r);
        kernels.combine(rows, unknowns, panel.at, panel.stride, origins.address(r), -1, y);
      }
      sink(rows, panel);
    };
    census = reader.each((rows) => {
      if (tentative) valid &&= whitener.constantsHold(rows);
      if (valid) whitener.emit(rows, fold);
    }, options);
  });
  return { cascade, census, valid };
}
