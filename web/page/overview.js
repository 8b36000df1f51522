import { get, ifAllowed } from './api.js';
import { COUNTS, SECONDS, chart } from './chart.js';
import { card, dim, empty, fill, filter, h, link, meter, table } from './dom.js';
import { count, duration, percent, sentence, size } from './format.js';
import { jobColumns } from './jobs.js';
import { nodeMap } from './map.js';

const POINTS_LEAST = 12, POINTS_MOST = 180;

const tile = (name, figure, ...rest) => card('', dim(name), h('strong', {}, figure), rest);
const usedTile = (name, part, whole, show) => whole > 0
  && tile(name, percent(part / whole), meter([part / whole]), dim(`${show(part)} of ${show(whole)}`));

function resourceTiles(map) {
  const nodes = map.names.length;
  return [
    usedTile('CPUs in use', map.cpus_used, map.cpus, count),
    usedTile('Memory in use', map.memory_mb_used, map.memory_mb, size),
    usedTile('GPUs in use', map.gpus_used, map.gpus, count),
    tile('Nodes in service', count(map.usable), meter([map.usable / nodes, 'good']),
      dim(map.usable < nodes ? `${count(nodes - map.usable)} out, of ${count(nodes)}` : 'all of them')),
  ];
}

// Joins neighbours, so that a point is wider than a pixel.
function thin(points) {
  const n = Math.ceil(points.length / POINTS_MOST), joined = [];
  for (let i = 0; i < points.length; i += n) {
    const some = points.slice(i, i + n), most = key => Math.max(...some.map(p => p[key]));
    const started = some.reduce((total, p) => total + p.started, 0);
    joined.push({
      time: some[0].time, pending: most('pending'), running: most('running'), longest_wait: most('longest_wait'),
      mean_wait: some.reduce((total, p) => total + p.mean_wait * p.started, 0) / (started || 1),
    });
  }
  return joined;
}

// A young cluster's few points get the whole width.
function sinceFirstJob(points) {
  const first = points.findIndex(p => p.pending || p.running || p.started);
  return points.slice(Math.max(Math.min(first - 1, points.length - POINTS_LEAST), 0));
}

function trendCharts(trend) {
  const common = { points: thin(sinceFirstJob(trend.points)), until: trend.points.at(-1).time + trend.step };
  return [
    card('Queue length', chart({
      ...common, show: count, rounds: COUNTS,
      series: [{ key: 'pending', label: 'waiting', tone: 'warn' }, { key: 'running', label: 'running', tone: 'busy' }],
    })),
    card('Waits of the jobs that started', chart({
      ...common, show: duration, rounds: SECONDS,
      series: [{ key: 'longest_wait', label: 'longest', tone: 'warn' }, { key: 'mean_wait', label: 'mean', tone: 'busy' }],
    })),
  ];
}

export function overview(view) {
  const tiles = h('div', { class: 'tiles' }), charts = h('div', { class: 'pair' }), latest = h('div'), noMap = h('div');
  const [map, showMap] = nodeMap();
  view.main.append(
    h('div', { class: 'title' }, h('h1', {}, 'Overview'),
      filter(view, 'Charts of the last', 'hours', [['', 'hour'], [6, '6 hours'], [24, 'day'], [168, 'week'], [720, '30 days']])),
    tiles, card('Nodes', map, noMap), charts, card('Latest jobs', latest));
  return async () => {
    const [cluster, nodes, trend, { jobs }] = await Promise.all([
      get('cluster'), ifAllowed(get('map')), get('trend', { hours: Number(view.query.hours) || 1 }), get('jobs', { limit: 8 }),
    ]);
    fill(tiles,
      tile('Running', count(cluster.running), link('#queue?state=RUNNING', 'See the jobs')),
      tile('Waiting', count(cluster.pending), link('#queue?state=PENDING', 'See the jobs')),
      !nodes.refused && resourceTiles(nodes));
    if (!nodes.refused) showMap(nodes);
    fill(noMap, nodes.refused ? empty(sentence(nodes.refused)) : !nodes.names.length && empty('There are no nodes. Add one with `sluice join`.'));
    fill(charts, trendCharts(trend));
    fill(latest, jobs.length ? table(jobColumns('queue'), jobs) : empty('The queue is empty. ', link('#submit', 'Submit a job')));
  };
}
