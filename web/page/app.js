// The page. Everything is built by h(), so what users have written is only ever text.
// A view fills <main> once, and may return a function that brings it up to date.

const REFRESH_MS = 2000, PAGE_ROWS = 50, LABELLED_NODES = 200, LANES = 200, OUTPUT_KEPT = 1 << 20;
const main = document.querySelector('main');

function h(tag, { style = {}, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...children.flat().filter(child => child || child === 0));
  return element;
}

// Leaves an unchanged part alone, and keeps the keyboard's place in one that changed.
function fill(part, ...children) {
  const fresh = h('div', {}, ...children), stops = () => [...part.querySelectorAll('a, button')];
  if (fresh.innerHTML === part.innerHTML) return;
  const place = stops().indexOf(document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  stops()[place]?.focus({ preventScroll: true });
}

async function request(path, form, headers) {
  const reply = await fetch(`api/v1/${path}`, {
    method: form ? 'POST' : 'GET',
    body: form && new URLSearchParams(form),
    headers: { 'Sluice-Proof': localStorage.proof ?? '', ...headers },
  }).catch(() => {
    throw new Error('No answer. Is `sluice web` still running, and your tunnel open?');
  });
  if (reply.ok) return reply;
  const refusal = await reply.json().catch(() => ({ error: reply.statusText }));
  throw Object.assign(new Error(refusal.error), { field: refusal.field });
}

const api = async (...args) => (await request(...args)).json();

// Words and figures

const count = n => n.toLocaleString();
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const words = state => state.toLowerCase().replaceAll('_', ' ').replaceAll('+', ', ');
const size = mb => (mb >= 1024 ? `${+(mb / 1024).toFixed(1)} GB` : `${Math.round(mb)} MB`);
const clock = t => new Date(t * 1000).toLocaleTimeString([], { timeStyle: 'short' });
const date = t => (t ? new Date(t * 1000).toLocaleString([], { dateStyle: 'short', timeStyle: 'short' }) : '');

function duration(s) {
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
  return `${Math.floor(s / 86400)}d ${Math.floor(s / 3600) % 24}h`;
}

// Parts

const link = (href, ...text) => h('a', { href }, ...text);
const card = (title, ...body) => h('section', {}, title && h('h2', {}, title), ...body);
const empty = (...text) => h('p', { className: 'empty' }, ...text);
const badge = state => h('span', { className: `state ${state.toLowerCase()}` }, words(state));
const meter = share => h('span', { className: 'meter' }, h('span', { style: { width: `${100 * share || 0}%` } }));
const facts = pairs => h('dl', {}, Object.entries(pairs).filter(([, value]) => value)
  .map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));

// A column is [heading, row => cell].
const table = (columns, rows) => h('table', {},
  h('thead', {}, h('tr', {}, columns.map(([heading]) => h('th', {}, heading)))),
  h('tbody', {}, rows.map(row => h('tr', {}, columns.map(([, cell]) => h('td', {}, cell(row)))))));

function address(changes) {
  const [path, query] = location.hash.split('?');
  const all = Object.entries({ ...Object.fromEntries(new URLSearchParams(query)), ...changes });
  return `${path}?${new URLSearchParams(all.filter(([, value]) => value))}`;
}

// A control that keeps its value in the address. Choices are [value, text].
function filter(label, name, query, choices) {
  const control = choices ? h('select', {}, choices.map(([value, text]) => h('option', { value }, text)))
    : h('input', { type: 'search' });
  if (query[name]) control.value = query[name];
  control.oninput = () => {
    Object.assign(query, { [name]: control.value, offset: '' });
    history.replaceState(null, '', address(query));
    refresh();
  };
  return h('label', {}, label, control);
}

function action(label, path, problem, { form = () => ({}), ask } = {}) {
  return h('button', {
    async onclick() {
      if (ask && !confirm(ask)) return;
      problem.textContent = await api(path, form()).then(() => '', error => error.message);
      refresh();
    },
  }, label);
}

const problemLine = () => h('p', { className: 'error', role: 'alert' });

// Views

function nodeMap(nodes) {
  const dense = nodes.length > LABELLED_NODES;
  return h('div', { className: dense ? 'map dense' : 'map' }, nodes.map(n => h('a', {
    href: `#node/${n.name}`,
    className: n.usable ? '' : 'out',
    title: `${n.name}: ${words(n.state)} ${n.reason}`,
    style: { '--load': n.usable ? n.cpus_used / n.cpus : 0.4 },
  }, !dense && [h('b', {}, n.name), h('small', {}, n.usable ? `${n.cpus_used} of ${n.cpus} CPUs` : words(n.state))])));
}

