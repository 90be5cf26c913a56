import { resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { snippets } from "../support/snippets.js";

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
