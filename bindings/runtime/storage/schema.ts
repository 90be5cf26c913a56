// The stored formats, version 2, field by field. docs/formats.md says what each means.
//
// Nothing here follows an internal type, so no change to one can change a format unnoticed. NaN, the
// infinities and −0 stand here as numbers, and become text on the way to JSON.

type Numbers = ArrayLike<number>;

export interface StoredSpecification {
  readonly basis: object;
  readonly metric: Numbers | null;
  readonly missing: string | null;
}

export interface StoredShape {
  readonly cols: number;
  readonly names: readonly string[] | null;
}

export interface StoredModel extends StoredSpecification {
  readonly predictors: StoredShape;
  readonly outputs: StoredShape;
  readonly plain: boolean;
  readonly tied: boolean;
  readonly levels: readonly (readonly unknown[] | null)[] | null;
  readonly fingerprint: Numbers;
  readonly probes: { readonly ranges: readonly Numbers[]; readonly sums: Numbers };
}

export interface StoredFrame {
  readonly equations: readonly object[];
  readonly outputs: readonly object[];
  readonly weightExponent: number;
}

export interface StoredCensus {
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

export interface StoredFit {
  readonly format: "gramfit/fit";
  readonly version: 2;
  readonly terms: readonly string[];
  readonly coefficients: Numbers;
  readonly standardErrors: Numbers;
  readonly unscaledErrors: Numbers;
  readonly aliased: Numbers;
  readonly conditionNumber: number;
  readonly method: string;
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
  readonly hatFactor: Numbers | null;
  readonly nullVectors: Numbers;
  readonly moments: { readonly squares: Numbers; readonly products: Numbers } | null;
  readonly dates: readonly string[] | null;
  readonly model: StoredModel;
  readonly frame: StoredFrame;
  readonly census: StoredCensus;
}

export interface StoredProfile {
  readonly min: number;
  readonly max: number;
  readonly mean: number;
  readonly deviation: number;
  readonly mass: number;
}

/** The `state` in an accumulator's header. */
export interface StoredState {
  readonly frame: StoredFrame;
  readonly survey: {
    readonly inputs: readonly (readonly StoredProfile[])[];
    readonly outputs: readonly StoredProfile[];
  };
  readonly census: StoredCensus;
  readonly columns: readonly {
    readonly argument: string;
    readonly name: string;
    readonly profile: StoredProfile;
    readonly rounding: number;
  }[];
  readonly dates: readonly string[] | null;
}
