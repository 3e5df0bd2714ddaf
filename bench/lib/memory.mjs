// Peak memory as Linux counts it, which takes in wasm heaps, JavaScript objects, compiled code and workers alike.
import { existsSync, readFileSync } from 'node:fs';

/**
 * @param {number} id
 * @returns {{now: number, peak: number}} Resident bytes; none if the process has ended.
 */
function residentBytes(id) {
  const path = `/proc/${id}/status`;
  const status = existsSync(path) ? readFileSync(path, 'utf8') : '';
  /** @param {RegExp} pattern */
  const read = (pattern) => Number(pattern.exec(status)?.[1] ?? 0) * 1024;
  return { now: read(/VmRSS:\s*(\d+)/), peak: read(/VmHWM:\s*(\d+)/) };
}

/**
 * @param {number[]} processIds One that is about to work, and any that stay idle.
 * @returns {() => number} Gives how far the working one's peak has since risen above its present size.
 */
export function watchPeakMemory(processIds) {
  const baselines = processIds.map((id) => ({ id, bytes: residentBytes(id).now }));
  return () => Math.max(...baselines.map(({ id, bytes }) => residentBytes(id).peak - bytes));
}
