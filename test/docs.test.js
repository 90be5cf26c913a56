import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runScript } from "./support/script.js";

const pages = ["README.md", ...readdirSync("docs").map((file) => `docs/${file}`)];
const snippets = pages.flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/^```js\n(.*?)^```/gms)].map(([, code], k) => [
    page,
    k + 1,
    code,
  ]),
);

test.each(snippets)("%s: snippet %i runs and prints its result", (_page, _number, input) => {
  const output = runScript(input);
  expect(output).toMatch(/\w/);
  expect(output).not.toMatch(/NaN|undefined/);
});