function overview() {
  const tiles = h('div', { className: 'tiles' }), map = h('div'), latest = h('div');
  const tile = (name, figure, ...rest) => card('', h('span', { className: 'dim' }, name), h('strong', {}, figure), ...rest);
  const used = (name, part, whole, show) => tile(name, show(part), `of ${show(whole)}`, meter(part / whole));
  main.append(h('h1', {}, 'Overview'), tiles, card('Nodes', map), card('Latest jobs', latest));
  return async () => {
    const [cluster, { nodes }, { jobs }] = await Promise.all([api('cluster'), api('nodes'), api('jobs?limit=8')]);
    fill(tiles,
      tile('Running', count(cluster.running), link('#queue?state=RUNNING', 'See jobs')),
      tile('Waiting', count(cluster.pending), link('#queue?state=PENDING', 'See jobs')),
      used('CPUs in use', sum(nodes, 'cpus_used'), sum(nodes, 'cpus'), count),
      used('Memory in use', sum(nodes, 'memory_mb_used'), sum(nodes, 'memory_mb'), size),
      sum(nodes, 'gpus') > 0 && used('GPUs in use', sum(nodes, 'gpus_used'), sum(nodes, 'gpus'), count),
      used('Nodes in service', sum(nodes, 'usable'), nodes.length, count));
    fill(map, nodes.length ? nodeMap(nodes) : empty('There are no nodes. Add one with `sluice join`.'));
    fill(latest, jobs.length ? table(jobColumns('queue'), jobs) : empty('The queue is empty. ', link('#submit', 'Submit a job')));
  };
}

function node(name) {
  const about = h('div'), problem = problemLine(), reason = h('input'), path = `nodes/${encodeURIComponent(name)}`;
  main.append(h('h1', {}, `Node ${name}`), card('', about), card('For administrators',
    h('div', { className: 'bar' }, h('label', {}, 'Reason', reason),
      action('Drain', `${path}/drain`, problem, { form: () => ({ reason: reason.value }) }),
      action('Resume', `${path}/resume`, problem)), problem));
  return async () => {
    const n = (await api('nodes')).nodes.find(each => each.name === name);
    fill(about, n ? facts({
      State: words(n.state), Reason: n.reason, CPUs: `${n.cpus_used} of ${n.cpus} in use`,
      Memory: `${size(n.memory_mb_used)} of ${size(n.memory_mb)} in use`, Resources: n.gres,
    }) : empty('There is no such node.'));
  };
}

// The third member of a column is its sort key.
function jobColumns(page) {
  const folded = j => j.array && j.id === String(j.array), done = j => j.tasks - j.waiting - j.running;
  const progress = j => (page === 'history' ? `${count(j.tasks)} ended`
    : [meter(done(j) / j.tasks), `${count(done(j))} of ${count(j.tasks)} ended`]);
  return [
    ['Job', j => link(folded(j) ? `#${page}?array=${j.array}` : `#job/${j.id.replace(/_\[.*/, '')}`, j.id), 'number'],
    ['Name', j => j.name, 'name'],
    ['User', j => j.user, 'user'],
    ['State', j => badge(j.state), 'state'],
    ['Partition', j => j.partition, 'partition'],
    ['CPUs', j => j.cpus, 'cpus'],
    ['Time', j => (j.start ? duration(j.elapsed) : ''), 'elapsed'],
    page === 'queue' ? ['Submitted', j => date(j.submit), 'submit'] : ['Ended', j => date(j.end), 'end'],
    ['Nodes or reason', j => (folded(j) ? progress(j) : j.nodes || j.reason), 'nodes'],
  ];
}

function pager(offset, total) {
  const turn = (label, to, disabled) => h('button', { disabled, onclick() { location.hash = address({ offset: to }); } }, label);
  return h('p', { className: 'bar' }, turn('Previous', Math.max(offset - PAGE_ROWS, 0), !offset),
    turn('Next', offset + PAGE_ROWS, offset + PAGE_ROWS >= total),
    h('span', { className: 'dim' }, `${count(offset + 1)} to ${count(Math.min(offset + PAGE_ROWS, total))} of ${count(total)}`));
}

