'use strict';
// Recorded text only ever becomes text nodes, with control and bidirectional characters spelled out.
const visible = (text) => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);
const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId('data').textContent, (key, value) => (typeof value === 'string' ? visible(value) : value));
const report = page.report;
const chain = [...report.trail].reverse();
const guilty = report.culprit && report.trail[report.culprit.link];
// From the crash backwards, as in the text.
const numberOf = (link) => report.trail.indexOf(link) + 1;
const seconds = (ns) => (ns / 1e9).toFixed(6);
const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child));
  return made;
}

function frameText(frame) {
  if (frame.is_signal_frame) return '<signal handler called>';
  if (frame.unreadable) return `<unreadable: ${frame.unreadable}>`;
  const inModule = frame.module ? `${baseName(frame.module)}+${frame.offset}` : frame.pc;
  const place = frame.file ? baseName(frame.file) + (frame.line ? `:${frame.line}` : '') : inModule;
  return (frame.function ?? '??') + (place ? ` (${place})` : '');
}

const stackOf = (frames) => element('div', 'stack', frames.map((frame, depth) => `#${depth} ${frameText(frame)}`).join('\n'));

const badgeIf = (isInferred) => isInferred && element('span', 'badge', 'inferred');
const numberText = (event) => (event.event === undefined ? 'observed' : `#${event.event}`);
const millisecondOf = (ns) => `${Math.floor(ns / 1e6)}ms`;

// An observed instruction has no time of its own, and a checkpoint no thread.
function whereAndWhen(link) {
  const isNumbered = link.event !== undefined;
  const when = `${link.seconds_before.toFixed(3)} s before the ${report.signal && !report.deadlock.length ? 'crash' : 'end'}`;
  if (link.kind === 'checkpoint') return when;
  const hasTime = link.kind !== 'crash' && (isNumbered || link.kind === 'input');
  return [link.at && frameText(link.at), `thread ${link.tid}${link.pid === report.pid ? '' : ` of process ${link.pid}`}`,
           isNumbered ? `event ${link.event}` : 'observed', hasTime && when]
      .filter((part) => part).join(' · ');
}

const commandFor = (moment) => copyable(page.gdb + moment);
const commandOf = (link) => copyable(page.link_commands[report.trail.indexOf(link)]);

function copyable(text) {
  const command = element('code', '', text);
  const copy = element('button', '', 'Copy');
  // A page served over plain HTTP has no clipboard, so the text is selected too.
  copy.onclick = () => {
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent).then(() => (copy.textContent = 'Copied'), () => {});
  };
  return element('div', 'command', command, copy);
}

function sourceOf(link) {
  const text = page.source_lines[report.trail.indexOf(link)];
  return text && element('code', 'source', text);
}

function showCause() {
  document.title = `${report.service}: Forensics report`;
  byId('context').textContent = `Forensics report · ${report.service} on ${page.host} · ${page.ended}`;
  byId('summary').textContent = report.summary;
  byId('inference').textContent = page.inference_note;
  byId('warnings').append(...report.warnings.map((warning) => element('p', '', `Warning: ${warning}`)));
  byId('culprit').append(element('h2', '', badgeIf(report.culprit?.inferred), guilty ? `Culprit: ${report.culprit.location}` : 'No culprit was found'));
  if (guilty) {
    byId('culprit').append(element('div', '', sourceOf(guilty), element('p', '', report.culprit.reason), commandOf(guilty)));
  }
  if (!chain.length) byId('trail-end').textContent = report.trail_end ?? '';
  for (const link of chain) {
    const item = element('li', link === guilty ? 'guilty' : link.inferred ? 'inferred' : '',
        element('p', '', badgeIf(link.inferred), link.text, link === chain[0] && report.trail_end && element('span', 'quiet', ` ${report.trail_end}`)),
        link.call && element('code', 'call', link.call.text),
        sourceOf(link),
        element('details', '', element('summary', 'quiet', whereAndWhen(link)),
            link.instruction && element('code', 'call', link.instruction), stackOf(link.stack), commandOf(link)));
    item.value = numberOf(link);
    byId('chain').append(item);
  }
}

