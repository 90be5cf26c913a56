import { addProduct, dot, householderUpdate, solveNormal } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { NOISE, UPDATE_ERROR } from "../../core/error-model.js";
import { clamp, exponentOf, norm } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { termSize } from "./accuracy.js";
import type { DenseSystem } from "./dense-system.js";
import type { Iterate } from "./iterate.js";

/** A null vector keeps its own column as pivot unless another entry is this many times larger. */
const PIVOT_THRESHOLD = 1024;

/** A term is noise if a null vector's remainder would grow by less than this factor without it. */
const INSIGNIFICANT = 16;

/** The weights under which the norm of scaled coefficients is that of the reported ones. */
export function reportedNorm(
  preconditioner: Preconditioner,
  freeTerms: readonly number[] = [],
): Float64Array {
  const units = preconditioner.units();
  const exponents = units.map(({ exponent }) => exponent);
  const middle = Math.round((Math.min(...exponents) + Math.max(...exponents)) / 2);
  const weights = Float64Array.from(
    units,
    ({ exponent, divisor }) => 2 ** clamp(middle - exponent, 800) / divisor,
  );
  for (const k of freeTerms) weights[k] = 0;
  return weights;
}

/**
 * With dependent columns, adding any of their null vectors to a solution gives another. This picks the
 * one whose terms' coefficients, times `weights`, have the least norm. A vector converted and
 * weighted in that way is called its *image*. Unless the shortest solution is wanted, only the dependent
 * terms have weight, and so are left out.
 */
export class NullSpace {
  private readonly images: DDPanel;
  private readonly r: Panel;
  private readonly weights: Panel;
  private readonly image: DDPanel;
  private readonly multiples: Panel;
  private readonly nullVectors: DDPanel;
  /** How far each null vector's fitted values may be from what they should be. */
  private readonly errors: number[];
  /** Whether no dependence is owed to rounded data, so that what was cleared as noise may be real. */
  private readonly exact: boolean;
  /** A bound on how far the moves so far have changed fitted values. */
  drift = 0;

  /** Rearranges the iterate's null vectors in place. */
  constructor(
    private readonly system: DenseSystem,
    { x, remainders }: Iterate,
    refined: boolean,
  ) {
    const { reduction, problem } = system;
    const nullVectors = (this.nullVectors = x.slice(reduction.preconditioner.design.responses));
    const { count, length } = nullVectors.high;
    const precision = refined ? 16 * NOISE : UPDATE_ERROR / reduction.counts.smallestPivot;
    // The shortest solution overlooks a remainder, unless it stands for what refinement would have found.
    const overlooks = problem.shortest && (refined || !system.wide);
    this.errors = remainders.map(
      (remainder, k) =>
        precision * termSize(reduction, nullVectors.high.view(k), 0) + (overlooks ? 0 : remainder),
    );
    this.exact = refined ? remainders.every((own, k) => own <= this.errors[k]) : system.wide;
    this.weights = Panel.allocate(1, length);
    if (problem.shortest)
      this.weights.view(0).set(reportedNorm(reduction.preconditioner, problem.freeTerms));
    else for (const k of reduction.rank.aliased) this.weights.set(0, k, 1);
    this.image = DDPanel.allocate(1, length);
    this.images = DDPanel.allocate(count, length);
    this.multiples = Panel.allocate(1, count);
    for (let k = 0; k < count; k++) {
      this.weigh(this.withoutNoise(system.conversion.convert(nullVectors, k), k, remainders[k]));
      this.images.copy(k, this.image, 0);
    }
    const pivots: number[] = [];
    for (let k = count - 1; k >= 0; k--) pivots[k] = this.eliminate(k);
    this.r = this.triangularise(pivots);
  }

  /**
   * Moves the solution for a response, until its image is orthogonal to theirs in double-double.
   * Returns how far that image may be from the least, relative to its norm.
   */
  minimise(x: DDPanel, response: number): number {
    const { image, nullVectors, system } = this;
    const left = this.project(nullVectors, x, response, () =>
      this.weigh(system.conversion.convert(x, response, response)),
    );
    return (left + norm(this.tilts())) / norm(image.high.view(0)) || 0;
  }

