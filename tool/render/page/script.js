'use strict';
// Draws the report. The user's text only ever goes into text nodes.
const report = JSON.parse(document.getElementById('report').textContent);
const units = {global: 'sectors', local: 'sectors', shared: 'wavefronts', constant: 'addresses'};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(3).filter(child => child !== null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
function show(id, ...children) {
  document.getElementById(id).replaceChildren();
  fill(document.getElementById(id), {}, children);
}
const number = value => value.toLocaleString('en-US', {maximumFractionDigits: 1});
const amount = (count, one, many = one + 's') => `${number(count)} ${count === 1 ? one : many}`;
const singular = {sectors: 'sector', wavefronts: 'wavefront', addresses: 'address'};
const place = at => at.file === null ? 'unknown line' : `${at.file}:${at.line}`;
const figures = rows =>
  html('table', {class: 'figures'}, rows.map(([name, value]) => html('tr', {}, html('th', {}, name), html('td', {}, value))));
const duration = microseconds =>
  microseconds >= 1e6 ? `${number(microseconds / 1e6)} s` : microseconds >= 1e3 ? `${number(microseconds / 1e3)} ms` : `${number(microseconds)} µs`;
function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${number(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}
function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...groups.get(key(item)) ?? [], item]);
  return groups;
}
function badges(findings) {
  return [...groupBy(findings, finding => finding.severity)].map(([severity, group]) =>
    html('span', {class: `badge ${severity}`}, amount(group.length, severity)));
}

const activeLanes = access =>
  access.worst_request.map((address, lane) => ({address, lane})).filter(({address}) => address !== null);

// A box for the lanes that share one address. It bears the first lane's number.
function laneBox(lanes, x, y, width, height, kind) {
  const numbers = lanes.map(({lane}) => lane);
  return svg('g', {'data-lanes': numbers.join(' ')},
    svg('title', {}, `${numbers.length === 1 ? 'lane' : 'lanes'} ${numbers.join(', ')}: byte ${lanes[0].address}`),
    svg('rect', {class: kind, x: x + 0.5, y: y + 0.5, width: width - 1, height: height - 1}),
    width >= 10 && svg('text', {class: 'label', x: x + width / 2, y: y + height / 2 + 3}, String(numbers[0])));
}

// A row for each 128-byte line that is touched, with the touched sectors outlined.
function sectorPicture(access) {
  const [left, scale, height] = [48, 3, 15];
  const lines = [...groupBy(activeLanes(access), ({address}) => Math.floor(address / 128))].sort((a, b) => a[0] - b[0]);
  const rows = lines.map(([line, lanes], row) => [
    svg('text', {x: left - 4, y: row * height + 10, 'text-anchor': 'end'}, `+${line * 128}`),
    [...groupBy(lanes, ({address}) => Math.floor(address % 128 / 32)).keys()].map(sector =>
      svg('rect', {class: 'cell', 'data-sector': '', x: left + sector * 32 * scale, y: row * height + 0.5, width: 32 * scale, height: height - 2})),
    [...groupBy(lanes, ({address}) => address)].map(([address, group]) =>
      laneBox(group, left + address % 128 * scale, row * height + 1, access.width * scale, height - 3, 'lane')),
  ]);
  const unused = access.space === 'constant' ? 'Each filled box is a separate address, and takes a turn of its own.'
                                             : 'The empty part of a sector is moved for nothing.';
  return [svg('svg', {viewBox: `0 0 ${left + 128 * scale + 1} ${lines.length * height}`, role: 'img', 'aria-label': 'Lanes on sectors'}, rows),
          html('p', {class: 'faint'}, `Outlines are 32-byte sectors, and filled boxes are lanes. ${unused}`)];
}

