// Opens a page in Firefox, for which Playwright has no driver unless it is Playwright's own build.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../scripts/lib/shell.mjs';
import { scratchFolder } from '../support/fixtures.mjs';

/** Gives what `results` resolves to, and then ends the browser. */
export async function withFirefox(context, url, results) {
  const program = process.env.FIREFOX ?? ['firefox-esr', 'firefox'].map(findProgram).find(Boolean);
  if (!program) throw new Error('This needs Firefox (on Debian: apt-get install firefox-esr), or its path in FIREFOX.');

  // Firefox's own requests go to the test's server as their proxy, and end there.
  const { hostname, port } = new URL(url);
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': hostname,
    'network.proxy.http_port': Number(port),
    'network.proxy.ssl': hostname,
    'network.proxy.ssl_port': Number(port),
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'media.gmp-manager.updateEnabled': false,
  };
  const profile = scratchFolder(context);
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, 'user.js'), lines.join(''));

  const args = ['--headless', '--no-remote', '--profile', profile, url];
  const firefox = spawn(program, args, { env: { ...process.env, HOME: profile }, stdio: 'ignore' });
  const ended = once(firefox, 'exit');
  const outcome = await Promise.race([results, ended.then(([status]) => ({ error: `Firefox ended with ${status}` }))]);
  firefox.kill();
  await ended;
  return outcome;
}