function listing(page, title, route, states, query, ...filters) {
  const rows = card('');
  const sortable = ([heading, cell, key]) => {
    const mark = { [key]: ' ↑', [`-${key}`]: ' ↓' }[query.sort ?? '-number'] ?? '';
    return [link(address({ sort: query.sort === key ? `-${key}` : key, offset: '' }), heading + mark), cell];
  };
  main.append(h('h1', {}, query.array ? ['Tasks of ', link(`#job/${query.array}`, `array ${query.array}`)] : title),
    h('div', { className: 'bar' }, filter('Name or id', 'search', query), filter('User', 'user', query),
      filter('State', 'state', query, [['', 'any'], ...states.map(state => [state, words(state)])]), filters), rows);
  return async () => {
    const { jobs, total } = await api(`${route}?${new URLSearchParams({ ...query, limit: PAGE_ROWS })}`);
    if (!jobs.length) return fill(rows, empty(Object.values(query).some(Boolean) ? 'No job matches. ' : 'No jobs here. ', link('#submit', 'Submit a job')));
    fill(rows, table(jobColumns(page).map(sortable), jobs), total > PAGE_ROWS && pager(Number(query.offset ?? 0), total));
  };
}

const queue = (_, query) => listing('queue', 'Queue', 'jobs', ['PENDING', 'RUNNING', 'SUSPENDED'], query);
const past = (_, query) => listing('history', 'History', 'history',
  ['COMPLETED', 'FAILED', 'CANCELLED', 'TIMEOUT', 'OUT_OF_MEMORY', 'NODE_FAIL', 'PREEMPTED'], query,
  filter('Ended in the last', 'hours', query, [['', 'day'], [168, 'week'], [720, '30 days']]));

// Returns a function that adds to the element what has been written since.
function follow(path, pre) {
  let next = null, text = '';
  return async () => {
    const asked = next;
    const piece = await api(asked === null ? path : `${path}?offset=${asked}`).catch(error => error);
    if (asked !== next) return;
    if (piece instanceof Error) return fill(pre, text || `Nothing to show: ${piece.message}.`);
    const atEnd = pre.scrollTop + pre.clientHeight >= pre.scrollHeight - 4;
    if (asked === null) text = piece.offset ? `[${count(piece.offset)} earlier bytes are not shown]\n` : '';
    text = (text + piece.text).slice(-OUTPUT_KEPT);
    // Start again from the end if the file was emptied, or has run far ahead.
    next = piece.size < piece.next || piece.size - piece.next > OUTPUT_KEPT ? null : piece.next;
    fill(pre, text || 'Nothing has been written.');
    if (atEnd) pre.scrollTop = pre.scrollHeight;
  };
}

const STEP_COLUMNS = [
  ['Step', s => s.id], ['Name', s => s.name], ['State', s => badge(s.state)], ['Tasks', s => s.tasks],
  ['Started', s => date(s.start)], ['CPU time', s => (s.end ? duration(Math.round(s.cpu_seconds)) : '')],
  ['Peak memory', s => (s.max_rss ? size(s.max_rss / 2 ** 20) : '')],
];

function job(id) {
  const path = `jobs/${encodeURIComponent(id)}`, problem = problemLine();
  const title = h('h1', {}, `Job ${id}`), buttons = h('div', { className: 'bar' }), about = h('div'), steps = h('div');
  const why = h('p', { className: 'prose' }), output = h('pre', { tabIndex: 0 }), script = h('pre', { tabIndex: 0 });
  const readOutput = follow(`${path}/output`, output);
  const text = (part, route) => api(`${path}/${route}`).then(r => fill(part, r.text), e => fill(part, `Not available: ${e.message}.`));
  main.append(title, buttons, problem, card('', about, why), card('Output', output), card('Steps', steps), card('Script', script));
  text(script, 'script');
  return async () => {
    const { job: j, ...more } = await api(path), held = /held/i.test(j.reason);
    const what = id === String(j.array) ? `every task of array ${id}` : `job ${id}`;
    fill(title, `Job ${j.id}: ${j.name} `, badge(j.state));
    fill(buttons,
      j.waiting > 0 && (held ? action('Release', `${path}/release`, problem) : action('Hold', `${path}/hold`, problem)),
      !j.waiting && action('Requeue', `${path}/requeue`, problem, { ask: `Run ${what} again from the start?` }),
      j.waiting + j.running > 0 && action('Cancel job', `${path}/cancel`, problem, { ask: `Cancel ${what}?` }));
    fill(about, facts({
      User: j.user, Account: j.account, Partition: j.partition, Nodes: j.nodes, CPUs: j.cpus,
      Memory: j.memory_mb && size(j.memory_mb), 'Time limit': j.time_limit ? duration(j.time_limit) : 'none',
      Submitted: date(j.submit), Started: date(j.start), Ended: date(j.end), Dependency: more.dependency,
      Directory: more.directory, 'Output file': more.output,
    }));
    fill(steps, more.steps.length ? table(STEP_COLUMNS, more.steps) : empty('No step has started.'));
    await Promise.all([text(why, 'why'), readOutput()]);
  };
}