// The locals of the innermost frame that has any, and of the culprit's, start open.
function showFailure() {
  const failure = report.failure;
  if (!failure) return;
  const titleOf = (each) => (each.message ? `${each.type}: ${each.message}` : each.type);
  const innermost = failure.stack.find((frame) => frame.locals?.length);
  const frames = failure.stack.map((frame, depth) => {
    const text = `#${depth} ${frameText(frame)}`;
    if (!frame.locals?.length) return element('div', 'frame', text);
    const rows = frame.locals.map((local) => element('tr', '', element('td', '', local.name), element('td', '', local.value)));
    const details = element('details', '', element('summary', '', text), element('table', '', ...rows));
    details.open = frame === innermost || frameText(frame) === report.culprit?.location;
    return details;
  });
  byId('failure').append(element('h2', '', 'Failure'), element('code', 'call', titleOf(failure)),
      element('p', 'quiet', report.failure_note ?? (report.redacted ? 'The stack is that at the throw.' : 'The stack and its values are those at the throw.')), ...frames,
      ...failure.causes.flatMap((cause) => [element('code', 'call', `Caused by ${titleOf(cause)}`), stackOf(cause.stack)]));
}

// Tasks that are alike come once.
function showTasks() {
  const kinds = new Map();
  for (const task of report.tasks) {
    const key = JSON.stringify([task.tid, task.waits_for, task.stack]);
    kinds.set(key, {task: kinds.get(key)?.task ?? task, count: (kinds.get(key)?.count ?? 0) + 1});
  }
  if (kinds.size) byId('tasks').append(element('h2', '', 'Tasks'));
  for (const {task, count} of kinds.values()) {
    const title = [task.name, count > 1 && `like ${count - 1} more`, task.tid && `on thread ${task.tid}`, task.waits_for && `waits ${task.waits_for}`];
    byId('tasks').append(element('details', '', element('summary', '', title.filter((part) => part).join(', ')), stackOf(task.stack)));
  }
}

function showRequest() {
  const request = report.request;
  if (!request) return;
  const details = [request.protocol !== 'unknown' && request.protocol, request.tls && 'through TLS', request.peer && `from ${request.peer}`,
    `the latest input of thread ${request.tid} on a connection`, `at ${seconds(request.time_ns)} s`];
  byId('request').append(element('h2', '', badgeIf(request.inferred), 'Request'), element('code', 'call', request.summary),
      element('p', 'quiet', details.filter((part) => part).join(' · ')));
  const parts = [['Headers', request.headers], ['Body', request.body && [request.body]], ['Others that came with it', request.pipelined]];
  if (request.traceparent) byId('request').append(element('p', 'quiet', `traceparent ${request.traceparent}`));
  for (const [title, lines] of parts.filter(([, lines]) => lines)) {
    byId('request').append(element('details', '', element('summary', '', title), ...lines.map((line) => element('code', 'call', line))));
  }
}

function showShares(title, sampled) {
  if (!sampled) return;
  byId('shares').append(element('h2', '', title), element('p', 'quiet', sampled.summary));
  for (const share of sampled.stacks) {
    const details = element('details', '', element('summary', '', `${Math.round(100 * share.share)}%, thread ${share.tid}`), stackOf(share.stack));
    details.open = share === sampled.stacks[0];
    byId('shares').append(details);
  }
}

function showThreads() {
  byId('threads-note').textContent = report.threads_note ?? '';
  for (const thread of report.threads) {
    const deed = report.failure && report.trail.every((link) => link.kind === 'throw') ? ', which threw' : ', which got the signal';
    const state = (thread.crashed ? deed : '') + (thread.waits_for ? `, waits ${thread.waits_for}` : '');
    const details = element('details', '', element('summary', '', `${thread.tid} ${thread.name}${state}`), stackOf(thread.stack),
        element('table', '', ...thread.last_calls.map(rowOf)));
    details.open = thread.crashed || report.deadlock.includes(thread.tid);
    byId('threads').append(details);
  }
}

