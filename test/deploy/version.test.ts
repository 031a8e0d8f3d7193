import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";

const read = (file) => parse(readFileSync(file, "utf8"));

test.each(readdirSync("k8s/overlays"))(
  "the %s overlay runs the images of the package's version",
  (overlay) => {
    const { images } = read(`k8s/overlays/${overlay}/kustomization.yaml`);
    const tags = new Set(images.map(({ newTag }) => newTag));
    expect([...tags]).toEqual([read("package.json").version]);
  },
);
