// The list of nodes, and one of them.
import { get, ifAllowed } from './api.js';
import { action, bar, card, dim, empty, facts, fill, filter, h, link, meter, note, pager, problemLine, table } from './dom.js';
import { count, sentence, size, words } from './format.js';
import { jobColumns } from './jobs.js';
import { kindOf, nodeLink } from './map.js';

const PAGE_ROWS = 50, JOBS_MOST = 200;
const STATES = ['IDLE', 'MIXED', 'ALLOCATED', 'DRAIN', 'DOWN', 'NOT_RESPONDING', 'POWERED_DOWN'];

const state = n => h('span', { class: `state ${kindOf(n.state).tone}` }, words(n.state));
const share = (part, whole, show) => whole > 0 && h('span', {}, meter([part / whole]), `${show(part)} of ${show(whole)}`);

const COLUMNS = [
  { heading: 'Node', cell: n => link(nodeLink(n.name), n.name) },
  { heading: 'State', cell: state },
  { heading: 'CPUs', cell: n => share(n.cpus_used, n.cpus, count) },
  { heading: 'Memory', kind: 'minor', cell: n => share(n.memory_mb_used, n.memory_mb, size) },
  { heading: 'GPUs', kind: 'minor', cell: n => share(n.gpus_used, n.gpus, count) },
  { heading: 'Reason', kind: 'name minor', cell: n => n.reason },
];

export function nodes(view) {
  const rows = card('', empty('Loading…')), total = dim();
  view.main.append(h('h1', {}, 'Nodes ', total),
    bar(filter(view, 'Name', 'search'), filter(view, 'State', 'state', [['', 'any'], ...STATES.map(part => [part, words(part)])])), rows);
  return async () => {
    const reply = await ifAllowed(get('nodes', { ...view.query, limit: PAGE_ROWS }));
    if (reply.refused) return fill(rows, empty(sentence(reply.refused)));
    fill(total, count(reply.total));
    fill(rows, reply.nodes.length ? table(COLUMNS, reply.nodes) : empty(view.query.search || view.query.state ? 'No node matches.' : 'There are no nodes. Add one with `sluice join`.'),
      pager(view, PAGE_ROWS, reply.total));
  };
}

function maintenance(view) {
  const problem = problemLine(), reason = h('input', { placeholder: 'such as: a new disk' }), path = `nodes/${encodeURIComponent(view.id)}`;
  if (!view.user.administrator) return card('Maintenance', note('Only an administrator can drain or resume a node.'));
  return card('Maintenance',
    bar(h('label', {}, 'Reason', reason),
      action(view, 'Drain', `${path}/drain`, problem, { body: () => ({ reason: reason.value }) }),
      action(view, 'Resume', `${path}/resume`, problem)),
    problem, note('A draining node lets its jobs end, and starts no more.'));
}

export function node(view) {
  const title = h('h1', {}, `Node ${view.id}`), details = card(''), jobs = h('div');
  view.main.append(title, details, card('Jobs on it', jobs), maintenance(view));
  return async () => {
    const reply = await ifAllowed(get('nodes', { name: view.id })), n = reply.nodes?.[0];
    if (!n) return fill(details, empty(sentence(reply.refused ?? 'there is no such node'), ' ', link('#nodes', 'See the nodes')));
    const running = await get('jobs', { nodes: n.name, fold: 0, limit: JOBS_MOST });
    fill(title, dim('Node '), n.name, ' ', state(n));
    fill(details, facts({
      CPUs: share(n.cpus_used, n.cpus, count), Memory: share(n.memory_mb_used, n.memory_mb, size), GPUs: share(n.gpus_used, n.gpus, count),
      Resources: n.gres, Features: n.features, Reason: n.reason,
    }));
    fill(jobs, running.jobs.length ? table(jobColumns('queue'), running.jobs) : empty('No job is running here.'));
  };
}
