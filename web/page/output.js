// A job's output, as it is written. Its node answers as soon as the file grows.
import { get } from './api.js';
import { h } from './dom.js';
import { count, sentence } from './format.js';
import { pause } from './live.js';

const KEPT = 1 << 20, WAIT_SECONDS = 20, GAP_MS = 150, RETRY_MS = 3000;

// Returns the element, and a function to call with the job whenever that has been read.
export function outputPane(view, path, stream) {
  const pre = h('pre', { class: 'output', tabindex: 0, 'aria-label': stream });
  let text = '', next = null, phase = '', reading = new AbortController();

  function show(otherwise) {
    const atEnd = pre.scrollTop + pre.clientHeight >= pre.scrollHeight - 4;
    // A progress bar draws its line again and again, and colours mean nothing here.
    const shown = text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, '').split('\n').map(line => line.replace(/\r$/, '').split('\r').at(-1)).join('\n');
    if (pre.textContent !== (shown || otherwise)) pre.textContent = shown || otherwise;
    pre.classList.toggle('dim', !shown);
    if (atEnd) pre.scrollTop = pre.scrollHeight;
  }

  // Returns whether that brought anything.
  function take(piece) {
    if (next === null) text = piece.offset ? `[${count(piece.offset)} earlier bytes are not shown]\n` : '';
    text = (text + piece.text).slice(-KEPT);
    // Start again from the end if the file was emptied, or has run far ahead.
    next = piece.size < piece.next || piece.size - piece.next > KEPT ? null : piece.next;
    show('Nothing has been written.');
    return next === null || piece.text !== '' || piece.size === 0;
  }

  async function read(running, signal) {
    while (!signal.aborted) {
      const piece = await get(path, { stream, offset: next, wait: running ? WAIT_SECONDS : 0 }, { signal }).catch(error => error);
      if (signal.aborted) return;
      if (piece instanceof Error) {
        show(sentence(piece.message));
        if (piece['status'] === 403 || (!running && piece['status'] === 404)) return;
        await pause(RETRY_MS);
        continue;
      }
      const news = take(piece);
      if (!running && next !== null && next >= piece.size) return;
      await pause(news ? GAP_MS : 5 * GAP_MS);
    }
  }

  function update(j, restarts) {
    const now = `${restarts} ${j.start} ${j.running}`;
    if (now === phase && !reading.signal.aborted) return;
    if (!phase.startsWith(`${restarts} ${j.start} `)) [text, next] = ['', null];
    phase = now;
    reading.abort();
    reading = new AbortController();
    view.signal.addEventListener('abort', () => reading.abort());
    if (j.start) read(j.running > 0, reading.signal);
    else show(j.waiting ? 'The job has not started.' : 'The job never started.');
  }

  return [pre, update];
}
