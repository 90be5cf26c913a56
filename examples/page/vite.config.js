import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  // The page's policy allows no data: URLs.
  build: { outDir: "../../build/page", emptyOutDir: true, assetsInlineLimit: 0 },
  // Found only once the worker loads, these would make the dev server reload the page.
  optimizeDeps: { include: ["papaparse", "ml-matrix"] },
});
