import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  // The page's policy allows no data: URLs.
  build: { outDir: "../../build/page", emptyOutDir: true, assetsInlineLimit: 0 },
  // So that the reader of each format stays a file of its own, fetched when needed.
  worker: { format: "es" },
  // Found only once the worker loads, this would make the dev server reload the page.
  optimizeDeps: { include: ["ml-matrix"] },
});