// A column for each bank, with its words stacked. A wide access is served in passes, which only conflict within themselves.
function bankPicture(access) {
  const [column, height] = [13.5, 13];
  const banks = Math.max(access.width / 4, 1);
  const shapes = [];
  let top = 12;
  for (let bank = 0; bank < 32; bank += 4) shapes.push(svg('text', {x: bank * column + 2, y: 9}, String(bank)));
  for (const lanes of groupBy(activeLanes(access), ({lane}) => Math.floor(lane / access.lanes_in_a_pass)).values()) {
    const stacks = groupBy([...groupBy(lanes, ({address}) => Math.floor(address / 4))], ([word]) => word % 32);
    const depth = Math.max(...[...stacks.values()].map(stack => stack.length));
    for (let bank = 0; bank < 32; ++bank) {
      shapes.push(svg('rect', {class: 'cell', x: bank * column + 0.5, y: top, width: column, height: depth * height}));
    }
    for (const [bank, stack] of stacks) {
      shapes.push(stack.map(([, group], row) =>
        laneBox(group, bank * column + 0.5, top + row * height, banks * column, height, row === 0 ? 'lane' : 'conflict')));
    }
    top += depth * height + 4;
  }
  return [svg('svg', {viewBox: `0 0 ${32 * column + 1} ${top}`, role: 'img', 'aria-label': 'Lanes on banks'}, shapes),
          html('p', {class: 'faint'}, 'Columns are the 32 banks, and each row is a wavefront. Orange lanes wait for their bank.')];
}

// Local memory interleaves a warp's stacks, so that one word of eight neighbouring lanes fills a sector.
function localPicture(access) {
  const interleaved = access.worst_request.map((address, lane) => address === null ? null : Math.floor(address / 4) * 128 + lane * 4);
  return sectorPicture({space: 'local', width: 4, worst_request: interleaved});
}

// The bytes that go each way between the levels, as bands whose width follows their root. The level that bounds the
// launch is marked.
function flowPicture(launch) {
  const time = launch.predicted;
  const scale = launch.sampled ? launch.grid.reduce((a, b) => a * b) / launch.blocks_run : 1;
  const used = writes => scale * launch.accesses
    .filter(access => ['global', 'local'].includes(access.space) && /store|atomic/.test(access.operation) === writes)
    .reduce((sum, access) => sum + 32 * access.ideal_sectors, 0);
  const links = [[used(false), used(true)], [time.l2_read_bytes, time.l2_write_bytes], [time.dram_read_bytes, time.dram_write_bytes]];
  const levels = [['Threads', ['issue', 'latency', 'blocks', 'launch', 'constant']], ['L1, shared', ['l1']], ['L2', ['l2', 'atomics']], ['DRAM', ['dram']]];
  const [box, pitch, most] = [76, 188, Math.max(...links.flat(), 1)];
  const band = (bytes, x, y, writes) => {
    const half = bytes > 0 ? Math.max(12 * Math.sqrt(bytes / most), 1) : 0;
    const [tail, tip] = writes ? [x, x + pitch - box] : [x + pitch - box, x];
    const neck = tip + (writes ? -10 : 10);
    return svg('g', {'data-bytes': bytes},
      bytes > 0 && svg('path', {class: writes ? 'conflict' : 'lane', d: `M${tail} ${y - half}H${neck}v-3L${tip} ${y}L${neck} ${y + half + 3}v-3H${tail}Z`}),
      svg('text', {x: x + (pitch - box) / 2, y: writes ? 92 : 14, 'text-anchor': 'middle'}, `${size(bytes)} ${writes ? 'written' : 'read'}`));
  };
  return svg('svg', {class: 'flow', viewBox: `0 0 ${3 * pitch + box + 2} 98`, role: 'img', 'aria-label': 'Bytes between the levels of memory'},
    levels.map(([name, limits], i) => [
      svg('rect', {class: limits.includes(time.limit) ? 'limit' : 'cell', x: i * pitch + 1, y: 18, width: box, height: 62, rx: 4}),
      svg('text', {class: 'level', x: i * pitch + 1 + box / 2, y: 46, 'text-anchor': 'middle'}, name),
      svg('text', {x: i * pitch + 1 + box / 2, y: 61, 'text-anchor': 'middle'}, duration(Math.max(...limits.map(limit => time.bounds[limit])))),
    ]),
    links.map(([read, written], i) => [band(read, i * pitch + box + 1, 33, false), band(written, i * pitch + box + 1, 65, true)]));
}

