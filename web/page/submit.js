import { get, post } from './api.js';
import { card, fill, h, link, note, problemLine } from './dom.js';
import { sentence } from './format.js';

// sbatch's option, label, example
const FIELDS = [
  ['job-name', 'Name'], ['partition', 'Partition'], ['account', 'Account'], ['time', 'Time limit', '1:30:00'],
  ['nodes', 'Nodes'], ['ntasks', 'Tasks'], ['cpus-per-task', 'CPUs for each task'], ['mem', 'Memory on each node', '4G'],
  ['gpus', 'GPUs'], ['array', 'Array', '1-10'], ['dependency', 'Dependency', 'afterok:7'], ['chdir', 'Directory'],
];

const field = (label, control) => h('label', {}, label, control, h('span', { class: 'error', role: 'alert' }));

const input = ([name, label, example = '']) => field(label, h('input', {
  name, placeholder: example && `such as ${example}`, list: name === 'partition' && 'partitions', autocomplete: 'off', spellcheck: 'false',
}));

// sbatch's own lines start with its name.
const plain = said => said.trim().split('\n').map(line => sentence(line.replace(/^sbatch: (error: )?/, '') || ' ')).join('\n');

export function submit(view) {
  const problem = problemLine(), receipt = h('p', { class: 'why', role: 'status' }), partitions = h('datalist', { id: 'partitions' });
  const send = h('button', { class: 'primary' }, 'Submit job');
  const form = h('form', {},
    field('Script', h('textarea', { name: 'script', rows: 14, spellcheck: 'false' }, '#!/bin/bash\nsrun hostname\n')),
    h('div', { class: 'fields' }, FIELDS.map(input)),
    h('label', { class: 'check' }, h('input', { type: 'checkbox', name: 'profile', value: 'task', checked: true }), 'Keep charts of its CPU and memory'),
    note('An empty field is taken from the script\'s #SBATCH lines, or else from the cluster\'s defaults.'), problem, receipt, send, partitions);

  // Sending the same form again, after a lost reply, gets the same job.
  let key = '';
  form.oninput = () => { key = ''; };
  form.onsubmit = async event => {
    event.preventDefault();
    key ||= crypto.getRandomValues(new Uint32Array(4)).join('-');
    form.querySelectorAll('.error, .why').forEach(line => fill(line));
    for (const control of form.elements) control.ariaInvalid = null;
    send.disabled = true;
    try {
      const { job, warnings } = await post('jobs', Object.fromEntries(new FormData(form)), { 'Idempotency-Key': key });
      if (warnings) fill(receipt, plain(warnings), '\n', link(`#job/${job}`, `Submitted as job ${job}`));
      else location.hash = `job/${job}`;
    } catch (error) {
      const control = form.elements[error.field];
      fill(control?.nextSibling ?? problem, plain(error.message));
      if (control) Object.assign(control, { ariaInvalid: 'true' }).focus();
    }
    send.disabled = false;
  };
  view.main.append(h('h1', {}, 'Submit a job'), card('', form));
  // Where partitions are private, the field just has no suggestions.
  get('nodes', { limit: 0 }).then(reply => fill(partitions, reply.partitions.map(value => h('option', { value }))), () => {});
  return async () => {};
}
