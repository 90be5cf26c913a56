// Products in double-double, against integers.

import { expect, test } from "vitest";
import { DDPanel } from "../../bindings/core/dd-panel.ts";
import { scoped } from "../../bindings/core/workspace.ts";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

/** In units of 2⁻³⁰⁰, which hold every number here exactly. */
const exactly = ([high, low]) => BigInt(high * 2 ** 300) + BigInt(low * 2 ** 300);

/** Its slack holds NaN. */
function randomPanel(random, count, length) {
  const panel = DDPanel.allocate(count, length);
  panel.halves.fill(NaN);
  for (const k of range(count)) {
    for (const i of range(length)) {
      const high = random.normal() * 10 ** random.uniform(-2, 2);
      panel.set(k, i, [high, high * 2 ** -54 * random.uniform(-1, 1)]);
    }
  }
  return panel;
}

/** The error of a sum of products, relative to the sum of their magnitudes. */
function errorOf(sum, pairs) {
  const products = pairs.map(([a, b]) => exactly(a) * exactly(b));
  const error = products.reduce((rest, product) => rest - product, exactly(sum) << 300n);
  const size = products.reduce((all, product) => all + Math.abs(Number(product)), 0);
  return Math.abs(Number(error)) / size;
}

test.each([53, 78, 106])("products with columns have %i bits", (bits) => {
  for (const rows of [1, 2, 255, 257, 896]) {
    scoped(() => {
      const random = new Random(rows);
      const [a, z] = [randomPanel(random, 5, rows), randomPanel(random, 1, rows)];
      const sums = DDPanel.allocate(1, 5);
      sums.addDots(rows, a, z, bits);
      for (const k of range(5)) {
        const pairs = range(rows).map((i) => [a.get(k, i), z.get(0, i)]);
        expect(errorOf(sums.get(0, k), pairs)).toBeLessThan(16 * 2 ** -bits);
      }
    });
  }
});

test.each([1, 8, 9, 1000])("a combination of %i columns has 106 bits", (columns) => {
  scoped(() => {
    const random = new Random(columns);
    const [a, c] = [randomPanel(random, columns, 7), randomPanel(random, 1, columns)];
    const y = DDPanel.allocate(1, 7);
    y.addCombination(7, a, c);
    for (const i of range(7)) {
      const pairs = range(columns).map((k) => [a.get(k, i), c.get(0, k)]);
      expect(errorOf(y.get(0, i), pairs)).toBeLessThan(16 * 2 ** -106);
    }
  });
});
