// The stored forms of bases and of working bases, field by field. They are part of the formats in
// runtime/storage/schema.ts: a change here is a change of format.

type Interval = readonly [number, number];

/** The name of the function that made a basis, and those of its arguments that are plain data. */
export type Description = {
  /** How many outputs a vector basis has. */
  readonly outputs?: number;
} & Readonly<
  | { name: "linear" | "affine" }
  | { name: "polynomial" | "orthogonal" | "poly"; degree: number }
  | { name: "reordered"; before: readonly (readonly number[])[] }
  | { name: "powers"; exponents: readonly number[] }
  | { name: "chebyshev" | "legendre"; degree: number; domain: Interval | undefined }
  | { name: "fourier"; period: number; harmonics: number }
  | {
      name: "bspline";
      degree: number;
      knots: number | number[];
      domain: Interval | undefined;
      natural: true | undefined;
      monotone: "increasing" | "decreasing" | undefined;
      strict: true | undefined;
    }
  | {
      name: "categorical" | "factor";
      levels: (string | number | boolean)[] | undefined;
      reference?: string | number | boolean;
      complete?: boolean;
    }
  | {
      name: "interactions";
      bases: Description[];
      relative: readonly boolean[];
      variables: readonly number[];
      terms: readonly (readonly (readonly [member: number, column?: number])[])[];
      names: readonly (readonly string[] | null)[];
    }
  | { name: "custom" | "vector" | "blockDesign"; names: string[] | undefined }
  | {
      name: "curve";
      parameters: readonly string[];
      /** The names by which the expressions know the columns of x. Both are absent for a callback. */
      inputs?: readonly string[];
      expressions?: readonly string[];
    }
  | { name: "on"; columns: (string | number)[]; bases: [Description] }
  | { name: "concat" | "tensor" | "perOutput"; bases: Description[] }
>;

export type StoredAffineMap = Readonly<{ exponent: number; offset: number }>;
export type StoredShifted = Readonly<{
  constant: number;
  level: number | null;
  axes: readonly StoredAffineMap[];
}>;
export type StoredChebyshev = StoredAffineMap & Readonly<{ gain: number; values: number }>;
export type StoredClassical = StoredChebyshev & Readonly<{ domain: Interval }>;
export type StoredOrthogonal = StoredChebyshev & Readonly<{ r: readonly ArrayLike<number>[] }>;
export type StoredWaves = Readonly<{ angle: number }>;
export type StoredSplines = Readonly<{ breaks: readonly number[] }>;
export type StoredTangent = Readonly<{
  parameters: readonly number[];
  fixed?: readonly number[];
  offsets?: readonly number[];
  witness?: readonly number[];
  exponents: readonly number[];
}>;
export type StoredIndicators = Record<string, never>;
export type StoredComposite = Readonly<{ members: readonly StoredWorkingBasis[] }>;

export type StoredWorkingBasis =
  | StoredShifted
  | StoredChebyshev
  | StoredClassical
  | StoredOrthogonal
  | StoredWaves
  | StoredSplines
  | StoredTangent
  | StoredIndicators
  | StoredComposite;
