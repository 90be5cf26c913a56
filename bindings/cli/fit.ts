import { fitSources, withFactors } from "../files/fit.js";
import { platform } from "../files/node-platform.js";
import { affine, polynomial } from "../index.js";
import { describe, format } from "./describe.js";
import { type FileFlags, sourcesOf, withProgress } from "./input.js";
import { modelText } from "./model.js";
import { checkOutputs, print, saveText } from "./output.js";

export interface FitFlags extends FileFlags {
  readonly y?: string[];
  readonly x?: string[];
  readonly factor?: string[];
  readonly degree?: number;
  readonly weights?: string;
  readonly ridge?: number | "gcv";
  /** In MiB. */
  readonly memory?: number;
  readonly json?: boolean;
  readonly save?: string;
}

export async function fitCommand(paths: string[], flags: FitFlags): Promise<void> {
  const { y, degree = 1, weights, ridge, save } = flags;
  const factors = [...new Set(flags.factor)];
  const x = [...new Set(flags.x)].filter((name) => !factors.includes(name));
  if (!y) throw new Error("say what to explain with --y COLUMN. See gramfit --help.");
  if (x.length + factors.length === 0)
    throw new Error(
      "name the predictors with --x COLUMNS or --factor COLUMNS. See gramfit --help.",
    );
  await checkOutputs(paths, save);

  const basis = withFactors(x, degree === 1 ? affine() : polynomial(degree), factors);
  const memory = flags.memory && flags.memory * 2 ** 20;
  const { fit, conventions } = await withProgress(flags, true, (read) =>
    fitSources(platform, sourcesOf(paths), { y, x, factors, weights, basis, ridge, memory, read }),
  ).catch((error: Error) => {
    if (error.message.endsWith("is not a number or an ISO date"))
      error.message += ". A column of categories goes under --factor.";
    throw error;
  });

  // The model is saved first, since a reader that leaves early ends the run. The fit is printed even if that fails.
  try {
    if (save !== undefined) await saveText(save, modelText(fit, flags, conventions));
  } finally {
    await print(`${flags.json ? JSON.stringify(describe(fit)) : format(fit, conventions)}\n`);
  }
}
