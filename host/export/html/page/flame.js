// SPDX-License-Identifier: MIT
// The flame graph: the whole run on top, then its contexts, then calls. Nothing here recurses.
import {changeOfRow, colourOfChange} from "./changes.js";
import {Chart, NO_BOX} from "./chart.js";
import {chartHelp} from "./chart_input.js";
import {card, el, fill, hint, lacking} from "./dom.js";
import {add, count, counted, share} from "./figures.js";
import {describeFound, functionTable} from "./functions.js";
import {inspectIn, inspector} from "./inspector.js";
import {
    CYCLES, HAS_TIMED_FUNCTIONS, colourOfRow, flagsOf, isBracketed, nameOf, profile,
} from "./report.js";

/** A frame's parent comes before it. One with no row is the whole run, or a context.
 * @typedef {{parent: number, row: number, context?: Context, calls?: Count, self: Count,
 *     total: Count}} Frame */

/** With no call tree, each function stands directly under the whole run. */
function gatherFrames() {
    const {nodes, contexts, functions} = profile;
    /** @type {Frame[]} */
    const frames = [{parent: NO_BOX, row: -1, self: 0, total: 0}];
    const hasContexts = nodes.length > 0 && contexts.length > 1;
    for (const context of hasContexts ? contexts : []) {
        frames.push({parent: 0, row: -1, context, self: 0, total: 0});
    }
    const first = frames.length;
    for (const {parent, function: row, context, calls, self_cycles: self} of nodes) {
        const above = parent !== null ? first + parent : hasContexts ? 1 + context : 0;
        frames.push({parent: above, row, calls, self, total: self});
    }
    for (const [row, {calls, self_cycles: self = 0}] of nodes.length ? [] : functions.entries()) {
        frames.push({parent: 0, row, calls, self, total: self});
    }
    for (let i = frames.length - 1; i > 0; i--) {
        const parent = frames[frames[i].parent];
        parent.total = add(parent.total, frames[i].total);
    }
    return frames;
}

/** Places each frame under its parent, the widest first.
 * @param {Frame[]} frames */
function layOutFrames(frames) {
    const width = Float64Array.from(frames, frame => Number(frame.total));
    const [start, end, used] = [0, 0, 0].map(() => new Float64Array(frames.length));
    const row = new Uint32Array(frames.length);
    /** @type {number[][]} */
    const rows = [[0]];
    for (let box = 1; box < frames.length; box++) {
        row[box] = row[frames[box].parent] + 1;
        if (width[box] > 0) {
            (rows[row[box]] || (rows[row[box]] = [])).push(box);
        }
    }
    end[0] = width[0];
    for (const boxes of rows.slice(1)) {
        boxes.sort((a, b) =>
            start[frames[a].parent] - start[frames[b].parent] || width[b] - width[a]);
        for (const box of boxes) {
            const {parent} = frames[box];
            start[box] = start[parent] + used[parent];
            used[parent] += width[box];
            end[box] = start[parent] + used[parent];
        }
    }
    return {start, end, row, rows, length: width[0]};
}

/** @param {Frame} frame */
function frameName({row, context}) {
    if (!context) {
        return row >= 0 ? nameOf(row) : "all";
    }
    const {name, kind} = context;
    return kind === "sleep" ? "asleep" : `${name} (${kind === "main" ? "thread" : kind})`;
}

/** @param {Frame} frame @param {Count} whole */
function describeFrame(frame, whole) {
    const {row, calls, self, total} = frame;
    const isFunction = row >= 0 && !isBracketed(row);
    const change = changeOfRow(row);
    return [frameName(frame), `${count(total)} ${CYCLES} (${share(total, whole)})`,
        isFunction && profile.nodes.length ? `${count(self)} in itself` : "",
        isFunction && calls !== undefined ? counted(calls, "call") : "",
        change && change.isNotable ? `${change.growthText}, ${change.why}` : "",
        row >= 0 ? flagsOf(row).join(", ") : ""].filter(Boolean);
}

/** The cycles in and under the frames that match, each counted once.
 * @param {Frame[]} frames @param {(box: number) => boolean} matches */
function cyclesUnder(frames, matches) {
    const isInside = new Uint8Array(frames.length);
    return frames.reduce((sum, {parent, self}, box) => {
        isInside[box] = isInside[parent] || Number(matches(box));
        return sum + isInside[box] * Number(self);
    }, 0);
}

/** @returns {View} */
export function flameView() {
    const frames = gatherFrames();
    const whole = frames[0].total;
    if (!whole || !(HAS_TIMED_FUNCTIONS || profile.nodes.length)) {
        return {content: lacking("No function's cycles are known",
            "Build with `-finstrument-functions`, or use `cycspan run`.")};
    }
    const holder = el("div");
    const status = el("p", {class: "status"});
    const top = functionTable(row => inspectIn(holder, row), 10);
    const chart = new Chart({
        ...layOutFrames(frames),
        label: "Flame graph",
        name: box => frameName(frames[box]),
        describe: box => describeFrame(frames[box], whole),
        colour(box) {
            const {row, context} = frames[box];
            const change = changeOfRow(row);
            return change ? colourOfChange(change) : row >= 0 ? colourOfRow(row) : context
                ? context.kind : "neutral";
        },
        onSelect(box) {
            const frame = frames[Math.max(box, 0)];
            fill(status, describeFrame(frame, whole).join(" · "));
            fill(holder, frame.row >= 0 && inspector(frame.row, row => inspectIn(holder, row)));
        },
    });
    chart.select(NO_BOX);
    return {
        content: [card(null, el("div", {class: "toolbar"},
                el("h2", {}, `Where the ${CYCLES} go`), chart.controls),
            !profile.nodes.length && hint("This source has no call tree, so each function stands " +
                "alone, as wide as its self cycles. `cycspan run` records the tree."),
            changeOfRow(0) && hint("Red functions grew in their own cycles and blue ones shrank, " +
                "the stronger shades by 10% or more."),
            chart.element, status, chartHelp()), holder, card("Hottest functions", top.element)],
        search(matches) {
            const found = profile.functions.map((_, row) => !matches || matches(nameOf(row)));
            const isMatch = (/** @type {number} */ box) =>
                found[frames[box].row] === true && frames[box].total !== 0;
            chart.highlight(matches && isMatch);
            const words = describeFound(top.filter(row => found[row]));
            return matches && profile.nodes.length
                ? `${words}, ${share(cyclesUnder(frames, isMatch), whole)} with callees` : words;
        },
        chart,
    };
}