function rowOf(event) {
  const cells = [seconds(event.time_ns), `${event.tid}`, numberText(event)].map((text) => element('td', '', text));
  return element('tr', '', ...cells, element('td', event.is_bad ? 'bad' : '', event.text));
}

function showRecent() {
  const lists = {
    'Last input of the crashing thread': report.last_input_of_thread ? [report.last_input_of_thread] : [],
    'Last inputs on each connection': report.last_inputs,
    'Last output': report.last_output,
    'Last failed calls': report.last_failures,
  };
  for (const [title, events] of Object.entries(lists).filter(([, events]) => events.length)) {
    byId('recent').append(element('h2', '', title), element('table', '', ...events.map(rowOf)));
  }
}

const MOST_ROWS = 500;

// Shows the last matches, or those around one event.
function showEvents(around) {
  const words = byId('search').value.toLowerCase().split(/\s+/);
  const matches = page.events.filter((event) => {
    const text = `${event.tid} ${numberText(event)} ${event.text}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const first = Math.max(0, around ? matches.indexOf(around) - MOST_ROWS / 2 : matches.length - MOST_ROWS);
  const shown = matches.slice(first, first + MOST_ROWS);
  const rows = shown.map(rowOf);
  rows.forEach((row, index) => {
    row.tabIndex = 0;
    row.onclick = row.onfocus = () => {
      rows.forEach((other) => other.classList.toggle('chosen', other === row));
      byId('chosen').replaceChildren(commandFor(shown[index].event ?? millisecondOf(shown[index].time_ns)));
    };
  });
  byId('events').replaceChildren(...rows);
  byId('event-count').textContent =
      `${shown.length} of ${matches.length} shown. The page has the calls from ${seconds(report.recent_from_ns)} s on.`;
  byId('chosen').replaceChildren();
  byId('event-list').scrollTop = byId('event-list').scrollHeight;
  rows[around ? shown.indexOf(around) : rows.length - 1]?.click();
  if (around) rows[shown.indexOf(around)].focus();
}

const LABEL_WIDTH = 170, BAND_TOP = 34, BAND_HEIGHT = 18, AXIS_HEIGHT = 56, LANE_HEIGHT = 28, MARGIN = 14, NEAR = 12, NARROWEST_NS = 1e4;
const canvas = byId('timeline');
const STRETCHES = {exact: 'exact: can be replayed', observed: 'observed: calls and checkpoints only', gap: 'gap: not recorded'};
const view = {start: 0, span: page.duration_ns};
const plotWidth = () => canvas.clientWidth - LABEL_WIDTH - 2 * MARGIN;
const xOf = (ns) => LABEL_WIDTH + MARGIN + ((ns - view.start) / view.span) * plotWidth();
const timeAt = (x) => view.start + ((x - LABEL_WIDTH - MARGIN) / plotWidth()) * view.span;
const laneIndex = new Map(page.lanes.map((lane, index) => [lane.tid, index]));
const yOf = (tid) => AXIS_HEIGHT + (laneIndex.get(tid) + 0.5) * LANE_HEIGHT;
const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);

function drawAxis(pen, height) {
  const power = 10 ** Math.floor(Math.log10(view.span / 5));
  const step = power * ([1, 2, 5].find((factor) => view.span / (power * factor) <= 12) ?? 10);
  for (let ns = Math.ceil(view.start / step) * step; ns <= view.start + view.span; ns += step) {
    pen.fillStyle = colour('line');
    pen.fillRect(xOf(ns), AXIS_HEIGHT, 1, height);
    pen.fillStyle = colour('quiet');
    pen.fillText(`${+(ns / 1e9).toFixed(6)} s`, xOf(ns), 7);
  }
}

// Buckets cover the whole window. From where the page has every call, those are drawn, each at its own time.
function drawActivity(pen) {
  const bucketNs = page.duration_ns / page.bucket_count;
  const busiest = page.lanes.reduce((most, lane) => lane.buckets.reduce((m, [, count]) => Math.max(m, count), most), 1);
  const bucketWidth = xOf(bucketNs) - xOf(0);
  pen.fillStyle = colour('activity');
  for (const lane of page.lanes) {
    for (const [bucket, count] of lane.buckets) {
      if (!report.redacted && bucketWidth > 2 && bucket * bucketNs >= report.recent_from_ns) break;
      const height = 6 + (14 * Math.log(count)) / Math.log(busiest + 1);
      pen.fillRect(xOf(bucket * bucketNs), yOf(lane.tid) - height / 2, Math.max(1, bucketWidth), height);
    }
  }
  if (bucketWidth > 2) page.events.forEach((event) => pen.fillRect(xOf(event.time_ns), yOf(event.tid) - 7, 1, 14));
}

// One band names the stretches, and the lanes below are tinted where they cannot be replayed. A brief one keeps a visible width.
function drawStretches(pen, height) {
  for (const kind of Object.keys(STRETCHES)) {
    for (const mark of page.marks.filter((each) => each.kind === kind)) {
      const left = Math.max(xOf(mark.start_ns), LABEL_WIDTH - 2);
      const width = Math.max(kind === 'exact' ? 1 : 2, Math.min(xOf(mark.end_ns), canvas.clientWidth) - left);
      pen.fillStyle = colour(kind);
      pen.fillRect(left, BAND_TOP, width, BAND_HEIGHT);
      pen.fillStyle = colour(kind === 'gap' ? 'gap' : 'observed-wash');
      if (kind !== 'exact') pen.fillRect(left, AXIS_HEIGHT, width, height);
      pen.fillStyle = colour('text');
      const label = [mark.text, kind].find((text) => pen.measureText(text).width + 6 < width);
      if (label) pen.fillText(label, left + width / 2, BAND_TOP + BAND_HEIGHT / 2 + 1);
    }
  }
}

function showLegend() {
  for (const [kind, text] of Object.entries(STRETCHES)) {
    if (page.marks.some((mark) => mark.kind === kind)) byId('legend').append(element('span', kind, text));
  }
}

// Where labels would overlap, the latest signal's wins.
function drawMarks(pen, height) {
  const labels = [];
  for (const mark of ['signal', 'checkpoint'].flatMap((kind) => page.marks.filter((each) => each.kind === kind).reverse())) {
    const x = xOf(mark.start_ns);
    const ink = colour(mark.kind === 'signal' ? 'bad' : 'quiet');
    pen.fillStyle = ink;
    if (mark.kind === 'signal') {
      pen.fillRect(x - 1, yOf(mark.tid) - LANE_HEIGHT / 2, 3, LANE_HEIGHT);
    } else {
      pen.fillRect(x, BAND_TOP - 4, 1, 4);
      pen.fillRect(x, BAND_TOP + BAND_HEIGHT, 1, height);
    }
    const half = pen.measureText(mark.text).width / 2;
    const centre = Math.min(Math.max(x, LABEL_WIDTH + half), canvas.clientWidth - half);
    const isFree = labels.every((other) => Math.abs(other.centre - centre) > other.half + half + 6);
    if (x >= LABEL_WIDTH && x <= canvas.clientWidth && isFree) {
      pen.fillText(mark.text, centre, BAND_TOP - 11);
      labels.push({centre, half});
    }
  }
}

function drawChain(pen) {
  // Links that fall on the same spot move left, so that each number can be read.
  const spots = [];
  for (const link of report.trail) {
    const spot = {link, x: xOf(link.time_ns), y: yOf(link.tid)};
    while (spots.some((other) => other.y === spot.y && Math.abs(other.x - spot.x) < 19)) spot.x -= 4;
    spots.unshift(spot);
  }
  pen.strokeStyle = colour('bad');
  spots.slice(1).forEach((spot, index) => {
    pen.setLineDash(spot.link.inferred || spots[index].link.inferred ? [4, 3] : []);
    pen.beginPath();
    pen.moveTo(spots[index].x, spots[index].y);
    pen.lineTo(spot.x, spot.y);
    pen.stroke();
  });
  pen.strokeStyle = colour('inferred');
  pen.setLineDash([3, 2]);
  spots.forEach((spot) => {
    pen.fillStyle = colour(spot.link.inferred ? 'card' : spot.link === guilty ? 'bad' : 'text');
    pen.beginPath();
    pen.arc(spot.x, spot.y, 9, 0, 2 * Math.PI);
    pen.fill();
    if (spot.link.inferred) pen.stroke();
    pen.fillStyle = colour(spot.link.inferred ? 'inferred' : 'card');
    pen.fillText(`${numberOf(spot.link)}`, spot.x, spot.y + 1);
  });
}

function draw() {
  const height = AXIS_HEIGHT + page.lanes.length * LANE_HEIGHT;
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.setAttribute('aria-label', `${page.lanes.length} threads from ${seconds(view.start)} to ${seconds(view.start + view.span)} s`);
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  for (const lane of page.lanes) {
    pen.fillStyle = colour('line');
    pen.fillRect(0, yOf(lane.tid) - LANE_HEIGHT / 2, canvas.clientWidth, 1);
    pen.fillStyle = colour('text');
    pen.fillText(`${lane.tid} ${lane.name}`, 0, yOf(lane.tid), LABEL_WIDTH - 8);
  }
  pen.fillStyle = colour('quiet');
  pen.fillText('recording', 0, BAND_TOP + BAND_HEIGHT / 2 + 1);
  pen.rect(LABEL_WIDTH, 0, canvas.clientWidth, height);
  pen.clip();
  pen.textAlign = 'center';
  drawStretches(pen, height);
  drawAxis(pen, height);
  drawActivity(pen);
  drawMarks(pen, height);
  drawChain(pen);
}

function moveTo(start, span) {
  view.span = span;
  view.start = Math.min(Math.max(start, 0), page.duration_ns - span);
  draw();
}

function zoom(factor, aroundNs) {
  const span = Math.min(Math.max(view.span * factor, NARROWEST_NS), page.duration_ns);
  moveTo(aroundNs - ((aroundNs - view.start) * span) / view.span, span);
}

function findEvent(x, y) {
  const tid = page.lanes[Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT)]?.tid;
  const distance = (event) => Math.abs(event.time_ns - timeAt(x));
  const candidates = page.events.filter((event) => event.tid === tid && distance(event) < (NEAR * view.span) / plotWidth());
  byId('moment').replaceChildren();
  if (!candidates.length && timeAt(x) >= 0 && timeAt(x) <= page.duration_ns) {
    byId('moment').append(commandFor(millisecondOf(timeAt(x))));
  } else if (candidates.length) {
    byId('search').value = '';
    showEvents(candidates.reduce((best, event) => (distance(event) < distance(best) ? event : best)));
  }
}

function listen() {
  const focusNs = () => (guilty && guilty.time_ns >= view.start && guilty.time_ns <= view.start + view.span
      ? guilty.time_ns : view.start + view.span / 2);
  byId('zoom-in').onclick = () => zoom(0.5, focusNs());
  byId('zoom-out').onclick = () => zoom(2, focusNs());
  byId('zoom-all').onclick = () => moveTo(0, page.duration_ns);
  byId('search').oninput = () => showEvents();
  canvas.addEventListener('wheel', (wheel) => {
    if (!wheel.ctrlKey && !wheel.metaKey) return;
    wheel.preventDefault();
    zoom(wheel.deltaY < 0 ? 0.7 : 1 / 0.7, timeAt(wheel.offsetX));
  }, {passive: false});
  canvas.onpointerdown = (down) => {
    const start = view.start;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => moveTo(start - ((move.clientX - down.clientX) / plotWidth()) * view.span, view.span);
    canvas.onpointerup = canvas.onpointercancel = (up) => {
      canvas.onpointermove = null;
      if (Math.abs(up.clientX - down.clientX) < 3) findEvent(up.offsetX, up.offsetY);
    };
  };
  addEventListener('resize', draw);
}

if (page.omitted_lanes) byId('moment').textContent = `The ${page.omitted_lanes} quietest threads have no lane.`;
showCause();
showFailure();
showRequest();
showShares('Where the time goes', report.profile);
showShares('Where the memory went', report.memory_growth);
showLegend();
showThreads();
showTasks();
showRecent();
if (report.redacted) byId('events').closest('section').hidden = true;
else showEvents();
listen();
draw();
