import { expect, test } from "vitest";
import { pose, readArguments } from "../../bindings/api/options.ts";
import { scoped } from "../../bindings/core/workspace.ts";
import { run, runPass } from "../../bindings/passes/pass.ts";
import { Reader } from "../../bindings/passes/tiles/reader.ts";
import { fitRows } from "../../bindings/solvers/linear/solve.ts";
import { expectDigits } from "../support/expect.js";
import { Random } from "../support/random.js";

test("rows that cannot be sampled cheaply get the same fit from whole passes", () => {
  const rows = new Random(1).matrix(7000, 3);
  const x = rows.map(([a, b]) => [a, b]);
  const y = rows.map(([a, b, noise]) => 1 + 2 * a + 3 * b + noise);
  const { design, batch, strategy } = pose(readArguments("x", x, y, {}));
  const [piloted, whole] = [true, false].map((sampling) => {
    let samples = 0;
    const answer = (request, reader) => {
      if (request.reading.spans) samples++;
      return runPass(request, reader);
    };
    const { coefficients } = scoped(() =>
      run(fitRows(design, x.length, strategy, { sampling }), new Reader(design, batch), answer),
    );
    return { coefficients, samples };
  });
  expect(piloted.samples).toBeGreaterThan(0);
  expect(whole.samples).toBe(0);
  expectDigits(whole.coefficients, [...piloted.coefficients], 10);
});
