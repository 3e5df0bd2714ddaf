// npm runs this when another project installs sigrun from a git URL or a folder, which needs a build. It also runs it
// after `npm install` or `npm ci` in the checkout, which should not wait minutes for one, or need the toolchain.
import { realpathSync } from 'node:fs';
import { projectRoot } from './lib/shell.mjs';

const installingProject = process.env.npm_config_local_prefix ?? projectRoot;
if (realpathSync(installingProject) !== realpathSync(projectRoot)) await import('./build.mjs');
