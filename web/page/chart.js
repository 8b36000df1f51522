// Figures against time. The plot stretches to its box, and its labels are ordinary text.
import { dim, h } from './dom.js';
import { clock, day } from './format.js';

export const COUNTS = [1, 2, 4, 6, 10], SECONDS = [2, 10, 30, 60, 120, 240, 600, 1200, 3600, 7200, 21600, 43200, 86400];
export const MEGABYTES = [1, 2, 4, 8];

// The least round figure that is `most` or more, and that halves well.
function ceiling(most, rounds) {
  for (let scale = 1; ; scale *= rounds.at(-1) / rounds[0]) {
    const round = rounds.find(each => each * scale >= most);
    if (round) return round * scale;
  }
}

export function timeLabel(t, span) {
  if (span < 600) return `${clock(t)}:${String(Math.floor(t % 60)).padStart(2, '0')}`;
  return span > 3 * 86400 ? day(t) : clock(t);
}

// Each point holds until the next. A series is { key, label, tone }; `limit` is { value, label }.
export function chart({ points, until, series, show, rounds, limit = null }) {
  const from = points[0].time, span = Math.max(until - from, 1);
  const top = ceiling(Math.max(2, limit?.value ?? 0, ...series.flatMap(s => points.map(p => p[s.key]))), rounds);
  const x = t => ((100 * (t - from)) / span).toFixed(2), y = value => (100 - (100 * value) / top).toFixed(2);
  const steps = key => points.map((p, i) => `V${y(p[key])}H${x(points[i + 1]?.time ?? until)}`).join('');
  const draw = s => [
    h('path', { class: `area ${s.tone}`, d: `M0 100${steps(s.key)}V100Z` }),
    h('path', { class: `line ${s.tone}`, d: `M0 ${y(points[0][s.key])}${steps(s.key)}` }),
  ];

  function onpointermove({ clientX, currentTarget: plot }) {
    const box = plot.getBoundingClientRect(), share = Math.max((clientX - box.left) / box.width, 0), tip = plot.lastChild;
    const point = points.filter(p => p.time <= from + share * span).at(-1);
    tip.textContent = [span > 86400 ? `${day(point.time)}, ${clock(point.time)}` : timeLabel(point.time, span),
      ...series.map(s => `${s.label}: ${show(point[s.key])}`)].join('\n');
    tip.style.cssText = `left: ${100 * share}%; translate: ${share > 0.5 ? 'calc(-100% - 8px)' : '8px'}`;
  }

  const summary = series.map(s => `${s.label}: at most ${show(Math.max(...points.map(p => p[s.key])))}`).join('; ');
  return h('figure', { class: 'chart' },
    h('div', { class: 'values' }, [top, top / 2, 0].map(value => dim(value ? show(value) : 0))),
    h('div', { class: 'plot', onpointermove, onpointerleave: event => event.currentTarget.lastChild.replaceChildren() },
      h('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': summary },
        h('path', { class: 'grid', d: 'M0 0H100M0 50H100M0 100H100' }), series.map(draw),
        limit && h('path', { class: 'limit', d: `M0 ${y(limit.value)}H100` })),
      h('div', { class: 'tip' })),
    h('div', { class: 'times' }, [0, 1, 2, 3].map(i => dim(timeLabel(from + (span * i) / 3, span)))),
    h('figcaption', { class: 'legend' }, series.map(s => h('span', { class: s.tone }, s.label)), limit && h('span', { class: 'asked' }, limit.label)));
}
