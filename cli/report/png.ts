/** Rasterises a plot with a font of our own, since a server may have none. */

import { createRequire } from "node:module";
import { renderAsync } from "@resvg/resvg-js";

const { resolve } = createRequire(import.meta.url);
const fontFiles = ["400Regular", "700Bold"].map((face) =>
  resolve(`@expo-google-fonts/arimo/${face}/Arimo_${face}.ttf`),
);
const OTHER_SCRIPT = /[^\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Common}]/u;

/** At twice the SVG's size, for dense screens. */
export async function pngOf(svg: string): Promise<Buffer> {
  // The system's fonts are slow to list, and would make the picture the machine's.
  const loadSystemFonts = OTHER_SCRIPT.test(svg);
  const image = await renderAsync(svg, {
    fitTo: { mode: "zoom", value: 2 },
    font: { fontFiles, loadSystemFonts, defaultFontFamily: "Arimo" },
    logLevel: "off",
  });
  return image.asPng();
}
