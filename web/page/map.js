// The nodes, coloured by state and load: a tile for each, or in a large cluster a dot.
import { fill, h } from './dom.js';
import { count, words } from './format.js';

const TILES_MOST = 96, DOTS_AREA = 260000, DOT_LEAST = 6, DOT_MOST = 26;

// The first that matches gives a state its colour.
const KINDS = [
  { tone: 'warn', label: 'draining or drained', pattern: /^(?!DOWN).*(DRAIN|FAIL)/ },
  { tone: 'off', label: 'powered down', pattern: /^(?!DOWN).*(POWER|FUTURE)/ },
  { tone: 'bad', label: 'down or silent', pattern: /DOWN|UNKNOWN|NOT_RESPONDING/ },
  { tone: 'busy', label: 'in use', pattern: /ALLOCATED|MIXED|COMPLETING/ },
  { tone: 'idle', label: 'idle', pattern: /./ },
];

export const kindOf = state => KINDS.find(kind => kind.pattern.test(state));
export const nodeLink = name => `#node/${encodeURIComponent(name)}`;

const caption = n => (n.tone === 'busy' ? `${n.load}% of CPUs` : words(n.state.replace(/^\w+\+/, '')));

const tile = n => h('a', { href: nodeLink(n.name), class: n.tone, title: `${n.name}: ${words(n.state)}`, style: { '--load': n.load / 100 } },
  h('b', {}, n.name), h('small', {}, caption(n)));

function paint(canvas, nodes) {
  const width = canvas.parentNode.clientWidth, colours = getComputedStyle(canvas), pen = canvas.getContext('2d');
  const side = Math.min(Math.max(Math.floor(Math.sqrt((DOTS_AREA * width) / 1200 / nodes.length)), DOT_LEAST), DOT_MOST);
  const columns = Math.max(Math.floor(width / side), 1), height = side * Math.ceil(nodes.length / columns), gap = side > 10 ? 2 : 1;
  const fills = Object.fromEntries(KINDS.map(({ tone }) => [tone, colours.getPropertyValue(`--${tone}`)]));
  const at = ({ offsetX, offsetY }) => offsetX < columns * side && nodes[Math.floor(offsetY / side) * columns + Math.floor(offsetX / side)];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  nodes.forEach((n, i) => {
    pen.fillStyle = fills[n.tone];
    pen.globalAlpha = n.tone === 'busy' ? 0.35 + 0.0065 * n.load : 1;
    pen.fillRect((i % columns) * side, Math.floor(i / columns) * side, side - gap, side - gap);
  });
  canvas.onpointermove = event => { canvas.title = at(event) ? `${at(event).name}: ${caption(at(event))}` : ''; };
  canvas.onclick = event => { if (at(event)) location.hash = nodeLink(at(event).name); };
}

// Returns the element, and a function that shows a reply of /map in it.
export function nodeMap() {
  const tiles = h('div', { class: 'map' }), legend = h('p', { class: 'legend' });
  const canvas = h('canvas', { hidden: true, role: 'img', 'aria-label': 'A dot for each node; the Nodes page lists them' });
  function show(map) {
    const tones = map.states.map(state => kindOf(state).tone), dense = map.names.length > TILES_MOST;
    const nodes = map.names.map((name, i) => ({ name, load: map.loads[i], state: map.states[map.state_of[i]], tone: tones[map.state_of[i]] }));
    fill(tiles, !dense && nodes.map(tile));
    canvas.hidden = !dense;
    if (dense) paint(canvas, nodes);
    fill(legend, [...KINDS].reverse().map(({ tone, label }) => {
      const n = nodes.filter(node => node.tone === tone).length;
      return n > 0 && h('span', { class: tone }, `${count(n)} ${label}`);
    }));
  }
  return [h('div', {}, tiles, canvas, legend), show];
}
