// A benchmark's steady times as an SVG bar chart.
import { figure, ratio } from './format.mjs';
import { advantages, bestPeer } from './report.mjs';

const WIDTH = 820;
const TOP = 76;
const ROW = 28;
const BARS_LEFT = 160;
const BARS_WIDTH = 280;
/** The bars of outliers are cut here, so that the others stay readable. */
const LONGEST_BAR = 6;

/** @param {import('./report.mjs').Report} report */
export function toChart(report) {
  const speedUps = [...advantages(report, 'steadyMs', 'sigrun')];
  const scale = BARS_WIDTH / Math.min(LONGEST_BAR, Math.max(2, ...speedUps.map(([, speedUp]) => speedUp)));
  const bottom = TOP + speedUps.length * ROW;

  const rows = speedUps.map(([model, speedUp], index) => {
    const y = TOP + index * ROW;
    const length = Math.round(Math.min(speedUp * scale, BARS_WIDTH));
    const peer = bestPeer(report, model, 'steadyMs');
    const times = `${figure(Number(report.models[model]?.sigrun?.steadyMs))} ms; ${peer?.label} ${figure(Number(peer?.value))} ms`;
    const cut =
      speedUp > LONGEST_BAR
        ? `<path d="M${BARS_LEFT + length - 18} ${y + 25}l8 -22" stroke="#fff" stroke-width="4"/>`
        : '';
    return `<text x="${BARS_LEFT - 10}" y="${y + 18}" text-anchor="end">${model}</text>
<rect x="${BARS_LEFT}" y="${y + 4}" width="${length}" height="20" rx="2" fill="#3b7dd8"/>${cut}
<text x="${BARS_LEFT + Math.max(length, Math.round(scale)) + 8}" y="${y + 18}" font-weight="600">${ratio(speedUp)}</text>
<text x="${WIDTH - 16}" y="${y + 18}" text-anchor="end" fill="#59636e">${times}</text>`;
  });

  const parity = BARS_LEFT + Math.round(scale);
  const title = "sigrun's speed over that of the fastest other runtime";
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 32}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>${title}</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="16" y="32" font-size="17" font-weight="600">${title}</text>
<text x="16" y="54" fill="#59636e">${report.setting}</text>
${rows.join('\n')}
<path d="M${parity} ${TOP - 4}V${bottom + 4}" stroke="#1f2328" stroke-dasharray="3 3"/>
<text x="${parity}" y="${bottom + 20}" text-anchor="middle" fill="#59636e">equal speed</text>
</svg>
`;
}
