// Installing from a git URL builds the last commit. That takes about a minute if ccache has seen its C++, else ten.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { modelPath, projectRoot, scratchFolder } from '../support/fixtures.mjs';
import { runIn } from './install.mjs';

test('an application installs the package from a git URL', async (context) => {
  const folder = scratchFolder(context);
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  await runIn(folder, 'npm', 'install', '--prefer-offline', '--no-audit', `git+${pathToFileURL(projectRoot)}`);

  const command = join(folder, 'node_modules', '.bin', 'sigrun');
  const request = '{"signature_name": "look_up", "instances": ["two"]}';
  assert.equal(await runIn(folder, command, 'run', modelPath('workbench'), request), '{"predictions": [2]}\n');
});
