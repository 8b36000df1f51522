// Addresses, and the frame around the views.
//
// A view is a function that fills <main> once, and returns one that brings it up to date. It gets:
//   id, query   from the address, #NAME/ID?QUERY
//   user        the reply of /cluster
//   refresh()   asks for an update now
//   signal      aborted when the view is left or hidden
//   events      it may set this, to narrow the events that update it
import { get } from './api.js';
import { fill, h } from './dom.js';
import { sentence } from './format.js';
import { job } from './job.js';
import { past, queue } from './jobs.js';
import { coalesce, follow } from './live.js';
import { logIn, logOut, loginForm } from './login.js';
import { node, nodes } from './node.js';
import { overview } from './overview.js';
import { submit } from './submit.js';
import { timeline } from './timeline.js';
import { usage } from './usage.js';

const VIEWS = new Map(Object.entries({ overview, queue, history: past, job, nodes, node, timeline, usage, submit }));
const TAB_OF = { job: 'queue', node: 'nodes' }, RETRY_MS = 2000;

const main = document.querySelector('main'), root = document.documentElement;
const [who, trouble, theme, logout] = ['who', 'trouble', 'theme', 'logout'].map(id => document.getElementById(id));

let user = null, view = null, watching = new AbortController(), visits = 0;

function setUser(cluster) {
  user = cluster;
  fill(who, user && [h('b', {}, user.user), ` on ${user.name}`]);
  logout.hidden = document.querySelector('nav').hidden = !user;
}

function askToLogIn(why) {
  watching.abort();
  view = null;
  setUser(null);
  report(null);
  document.title = 'Log in · sluice';
  main.replaceChildren(loginForm(why, show));
}

function report(error) {
  if (error?.status === 401) return askToLogIn(localStorage.proof && 'your session has ended');
  const cutOff = Boolean(error) && (!error.status || error.status >= 500);
  trouble.hidden = !error;
  fill(trouble, error && sentence(error.message), cutOff && ' This page goes on trying.');
  main.classList.toggle('stale', cutOff);
  who.classList.toggle('live', !cutOff);
}

// A hidden tab holds no connection, as a browser has only a few for each server.
function watch() {
  watching.abort();
  if (!view || document.hidden) return;
  watching = new AbortController();
  view.signal = watching.signal;
  follow(view.events, view.signal, view.changed, report);
}

function open() {
  const [, asked, id = '', query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?/);
  const name = VIEWS.has(asked) ? asked : 'overview';
  const changed = coalesce(async () => {
    const failure = view === opened ? await update().then(() => null, error => error) : null;
    if (view === opened) report(failure);
  });
  const opened = { main, user, id, query: Object.fromEntries(new URLSearchParams(query)), events: {}, changed, refresh: () => changed(true) };
  for (const a of document.querySelectorAll('nav a')) a.ariaCurrent = a.getAttribute('href') === `#${TAB_OF[name] ?? name}` ? 'page' : null;
  main.replaceChildren();
  const update = VIEWS.get(name)(opened);
  view = opened;
  document.title = `${main.querySelector('h1').textContent.trim()} · ${user.name}`;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  watch();
}

async function show() {
  const visit = ++visits, code = location.hash.match(/^#code=(.*)/)?.[1];
  let linkFailure = '';
  watching.abort();
  view = null;
  if (code) {
    history.replaceState(null, '', '#overview');
    user = null;
    await logIn({ code }).catch(error => { linkFailure = error.message; });
  }
  try {
    setUser(user ?? await get('cluster'));
  } catch (error) {
    if (visit !== visits) return;
    // A used link is no trouble to a browser that is logged in already.
    if (error.status === 401 && linkFailure) return askToLogIn(linkFailure);
    if (error.status !== 401) setTimeout(() => visit === visits && show(), RETRY_MS);
    return report(error);
  }
  if (visit === visits) open();
}

const darkSystem = matchMedia('(prefers-color-scheme: dark)');

function applyTheme() {
  root.dataset.theme = localStorage.theme ?? (darkSystem.matches ? 'dark' : 'light');
  view?.refresh();
}

// Going back to the system's choice follows it again.
theme.onclick = () => {
  const dark = root.dataset.theme !== 'dark';
  if (dark === darkSystem.matches) localStorage.removeItem('theme');
  else localStorage.theme = dark ? 'dark' : 'light';
  applyTheme();
};
logout.onclick = () => logOut().then(() => askToLogIn(''));
darkSystem.onchange = applyTheme;
addEventListener('hashchange', show);
addEventListener('resize', () => view?.changed());
addEventListener('keydown', event => {
  const search = main.querySelector('input');
  if (event.key !== '/' || search?.type !== 'search' || document.activeElement.matches('input, textarea, select')) return;
  event.preventDefault();
  search.focus();
});
document.addEventListener('visibilitychange', watch);
applyTheme();
show();