// One node's spans, each on the first line where it overlaps no other.
function lane(name, spans, from, to) {
  const ends = [], place = t => (100 * (Math.min(Math.max(t, from), to) - from)) / (to - from);
  const bars = spans.sort((a, b) => a.start - b.start).map(s => {
    const end = s.end || Infinity, free = ends.findIndex(t => t <= s.start), line = free < 0 ? ends.length : free;
    ends[line] = end;
    return h(s.job ? 'a' : 'span', {
      href: `#job/${s.job}`, className: `span ${s.kind}`,
      title: `${s.name}: ${s.kind}, ${date(s.start)} to ${date(s.end) || 'no limit'}`,
      style: { left: `${place(s.start)}%`, width: `${place(end) - place(s.start)}%`, top: `${4 + 26 * line}px` },
    }, `${s.job || ''} ${s.name}`);
  });
  return h('div', { className: 'lane' }, link(`#node/${name}`, name),
    h('div', { className: 'track', style: { height: `${4 + 26 * ends.length}px` } }, bars));
}

function timeline(_, query) {
  const chart = card('');
  main.append(h('h1', {}, 'Timeline'), h('div', { className: 'bar' }, filter('Nodes', 'search', query),
    filter('Next', 'hours', query, [['', '4 hours'], [1, 'hour'], [24, 'day'], [168, 'week']])), chart,
  h('p', { className: 'dim' }, 'Blue jobs are running, dashed ones are planned, and reservations are grey. The plan assumes that jobs run to their time limits.'));
  return async () => {
    const [{ now, spans }, { nodes }] = await Promise.all([api('plan'), api('nodes')]);
    const hours = Number(query.hours) || 4, from = now - (now % 60), to = from + hours * 3600;
    const names = nodes.map(n => n.name).filter(name => name.includes(query.search ?? ''));
    const lanes = new Map(names.slice(0, LANES).map(name => [name, []]));
    for (const s of spans.filter(each => each.start < to && (!each.end || each.end > from))) {
      s.nodes.forEach(name => lanes.get(name)?.push(s));
    }
    const ticks = [0, 25, 50, 75].map(at => h('span', { className: 'dim', style: { left: `${at}%` } },
      at ? (hours > 24 ? date : clock)(from + ((to - from) * at) / 100) : 'now'));
    fill(chart, h('div', { className: 'lane' }, h('span'), h('div', { className: 'track' }, ticks)),
      [...lanes].map(([name, own]) => lane(name, own, from, to)),
      names.length > LANES && empty(`These are the first ${LANES} of ${count(names.length)} nodes. Search for others by name.`));
  };
}

const SHARE_COLUMNS = [
  ['Account', r => (r.user ? h('span', { className: 'dim' }, r.account) : h('b', {}, r.account))],
  ['User', r => (r.partition ? `${r.user} in ${r.partition}` : r.user)],
  ['Fair-share', r => r.user && [meter(r.fair_share), r.fair_share.toFixed(2)]],
  ['CPU hours counted', r => r.cpu_hours_used.toFixed(2)],
  ['Granted', r => r.limited && [meter(r.cpu_hours_used / r.cpu_hours_granted), r.cpu_hours_granted.toFixed(2)]],
];

function usage(_, query) {
  const rows = card(''), shares = h('div'), days = () => `?days=${encodeURIComponent(query.days ?? '')}`;
  async function download() {
    const href = URL.createObjectURL(await (await request(`usage.csv${days()}`)).blob());
    h('a', { href, download: 'usage.csv' }).click();
    URL.revokeObjectURL(href);
  }
  main.append(h('h1', {}, 'Usage'), h('div', { className: 'bar' },
    filter('Last', 'days', query, [['', '30 days'], [1, 'day'], [7, 'week'], [365, 'year']]),
    h('button', { onclick: () => download().catch(complain) }, 'Download CSV')), rows,
  card('Fair-share and grants', shares, h('p', { className: 'dim' }, 'A higher fair-share gives waiting jobs more priority. Older hours count for less, as PriorityDecayHalfLife sets.')));
  return async () => {
    const all = (await api(`usage${days()}`)).rows.sort((a, b) => b.cpu_hours - a.cpu_hours), whole = sum(all, 'cpu_hours');
    fill(rows, all.length ? table([
      ['Account', r => r.account || 'none'], ['User', r => r.user], ['Jobs', r => count(r.jobs)],
      ['CPU hours', r => r.cpu_hours.toFixed(2)], ['GPU hours', r => r.gpu_hours.toFixed(2)],
      ['Share of CPU hours', r => [meter(r.cpu_hours / whole), `${Math.round((100 * r.cpu_hours) / whole || 0)}%`]],
    ], all) : empty('No usage has been recorded in this period.'));
    fill(shares, table(SHARE_COLUMNS, (await api('shares')).rows));
  };
}

