// The stored formats, version 2, field by field. docs/formats.md says what each means.
//
// Nothing here follows an internal type, so no change to one can change a format unnoticed. NaN, the
// infinities and −0 stand here as numbers, and become text on the way to JSON.

import type { Description, StoredAffineMap, StoredWorkingBasis } from "../../design/schema.js";

type Numbers = ArrayLike<number>;

export interface StoredSpecification {
  readonly basis: Description;
  readonly metric: Numbers | null;
  readonly missing: "error" | "omit" | null;
  readonly absorb?: readonly string[];
}

export interface StoredFormula {
  readonly text: string;
  readonly selective: boolean;
  readonly kinds: readonly (readonly [string, "number" | "date" | "string" | "boolean"])[];
  readonly names: readonly string[] | null;
  readonly learned: readonly (readonly [string, number])[];
  readonly parameters?: readonly string[];
}

export interface StoredShape {
  readonly cols: number;
  readonly names: readonly string[] | null;
}

export interface StoredDesign extends StoredSpecification {
  readonly predictors: StoredShape;
  readonly outputs: StoredShape;
  readonly plain: boolean;
  readonly tied: boolean;
  readonly storage: "dense" | "sparse";
  readonly levels: readonly (readonly (string | number | boolean)[] | null)[] | null;
  readonly formerReferences: NonNullable<StoredDesign["levels"]>;
  readonly fingerprint: Numbers;
  readonly probes: { readonly ranges: readonly Numbers[]; readonly sums: Numbers };
}

export interface StoredPreconditioner {
  readonly equations: readonly StoredWorkingBasis[];
  readonly outputs: readonly StoredAffineMap[];
  readonly weightExponent: number;
}

export interface StoredCounts {
  readonly observations: number;
  readonly omitted: number;
  readonly dimensions: number;
  readonly weightSum: number;
  readonly logDeterminant: number;
  readonly weighted: boolean;
  readonly blocked: boolean;
  readonly smallestPivot: number;
  readonly singular: number;
}

export interface StoredErrors {
  readonly estimator: {
    readonly kind: "known" | "hc0" | "hc1" | "hc2" | "hc3" | "lags" | "cluster";
    readonly lags?: number;
    readonly names?: readonly string[];
  };
  readonly degreesOfFreedom: number;
  readonly clusters: Numbers;
  readonly meats: readonly (
    | { readonly roots: Numbers; readonly subtracted: number }
    | { readonly band: Numbers; readonly trace: number }
    | null
  )[];
}

export interface StoredFit {
  readonly format: "gramfit/fit";
  readonly version: 2;
  readonly terms: readonly string[];
  readonly coefficients: Numbers;
  readonly standardErrors: Numbers;
  readonly unscaledErrors: Numbers;
  readonly errors?: StoredErrors;
  readonly aliased: Numbers;
  readonly conditionNumber: number;
  readonly method: "qr" | "cholesky";
  readonly refined: boolean;
  readonly errorEstimate: number;
  readonly ridge: number;
  readonly parameters: number;
  readonly constants: number;
  readonly degreesOfFreedom: number;
  readonly residualSumOfSquares: Numbers;
  readonly residualStandardDeviation: Numbers;
  readonly rSquared: Numbers;
  readonly unexplained: Numbers;
  readonly working: Numbers;
  readonly covarianceFactor: Numbers;
  readonly termFactor: Numbers | null;
  readonly hatFactor: Numbers | null;
  readonly sparse: { readonly gram: Numbers; readonly selectedInverse: Numbers } | null;
  readonly nullVectors: Numbers;
  readonly moments: { readonly squares: Numbers; readonly products: Numbers } | null;
  readonly absorbed?: {
    readonly tables: readonly Numbers[];
    readonly intercepts: Numbers;
    readonly tolerance: number;
  };
  readonly figures?: {
    readonly iterations?: number;
    readonly active?: Numbers;
    readonly lambdas?: Numbers;
    readonly activeConstraints?: Numbers;
    readonly objective?: number;
    readonly scale?: number;
    readonly deviance?: number;
    readonly nullDeviance?: number;
    readonly dispersion?: number;
    readonly logLikelihood?: number;
    readonly lambda?: number;
    readonly path?: Readonly<
      Record<"lambdas" | "coefficients" | "scores" | "standardErrors", Numbers>
    >;
  };
  readonly penalty?: {
    readonly name: "elasticNet" | "roughness";
    readonly lambda: number | Numbers | "cv" | "gcv";
    readonly mix?: number;
  };
  readonly criterion?: {
    readonly name:
      "huber" | "bisquare" | "quantile" | "absolute" | "minimax" | "binomial" | "poisson" | "gamma";
    readonly k?: number;
    readonly tau?: number;
    readonly link?: string;
  };
  readonly scatter?: { readonly noise: number; readonly degreesOfFreedom: number };
  readonly rounding?: number;
  readonly dates: readonly string[] | null;
  readonly domain: Numbers | null;
  readonly formula?: StoredFormula;
  readonly model: StoredDesign;
  readonly frame: StoredPreconditioner;
  readonly census: StoredCounts;
}

export interface StoredColumnStatistics {
  readonly min: number;
  readonly max: number;
  readonly mean: number;
  readonly deviation: number;
  readonly mass: number;
}

/** The `state` in an accumulator's header. */
export interface StoredState {
  readonly frame: StoredPreconditioner;
  readonly survey: {
    readonly inputs: readonly (readonly StoredColumnStatistics[])[];
    readonly outputs: readonly StoredColumnStatistics[];
  };
  readonly census: StoredCounts;
  readonly columns: readonly {
    readonly argument: "x" | "y";
    readonly name: string;
    readonly profile: StoredColumnStatistics;
    readonly rounding: number;
  }[];
  readonly dates: readonly string[] | null;
  readonly domain: Numbers | null;
}
