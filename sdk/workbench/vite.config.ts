import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: { chunkSizeWarningLimit: 2000, assetsInlineLimit: 0, reportCompressedSize: false },
});
