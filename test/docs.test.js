import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { runScript } from "./support/script.js";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];
const snippets = pages.flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/^```js\n(.*?)^```/gms)].map(([, code], k) => [
    page,
    k + 1,
    code,
  ]),
);

test("the snippets, and the samples of types, compile under strict", () => {
  const files = new Map(snippets.map(([page, k, code]) => [resolve(`${page}.${k}.mts`), code]));
  const options = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    types: ["node"],
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => files.get(resolve(file)) ?? ts.sys.readFile(file);
  const samples = ["test/install/consumer/types.mts", "test/support/libraries.mts"];
  const program = ts.createProgram([...files.keys(), ...samples], options, host);
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host)).toBe("");
});

const numbersIn = (text) => text.match(/(?<![\w.])-?\d+(\.\d+)?(e[-+]\d+)?/g) ?? [];

test.each(snippets)("%s: snippet %i prints what its comments say", (_page, _number, code) => {
  // A line that logs and has a comment makes a claim. Its output is fenced off by a mark.
  const comments = [];
  const marked = code.replace(/^(console\.log.*;) \/\/(.*)/gm, (_, call, comment) => {
    comments.push(comment);
    return `console.log("§"); ${call} console.log("§");`;
  });
  const output = runScript(marked);
  expect(output).toMatch(/\w/);
  expect(output).not.toMatch(/NaN|undefined/);

  for (const [k, comment] of comments.entries()) {
    const own = output.split("§")[2 * k + 1].replace(/Float64Array\(\d+\)/g, "");
    const printed = numbersIn(own).map(Number);
    for (const [name] of comment.matchAll(/(?<=")[^", ][^"]*(?=")/g)) expect(own).toContain(name);
    for (const claimed of numbersIn(comment)) {
      const slack = claimed.includes(".") ? 0.5 * 10 ** -claimed.split(".")[1].length : 1e-9;
      expect(
        printed.some((value) => Math.abs(value - claimed) < slack),
        claimed,
      ).toBe(true);
    }
  }
});
