// The penalty's matrices, on the working columns and in the pattern of their Gram matrix.

import { bandIndex, type BandShape, bandSize } from "../../../core/band.js";
import { plus, times } from "../../../core/double-double.js";
import { show } from "../../../core/errors.js";
import { Splines } from "../../../design/bases/bspline.js";
import { Joined } from "../../../design/preconditioning/joined.js";
import { type Leaf, leavesOf } from "../../../design/preconditioning/leaves.js";
import { PartitionOfUnity } from "../../../design/preconditioning/partition-of-unity.js";
import type { Preconditioner } from "../../../design/preconditioning/preconditioner.js";
import { Product } from "../../../design/preconditioning/product.js";
import type { WorkingBasis } from "../../../design/preconditioning/working-basis.js";
import {
  curvatures,
  type InnerProduct,
  levelMeans,
  ONES,
  splineMeans,
  widthExponent,
} from "./integrals.js";

/**
 * S for one predictor x, such that cᵀSc = ∫(∂²f/∂x²)² dx. Where its splines multiply others or a factor,
 * that is averaged over their domain or its levels.
 */
export interface RoughnessMatrix {
  /** The numbers of a `Band`. */
  readonly data: Float64Array;
  /** Its weight beside the working Gram matrix is λ times 2 to this power. */
  readonly exponent: number;
}

function splinesIn(basis: WorkingBasis): Splines[] {
  if (basis instanceof Joined || basis instanceof Product) return basis.members.flatMap(splinesIn);
  return basis instanceof Splines ? [basis] : [];
}

const predictorOf = (splines: Splines): string => splines.learned()[0].predictor;

const columnIn = (factors: readonly Leaf[], basis: WorkingBasis): number =>
  factors.find(([own]) => own === basis)?.[2] ?? ONES;

/** One for each predictor that has splines, in the order of their first. */
export function roughnessMatrices(
  { design, equations: [basis], weightExponent }: Preconditioner,
  shape: BandShape,
): RoughnessMatrix[] {
  const [columns, all] = [leavesOf(basis, [...design.inputs.keys()]), splinesIn(basis)];
  if (all.length === 0)
    throw new TypeError(
      "roughness() needs a spline to smooth, but the model has no bspline(), bs() or ns()",
    );
  const matrices = new Map<string, RoughnessMatrix>();
  for (const splines of all) {
    const name = predictorOf(splines);
    if (splines.degree < 2)
      throw new RangeError(
        `roughness() needs splines of degree 2 or more, but those of ${show(name)} have degree ${splines.degree}`,
      );
    const terms = [...columns.keys()].filter((k) => columnIn(columns[k], splines) !== ONES);
    const products = new Map<WorkingBasis, InnerProduct>([[splines, curvatures(splines)]]);
    for (const k of terms) {
      for (const [other] of columns[k]) {
        if (products.has(other)) continue;
        if (other instanceof Splines && predictorOf(other) !== name)
          products.set(other, splineMeans(other));
        else if (other instanceof PartitionOfUnity && !(other instanceof Splines))
          products.set(other, levelMeans(other.size));
        else
          throw new TypeError(
            `under roughness(), a spline can multiply only a factor or a spline of another predictor, unlike in ${design.describe(k)}`,
          );
      }
    }
    const exponent = -3 * widthExponent(splines) - 2 * weightExponent;
    const matrix = matrices.get(name) ?? { data: new Float64Array(2 * bandSize(shape)), exponent };
    matrices.set(name, matrix);
    addKronecker(matrix.data, shape, 2 ** (exponent - matrix.exponent), terms, columns, products);
  }
  return [...matrices.values()];
}

/** Adds a multiple of the Kronecker product of some inner products, on the terms that it has. */
function addKronecker(
  data: Float64Array,
  shape: BandShape,
  multiple: number,
  terms: readonly number[],
  columns: readonly Leaf[][],
  products: ReadonlyMap<WorkingBasis, InnerProduct>,
): void {
  const { positions, banded, band } = shape.pattern;
  const order = [...terms].sort((a, b) => positions[a] - positions[b]);
  const border = order.filter((k) => positions[k] < banded).length;
  const factors = [...products].map(([basis, product]) => ({
    product,
    own: order.map((k) => columnIn(columns[k], basis)),
  }));
  const gap = data.length / 2;
  for (let a = 0; a < order.length; a++) {
    for (let b = a; b < order.length; b++) {
      if (b < border && positions[order[b]] - positions[order[a]] >= band) {
        b = border - 1;
        continue;
      }
      const at = bandIndex(shape, order[a], order[b]);
      const entry = factors.map(({ product, own }) => product(own[a], own[b])).reduce(times);
      [data[at], data[at + gap]] = plus([data[at], data[at + gap]], times(entry, [multiple, 0]));
    }
  }
}
