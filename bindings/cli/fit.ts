import { type Fitted, fitSources } from "../files/fit.js";
import { platform } from "../files/node-platform.js";
import { type FileFitOptions, isNonlinear } from "../files/options.js";
import type { Fit, Fits } from "../index.js";
import { plotFit } from "../present/index.js";
import { describe, format, type ReportFlags } from "./describe.js";
import { type FileFlags, sourcesOf, withProgress } from "./input.js";
import { type ManyFlags, printMany } from "./many.js";
import { modelText } from "./model.js";
import { type ModelFlags, modelOptions, requireFor } from "./model-flags.js";
import { checkOutputs, print, saveText, warn } from "./output.js";
import { splitArguments, type TermFlags, termOptions } from "./terms.js";
import { checkWindow } from "./window.js";

export interface FitFlags extends FileFlags, TermFlags, ModelFlags, ManyFlags, ReportFlags {
  readonly halfLife?: number;
  /** In MiB. */
  readonly memory?: number;
  readonly json?: boolean;
  readonly save?: string;
  readonly plot?: string;
}

/** How many rows a plot shows of files that are not held. */
const PLOTTED_ROWS = 20_000;

export async function fitCommand(given: string[], flags: FitFlags): Promise<void> {
  const { by, window, time, keep, halfLife, save, plot } = flags;
  const { paths, formula } = splitArguments(given);
  requireFor("--window", window !== undefined, { time, keep });
  if (window?.timed && time === undefined)
    throw new Error("a --window that is a span needs --time");
  if (plot !== undefined && /\.(png|jpe?g|gif|pdf|webp)$/i.test(plot))
    throw new Error(`--plot writes SVG, so name the file ${plot.replace(/\w+$/, "svg")}`);
  const options = {
    ...termOptions(formula, flags),
    ...modelOptions(flags),
    ...{ by: by?.length === 1 ? by[0] : by, window: window?.size, time, halfLife },
    memory: flags.memory && flags.memory * 2 ** 20,
  };
  await checkOutputs(paths, { save, plot });

  const texts = window && [...new Set([...(by ?? []), ...(time ? [time] : []), ...(keep ?? [])])];
  const extras = { texts, sample: plot === undefined ? 0 : PLOTTED_ROWS };
  const fitted = await withProgress(flags, true, (read) =>
    fitSources(platform, sourcesOf(paths), { ...options, read }, extras),
  ).catch((error: Error) => Promise.reject(withAdvice(error, options)));

  if (window && time) checkWindow(window, time, Object.hasOwn(fitted.spans, time));
  if (by ?? window) return printMany(fitted.result as Fits, fitted, flags, texts);
  await report(fitted.result as Fit, fitted, flags);
}

function withAdvice(error: Error, options: FileFitOptions): Error {
  const { formula } = options;
  if (/is (not a number or an ISO date|in a column of TRUE and FALSE)$/.test(error.message))
    error.message += `. A column of categories goes ${formula ? "in factor()" : "under --factor"}.`;
  const looksNonlinear = /exp\(|\^/.test(formula ?? "") && !isNonlinear(options);
  if (looksNonlinear && error.message.startsWith("there is no column"))
    error.message += ". If it is a parameter, give it a --start.";
  return error;
}

/** Files are written first, since a reader that leaves early ends the run. The fit is printed even if that fails. */
async function report(fit: Fit, fitted: Fitted, flags: FitFlags): Promise<void> {
  const { save, plot } = flags;
  try {
    if (save !== undefined) await saveText(save, modelText(fit, flags, fitted.conventions));
    if (plot !== undefined) await saveText(plot, draw(fit, fitted, flags));
  } finally {
    const text = flags.json ? JSON.stringify(describe(fit, flags)) : format(fit, fitted, flags);
    await print(`${text}\n`);
  }
}

function draw(
  fit: Fit,
  { data = {}, isWhole, rows, spans }: Fitted,
  { weights }: FitFlags,
): string {
  if (!isWhole && rows > PLOTTED_ROWS)
    warn(
      `the plot shows a sample of ${PLOTTED_ROWS.toLocaleString("en")} of the ${rows.toLocaleString("en")} rows`,
    );
  return `${plotFit(fit, data, { weights, dates: Object.keys(spans) })}\n`;
}
