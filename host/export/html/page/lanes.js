// SPDX-License-Identifier: MIT
// Time from left to right, with a lane for each task and interrupt.
import {Chart, NO_BOX} from "./chart.js";
import {fill} from "./dom.js";
import {UNKNOWN, compare, count} from "./figures.js";
import {CYCLES, colourOfRow, nameOf, profile, timeOf} from "./report.js";

/** A turn of its context on the core, at depth 0, or else a slice.
 * @typedef {{context: number, depth: number, start: Count, end: Count, slice?: Slice}} Bar */

/** @param {{function: number | null, label?: string}} subject */
export function subjectName({function: row, label}) {
    return label !== undefined || row === null ? label || "" : nameOf(row);
}

/** In the order of the chart: threads before handlers. A context that never ran is left out.
 * @param {Stretch} stretch */
function gatherBars({turns, slices, caveat}) {
    const ran = new Set(turns.map(turn => turn.context));
    /** @type {Bar[]} */
    const bars = turns.map(({context, start, end}) => ({context, start, end, depth: 0}));
    for (const slice of slices.filter(each => !ran.size || caveat || ran.has(each.context))) {
        const {context, start, end, depth, is_mark: isMark} = slice;
        bars.push({context, start, end, depth: isMark ? Infinity : depth + 1, slice});
    }
    const rank = profile.contexts.map(({kind}) =>
        Number(kind === "handler") + 2 * Number(kind === "sleep"));
    return bars.sort((a, b) => rank[a.context] - rank[b.context] || a.context - b.context ||
        a.depth - b.depth || compare(a.start, b.start));
}

/** A lane's first row shows when its context ran. Calls follow, by depth, and then marks.
 * @param {Bar[]} bars */
function layOutLanes(bars) {
    /** @type {number[][]} */
    const rows = [];
    /** @type {Map<number, string>} */
    const lanes = new Map();
    /** @type {Map<number, number>} */
    const activity = new Map();
    let turnsRow = -1;
    const row = bars.map(({context, depth}, box) => {
        const last = bars[box - 1];
        const beginsLane = !last || last.context !== context;
        if (beginsLane) {
            rows.push(...last && last.depth ? [[]] : []);
            lanes.set(rows.length, profile.contexts[context].name);
            turnsRow = depth ? -1 : rows.length;
        }
        if (beginsLane || last.depth !== depth) {
            activity.set(rows.length, depth ? turnsRow : -1);
            rows.push([]);
        }
        rows[rows.length - 1].push(box);
        return rows.length - 1;
    });
    const start = bars.map(bar => Number(bar.start));
    /* A box of no length could be neither seen nor chosen. */
    const end = bars.map((bar, box) => Math.max(Number(bar.end), start[box] + 0.01));
    return {rows: [...rows, []], row, lanes, activity, start, end};
}

/** @param {Bar} bar */
function describeBar({context, start, end, slice}) {
    const {name, kind} = profile.contexts[context];
    const cycles = BigInt(end) - BigInt(start);
    const time = timeOf(cycles) === UNKNOWN ? "" : ` (${timeOf(cycles)})`;
    if (slice && slice.is_mark) {
        return [subjectName(slice), `a mark in ${name}`, `at cycle ${count(start)}`];
    }
    return [slice ? `${subjectName(slice)} in ${name}` : `${name} (${kind})`,
        `${count(cycles)} ${CYCLES}${time} from start to end`, `starts at cycle ${count(start)}`,
        ...slice ? [`${count(slice.self_cycles)} in itself`] : []];
}

/** Returns the chart, and for each box the name by which a search finds it.
 * @param {Stretch} stretch @param {number} length of the axis @param {HTMLElement} status */
export function lanesChart(stretch, length, status) {
    const bars = gatherBars(stretch);
    const hasPauses = stretch.turns.length > 1 && stretch.slices.length > 0;
    const summary = `${count(stretch.cycles)} ${CYCLES}.` +
        (hasPauses ? " A call is pale while another task or interrupt runs." : "");
    const chart = new Chart({
        ...layOutLanes(bars),
        length: Math.max(length, 1),
        label: `Timeline: ${stretch.title}`,
        hasAxis: true,
        rules: stretch.rules,
        name(box) {
            const {slice, context} = bars[box];
            const sleeps = profile.contexts[context].kind === "sleep";
            return slice ? subjectName(slice) : sleeps ? "asleep" : "running";
        },
        describe: box => describeBar(bars[box]),
        colour(box) {
            const {slice, context} = bars[box];
            return !slice ? profile.contexts[context].kind : slice.is_mark ? "text"
                : slice.label !== undefined || slice.function === null ? "span"
                    : colourOfRow(slice.function);
        },
        onSelect: box =>
            fill(status, box === NO_BOX ? summary : describeBar(bars[box]).join(" · ")),
    });
    chart.select(NO_BOX);
    return {chart, names: bars.map(({slice, context}) =>
        slice ? subjectName(slice) : profile.contexts[context].name)};
}
