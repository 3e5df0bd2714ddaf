// Installs the peers and generates the models, each only if missing.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runPython } from '../../scripts/lib/python.mjs';
import { projectRoot, run } from '../../scripts/lib/shell.mjs';
import { modelsRoot } from './case.mjs';

const benchRoot = join(projectRoot, 'bench');

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** @type {Record<string, string>} An alias is pinned as "npm:name@version". */
export const peerVersions = Object.fromEntries(
  Object.entries(manifestOf(benchRoot).dependencies).map(([name, pin]) => [name, pin.replace(/^npm:.*@/, '')]),
);

export function installPeers() {
  const installed = Object.entries(peerVersions).every(([name, version]) => {
    const folder = join(benchRoot, 'node_modules', name);
    return existsSync(folder) && manifestOf(folder).version === version;
  });
  if (!installed) run('npm', ['ci', '--ignore-scripts'], { cwd: benchRoot, stdio: ['ignore', 2, 2] });
}

/** @param {string[]} names */
export function prepareModels(names) {
  const missing = names.filter((name) => !existsSync(join(modelsRoot, name, 'case.json')));
  installPeers();
  if (missing.length > 0) runPython('bench/generate/suite.py', missing);
}
