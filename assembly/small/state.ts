// Where the parts of a small problem lie. bindings/core/small.ts allocates by the same plan.

import { Operation } from "../operation";

/** The vectors of the state that have an entry for each unknown. */
export class Vector {
  /** The working coefficients, in double-double. */
  static readonly X: usize = 0;
  static readonly XLow: usize = 1;
  /** What the kernel took from each column, and last from y. */
  static readonly Centres: usize = 2;
  /** Of the working columns. */
  static readonly Norms: usize = 3;
  /** Bounds on the norms of the terms' columns. */
  static readonly Lengths: usize = 4;
  /** These two serve one routine at a time. */
  static readonly Spare: usize = 5;
  static readonly OtherSpare: usize = 6;
  /** Room for the operations that undo the centring, three doubles each. */
  static readonly Uncentring: usize = 7;
  static readonly End: usize = 10;
}

/** The vectors with an entry for each row that come before the columns. */
export class Rows {
  static readonly Residual: usize = 0;
  static readonly ResidualLow: usize = 1;
  static readonly Head: usize = 2;
  static readonly Tail: usize = 3;
  static readonly End: usize = 4;
}

/**
 * The fields of a record. After them come the m coefficients, their unscaled standard errors, the working
 * coefficients, the m + 1 centres, and the upper triangle of R by rows.
 */
export class Field {
  /** Zero until the problem is solved. */
  static readonly ErrorEstimate: usize = 0;
  static readonly Observations: usize = 1;
  static readonly Squares: usize = 2;
  static readonly Explained: usize = 3;
  static readonly Householder: usize = 4;
  static readonly Constant: usize = 5;
  /** The value of the input that was found to be constant, or 1. */
  static readonly Level: usize = 6;
  static readonly Refined: usize = 7;
  /** The least and the greatest abscissa. The three fields before them are the caller's. */
  static readonly Range: usize = 11;
  static readonly End: usize = 13;

  @inline
  static bytes(m: usize): usize {
    return (Field.End + 4 * m + 1) * 8 + m * (m + 1) * 4;
  }
}

/** The problem in hand, which has m unknowns. */
export class State {
  static at: usize = 0;
  static work: usize = 0;
  static gap: usize = 0;

  /** Which working column is all ones, or −1. */
  static constant: i32 = -1;
  /** Where the working columns start, and how far apart they are. Without low parts they are the data. */
  static columns: usize = 0;
  static step: usize = 0;
  static lows: bool = false;
  /** The operations that lead to the terms. The first few undo centring. */
  static operations: usize = 0;
  static count: usize = 0;
  static uncentring: usize = 0;
  /** How many more operations follow, to say at what scale columns were rounded. */
  static rounding: usize = 0;

  @inline
  static operation(k: usize): usize {
    return State.operations + k * Operation.BYTES;
  }

  @inline
  static stride(m: usize): usize {
    return ((m + 10) & ~7) * 8;
  }

  @inline
  static vector(m: usize, which: usize): usize {
    return State.at + which * State.stride(m);
  }

  /** Row i ≤ m of the Gram matrix of [F y], and then of its triangular factor. */
  @inline
  static r(m: usize, i: usize): usize {
    return State.vector(m, Vector.End + i);
  }

  /** Column k of K = R⁻¹. */
  @inline
  static inverse(m: usize, k: usize): usize {
    return State.r(m, m + 1 + k);
  }

  /** Row i of [K x] on its way to the terms. Its low parts are the next vector. */
  @inline
  static term(m: usize, i: usize): usize {
    return State.inverse(m, m + 2 * i);
  }

  @inline
  static rows(which: usize): usize {
    return State.work + which * State.gap;
  }

  /** Column k of the working [F y], unweighted. Any low parts are `gap` further. */
  @inline
  static column(k: usize): usize {
    return State.columns + k * State.step;
  }

  /** Room for a copy of it in doubles. */
  @inline
  static copy(m: usize, k: usize): usize {
    return State.rows(Rows.End + 2 * (m + 1) + k);
  }
}

/** What Cholesky's method found. */
export class First {
  /** The norm of the working y. */
  static response: f64 = 0;
  /** The residual sum of squares, by subtraction. */
  static squares: f64 = 0;
  static inverseNorm: f64 = 0;
}

/** Entries of vectors of doubles. */
export class Entry {
  @inline
  static get(vector: usize, i: usize): f64 {
    return load<f64>(vector + i * 8);
  }

  @inline
  static set(vector: usize, i: usize, value: f64): void {
    store<f64>(vector + i * 8, value);
  }

  @inline
  static add(vector: usize, i: usize, value: f64): void {
    Entry.set(vector, i, Entry.get(vector, i) + value);
  }

  /** A position that is stored as a double. */
  @inline
  static index(vector: usize, i: usize): usize {
    return <usize>(<i32>Entry.get(vector, i));
  }
}
