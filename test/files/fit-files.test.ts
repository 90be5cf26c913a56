import { bspline, categorical, concat, custom, fit, on, pick, polynomial } from "gramfit";
import { fitFiles } from "gramfit/files";
import { expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

const random = new Random(1);
const rows = range(12_000).map((j) => {
  const t = 2000 + random.integer(0, 9999) / 128;
  return { t, g: "bca"[Math.floor(j / 4000)], w: random.integer(1, 4), y: (t - 2000) ** 3 };
});
const csv = (own) => `t,g,w,y\n${own.map((row) => `${Object.values(row)}\n`).join("")}`;
const files = [rows.slice(0, 5000), rows.slice(5000)].map((own) => new Blob([csv(own)]));

const BASES = {
  "an exact polynomial": on("t", polynomial(3)),
  "a spline that chooses its knots": concat(
    on("t", bspline({ degree: 2, knots: 5 })),
    on("g", categorical()),
  ),
  callbacks: on("t", custom([() => 1, ([t]) => Math.log(t)])),
};

test.each(
  Object.keys(BASES).flatMap((name) => [undefined, 100_000].map((memory) => [name, memory])),
)("files get the digits of fit for %s, with memory %s", async (name, memory) => {
  const options = { basis: BASES[name], refine: true };
  const result = await fitFiles(files, {
    y: "y",
    x: "t",
    factors: "g",
    weights: "w",
    memory,
    ...options,
  });
  const expected = fit(rows, pick(rows, "y"), { weights: pick(rows, "w"), ...options });
  expect(result).toMatchObject({
    terms: expected.terms,
    outputs: ["y"],
    learned: expected.learned,
  });
  expectDigits(result.coefficients, expected.coefficients, 15);
});

test("a file is read once if it fits in memory, and again if not", async () => {
  const readings = async (memory) => {
    let [count, last] = [1, 0];
    const onProgress = ({ bytes }) => ([count, last] = [count + Number(bytes < last), bytes]);
    await fitFiles(files, { y: "y", x: "t", basis: polynomial(3), memory, read: { onProgress } });
    return count;
  };
  expect(await readings(undefined)).toBe(1);
  expect(await readings(100_000)).toBeGreaterThan(1);
});

test("a stream is refined only while it is small", async () => {
  const stream = (own) => [Buffer.from(csv(own))].values();
  const options = { y: "y", x: "t", factors: "g", memory: 10_000 };
  expect((await fitFiles(stream(rows.slice(0, 50)), options)).refined).toBe(true);
  expect(await fitFiles(stream(rows), options)).toMatchObject({
    refined: false,
    observations: 12_000,
  });
});

test("a factor with a level for nearly every row is refused before any row is fitted", async () => {
  const text = `t,g,y\n${range(60_000)
    .map((j) => `${j},g${j % 57_000},${j % 7}\n`)
    .join("")}`;
  let calls = 0;
  const basis = concat(on("g", categorical()), on("t", custom([([t]) => (calls++, t)])));
  const call = fitFiles(Buffer.from(text), { y: "y", x: "t", factors: "g", basis });
  await expect(call).rejects.toThrow('column "g" has 57,000 levels in 60,000 rows');
  expect(calls).toBe(0);
});

test("a panel may have a file for each date, with every level once", async () => {
  const dates = [1, 3].map(
    (y) =>
      `g,y\n${range(1001)
        .map((k) => `g${k},${k + y}\n`)
        .join("")}`,
  );
  const sources = dates.map((text) => Buffer.from(text));
  const model = await fitFiles(sources, { y: "y", factors: "g", method: "cholesky" });
  expect(model.terms).toHaveLength(1001);
  expect(model.predict({ g: ["g1000"] })[0]).toBeCloseTo(1002, 6);
});

test("the model remembers its dates", async () => {
  const file = Buffer.from("day,y\n2024-01-01,1\n2024-01-02,2\n2024-01-04,4\n");
  const model = await fitFiles(file, { y: "y", x: "day" });
  expect(model.toJSON().dates).toEqual(["day"]);
  expectDigits(model.predict(new Date("2024-01-09")), 9, 13);
});

test.each([undefined, 0])(
  "one output has a number for each statistic, with memory %s",
  async (memory) => {
    const result = await fitFiles(files, { y: "w", x: "t", memory });
    expect(result).toMatchObject({ outputs: ["w"], rSquared: expect.any(Number) });
  },
);
