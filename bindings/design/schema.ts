// The stored forms of bases and of working bases, field by field. They are part of the formats in
// runtime/storage/schema.ts: a change here is a change of format.

type Interval = readonly [number, number];

/** The name of the function that made a basis, and those of its arguments that are plain data. */
export type Description = {
  /** How many outputs a vector basis has. */
  readonly outputs?: number;
} & Readonly<
  | { name: "linear" | "affine" }
  | { name: "polynomial" | "orthogonal"; degree: number }
  | { name: "chebyshev" | "legendre"; degree: number; domain: Interval | undefined }
  | { name: "fourier"; period: number; harmonics: number }
  | { name: "bspline"; degree: number; knots: number | number[]; domain: Interval | undefined }
  | { name: "categorical"; levels: (string | number | boolean)[] | undefined }
  | { name: "custom" | "vector" | "blockDesign"; names: string[] | undefined }
  | { name: "on"; columns: (string | number)[]; bases: [Description] }
  | { name: "concat" | "tensor" | "perOutput"; bases: Description[] }
>;

export interface StoredAffineMap {
  readonly exponent: number;
  readonly offset: number;
}

export interface StoredShifted {
  readonly constant: number;
  readonly level: number | null;
  readonly axes: readonly StoredAffineMap[];
}

export interface StoredChebyshev extends StoredAffineMap {
  readonly gain: number;
  readonly values: number;
}

export interface StoredClassical extends StoredChebyshev {
  readonly domain: Interval;
}

export interface StoredOrthogonal extends StoredChebyshev {
  readonly r: readonly ArrayLike<number>[];
}

export interface StoredWaves {
  readonly angle: number;
}

export interface StoredSplines {
  readonly breaks: readonly number[];
}

export type StoredIndicators = Record<string, never>;

export interface StoredComposite {
  readonly members: readonly StoredWorkingBasis[];
}

export type StoredWorkingBasis =
  | StoredShifted
  | StoredChebyshev
  | StoredClassical
  | StoredOrthogonal
  | StoredWaves
  | StoredSplines
  | StoredIndicators
  | StoredComposite;
