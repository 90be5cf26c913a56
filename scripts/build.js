// Builds the package: both Wasm binaries, the worker's source, then the bundles and their types.

import { execFileSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, posix, relative, resolve } from "node:path";
import { build } from "rolldown";
import { minifySync } from "rolldown/utils";
import { accessors, embed } from "./embed.js";
import { compileKernels } from "./kernels.js";

const require = createRequire(import.meta.url);
const { version } = require("../package.json");
const TARGETS = ["simd", "fma"];

const ENTRIES = {
  index: "bindings/index.ts",
  lean: "bindings/api/lean.ts",
  "linalg/index": "bindings/api/linalg/index.ts",
  "files/csv/index": "bindings/files/csv/index.ts",
  "files/node": "bindings/files/node.ts",
  "files/web": "bindings/files/web.ts",
  "present/index": "bindings/present/index.ts",
  "parallel/node": "bindings/api/parallel/node.ts",
  "parallel/web": "bindings/api/parallel/web.ts",
  distributed: "bindings/distributed.ts",
};

/** These are run and never imported, so one format is enough. */
const PROGRAMS = {
  cli: "bindings/cli/main.ts",
  "files/gramfit-parquet-worker": "bindings/files/formats/parquet-worker.ts",
};

const CJS_URL = 'require("node:url").pathToFileURL(__filename).href';

function run(tool, ...args) {
  execFileSync(process.execPath, [require.resolve(tool), ...args], { stdio: "inherit" });
}

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

const constant = (name, value) => `export const ${name}: string = ${JSON.stringify(value)};\n`;

/** Returns the modules that the kernels are embedded as. */
async function buildKernels() {
  const modules = await compileKernels(TARGETS);
  for (const target of TARGETS) cpSync(`build/${target}.wasm`, `dist/${target}.wasm`);
  write("bindings/core/generated/kernels.ts", readFileSync("build/simd.d.ts"));
  write("bindings/core/generated/binaries.ts", embed(modules));
  write("bindings/core/generated/extensions.ts", accessors(modules));
  return modules;
}

async function buildWorker(kernels) {
  // A worker knows every pass, without any list to be kept by hand.
  const modules = readdirSync("bindings/passes").filter((file) => file.endsWith(".ts"));
  write(
    "bindings/passes/generated/all.ts",
    modules.map((file) => `export * from "../${file.replace(/ts$/, "js")}";\n`).join(""),
  );
  const { output } = await build({
    input: "bindings/runtime/workers/worker.ts",
    // A worker is handed the compiled kernels, and needs no bytes of its own.
    plugins: [
      {
        name: "no-binaries",
        load: (id) =>
          id.endsWith("binaries.ts")
            ? embed(kernels.map((module) => ({ ...module, builds: [] })))
            : null,
      },
    ],
    output: { format: "iife", name: "gramfit", minify: true },
    write: false,
  });
  write("bindings/runtime/generated/worker.ts", constant("source", output[0].code));
}

/** As text with papaparse in it, so that it starts from any bundle. */
async function buildCsvWorker() {
  const { output } = await build({
    input: "bindings/files/csv/worker.ts",
    platform: "node",
    output: { format: "cjs", minify: true },
    write: false,
  });
  write("bindings/files/generated/csv-worker.ts", constant("source", output[0].code));
  return output[0].moduleIds;
}

const COMMAND_LIBRARIES = "./chunks/libraries/command.js";

async function buildCommandLibraries() {
  const { output } = await build({
    input: "bindings/cli/libraries.ts",
    platform: "node",
    transform: { target: "node20", define: { __filename: "import.meta.url" } },
    output: { file: join("dist/esm", COMMAND_LIBRARIES), minify: true, comments: false },
  });
  return output[0].moduleIds;
}

const commandLibraries = {
  name: "command-libraries",
  resolveId: (id, importer) =>
    importer && resolve(importer, "..", id) === resolve("bindings/cli/libraries.js")
      ? { id: COMMAND_LIBRARIES, external: "absolute" }
      : null,
};

/** Marks the loading of an inlined CommonJS library as pure, so that a user's bundler can drop it if unused. */
const pureRequires = {
  name: "pure-requires",
  renderChunk: (code) => code.replaceAll("__toESM(require_", "__toESM(/* @__PURE__ */ require_"),
};

/** The folder of the package that a file belongs to, unless it is ours. */
const packageOf = (file) =>
  /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file.replaceAll("\\", "/"))?.[0];

