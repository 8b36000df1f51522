import { get, ifAllowed } from './api.js';
import { COUNTS, MEGABYTES, chart } from './chart.js';
import { action, badge, card, dim, empty, facts, fill, h, link, meter, note, problemLine, stopwatch, table } from './dom.js';
import { count, date, decimal, duration, percent, plural, sentence, size } from './format.js';
import { progress, runTime } from './jobs.js';
import { nodeLink } from './map.js';
import { outputPane } from './output.js';

const STEP_COLUMNS = [
  { heading: 'Step', cell: s => s.id },
  { heading: 'Name', kind: 'name', cell: s => s.name },
  { heading: 'State', cell: s => badge(s.state) },
  { heading: 'Tasks', kind: 'figure minor', cell: s => s.tasks },
  { heading: 'Started', kind: 'minor', cell: s => date(s.start) },
  { heading: 'Run time', kind: 'figure', cell: s => (s.end ? duration(s.end - s.start) : stopwatch(Math.round(Date.now() / 1000) - s.start)) },
  { heading: 'CPU time', kind: 'figure minor', cell: s => s.end > 0 && duration(s.cpu_seconds) },
  { heading: 'Peak memory', kind: 'figure minor', cell: s => s.max_rss > 0 && size(s.max_rss / 2 ** 20) },
];

// afterok:7:8, with a link for each job.
const linked = text => text && h('span', {}, text.split(/(?<=:)(\d+(?:_\d+)?)/).map((part, i) => (i % 2 ? link(`#job/${part}`, part) : part)));
const code = text => text && h('code', {}, text);

function buttons(view, j, path, problem) {
  const what = view.id === String(j.array) ? `every task of array ${view.id}` : `job ${view.id}`;
  const button = (label, verb, options) => action(view, label, `${path}/${verb}`, problem, options);
  return [
    j.waiting > 0 && (/held/i.test(j.reason) ? button('Release', 'release') : button('Hold', 'hold')),
    !j.waiting && button('Requeue', 'requeue', { ask: `Run ${what} again from the start?` }),
    j.waiting + j.running > 0 && button('Cancel job', 'cancel', { ask: `Cancel ${what}?`, tone: 'danger' }),
  ];
}

