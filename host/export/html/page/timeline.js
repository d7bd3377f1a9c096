// SPDX-License-Identifier: MIT
// Time from left to right, with a lane for each task and interrupt.
import {Chart, NO_BOX} from "./chart.js";
import {chartHelp} from "./chart_input.js";
import {byId, card, choice, el, fill, hint, lacking} from "./dom.js";
import {UNKNOWN, count, counted, signed} from "./figures.js";
import {CYCLES, colourOfRow, extras, nameOf, profile, timeOf} from "./report.js";
import {Table, countColumn, textColumn} from "./table.js";

/** @typedef {{title: string, cycles: Count, turns: Turn[], slices: Slice[],
 *     rules: {time: number, label: string}[], caveat?: string, wholeUntil?: number}} Stretch */
/** @typedef {{context: number, depth: number, start: Count, end: Count, slice?: Slice}} Bar */

/** @param {{function: number | null, label?: string}} subject */
function subjectName({function: row, label = ""}) {
    return row === null ? label : nameOf(row);
}

/** A lane's first row shows when its context ran. Calls follow, by depth, and then marks.
 * @param {Stretch} stretch */
function layOutLanes({turns, slices, wholeUntil}) {
    /** @type {Bar[]} */
    const bars = turns.map(turn => ({...turn, depth: 0}));
    const depths = profile.contexts.map(() => -1);
    const ran = new Set(turns.map(turn => turn.context));
    for (const slice of slices.filter(each => !ran.size || wholeUntil || ran.has(each.context))) {
        bars.push({...slice, depth: slice.is_mark ? Infinity : slice.depth + 1, slice});
    }
    bars.sort((a, b) => a.context - b.context || a.depth - b.depth ||
        Number(a.start) - Number(b.start));
    /** @type {number[][]} */
    const rows = [];
    /** @type {Map<number, string>} */
    const lanes = new Map();
    /** @type {Map<number, number>} */
    const activity = new Map();
    let turnsRow = -1;
    const row = bars.map(({context, depth}, box) => {
        if (depths[context] < 0) {
            turnsRow = -1;
            lanes.set(rows.length ? rows.push([]) : rows.length,
                profile.contexts[context].name);
        }
        if (depths[context] !== depth) {
            rows.push([]);
        }
        depths[context] = depth;
        turnsRow = depth ? turnsRow : rows.length - 1;
        if (depth && turnsRow >= 0) {
            activity.set(rows.length - 1, turnsRow);
        }
        rows[rows.length - 1].push(box);
        return rows.length - 1;
    });
    const start = bars.map(bar => Number(bar.start));
    /* A box of no length could be neither seen nor chosen. */
    const end = bars.map((bar, box) => Math.max(Number(bar.end), start[box] + 0.01));
    return {bars, layout: {rows: [...rows, []], row, lanes, activity, start, end}};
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
        `${count(cycles)} ${CYCLES}${time}`, `from cycle ${count(start)}`,
        ...slice ? [`${count(slice.self_cycles)} in itself`] : []];
}

/** @param {Stretch} stretch @param {number} length of the axis @param {HTMLElement} status */
function stretchChart(stretch, length, status) {
    const {bars, layout} = layOutLanes(stretch);
    const chart = new Chart({
        ...layout,
        length: Math.max(length, 1),
        label: `Timeline: ${stretch.title}`,
        hasAxis: true,
        rules: stretch.rules,
        activityKnownUntil: stretch.wholeUntil,
        name(box) {
            const {slice, context} = bars[box];
            const sleeps = profile.contexts[context].kind === "sleep";
            return slice ? subjectName(slice) : sleeps ? "asleep" : "running";
        },
        describe: box => describeBar(bars[box]),
        colour(box) {
            const {slice, context} = bars[box];
            return !slice ? profile.contexts[context].kind : slice.is_mark ? "text"
                : slice.function === null ? "span" : colourOfRow(slice.function);
        },
        onSelect(box) {
            fill(status, box === NO_BOX ?
                `${count(stretch.cycles)} ${CYCLES}. ${
                    profile.contexts.length > 1 ? "A call is pale while another context runs."
                        : ""}`
                : describeBar(bars[box]).join(" · "));
        },
    });
    chart.select(NO_BOX);
    return chart;
}

