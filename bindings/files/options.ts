import type {
  CriterionOptions,
  CurveOptions,
  Fit,
  Fits,
  GroupedFits,
  ModelOptions,
  StreamOptions,
} from "../index.js";
import type { FileSource } from "./source.js";
import type { FileOptions } from "./table.js";

export type Names = string | readonly string[];

/** The options of the library's calls, with names of columns in place of columns. */
export interface FileModelOptions
  extends
    ModelOptions,
    CriterionOptions,
    Pick<CurveOptions, "start" | "model" | "jacobian" | "maxIterations" | "onIteration">,
    Pick<StreamOptions, "halfLife"> {
  /** In place of `y` and `x`. A column of words is a factor. With `start` it is nonlinear. */
  readonly formula?: string;
  /** The outputs. */
  readonly y?: Names;
  /** Predictors that are numbers or dates. */
  readonly x?: Names;
  /** Predictors that are categories. Beside a formula, its columns that are so whatever they hold. */
  readonly factors?: Names;
  /** The column of precision weights. */
  readonly weights?: string;
  /** It is given the columns of `x` and `factors` by name. By default it is linear in the first, with an offset for each level of the second. */
  readonly basis?: ModelOptions["basis"];
  /** `"omit"` by default. */
  readonly missing?: "error" | "omit";
  /** Factors whose effects are fitted and left out of `terms`. */
  readonly absorb?: Names;
  /** Gives a fit for each group, as `fitMany` does, or keeps each `window` within one. */
  readonly by?: Names;
  /** Gives a fit for each row, as `fitRolling` does. */
  readonly window?: number;
  /** The column in which `window` is a span. */
  readonly time?: string;
}

export interface FileFitOptions extends FileModelOptions, Pick<StreamOptions, "signal"> {
  /** How many bytes of the used columns may be held, to spare reading the files again. 64 MiB by default. */
  readonly memory?: number;
  /** How the files are written. */
  readonly read?: FileOptions;
}

export type Sources = FileSource | readonly FileSource[];

/** Fits columns of one or more files. Unless they can be read only once, that has the accuracy and the bases of `fit`. */
export interface FileFitter {
  (sources: Sources, options: FileFitOptions & { readonly window: number }): Promise<Fits>;
  (sources: Sources, options: FileFitOptions & { readonly by: Names }): Promise<GroupedFits>;
  (sources: Sources, options: FileFitOptions): Promise<Fit>;
}

/** @internal */
export const isNonlinear = ({ start, model }: FileModelOptions): boolean =>
  (start ?? model) !== undefined;