  /**
   * The terms' coefficients of a minimised solution. Conversion finds that of a constant by subtraction,
   * and where its column is tiny, the noise of that can outweigh the shortest solution. No working
   * vector can cure it, so the image itself is projected too.
   */
  coefficients(x: DDPanel, response: number): Float64Array {
    const { images, image } = this;
    const weights = this.weights.save();
    const converted = this.system.conversion.convert(x, response, response);
    const coefficients = converted.high.save();
    // A term without weight is not in the image, and could not follow the others.
    if (weights.includes(0)) return coefficients;
    this.weigh(converted);
    const before = image.high.save();
    this.project(images, image, 0);
    return image.high
      .view(0)
      .map((value, i) => (value === before[i] ? coefficients[i] : value / weights[i]));
  }

  /**
   * How far each of the `coefficients` just found may be from the shortest solution's. With N for the
   * images, an image β is off by N(NᵀN)⁻¹Nᵀβ, and each entry of Nᵀβ is known to within its tilt. It allocates.
   */
  termErrors(): Float64Array {
    const { images, image, weights, multiples, system } = this;
    const products = this.products();
    const errors = new Float64Array(weights.length);
    this.tilts(this.exact).forEach((tilt, k) => {
      this.drift = 0;
      this.solve(products.map((product, j) => (j === k ? tilt + Math.abs(product) : 0)));
      addProduct(weights.length, images.high, multiples, image.high.fill(0));
      // The drift stands for the error of N itself.
      system.sensitivities.forEach((sensitivity, i) => {
        errors[i] +=
          (Math.abs(image.high.get(0, i) / weights.get(0, i)) || 0) + this.drift * sensitivity;
      });
    });
    return errors;
  }

  /**
   * Takes multiples of these vectors from vector v of a target, for as long as the present image holds
   * ever less of the images. Returns the norm of the multiples that are left. It allocates.
   */
  private project(vectors: DDPanel, target: DDPanel, v: number, updateImage?: () => void): number {
    for (let previous = Infinity; ;) {
      updateImage?.();
      const multiples = this.solve(this.products());
      const size = norm(multiples);
      if (!(size < previous / 2)) return size;
      previous = size;
      multiples.forEach((multiple, k) => target.add(v, -multiple, vectors, k));
    }
  }

  /** Those of the images with the present one, in double-double. It allocates. */
  private products(): number[] {
    const { images, image } = this;
    const sum = Panel.allocate(1, 2);
    return this.errors.map((_, k) => {
      images.addProductTo(image.high.length, k, image, 0, sum.fill(0).at);
      return sum.get(0, 0);
    });
  }

  /**
   * How much the error of each null vector could change its product with the present image.
   *
   * @param cleared Whether its zeros are in doubt too.
   */
  private tilts(cleared = false): number[] {
    const { images, image, weights, system } = this;
    return this.errors.map((error, k) =>
      system.sensitivities.reduce((sum, sensitivity, i) => {
        const share = cleared || images.high.get(k, i) ? error * sensitivity : 0;
        return sum + Math.abs(share * weights.get(0, i) * image.high.get(0, i));
      }, 0),
    );
  }

  /** Moves the columns of a covariance factor in the same way, in plain doubles. */
  minimiseDirections(columns: Panel): void {
    for (let j = 0; j < columns.count; j++) {
      for (let round = 0; round < 2 && this.weighColumn(columns, j); round++)
        this.deflate(this.nullVectors.high, columns.slice(j, 1));
    }
  }

  /** What `coefficients` is to a solution, for such columns. It allocates. */
  termFactor(columns: Panel): Panel | undefined {
    const { images, image, weights } = this;
    if (weights.view(0).includes(0)) return;
    const terms = Panel.allocate(columns.count, columns.length);
    for (let j = 0; j < columns.count; j++) {
      if (!this.weighColumn(columns, j)) continue;
      for (let size = Number.MAX_VALUE, previous = Infinity; size < previous / 2;)
        [previous, size] = [size, this.deflate(images.high, image.high)];
      terms.view(j).set(image.high.view(0).map((value, i) => value / weights.get(0, i)));
    }
    return terms;
  }