/** stdlib is one library in hundreds of packages. */
const libraryOf = (folder) =>
  folder.replace(/.*node_modules\//, "").replace(/^@stdlib\/.*/, "stdlib");

/** Each library is a chunk of its own, so that it can be minified while our code stays readable. */
function libraryChunk(file) {
  const folder = packageOf(file);
  return folder && `libraries/${libraryOf(folder).replace(/^@.*\//, "")}`;
}

/** One readable copy of our code is enough. The CommonJS one keeps its top-level names, for stack traces. */
const minify = {
  name: "minify",
  generateBundle({ format }, bundle) {
    for (const chunk of Object.values(bundle)) {
      const library = chunk.name.startsWith("libraries/");
      const options = { module: library, compress: { target: "es2022" } };
      if (library || format === "cjs")
        chunk.code = minifySync(chunk.fileName, chunk.code, options).code;
    }
  },
};

/** The libraries of the engine and the readers are bundled in, so that a page can load the package with no import map. Returns their files. */
async function buildBundles() {
  const files = [];
  for (const format of ["esm", "cjs"]) {
    const { output } = await build({
      input: format === "esm" ? { ...ENTRIES, ...PROGRAMS } : ENTRIES,
      plugins: [commandLibraries, pureRequires, minify],
      transform: {
        define: {
          // Or an inlined library would hand itself to a page's AMD loader, and not to us.
          "define.amd": "false",
          ...(format === "cjs" && { "import.meta.url": CJS_URL }),
        },
      },
      // Or the CommonJS build would get those libraries' Node versions, which a page cannot load.
      platform: "browser",
      // The half that compresses would not be shaken out.
      resolve: { alias: { pako: require.resolve("pako/lib/inflate.js") } },
      external: /^node:/,
      output: {
        format,
        dir: `dist/${format}`,
        chunkFileNames: "chunks/[name].js",
        codeSplitting: { groups: [{ name: libraryChunk, debugName: "libraries" }] },
        comments: { jsdoc: false, legal: false },
      },
    });
    files.push(...output.flatMap(({ moduleIds = [] }) => moduleIds));
  }
  chmodSync("dist/esm/cli.js", 0o755);
  write("dist/cjs/package.json", '{ "type": "commonjs", "sideEffects": false }\n');
  return files;
}

/** Only the declarations that the entries lead to are shipped, and only once: an ES module's refer to them. */
function buildTypes() {
  run("typescript/bin/tsc", "--emitDeclarationOnly", "--outDir", "build/types");
  const needed = new Set();
  for (const [entry, source] of Object.entries(ENTRIES)) {
    const file = relative("bindings", source).replace(/ts$/, "d.ts");
    const path = posix.relative(dirname(`esm/${entry}`), source.replace("bindings", "cjs"));
    write(`dist/esm/${entry}.d.ts`, `export * from "${path.replace(/ts$/, "js")}";\n`);
    needed.add(file);
  }
  for (const file of needed) {
    const text = readFileSync(join("build/types", file), "utf8");
    for (const [, path] of text.matchAll(/"(\.\.?\/[^"]+)\.js"/g))
      needed.add(join(dirname(file), `${path}.d.ts`));
    write(join("dist/cjs", file), text);
  }
}

/** A package's licences and notices. Without such files, its README's section, or else what its manifest says. */
function licencesOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8");
  const files = readdirSync(folder).filter((file) => /^(LICEN[CS]E|NOTICE)/i.test(file));
  if (files.length > 0) return files.map(read);
  const { license, author } = JSON.parse(read("package.json"));
  const section = /^License[^]*/m.exec(read("README.md"))?.[0];
  return [section ?? `By ${author.name ?? author}, under the ${license} licence.`];
}

/** Each distinct licence or notice of the bundled packages, once. The kernels hold AssemblyScript's runtime. */
function writeNotices(files) {
  const bundled = files.flatMap((file) => packageOf(file) ?? []);
  const owners = new Map();
  for (const folder of new Set(["node_modules/assemblyscript", ...bundled.sort()])) {
    const texts = licencesOf(folder)
      // Many add attributions of their own to the same Apache licence.
      .flatMap((text) => text.split(/(?<=END OF TERMS AND CONDITIONS)/))
      .map((text) => text.replace(/^\n+/, "").trimEnd());
    for (const text of texts.filter(Boolean))
      owners.set(text, (owners.get(text) ?? new Set()).add(libraryOf(folder)));
  }
  const notices = [...owners].map(
    ([text, names]) => `This package includes ${[...names].join(", ")}.\n\n${text}\n`,
  );
  write("dist/THIRD-PARTY-NOTICES.txt", notices.join(`\n${"-".repeat(80)}\n\n`));
}

for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });
const kernels = await buildKernels();
write("bindings/cli/generated/version.ts", constant("version", version));
await buildWorker(kernels);
writeNotices([
  ...(await buildCsvWorker()),
  ...(await buildCommandLibraries()),
  ...(await buildBundles()),
]);
buildTypes();
