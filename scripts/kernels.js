// Compiles all the kernels as one module, and cuts that into a core and an extension for each file in
// assembly/extensions/. Being parts of one program, they agree on the address of all static data.

import { readFileSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";
import binaryen from "assemblyscript/binaryen";

/** The first pass leaves globals that are only written to, and the others remove those. */
const PRUNING = [
  "remove-unused-module-elements",
  "simplify-globals",
  "vacuum",
  "remove-unused-module-elements",
];

/** The names that a source file exports. */
function exportsOf(file) {
  return [...(file.exports?.keys() ?? []), ...(file.exportsStar ?? []).flatMap(exportsOf)];
}

/** Writes build/<target>.wasm, and returns the compiler's source files by their paths. */
async function compile(target) {
  let files;
  const { error } = await asc.main(["--target", target], {
    stderr: process.stderr,
    transforms: [{ afterInitialize: (program) => void (files = program.filesByName) }],
  });
  if (error) throw error;
  return files;
}

/** The name and the kernels of each module, the core first. */
function partition(files) {
  const extensions = [...files].flatMap(([path, file]) => {
    const name = /^assembly\/extensions\/(.+)/.exec(path)?.[1];
    return name ? { name, kernels: exportsOf(file) } : [];
  });
  const taken = extensions.flatMap(({ kernels }) => kernels);
  const rest = exportsOf(files.get("assembly/index")).filter((name) => !taken.includes(name));
  return [{ name: "core", kernels: [...rest, "memory"] }, ...extensions];
}

/** The same module with the core's memory, static data and all. Binaryen's pass for that would drop the start function. */
function onCoreMemory(module) {
  const text = module
    .emitText()
    .replace(/^ \(data .*\n/gm, "")
    .replace(/^ \(memory .*\n/m, "")
    .replace("(module", '$& (import "core" "memory" (memory $$0 1))');
  return binaryen.parseText(text);
}

/** Drops all that some exports do not need. Returns the bytes, and those exports in their order there. */
function cut(whole, kept) {
  const module = binaryen.readBinary(whole);
  module.setFeatures(binaryen.Features.All);
  const nameOf = (_, k) => binaryen.getExportInfo(module.getExportByIndex(k)).name;
  const names = Array.from({ length: module.getNumExports() }, nameOf);
  for (const name of names) if (!kept.includes(name)) module.removeExport(name);
  module.runPasses(PRUNING);
  const bytes = (kept.includes("memory") ? module : onCoreMemory(module)).emitBinary();
  return { bytes, kernels: names.filter((name) => kept.includes(name)) };
}

/** Returns each module's name, its kernels, and its bytes for each target, which are also left in build/. */
export async function compileKernels(targets) {
  let files;
  for (const target of targets) files = await compile(target);
  return partition(files).map(({ name, kernels }) => {
    const cuts = targets.map((target) => cut(readFileSync(`build/${target}.wasm`), kernels));
    cuts.forEach(({ bytes }, k) => writeFileSync(`build/${targets[k]}.${name}.wasm`, bytes));
    return { name, kernels: cuts[0].kernels, builds: cuts.map(({ bytes }) => bytes) };
  });
}
