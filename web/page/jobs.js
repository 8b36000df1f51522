// The queue and the history. The server filters, sorts and pages them.
import { get } from './api.js';
import { address, badge, bar, card, dim, empty, fill, filter, h, link, meter, pager, stopwatch, table } from './dom.js';
import { count, date, duration, plural, words } from './format.js';

const PAGE_ROWS = 50;
const PERIODS = new Map([[1, 'hour'], [24, 'day'], [168, 'week'], [720, '30 days']]);

const isFolded = j => j.array > 0 && j.id === String(j.array);

// A record of waiting tasks, 7_[3-9], is found by its first.
const jobLink = id => `#job/${id.replace(/\[(\d+).*/, '$1')}`;

export function progress(j) {
  const done = j.tasks - j.waiting - j.running;
  return [meter([done / j.tasks, 'good'], [j.running / j.tasks, 'busy']), `${count(done)} of ${count(j.tasks)} ended`];
}

export const runTime = j => j.start > 0 && (j.state === 'RUNNING' ? stopwatch(j.elapsed) : duration(j.elapsed));

function whereabouts(j) {
  if (isFolded(j)) return j.waiting + j.running ? progress(j) : plural(j.tasks, 'task');
  if (j.waiting) return [j.reason, j.expected_start > 0 && dim(` · starts by ${date(j.expected_start)}`)];
  return j.nodes;
}

export const jobColumns = page => [
  { heading: 'Job', key: 'number', cell: j => link(isFolded(j) ? `#${page}?array=${j.array}` : jobLink(j.id), j.id) },
  { heading: 'Name', key: 'name', kind: 'name', cell: j => h('span', { title: j.name }, j.name) },
  { heading: 'User', key: 'user', kind: 'minor', cell: j => j.user },
  { heading: 'State', key: 'state', cell: j => badge(j.state) },
  { heading: 'Partition', key: 'partition', kind: 'minor', cell: j => j.partition },
  { heading: 'CPUs', key: 'cpus', kind: 'figure minor', cell: j => count(j.cpus) },
  { heading: 'Run time', key: 'elapsed', kind: 'figure', cell: runTime },
  ...(page === 'queue' ? [
    { heading: 'Submitted', key: 'submit', kind: 'minor', cell: j => date(j.submit) },
    { heading: 'Nodes or reason', key: 'nodes', kind: 'minor', cell: whereabouts },
  ] : [
    { heading: 'Exit code', key: 'exit_code', kind: 'figure minor', cell: j => j.exit_code },
    { heading: 'Ended', key: 'end', kind: 'minor', cell: j => date(j.end) },
    { heading: 'Nodes', key: 'nodes', kind: 'minor', cell: whereabouts },
  ]),
];

function sortable(view, sort, column) {
  const order = { [column.key]: 'ascending', [`-${column.key}`]: 'descending' }[sort];
  return { ...column, order, heading: link(address(view, { sort: sort === column.key ? `-${column.key}` : column.key, offset: '' }), column.heading) };
}

function nothing(view, page) {
  const { sort, hours, ...narrowing } = view.query;
  if (Object.values(narrowing).some(Boolean)) return empty('No job matches. ', link(`#${page}`, 'Show all'));
  return empty(page === 'queue' ? 'The queue is empty. ' : 'No job has ended in this period. ', link('#submit', 'Submit a job'));
}

function listing(view, { page, title, read, order, states, filters = [] }) {
  const { query } = view, rows = card('', empty('Loading…')), total = dim();
  view.main.append(
    h('h1', {}, query.array ? ['Tasks of ', link(`#job/${query.array}`, `array ${query.array}`)] : title, ' ', total),
    bar(filter(view, 'Name or id', 'search'), filter(view, 'User', 'user'), filter(view, 'Partition', 'partition'),
      filter(view, 'State', 'state', [['', 'any'], ...states.map(state => [state, words(state)])]), filters),
    rows);
  return async () => {
    const sort = query.sort || order, reply = await read({ ...query, sort, limit: PAGE_ROWS });
    fill(total, count(reply.total), reply.period && ` in the last ${reply.period}`);
    fill(rows, reply.jobs.length ? table(jobColumns(page).map(column => sortable(view, sort, column)), reply.jobs) : nothing(view, page),
      pager(view, PAGE_ROWS, reply.total));
  };
}

export const queue = view => listing(view, {
  page: 'queue', title: 'Queue', read: query => get('jobs', query),
  order: view.query.array ? 'id' : '-number', states: ['PENDING', 'RUNNING', 'SUSPENDED', 'COMPLETING'],
});

// A period costs by the jobs that ended in it, so this takes the shortest that fills the page.
async function readHistory(query) {
  let reply;
  for (const hours of query.hours ? [Number(query.hours)] : query.array ? [720] : [1, 24, 168]) {
    reply = { ...await get('history', { ...query, hours }), period: PERIODS.get(hours) };
    if (reply.total > Number(query.offset ?? 0) + PAGE_ROWS) break;
  }
  return reply;
}

export const past = view => listing(view, {
  page: 'history', title: 'History', read: readHistory, order: '-end',
  states: ['COMPLETED', 'FAILED', 'CANCELLED', 'TIMEOUT', 'OUT_OF_MEMORY', 'NODE_FAIL', 'PREEMPTED'],
  filters: [filter(view, 'Ended', 'hours', [['', 'lately'], ...[...PERIODS].map(([hours, period]) => [hours, `in the last ${period}`])])],
});
