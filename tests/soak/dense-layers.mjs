import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { constant, node, placeholder } from '../support/tfjs.mjs';

/** Writes a TF.js model of square layers, each of which rotates its input by one place. */
export function writeDenseLayers(folder, width, layers) {
  const nodes = [placeholder('y0')];
  const weightsManifest = [];
  const rotation = new Float32Array(width * width);
  for (let column = 0; column < width; column++) rotation[((column + 1) % width) * width + column] = 1;
  for (let layer = 0; layer < layers; layer++) {
    const name = `w${layer}`;
    nodes.push(constant(name), node(`y${layer + 1}`, 'MatMul', [`y${layer}`, name]));
    weightsManifest.push({ paths: [`${name}.bin`], weights: [{ name, dtype: 'float32', shape: [width, width] }] });
    writeFileSync(join(folder, `${name}.bin`), rotation);
  }
  writeFileSync(join(folder, 'model.json'), JSON.stringify({ modelTopology: { node: nodes }, weightsManifest }));
}
