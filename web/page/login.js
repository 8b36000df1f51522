import { post } from './api.js';
import { card, fill, h, note, problemLine } from './dom.js';
import { sentence } from './format.js';

// With { code } from a link, or { token }.
export async function logIn(secret) {
  localStorage.proof = (await post('session', secret)).proof;
}

export async function logOut() {
  localStorage.removeItem('proof');
  await post('logout').catch(() => {}); // without the proof, the cookie opens nothing
}

// `why` is what went wrong with a link or a session, if anything did.
export function loginForm(why, done) {
  const problem = problemLine(), token = h('input', { type: 'password', autocomplete: 'off', required: true });
  function onsubmit(event) {
    event.preventDefault();
    logIn({ token: token.value.trim().replace(/^SLURM_JWT=/, '') }).then(done, error => fill(problem, sentence(error.message)));
  }
  fill(problem, why && sentence(why));
  return h('div', { class: 'login' }, h('h1', {}, 'Log in'), card('', problem,
    h('p', {}, 'Run this on the cluster, and open the link that it prints:'),
    h('pre', {}, `sluice web --link ${location.origin}`),
    h('form', { onsubmit }, h('label', {}, 'Or paste a token', token), h('button', { class: 'primary' }, 'Log in')),
    note(h('code', {}, 'scontrol token lifespan=28800'), ' makes one for eight hours.')));
}
