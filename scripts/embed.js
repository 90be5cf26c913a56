// Writes the kernels' modules as TypeScript: their bytes, and the typed ways to call them.

/** Two texts are back in step once they agree for this many characters. */
const AGREEMENT = 7;

/** Two texts as one, with `!a#b$` wherever the first has a and the second b. */
function merge(first = "", second = "") {
  const agree = (i, j) => first.slice(i, i + AGREEMENT) === second.slice(j, j + AGREEMENT);
  const nextAgreement = (i, j) => {
    for (let skipped = 1; ; skipped++)
      for (let k = 0; k <= skipped; k++)
        if (agree(i + k, j + skipped - k)) return [i + k, j + skipped - k];
  };
  let merged = "";
  for (let i = 0, j = 0; i < first.length || j < second.length;) {
    const same = first[i] === second[j];
    const ends = same ? [i + 1, j + 1] : nextAgreement(i, j);
    merged += same ? first[i] : `!${first.slice(i, ends[0])}#${second.slice(j, ends[1])}$`;
    [i, j] = ends;
  }
  return merged;
}

/** Stands among a module's bytes for the name of an export. It is U+FFFF as a 16-bit integer. */
const NAME = -1;

/** A module's bytes as its two streams. */
function split(bytes, kernels) {
  let text = Buffer.from(bytes).toString("latin1");
  for (const name of kernels)
    text = text.replace(String.fromCharCode(name.length) + name, "\uffff");
  const symbols = Int16Array.from(text, (character) => character.charCodeAt(0));
  const isLocal = (_, at) => symbols[at - 1] >= 0x20 && symbols[at - 1] <= 0x22;
  return [symbols.filter((...entry) => !isLocal(...entry)), symbols.filter(isLocal)];
}

/** The 86 digits, from the commonest in minified JavaScript, since gzip gives them one code with the text around. */
const DIGITS =
  "etsrn,()io.a=luchfd:}{mp;g[]0w>+vb1y?*kxM|-<E2N/qAOF`SDzRI4T683jBCVUPWLG_HKJQXZY597^@\\";

/** One stream of every module, in every build. They share a table, so that gzip sees what they have in common. */
function encode(streams) {
  const counts = new Map();
  for (const byte of streams.flat().flatMap((symbols) => [...symbols]))
    if (byte !== NAME) counts.set(byte, (counts.get(byte) ?? 0) + 1);
  const spellings = new Map([[NAME, "%"]]);
  const table = [];
  [...counts]
    .sort((a, b) => b[1] - a[1])
    .forEach(([byte], rank) => {
      const digit = DIGITS[rank % 86];
      const tildes = Math.floor(rank / 86);
      spellings.set(byte, "~".repeat(tildes) + digit);
      table[86 * tildes + digit.charCodeAt(0) - 40] = byte;
    });
  const spell = (symbols) => Array.from(symbols, (byte) => spellings.get(byte)).join("");
  return {
    table: Buffer.from(table).toString("base64"),
    texts: streams.map((builds) => merge(...builds.map(spell))),
  };
}

/** Each name follows a dot, as it does where it is called. */
const listOf = (names) => `/* @__PURE__ */ "${names.join(".")}".split(".")`;

/** The source of what bindings/core/embedded.ts reads. Texts of one stream are neighbours, for gzip's sake. */
export function embed(modules) {
  const halves = modules.map(({ builds, kernels }) => builds.map((bytes) => split(bytes, kernels)));
  const streams = [0, 1].map((s) => encode(halves.map((builds) => builds.map((half) => half[s]))));
  const textsOf = (name) => streams.map((_, s) => `${name}${s}`);
  return [
    'import type { Binary } from "../embedded.js";',
    `export const tables = ${JSON.stringify(streams.map(({ table }) => table))};`,
    ...streams.flatMap(({ texts }, s) =>
      modules.map(({ name }, k) => `const ${textsOf(name)[s]} = ${JSON.stringify(texts[k])};`),
    ),
    ...modules.map(
      ({ name, kernels }) =>
        `export const ${name}: Binary = { names: ${listOf(kernels)}, streams: [${textsOf(name)}] };`,
    ),
    `export const extensions = [${modules.slice(1).map(({ name }) => name)}];`,
  ].join("\n");
}

/** The source of the core's type, and of a function such as `rollingKernels` for each extension. */
export function accessors([core, ...extensions]) {
  const type = ({ kernels }) => `Pick<typeof All, "${kernels.join('" | "')}">`;
  return [
    'import { extension } from "../workspace.js";',
    'import * as binaries from "./binaries.js";',
    'import type * as All from "./kernels.js";',
    `export type CoreKernels = ${type(core)};`,
    ...extensions.map(
      (module, slot) =>
        `export const ${module.name}Kernels = ` +
        `/* @__PURE__ */ extension<${type(module)}>(${slot}, binaries.${module.name});`,
    ),
  ].join("\n");
}