  /** Makes column j the present image, and says whether it is other than zero. */
  private weighColumn(columns: Panel, j: number): boolean {
    this.image.assign(0, columns.view(j));
    this.weigh(this.system.conversion.convert(this.image, 0));
    return columns.view(j).some(Boolean);
  }

  /** One round of `project`, in plain doubles. */
  private deflate(vectors: Panel, target: Panel): number {
    const { images, image } = this;
    const size = norm(
      this.solve(
        this.errors.map((_, k) => dot(target.length, images.address(k), image.address(0))),
      ),
    );
    addProduct(target.length, vectors, this.multiples, target, -1);
    return size;
  }

  /** The least-squares multiples of the images, given each one's product with the target. */
  private solve(products: readonly number[]): Float64Array {
    const { r, multiples } = this;
    multiples.view(0).set(products);
    solveNormal(r.count, r, multiples.at);
    this.errors.forEach((error, k) => (this.drift += error * Math.abs(multiples.get(0, k))));
    return multiples.view(0);
  }

  private weigh(converted: DDPanel): void {
    const { image } = this;
    image.fill(0, 0);
    image.addWeighted(image.high.length, 0, this.weights.at, 1, converted, 0);
  }

  /**
   * Clears the terms that a null vector could do about as well without. They are there only because the
   * data were rounded, as is the intercept between epoch seconds and milliseconds, but they would
   * look like levers on the norm and be pulled with enormous force.
   */
  private withoutNoise(nullVector: DDPanel, k: number, remainder: number): DDPanel {
    const { reduction, sensitivities } = this.system;
    const noise = Math.max(INSIGNIFICANT * remainder, this.errors[k]);
    sensitivities.forEach((sensitivity, i) => {
      const own = i === reduction.rank.aliased[k];
      if (!own && Math.abs(nullVector.high.get(0, i)) < noise * sensitivity) nullVector.zero(0, i);
    });
    return nullVector;
  }

  /**
   * One step of Gaussian elimination on the images. Where units differ widely, one term dominates
   * several images and makes them parallel to working precision; afterwards no earlier one has it.
   * Returns the term, whose entry in image k is made positive.
   */
  private eliminate(k: number): number {
    const { images, nullVectors } = this;
    const entries = images.high.view(k).map(Math.abs);
    const largest = Math.max(...entries);
    const own = this.system.reduction.rank.aliased[k];
    const pivot = entries[own] * PIVOT_THRESHOLD >= largest ? own : entries.indexOf(largest);
    const scale = Math.sign(images.high.get(k, pivot)) * 2 ** -exponentOf(largest);
    for (const panel of [images, nullVectors]) panel.rescale(k, scale);
    this.errors[k] *= Math.abs(scale);

    for (let j = 0; j < k; j++) {
      // The multiplier is only a double, so it takes two rounds to clear a double-double.
      for (let round = 0; round < 2 && images.high.get(j, pivot) !== 0; round++) {
        const multiplier = images.high.get(j, pivot) / images.high.get(k, pivot);
        for (const panel of [images, nullVectors]) panel.add(j, -multiplier, panel, k);
        this.errors[j] += Math.abs(multiplier) * this.errors[k];
      }
      images.zero(j, pivot);
    }
    return pivot;
  }

  /** R for the images. Their pivot entries are already triangular, so only the others need reflections. */
  private triangularise(pivots: readonly number[]): Panel {
    const { high } = this.images;
    const { count, length } = high;
    const r = Panel.allocate(count, count);
    const rest = Panel.from(high.save(), count, length);
    pivots.forEach((pivot, k) => {
      for (let j = k; j < count; j++) {
        r.set(k, j, high.get(j, pivot));
        rest.set(j, pivot, 0);
      }
    });
    householderUpdate(length, rest, r);
    return r;
  }
}