const SUBMIT_FIELDS = [
  ['job-name', 'Name'], ['partition', 'Partition'], ['account', 'Account'], ['time', 'Time limit', 'such as 1:30:00'],
  ['nodes', 'Nodes'], ['ntasks', 'Tasks'], ['cpus-per-task', 'CPUs for each task'], ['mem', 'Memory on each node', 'such as 4G'],
  ['gpus', 'GPUs'], ['array', 'Array', 'such as 1-10'], ['dependency', 'Dependency', 'such as afterok:7'], ['chdir', 'Directory'],
];

function submit() {
  const problem = problemLine(), send = h('button', { className: 'primary' }, 'Submit job');
  const field = (label, control) => h('label', {}, label, control, h('span', { className: 'error', role: 'alert' }));
  const form = h('form', {},
    h('div', { className: 'fields' }, SUBMIT_FIELDS.map(([name, label, placeholder = '']) => field(label, h('input', { name, placeholder })))),
    field('Script', h('textarea', { name: 'script', rows: 12, spellcheck: false, value: '#!/bin/bash\nsrun hostname\n' })),
    h('p', { className: 'dim' }, 'Empty fields are taken from the script\'s #SBATCH lines, or the cluster\'s defaults.'), problem, send);
  // Sending the same form again, after a lost reply, gets the same job.
  let key;
  form.oninput = () => { key = null; };
  form.onsubmit = async event => {
    event.preventDefault();
    key ??= crypto.getRandomValues(new Uint32Array(4)).join('-');
    form.querySelectorAll('.error').forEach(line => line.replaceChildren());
    for (const control of form.elements) control.ariaInvalid = null;
    send.disabled = true;
    try {
      const { job: id, warnings } = await api('jobs', new FormData(form), { 'Idempotency-Key': key });
      if (warnings) fill(problem, warnings, link(`#job/${id}`, `Submitted as job ${id}`));
      else location.hash = `job/${id}`;
    } catch (error) {
      const control = form.elements[error.field];
      (control?.nextSibling ?? problem).textContent = error.message;
      if (control) Object.assign(control, { ariaInvalid: 'true' }).focus();
    }
    send.disabled = false;
  };
  main.append(h('h1', {}, 'Submit a job'), card('', form));
}

// Addresses

const VIEWS = new Map(Object.entries({ overview, node, queue, history: past, job, timeline, usage, submit }));
let update, timer, busy = false, again = false;

function complain(error) {
  Object.assign(document.getElementById('trouble'), { hidden: !error, textContent: error?.message ?? '' });
}

// One update at a time, so that an old reply never replaces a newer one. A slow one is asked for less often.
async function refresh() {
  clearTimeout(timer);
  again = busy;
  if (busy) return;
  const start = performance.now();
  busy = true;
  if (!document.hidden) await Promise.resolve(update?.()).then(() => complain(), complain);
  busy = false;
  timer = setTimeout(refresh, again ? 0 : Math.max(REFRESH_MS, 10 * (performance.now() - start)));
}

async function logIn(code) {
  history.replaceState(null, '', '#overview');
  // A used link is no trouble to a browser that is logged in already.
  await api('session', { code }).then(({ proof }) => { localStorage.proof = proof; }, () => {});
}

async function show() {
  if (location.hash.startsWith('#code=')) await logIn(location.hash.slice('#code='.length));
  const [path, query] = location.hash.slice(1).split('?'), [asked, id = ''] = path.split('/');
  const name = VIEWS.has(asked) ? asked : 'overview';
  for (const a of document.querySelectorAll('nav a')) a.ariaCurrent = a.hash === `#${name}` ? 'page' : null;
  main.replaceChildren();
  update = VIEWS.get(name)(id, Object.fromEntries(new URLSearchParams(query)));
  document.title = `${main.firstChild.textContent} · sluice`;
  main.focus({ preventScroll: true });
  refresh();
  api('cluster').then(c => fill(document.getElementById('who'), `${c.user} on ${c.name}`), complain);
}

addEventListener('hashchange', show);
document.addEventListener('visibilitychange', refresh);
show();
