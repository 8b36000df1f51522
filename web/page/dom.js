// Building the page. All of it is made by h(), so what users have written is only ever text.
import { encode, post } from './api.js';
import { count, duration, sentence, words } from './format.js';

const SVG_TAGS = new Set(['svg', 'path']);
const HANDLERS = ['onclick', 'onpointermove', 'onpointerleave'];

/** @type {(tag: string, attributes?: Record<string, any>, ...children: any[]) => any} */
export function h(tag, { style = {}, ...attributes } = {}, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element[name] = value;
    else if (value || value === 0 || value === '') element.setAttribute(name, value === true ? '' : value);
  }
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (!old.attributes) return old.data === fresh.data || old.replaceWith(fresh);
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (name === 'style') old.style.cssText = value; // the content policy forbids the attribute
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
  const olds = [...old.childNodes], news = [...fresh.childNodes];
  news.forEach((child, i) => (olds[i] ? patch(olds[i], child) : old.append(child)));
  olds.slice(news.length).forEach(child => child.remove());
}

// Changes only what differs, so the focus, a selection and a click that has begun survive.
export const fill = (part, ...children) => patchChildren(part, h('div', {}, children));

export const link = (href, ...text) => h('a', { href }, text);
export const dim = (...text) => h('span', { class: 'dim' }, text);
export const note = (...text) => h('p', { class: 'note' }, text);
export const empty = (...text) => h('p', { class: 'empty' }, text);
export const bar = (...controls) => h('div', { class: 'bar' }, controls);
export const card = (title, ...body) => h('section', {}, title && h('h2', {}, title), body);
export const badge = state => h('span', { class: `state ${state.toLowerCase()}` }, words(state));
export const problemLine = () => h('p', { class: 'error', role: 'alert' });

// Parts are [share, class].
export const meter = (...parts) => h('span', { class: 'meter', 'aria-hidden': 'true' },
  parts.map(([share, tone]) => h('span', { class: tone, style: { width: `${100 * Math.min(share, 1) || 0}%` } })));

export const facts = pairs => h('dl', {}, Object.entries(pairs).filter(([, value]) => value)
  .map(([name, value]) => h('div', { class: value.tagName === 'CODE' && 'wide' }, h('dt', {}, name), h('dd', {}, value))));

// A column is { heading, cell: row => content, kind: class, order: for aria-sort }.
export const table = (columns, rows) => h('div', { class: 'scroll' }, h('table', {},
  h('thead', {}, h('tr', {}, columns.map(c => h('th', { class: c.kind, 'aria-sort': c.order }, c.heading)))),
  h('tbody', {}, rows.map(row => h('tr', {}, columns.map(c => h('td', { class: c.kind }, c.cell(row))))))));

// A duration that goes on rising by itself.
export const stopwatch = seconds => h('span', { 'data-since': Math.round(Date.now() / 1000) - seconds }, duration(seconds));

setInterval(() => {
  for (const watch of document.querySelectorAll('main:not(.stale) [data-since]')) {
    watch.textContent = duration(Date.now() / 1000 - Number(watch.getAttribute('data-since')));
  }
}, 1000);

// The address of this view with a changed query.
export const address = (view, changes = {}) => `${location.hash.split('?')[0] || '#overview'}?${encode({ ...view.query, ...changes })}`.replace(/\?$/, '');

export function requery(view, changes) {
  Object.assign(view.query, changes);
  history.replaceState(null, '', address(view));
  view.refresh();
}

// A control that keeps its value in the address. Choices are [value, text].
export function filter(view, label, name, choices) {
  const control = choices ? h('select', {}, choices.map(([value, text]) => h('option', { value }, text))) : h('input', { type: 'search' });
  if (view.query[name]) control.value = view.query[name];
  control.oninput = () => requery(view, { [name]: control.value, offset: '' });
  return h('label', {}, label, control);
}

export function pager(view, rows, total) {
  const offset = Number(view.query.offset) || 0;
  const turn = (label, to, disabled) => h('button', { disabled, onclick: () => requery(view, { offset: to || '' }) }, label);
  return (total > rows || offset > 0) && h('div', { class: 'pager' },
    dim(`${count(Math.min(offset + 1, total))}–${count(Math.min(offset + rows, total))} of ${count(total)}`),
    turn('Previous', Math.max(Math.min(offset, total) - rows, 0), !offset), turn('Next', offset + rows, offset + rows >= total));
}

// A button that posts, and puts a refusal in `problem`.
export const action = (view, label, path, problem, { body = () => ({}), ask = '', tone = '' } = {}) => h('button', {
  class: tone,
  async onclick() {
    if (ask && !confirm(ask)) return;
    problem.textContent = await post(path, body()).then(() => '', error => sentence(error.message));
    view.refresh();
  },
}, label);
