import { get, request } from './api.js';
import { bar, card, empty, fill, filter, h, meter, note, problemLine, table } from './dom.js';
import { count, decimal, percent, sentence, sum } from './format.js';

const ROWS_MOST = 200;

function group(rows, key) {
  const groups = new Map();
  for (const row of rows) {
    const total = groups.get(row[key]) ?? { name: row[key] || 'none', jobs: 0, cpu_hours: 0, gpu_hours: 0 };
    for (const figure of ['jobs', 'cpu_hours', 'gpu_hours']) total[figure] += row[figure];
    groups.set(row[key], total);
  }
  return [...groups.values()].sort((a, b) => b.cpu_hours - a.cpu_hours);
}

function totals(heading, rows) {
  const whole = sum(rows, 'cpu_hours');
  return card(`By ${heading.toLowerCase()}`, table([
    { heading, kind: 'name', cell: r => r.name },
    { heading: 'Jobs', kind: 'figure', cell: r => count(r.jobs) },
    { heading: 'CPU hours', kind: 'figure', cell: r => decimal(r.cpu_hours) },
    { heading: 'GPU hours', kind: 'figure', cell: r => decimal(r.gpu_hours) },
    { heading: 'Share of CPU', kind: 'minor', cell: r => [meter([r.cpu_hours / whole]), percent(r.cpu_hours / whole)] },
  ], rows.slice(0, ROWS_MOST)), rows.length > ROWS_MOST && note(`These are the first ${ROWS_MOST} of ${count(rows.length)}; the CSV has all.`));
}

function balance(r) {
  const left = Math.max(r.cpu_hours_granted - r.cpu_hours_used, 0), share = left / r.cpu_hours_granted;
  return r.limited && [meter([share, share > 0.1 ? 'good' : 'bad']), `${decimal(left)} of ${decimal(r.cpu_hours_granted)} CPU hours left`];
}

const SHARE_COLUMNS = [
  { heading: 'Account or user', cell: r => (r.user ? h('span', { class: 'indent' }, r.user, r.partition && ` in ${r.partition}`) : h('b', {}, r.account)) },
  { heading: 'Fair-share', cell: r => r.user && [meter([r.fair_share]), r.fair_share.toFixed(2)] },
  { heading: 'CPU hours counted', kind: 'figure', cell: r => decimal(r.cpu_hours_used) },
  { heading: 'Balance', cell: balance },
];

async function download(days) {
  const href = URL.createObjectURL(await (await request('usage.csv', { days })).blob());
  h('a', { href, download: 'usage.csv' }).click();
  URL.revokeObjectURL(href);
}

export function usage(view) {
  const used = h('div'), shares = h('div'), problem = problemLine();
  const save = () => download(view.query.days).then(() => fill(problem), error => fill(problem, sentence(error.message)));
  view.main.append(h('h1', {}, 'Usage'),
    bar(filter(view, 'Account or user', 'search'), filter(view, 'Last', 'days', [['', '30 days'], [1, 'day'], [7, 'week'], [365, 'year']]),
      h('button', { onclick: save }, 'Download CSV')),
    problem, used,
    card('Fair-share and balances', shares, note('A higher fair-share gives waiting jobs more priority. Older hours count for less, as PriorityDecayHalfLife sets.')));
  return async () => {
    const { days, search = '' } = view.query;
    const [all, tree] = (await Promise.all([get('usage', { days }), get('shares')]))
      .map(({ rows }) => rows.filter(r => r.account.includes(search) || r.user.includes(search)));
    fill(used, all.length ? h('div', { class: 'pair' }, totals('Account', group(all, 'account')), totals('User', group(all, 'user')))
      : card('', empty('No usage has been recorded in this period.')));
    fill(shares, tree.length ? table(SHARE_COLUMNS, tree.slice(0, ROWS_MOST)) : empty('No account or user matches.'),
      tree.length > ROWS_MOST && note(`These are the first ${ROWS_MOST} of ${count(tree.length)}. Search for others by name.`));
  };
}
