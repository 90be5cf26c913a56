import { readdirSync, readFileSync } from "node:fs";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];

/** The JavaScript examples of the manual, each as [page, number, code]. */
export const snippets = pages.flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/^```js\n(.*?)^```/gms)].map(([, code], k) => [
    page,
    k + 1,
    code,
  ]),
);
