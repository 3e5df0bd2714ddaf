// Builds the package and runs the tests: the suites named as arguments, else all that are not in ON_REQUEST.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { chromiumPath } from './lib/chromium.mjs';
import { buildFolder, buildNative, buildSanitized, sanitizedBuildFolder } from './lib/native.mjs';
import { projectRoot, run, stop } from './lib/shell.mjs';
import { currentNode } from './lib/toolchain.mjs';

/**
 * @param {string} node
 * @param {string[]} args
 */
const passes = (node, args) => spawnSync(node, args, { cwd: projectRoot, stdio: 'inherit' }).status === 0;

/**
 * Runs the node:test files of a folder of tests/.
 * @param {string} folder
 * @param {string[]} nodes
 */
function passesFolder(folder, nodes) {
  const names = readdirSync(join(projectRoot, 'tests', folder)).filter((name) => name.endsWith('.test.mjs'));
  const args = [
    '--test',
    '--test-reporter=spec',
    '--test-timeout=600000',
    ...names.map((name) => join('tests', folder, name)),
  ];
  return nodes.map((node) => passes(node, args)).every(Boolean);
}

/** Node 20 loads the module with plain SIMD, and a current Node the one with relaxed SIMD. */
const bothNodes = () => [...new Set([process.execPath, currentNode()])];

/** @type {Record<string, () => boolean>} */
const SUITES = {
  core() {
    const programs = ['core-tests-simd', 'core-tests-relaxed'];
    buildNative(programs);
    return programs.map((name) => passes(currentNode(), [join(buildFolder, 'tests', `${name}.cjs`)])).every(Boolean);
  },
  api: () => passesFolder('api', bothNodes()),
  conformance: () => passesFolder('conformance', bothNodes()),
  tflite: () => passesFolder('tflite', bothNodes()),
  robustness: () => passesFolder('robustness', bothNodes()),
  fuzz: () => passesFolder('fuzz', [currentNode()]),
  browser: () => passesFolder('browser', [process.execPath]),
  cli: () => passesFolder('cli', [process.execPath]),
  examples: () => passesFolder('examples', [process.execPath]),
  package: () => passesFolder('package', [process.execPath]),
  sanitized() {
    buildSanitized('core-tests-relaxed');
    return passes(currentNode(), [join(sanitizedBuildFolder, 'tests', 'core-tests-relaxed.cjs')]);
  },
  soak: () => passesFolder('soak', [process.execPath]),
};
/** They download bundlers and need Firefox, compile everything again, and take 5 GB of memory. */
const ON_REQUEST = ['package', 'sanitized', 'soak'];
const NEED_CHROMIUM = ['browser', 'examples', 'package'];

const { positionals } = parseArgs({ allowPositionals: true });
const names = positionals.length ? positionals : Object.keys(SUITES).filter((name) => !ON_REQUEST.includes(name));
if (!names.every((name) => Object.hasOwn(SUITES, name))) stop(`The suites are ${Object.keys(SUITES).join(', ')}.`);

run(process.execPath, [join('scripts', 'build.mjs')]);
const failed = names.filter((name) => {
  console.log(`\n== ${name} tests`);
  // Says once that Chromium is missing, and not in every test file.
  if (NEED_CHROMIUM.includes(name)) chromiumPath();
  return !SUITES[name]();
});
if (failed.length) stop(`\nFailed: ${failed.join(', ')}. To run one suite again: npm test -- ${failed[0]}`);
console.log(`\nPassed: ${names.join(', ')}.`);
