import { readdirSync, readFileSync } from "node:fs";

/** The manual. */
export const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync("docs")
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];

/** Its JavaScript examples, each as [page, number, code]. A block marked `js setup` comes before every one of its page. */
export const snippets = pages.flatMap((page) => {
  const text = readFileSync(page, "utf8");
  const [, setup = ""] = /^```js setup\n(.*?)^```/ms.exec(text) ?? [];
  return [...text.matchAll(/^```js\n(.*?)^```/gms)].map(([, code], k) => [
    page,
    k + 1,
    setup + code,
  ]);
});
