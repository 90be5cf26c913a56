// The classical orthogonal polynomials of s, which runs from −1 to 1 over a domain.

import { checkOptions } from "../../core/checks.js";
import { minus, sumOf, times } from "../../core/double-double.js";
import { tabulate } from "../../core/numbers.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import {
  CHEBYSHEV,
  Chebyshev,
  chebyshevSeries,
  chooseMapping,
  type Mapping,
  operationsInto,
  type Recurrence,
  restoreMapping,
} from "../preconditioning/chebyshev.js";
import { rangeOf } from "../preconditioning/column-statistics.js";
import type { Learned } from "../preconditioning/working-basis.js";
import type { StoredClassical } from "../schema.js";
import { checkDegree, checkDomain, type Domain } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, onlyPredictor, scalarTerms } from "./terms.js";

export interface DomainOptions {
  /** The values of x that are taken to −1 and 1. The range of the data by default. */
  readonly domain?: Domain;
}

/** The work is done on the data's range whatever the domain, which only decides how it is reported. */
class Classical extends Chebyshev {
  constructor(
    degree: number,
    mapping: Mapping,
    private readonly recurrence: Recurrence,
    readonly span: Learned,
  ) {
    super(degree, mapping);
  }

  protected expansion(): ColumnOperation[] {
    const { affineMap, gain } = this.mapping;
    const [low, high] = this.span.domain.map((end) => (end * affineMap.scale) / 2);
    const slope = times(sumOf(high, -low), [gain, 0]);
    const intercept = times(minus(sumOf(high, low), [affineMap.offset, 0]), [gain, 0]);
    return operationsInto(chebyshevSeries(this.degree, slope, intercept, this.recurrence));
  }

  override save(): StoredClassical {
    return { ...super.save(), domain: this.span.domain };
  }

  override learned(): Learned[] {
    return [{ ...this.span, domain: [...this.span.domain] }];
  }
}

function classical(
  name: "chebyshev" | "legendre",
  letter: string,
  recurrence: Recurrence,
  degree: number,
  options: unknown,
): ScalarBasis {
  checkDegree(degree);
  const domain = checkDomain(checkOptions(`${name}()'s options`, options, ["domain"]).domain);
  return new Basis("scalar", { name, degree, domain }, (predictors) => {
    const { name: predictor, column } = onlyPredictor(name, predictors);
    const make = (mapping: Mapping, [low, high]: Iterable<number>): Classical =>
      new Classical(degree, mapping, recurrence, { predictor, domain: [low, high] });
    const terms = tabulate(degree + 1, (k) =>
      k === 0 ? INTERCEPT : `${letter}${k}(${predictor})`,
    );
    return scalarTerms(terms, {
      size: degree + 1,
      inputs: [{ column, learns: domain ? undefined : "range" }],
      constant: 0,
      workingBasis: ([stats]) => make(chooseMapping(stats, degree), domain ?? rangeOf(stats)),
      restore: (saved) => make(restoreMapping(saved), saved.get("domain").numbers(2)),
      adapt: ({ mapping, span }: Classical) => make(mapping, span.domain),
    });
  });
}

/** Chebyshev's polynomials of the first kind, T₀ … T_degree. */
export function chebyshev(degree: number, options?: DomainOptions): ScalarBasis {
  return classical("chebyshev", "T", CHEBYSHEV, degree, options);
}

/** Legendre's polynomials, P₀ … P_degree, each 1 at the domain's upper end. */
export function legendre(degree: number, options?: DomainOptions): ScalarBasis {
  return classical("legendre", "P", (j) => [j + 1, j], degree, options);
}
