// Nodes against time: running jobs, the backfill plan, and reservations.
import { get, ifAllowed } from './api.js';
import { timeLabel } from './chart.js';
import { card, empty, fill, filter, h, link, note, pager } from './dom.js';
import { date, sentence } from './format.js';
import { kindOf, nodeLink } from './map.js';

const PAGE_LANES = 40, LINE_PX = 24, LANE_MOST_PX = 96, LABELLED_PX = 18;
const TICK_SECONDS = { 1: 900, 4: 3600, 24: 21600, 168: 86400 };

// One node's spans, each on the first line where it overlaps no other.
function lane(node, spans, place) {
  const ends = [];
  const lines = spans.sort((a, b) => a.start - b.start || a.job - b.job).map(s => {
    const free = ends.findIndex(t => t <= s.start), line = free < 0 ? ends.length : free;
    ends[line] = s.end || Infinity;
    return line;
  });
  const pitch = Math.max(Math.min(LINE_PX, LANE_MOST_PX / ends.length), 3);
  const bars = spans.map((s, i) => {
    const title = `${s.job ? `Job ${s.job} ` : ''}${s.name}: ${s.kind}, ${date(s.start)} to ${date(s.end) || 'no limit'}`;
    return h(s.job ? 'a' : 'span', {
      href: s.job > 0 && `#job/${s.job}`, class: `span ${s.kind}`, title, 'aria-label': title,
      style: { left: `${place(s.start)}%`, width: `${place(s.end || Infinity) - place(s.start)}%`, top: `${3 + pitch * lines[i]}px`, height: `${pitch - 2}px` },
    }, pitch >= LABELLED_PX && s.name);
  });
  return h('div', { class: `lane ${kindOf(node.state).tone}` }, link(nodeLink(node.name), node.name),
    h('div', { class: 'track', style: { height: `${4 + pitch * ends.length}px` } }, bars));
}

// At round times of the reader's own day.
function ticks(from, to, step) {
  const zone = new Date().getTimezoneOffset() * 60, times = [];
  for (let t = Math.ceil((from - zone) / step) * step + zone; t < to; t += step) times.push(t);
  return times;
}

function chart(nodes, { now, spans }, hours) {
  const to = now + hours * 3600, from = now - hours * 450, lanes = new Map(nodes.map(n => [n.name, []]));
  const place = t => +((100 * (Math.min(Math.max(t, from), to) - from)) / (to - from)).toFixed(2);
  const mark = (t, kind, text) => h('span', { class: kind, style: { left: `${place(t)}%` } }, text);
  for (const s of spans.filter(each => each.start < to && (!each.end || each.end > from))) {
    s.nodes.forEach(name => lanes.get(name).push(s));
  }
  return h('div', { class: 'scroll' }, h('div', { class: 'lanes' },
    h('div', { class: 'marks' }, mark(now, 'now', 'now'),
      ticks(from, to, TICK_SECONDS[hours]).map(t => mark(t, 'tick', Math.abs(place(t) - place(now)) > 6 && place(t) < 95 && timeLabel(t, to - from)))),
    nodes.map(n => lane(n, lanes.get(n.name), place))));
}

export function timeline(view) {
  const body = h('div', {}, empty('Loading…'));
  view.main.append(h('h1', {}, 'Timeline'),
    h('div', { class: 'bar' }, filter(view, 'Nodes', 'search'), filter(view, 'Next', 'hours', [['', '4 hours'], [1, 'hour'], [24, 'day'], [168, 'week']])),
    card('', h('p', { class: 'legend above' }, h('span', { class: 'busy' }, 'running'), h('span', { class: 'warn' }, 'planned'), h('span', { class: 'off' }, 'reserved')),
      body, note('The plan assumes that jobs run to their time limits, so they often start sooner.')));
  return async () => {
    const { search, offset, hours } = view.query, reply = await ifAllowed(get('nodes', { search, offset, limit: PAGE_LANES }));
    if (!reply.nodes?.length) return fill(body, empty(sentence(reply.refused ?? 'no node matches')));
    const plan = await get('plan', { nodes: reply.nodes.map(n => n.name).join(',') });
    fill(body, chart(reply.nodes, plan, Object.keys(TICK_SECONDS).includes(hours) ? Number(hours) : 4), pager(view, PAGE_LANES, reply.total));
  };
}
