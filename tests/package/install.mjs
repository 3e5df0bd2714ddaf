// Makes an application outside the checkout, with the packed tarball and the tools of this folder's package.json.
import { execFile } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { zipOf } from '../support/archives.mjs';
import { filesOf, modelPath, projectRoot } from '../support/fixtures.mjs';

const here = join(projectRoot, 'tests', 'package');

export const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1', npm_config_update_notifier: 'false' };

/** Gives what the program prints, to either stream. */
export async function runIn(cwd, program, ...args) {
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout + stderr;
}

/** Gives the name of the tarball, which is left in the folder. */
export async function installApplication(folder) {
  cpSync(join(here, 'project'), folder, { recursive: true });
  for (const name of ['package.json', 'package-lock.json']) cpSync(join(here, name), join(folder, name));
  cpSync(modelPath('workbench'), join(folder, 'public', 'workbench'), { recursive: true });
  writeFileSync(join(folder, 'public', 'workbench.zip'), await zipOf(filesOf('workbench')));

  // dist/ is built already.
  await runIn(projectRoot, 'npm', 'pack', '--ignore-scripts', '--pack-destination', folder);
  const tarball = readdirSync(folder).find((name) => name.endsWith('.tgz'));
  await runIn(folder, 'npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit', `./${tarball}`);
  return tarball;
}
