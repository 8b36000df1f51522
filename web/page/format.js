// Words and figures.

export const count = n => n.toLocaleString();
export const decimal = n => n.toLocaleString([], { maximumFractionDigits: n < 10 ? 2 : n < 100 ? 1 : 0 });
export const percent = share => `${Math.round(100 * share) || 0}%`;
export const plural = (n, thing) => `${count(n)} ${thing}${n === 1 ? '' : 's'}`;
export const words = state => state.toLowerCase().replaceAll('_', ' ').replaceAll('+', ', ');
export const sentence = text => `${text[0].toUpperCase()}${text.slice(1).trimEnd().replace(/[^.?]$/, '$&.')}`;
export const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

export function size(mb) {
  const power = Math.min(Math.floor(Math.log2(Math.max(mb, 1)) / 10), 3);
  return `${+(mb / 1024 ** power).toFixed(power ? 1 : 0)} ${'MGTP'[power]}B`;
}

export function duration(seconds) {
  const s = Math.round(seconds), pair = (a, big, b, small) => `${Math.floor(a)}${big}${b >= 1 ? ` ${Math.floor(b)}${small}` : ''}`;
  if (s < 60) return `${s}s`;
  if (s < 3600) return pair(s / 60, 'm', s % 60, 's');
  if (s < 86400) return pair(s / 3600, 'h', (s / 60) % 60, 'm');
  return pair(s / 86400, 'd', (s / 3600) % 24, 'h');
}

export const clock = t => new Date(t * 1000).toLocaleTimeString([], { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
export const day = t => new Date(t * 1000).toLocaleDateString([], { month: 'short', day: 'numeric' });

export function date(t) {
  if (!t) return '';
  const then = new Date(t * 1000), now = new Date();
  if (then.getFullYear() !== now.getFullYear()) return `${day(t)}, ${then.getFullYear()}`;
  return then.toDateString() === now.toDateString() ? clock(t) : `${day(t)}, ${clock(t)}`;
}
