import { readdirSync, readFileSync } from "node:fs";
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

const numbersIn = (text) => text.match(/(?<![\w.])-?\d+(\.\d+)?(e[-+]\d+)?/g) ?? [];

test.each(snippets)("%s: snippet %i prints what its comments say", (_page, _number, code) => {
  const output = runScript(code);
  expect(output).toMatch(/\w/);
  expect(output).not.toMatch(/NaN|undefined/);

  const printed = numbersIn(output).map(Number);
  for (const [, comment] of code.matchAll(/console\.log.*\/\/(.*)/g)) {
    for (const [name] of comment.matchAll(/(?<=")[^", ][^"]*(?=")/g))
      expect(output).toContain(name);
    for (const claimed of numbersIn(comment)) {
      const slack = claimed.includes(".") ? 10 ** -claimed.split(".")[1].length : 1e-9;
      expect(
        printed.some((value) => Math.abs(value - claimed) < slack),
        claimed,
      ).toBe(true);
    }
  }
});