/** @param {Run} run @returns {Stretch} */
function runStretch(run) {
    const [turns, slices] = [run.turns, run.slices].map(rows => rows.map(
        ([context, start, end, row, depth, self]) =>
            ({context, start, end, function: row, depth, self_cycles: self})));
    const isWhole = run.cycles === profile.total.cycles;
    return {
        title: isWhole ? "Whole run" : `The run's first ${count(run.cycles)} cycles`,
        cycles: run.cycles, turns, slices,
        rules: run.left_out ? [{time: Number(run.whole_until), label: "only long ones"}] : [],
        caveat: run.left_out ? `After cycle ${count(run.whole_until)}, calls and turns of up to ` +
            `${counted(run.longest_left_out, "cycle")} are left out (${count(run.left_out)} in ` +
            "all). To see all of a part of the run, use `--from` and `--until`." : undefined,
        wholeUntil: run.left_out ? Number(run.whole_until) : undefined,
    };
}

/** @returns {Stretch[]} */
function gatherStretches() {
    const {iterations, budget_cycles: budget} = profile.loop || {iterations: [], budget_cycles: 0};
    /** @type {Stretch[]} */
    const stretches = iterations.map(({number, cycles, late_cycles: late, slices, turns = []}, i) =>
        ({
        title: `${i ? "Typical" : "Worst"} iteration (no. ${count(number)})`, cycles, turns, slices,
        rules: [{time: Number(budget), label: "budget"}, {time: Number(late), label: "late start"}]
            .filter(rule => rule.time),
    }));
    return byId("run") ? [...stretches, runStretch(JSON.parse(byId("run").textContent || ""))]
        : stretches;
}

/** @param {Loop} loop */
function causesCard({causes}) {
    const extra = (/** @type {Cause} */ cause) =>
        BigInt(cause.cycles) - BigInt(cause.typical_cycles);
    return causes.length > 0 && card("Where the extra time went", new Table("Causes", [
        textColumn("function", cause => subjectName(cause), cause => el("span", {class: "name"},
            subjectName(cause),
                cause.before_start && el("span", {class: "chip"}, "before the start"))),
        textColumn("context", cause => profile.contexts[cause.context].name),
        countColumn("extra", extra, cause => signed(extra(cause))),
        countColumn("worst", cause => cause.cycles),
        countColumn("typical", cause => cause.typical_cycles),
        countColumn("calls", cause => cause.calls),
        countColumn("typical calls", cause => cause.typical_calls),
    ], causes, {sortBy: "extra", page: 10}).element);
}

const TIMELINE_CURE = "Name a loop's body with `cycspan run --iteration FUNCTION`, or on a board " +
    "bracket it with `cysp_iteration_begin` and `cysp_iteration_end`, to see each call of its " +
    "worst iteration.";

/** @returns {View} */
export function timelineView() {
    const stretches = gatherStretches();
    if (!stretches.length) {
        return {content: lacking("This profile has no timeline", "`cycspan run -o FILE.html` " +
            `draws the whole run, which a saved profile does not hold. ${TIMELINE_CURE}`)};
    }
    const [holder, controls, status] = [el("div"), el("div"), el("p", {class: "status"})];
    /** @type {Matcher | null} */
    let matcher = null;
    /** @type {View} */
    const view = {
        content: [
            extras.loop && card("The worst iteration",
                extras.loop.trim().split("\n").map(line => el("p", {}, line))),
            card(null, el("div", {class: "toolbar"},
                stretches.length > 1 ? choice(stretches.map(stretch => stretch.title), showStretch)
                    : el("h2", {}, stretches[0].title), controls),
            holder, status, chartHelp(), !extras.loop && hint(TIMELINE_CURE)),
            profile.loop && causesCard(profile.loop)],
        search(matches) {
            const chart = /** @type {Chart} */ (view.chart);
            const found = chart.model.rows.flat().filter(box =>
                matches && matches(chart.model.describe(box)[0]));
            const isFound = new Set(found);
            matcher = matches;
            chart.highlight(matches && (box => isFound.has(box)));
            return `${count(found.length)} found`;
        },
    };
    /** Both iterations have one scale, so that they compare by eye.
     * @param {number} index */
    function showStretch(index) {
        const stretch = stretches[index];
        const length = Math.max(...stretches.map(each => Number(each.cycles)));
        view.chart = stretchChart(stretch, length, status);
        fill(holder, view.chart.element, stretch.caveat && hint(stretch.caveat));
        fill(controls, view.chart.controls);
        if (matcher && view.search) {
            view.search(matcher);
        }
    }
    showStretch(0);
    return view;
}