const about = ({ job: j, ...more }, array) => facts({
  User: j.user, Account: j.account, Partition: j.partition,
  Nodes: /^[^[,]+$/.test(j.nodes) ? link(nodeLink(j.nodes), j.nodes) : j.nodes,
  CPUs: count(j.cpus), Memory: j.memory_mb && size(j.memory_mb), Priority: j.waiting && count(j.priority),
  Submitted: date(j.submit), 'Should start by': date(j.expected_start), Started: date(j.start), Ended: date(j.end),
  'Run time': runTime(j), 'Time limit': j.time_limit ? duration(j.time_limit) : 'none',
  'Exit code': j.end && String(j.exit_code), Requeued: more.restarts && plural(more.restarts, 'time'),
  Array: j.array && h('span', {}, link(`#${array ? 'queue' : 'history'}?array=${j.array}`, array ? progress(array) : `tasks of ${j.array}`)),
  Dependency: linked(more.dependency), 'Still waits for': j.waiting && linked(more.waits_for),
  Directory: code(more.directory), 'Output file': j.start && code(more.output),
});

// Without --profile the node keeps only totals, so the series is what this page has seen of them.
function observe(seen, used) {
  const last = seen.at(-1);
  if (!last || used.now - last.now >= 2) seen.push(used);
  return seen.slice(1).map((now, i) => ({
    time: seen[i].now, cpus: Math.max(now.cpu_seconds - seen[i].cpu_seconds, 0) / (now.now - seen[i].now), memory_mb: now.node_peak_mb,
  }));
}

function usageCards(j, used, seen) {
  const profiled = used.samples.length > 0, points = profiled ? used.samples : observe(seen, used);
  const cpus = used.cpu_seconds / Math.max(used.elapsed, 1), each = used.memory_mb / (used.nodes || 1);
  const common = { points, until: Math.max(j.end || used.now, (points.at(-1)?.time ?? 0) + 1) };
  const gauge = (share, ...text) => h('p', { class: 'gauge' }, h('strong', {}, percent(share)), dim(text), meter([share]));
  return [
    card('CPU', gauge(cpus / used.cpus, `${decimal(cpus)} of ${plural(used.cpus, 'CPU')} busy on average`),
      points.length > 0 && chart({
        ...common, show: decimal, rounds: COUNTS, limit: { value: used.cpus, label: 'asked for' },
        series: [{ key: 'cpus', label: 'CPUs busy', tone: 'busy' }],
      }),
      !profiled && note('Submit with --profile=task to keep a chart of the whole run.'),
      used.steps_left_out > 0 && note(`This leaves out ${plural(used.steps_left_out, 'running step')}.`)),
    card('Memory', each ? gauge(used.node_peak_mb / each, `${size(used.node_peak_mb)} of ${size(each)} at the peak`, used.nodes > 1 && ', on one node')
      : h('p', { class: 'gauge' }, h('strong', {}, size(used.node_peak_mb)), dim('at the peak; it asked for no amount')),
    points.length > 0 && chart({
      ...common, show: size, rounds: MEGABYTES, limit: each ? { value: profiled ? used.memory_mb : each, label: 'asked for' } : null,
      series: [{ key: 'memory_mb', label: profiled ? 'held' : 'peak so far', tone: 'good' }],
    })),
  ];
}

export function job(view) {
  const path = `jobs/${encodeURIComponent(view.id)}`, problem = problemLine(), seen = [];
  const title = h('h1', {}, `Job ${view.id}`), controls = h('div', { class: 'bar' }), details = h('div'), why = h('p', { class: 'why' });
  const usage = h('div', { class: 'pair' }), steps = h('div'), script = h('pre', { tabindex: 0, 'aria-label': 'Script' });
  const [output, readOutput] = outputPane(view, `${path}/output`, 'stdout'), [errors, readErrors] = outputPane(view, `${path}/output`, 'stderr');
  const errorCard = card('Errors', errors), stepCard = card('Steps', steps);
  const body = h('div', { hidden: true }, problem, card('', why, details), card('Output', output), errorCard, usage, stepCard, card('Script', script));
  const missing = h('div');
  view.main.append(h('div', { class: 'title' }, title, controls), missing, body);
  if (/^\d+([_+]\d+)?$/.test(view.id)) view.events = { jobs: view.id };

  get(`${path}/script`).then(reply => fill(script, reply.text),
    error => fill(script, dim(error.status === 404 ? 'The script is no longer kept.' : sentence(error.message))));

  return async () => {
    const reply = await get(path).catch(error => {
      if (error.status !== 404 && error.status !== 400) throw error;
      fill(missing, card('', empty(sentence(error.message), ' ', link('#queue', 'Go to the queue'))));
    });
    if (!reply) return;
    const j = reply.job, apart = reply.errors !== reply.output;
    body.hidden = false;
    errorCard.hidden = !apart;
    fill(missing);
    fill(title, dim(`Job ${j.id} `), j.name, ' ', badge(j.state));
    fill(controls, buttons(view, j, path, problem));
    stepCard.hidden = !reply.steps.length;
    fill(steps, table(STEP_COLUMNS, reply.steps));
    readOutput(j, reply.restarts);
    if (apart) readErrors(j, reply.restarts);
    const [reason, used, array] = await Promise.all([
      get(`${path}/why`), j.start && ifAllowed(get(`${path}/usage`)), j.array && get('jobs', { array: j.array, fold: 1 }),
    ]);
    fill(why, reason.text.trim());
    fill(details, about(reply, array && array.jobs.find(a => a.waiting + a.running)));
    fill(usage, j.start > 0 && !used.refused && usageCards(j, used, seen));
  };
}