function findingCard(finding) {
  return html('div', {class: `finding ${finding.severity}`}, html('b', {}, `${finding.severity}: ${finding.rule}`),
    html('p', {}, finding.what), html('p', {}, html('b', {}, 'Why: '), finding.why), html('p', {}, html('b', {}, 'Fix: '), finding.fix),
    html('p', {}, html('b', {}, 'Gain: '), finding.gain));
}

function showAccess(launch, access) {
  if (!access) return show('access');
  const unit = units[access.space];
  const picture = {shared: bankPicture, local: localPicture}[access.space] ?? sectorPicture;
  show('access',
    html('h2', {}, `${access.space} ${access.operation}${access.width ? `, ${amount(access.width, 'byte')} a lane` : ''}`),
    html('p', {class: 'faint'}, place(access), access.inlined_into.map(call => `, inlined into ${place(call)}`)),
    findingsOf(launch, access).map(findingCard),
    access.worst_request && [html('h3', {}, 'The costliest request'), picture(access)],
    figures([['requests', number(access.requests)], [unit, number(access[unit])], [`ideal ${unit}`, number(access[`ideal_${unit}`])],
             ...access.space === 'global' ? [['distinct sectors', number(access.distinct_sectors)]] : []]),
    access.estimated && html('p', {}, `These figures are estimates: ${access.estimated}.`),
    html('h3', {}, 'PTX'), access.instructions.map(instruction => html('div', {}, html('code', {}, instruction.ptx))));
}

const findingsOf = (launch, access) =>
  report.findings.filter(finding => report.launches[finding.launch] === launch && launch.accesses[finding.access] === access);

function accessButton(launch, access, chosen) {
  const unit = units[access.space];
  const each = total => number(total / access.requests);
  return html('button', {class: findingsOf(launch, access)[0]?.severity ?? '', 'aria-pressed': access === chosen,
                         onclick: () => choose(launch, access)},
    `${access.space} ${access.operation}${access.width ? ` ${access.width} B` : ''}: `,
    html('b', {}, `${access.estimated ? '~' : ''}${amount(access[unit] / access.requests, singular[unit], unit)}`), `, ideal ${each(access[`ideal_${unit}`])}`);
}

// The lines of one file that the launch used, with some context.
function listing(launch, file, accesses, chosen) {
  const context = 6;
  const text = file !== null && Object.hasOwn(report.sources, file) ? report.sources[file] : [];
  const byLine = groupBy(accesses, access => access.line);
  const lines = new Set(byLine.keys());
  for (const line of byLine.keys()) {
    for (let near = Math.max(line - context, 1); near <= Math.min(line + context, text.length); ++near) lines.add(near);
  }
  const rows = [...lines].sort((a, b) => a - b).map((line, index, sorted) => [
    index > 0 && sorted[index - 1] !== line - 1 && html('tr', {}, html('td', {class: 'number'}, '⋮')),
    html('tr', {class: byLine.has(line) ? 'busy' : ''},
      html('td', {class: 'number'}, String(line ?? '')),
      html('td', {}, html('div', {class: 'text'}, text[line - 1] ?? ''),
        byLine.has(line) && html('div', {class: 'accesses'}, byLine.get(line).map(access => accessButton(launch, access, chosen))))),
  ]);
  return [html('h3', {}, file ?? 'Unknown lines'), html('table', {class: 'source'}, rows)];
}

