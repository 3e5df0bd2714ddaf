// Runs Python scripts that need TensorFlow.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheRoot, projectRoot, run } from './shell.mjs';

const requirements = join(projectRoot, 'scripts', 'requirements.txt');

/** @returns {string} The Python of a virtualenv with the pinned packages, which is made once. */
function pinnedPython() {
  const digest = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 8);
  const prefix = join(cacheRoot, `python-${digest}`);
  const python = join(prefix, 'bin', 'python');
  const stamp = join(prefix, '.complete');
  if (existsSync(stamp)) return python;

  console.error(`Installing TensorFlow into ${prefix}. Set SIGRUN_PYTHON to use a Python that has it.`);
  run('python3', ['-m', 'venv', '--clear', prefix]);
  run(python, ['-m', 'pip', 'install', '--quiet', '--no-deps', '--no-compile', '--requirement', requirements]);
  writeFileSync(stamp, '');
  return python;
}

/**
 * @param {string} script Relative to the project's root. It can import the modules of bench/generate.
 * @param {string[]} args
 */
export function runPython(script, args) {
  const env = { ...process.env, PYTHONPATH: join(projectRoot, 'bench', 'generate'), TF_CPP_MIN_LOG_LEVEL: '3' };
  // Its progress goes to stderr, to keep the tables alone on stdout.
  run(process.env.SIGRUN_PYTHON ?? pinnedPython(), [script, ...args], { env, stdio: ['ignore', 2, 2] });
}
