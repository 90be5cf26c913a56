import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { Fit, fit } from "gramfit";
import { afterAll, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";

const cwd = mkdtempSync(join(tmpdir(), "gramfit-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const command = resolve("dist/esm/cli.js");
const write = (name, content) => (writeFileSync(join(cwd, name), content), name);

/** Gives what it printed, and throws its complaint. */
function gramfit(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, ...args], { cwd });
  if (status !== 0) throw new Error(String(stderr));
  return stdout;
}

const reduce = (folder, files) =>
  files.map((file, k) =>
    write(
      `${k}.state`,
      gramfit("reduce", `${folder}/job`, file, `--part=${k + 1}/${files.length}`),
    ),
  );

function fitParts(folder, parts, ...plan) {
  const files = parts.map((content, k) => write(`${k}.part`, content));
  gramfit("plan", folder, files[0], ...plan);
  for (;;) {
    const printed = gramfit("merge", folder, ...reduce(folder, files));
    if (!existsSync(join(cwd, folder, "job"))) return JSON.parse(printed);
  }
}

const NORTH = "day,g,y\n2024-01-01,b,$1\n2024-01-02,c,$4\n2024-01-04,b,$2\n";
const SOUTH = "y;g;day\n$8;a;2024-02-01\n$7;c;2024-02-03\n$9;a;2024-02-09\n";

test("parts, one of them empty, give the model that one command saves", () => {
  const model = fitParts("same", [NORTH, "", SOUTH], "y ~ .");
  gramfit("0.part", "2.part", "y ~ .", "--save=whole.json");
  const whole = JSON.parse(readFileSync(join(cwd, "whole.json")));
  for (const key of ["terms", "dates", "domain", "reading"]) expect(model[key]).toEqual(whole[key]);
  expectDigits(model.coefficients, whole.coefficients, 13);
  expect(JSON.parse(gramfit("merge", "same"))).toEqual(model);
});

test("typed parts keep text as it stands", () => {
  const data = { g: ["1", "NA", "1", "na", "NA", "1"], y: [1, 2, 3, 4, 5, 7] };
  const stream = tableToIPC(tableFromArrays(data), { format: "stream" });
  const model = Fit.fromJSON(fitParts("typed", [stream], "y ~ g", "--typed"));
  expect(model.terms).toEqual(["(Intercept)", "g=NA", "g=na"]);
  expectDigits(model.coefficients, fit("y ~ g", data).coefficients, 14);
});

test.each(["--factor=y", "--na=-999"])("typed parts refuse %s, which would do nothing", (flag) => {
  expect(() => gramfit("plan", "idle", "-", "y ~ g", "--typed", flag)).toThrow("cannot be used");
});

test.each([
  ["units", SOUTH.replaceAll("$", "£"), /part 2: column "y" has "£".* in part 1/],
  ["stray words", SOUTH.replace("$7", "lost"), /part 2: line 3, column "y": "lost"/],
  ["faults", SOUTH.replace("$7", "$0"), /part 2: log\(y\) at data row 2/],
])("%s are judged across the parts", (name, south, message) => {
  expect(() => fitParts(name, [NORTH, south], "log(y) ~ g")).toThrow(message);
});

test("a label is spelt alike in all the parts, though it is no term of the model", () => {
  const parts = [NORTH, SOUTH.replace(";c;", ";C;")];
  expect(() => fitParts("spellings", parts, "y ~ day", "--cluster=g")).toThrow(
    '"c" in one part, and "C" in another',
  );
});

test("absorbed factors are refused, with the way to fit them", () => {
  expect(() => fitParts("absorbed", [NORTH, SOUTH], "y ~ day | g")).toThrow(
    "on a cluster. Write them as terms",
  );
});

test("a merge takes each part once, and only states of its own job", () => {
  const files = [write("north.csv", NORTH), write("south.csv", SOUTH)];
  expect(JSON.parse(gramfit("plan", "run", files[0], "Y ~ day"))).toEqual(["day", "y"]);
  expect(() => gramfit("plan", "run", files[0], "y ~ g")).toThrow("run is there already");
  const states = reduce("run", files);
  expect(() => gramfit("merge", "run", states[1])).toThrow("the state of part 1 is missing");
  expect(() => gramfit("merge", "run", files[0])).toThrow("north.csv is not a state");
  const both = write("both.state", gramfit("combine", "run/job", states[1], states[0]));
  gramfit("merge", "run", states[1], both);
  expect(() => gramfit("merge", "run", both)).toThrow("both.state is the state of another job");
});