function showLaunch(launch, chosen) {
  const siblings = report.launches.filter(other => other.kernel === launch.kernel);
  const remarks = [...launch.remarks, launch.sampled && `Sampled: the figures cover ${amount(launch.blocks_run, 'block')} of the grid.`,
                   !launch.completed && 'The launch stopped early, so the figures are incomplete.'].filter(Boolean);
  const compiled = launch.registers === null ? '' : `, ${launch.registers} registers, ${launch.stack_frame_bytes} B stack frame, ` +
    `spills of ${launch.spill_store_bytes} B stored and ${launch.spill_load_bytes} B loaded`;
  const time = launch.predicted;
  show('launch', html('h2', {title: launch.kernel}, report.kernels.find(({kernel}) => kernel === launch.kernel).name),
    html('p', {}, html('select', {'aria-label': 'Launch', onchange: event => choose(siblings[event.target.selectedIndex])},
      siblings.map(other => html('option', other === launch ? {selected: ''} : {},
        `launch ${other.index}: grid ${other.grid.join(' × ')}, block ${other.block.join(' × ')}`)))),
    html('p', {}, html('b', {}, duration(time.microseconds)), ` on an ${time.gpu.toUpperCase()}. The limit: `, html('b', {}, report.limits[time.limit]), '.',
      time.unsure !== null && ` This is unsure: ${time.unsure}.`),
    flowPicture(launch),
    remarks.map(remark => html('p', {class: 'finding warning'}, remark)),
    report.findings.filter(finding => finding.kernel === launch.kernel).map(finding =>
      html('button', {class: `finding ${finding.severity}`, onclick: () => chooseFinding(finding)},
        html('b', {}, finding.rule), finding.line === null ? ': ' : `, line ${finding.line}: `, finding.what, '. Mended: ', finding.gain, '.')),
    [...groupBy(launch.accesses, access => access.file)].map(([file, accesses]) => listing(launch, file, accesses, chosen)),
    html('h3', {}, 'Totals'), html('p', {class: 'faint'}, launch.target + compiled),
    figures(Object.entries(launch.totals).map(([name, value]) =>
      [name.replaceAll('_', ' '), (launch.estimated_totals.includes(name) ? '~' : '') + number(value)])));
}

function showKernels(chosen) {
  show('kernels', [...report.kernels].sort((a, b) => b.microseconds - a.microseconds).map(({kernel, name, microseconds}) => {
    const findings = report.findings.filter(finding => finding.kernel === kernel);
    return html('button', {'aria-pressed': kernel === chosen.kernel, title: kernel,
                           onclick: () => findings.length > 0 ? chooseFinding(findings[0]) : choose(report.launches.find(launch => launch.kernel === kernel))},
      html('span', {class: 'name'}, name), html('span', {class: 'faint'}, `${duration(microseconds)} `), badges(findings));
  }));
}

function choose(launch, access = launch.accesses[0]) {
  // Drawing replaces the buttons, so the focus has to be put back for the keyboard's sake.
  const pane = document.activeElement.closest('nav, main');
  const wasList = document.activeElement.matches('select');
  showKernels(launch);
  showLaunch(launch, access);
  showAccess(launch, access);
  pane?.querySelector(wasList ? 'select' : '[aria-pressed=true]')?.focus();
}
const chooseFinding = finding => choose(report.launches[finding.launch], report.launches[finding.launch].accesses[finding.access]);

show('summary', badges(report.findings), report.findings.length === 0 && 'No findings ',
  `in ${amount(report.launches_recorded, 'launch', 'launches')}`,
  report.launches.length < report.launches_recorded && `, of which ${report.launches.length} are shown`, '.',
  report.program_status !== 0 && ` The program ended with status ${report.program_status}.`,
  ...report.remarks.map(remark => ` ${remark[0].toUpperCase()}${remark.slice(1)}`));
if (report.findings.length > 0) chooseFinding(report.findings[0]);
else if (report.launches.length > 0) choose(report.launches[0]);
