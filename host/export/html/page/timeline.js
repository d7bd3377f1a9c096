// SPDX-License-Identifier: MIT
// The timeline: a loop's worst and typical iterations, or else the whole run.
import {chartHelp} from "./chart_input.js";
import {contextsCard} from "./details.js";
import {byId, card, choice, el, fill, hint, lacking} from "./dom.js";
import {count, counted, signed} from "./figures.js";
import {lanesChart, subjectName} from "./lanes.js";
import {extras, profile, searchAgain} from "./report.js";
import {Table, countColumn, textColumn} from "./table.js";

/** @param {Run} run @returns {Stretch[]} */
function runStretches({cycles, turns: turnRows, slices: sliceRows, ...cut}) {
    const [turns, slices] = [turnRows, sliceRows].map(rows => rows.map(
        ([context, start, end, row, depth, self]) =>
            ({context, start, end, function: row, depth, self_cycles: self})));
    const caveat = [
        cycles !== profile.total.cycles && `The timeline ends at cycle ${count(cycles)}.`,
        cut.left_out && `${count(cut.left_out)} calls and turns of up to ` +
            `${counted(cut.longest_left_out, "cycle")} are left out, all after cycle ` +
            `${count(cut.whole_until)}.`,
    ].filter(Boolean).join(" ");
    const shared = {
        cycles, turns,
        rules: cut.left_out ? [{time: Number(cut.whole_until), label: "only the longest"}] : [],
        caveat: caveat && `${caveat} To see all of one part, use \`--from\` and \`--until\`.`,
    };
    const calls = {...shared, title: "Calls", slices};
    return profile.contexts.length > 1
        ? [{...shared, title: "Tasks and interrupts", slices: []}, calls] : [calls];
}

/** @param {Loop} loop @returns {Stretch[]} */
function loopStretches({iterations, budget_cycles: budget}) {
    return iterations.map(({number, cycles, late_cycles: late, slices, turns = []}, i) => ({
        title: `${i ? "Typical" : "Worst"} iteration (no. ${count(number)})`, cycles, turns, slices,
        rules: [{time: Number(budget), label: "budget"}, {time: Number(late), label: "late start"}]
            .filter(rule => rule.time),
    }));
}

/** @param {Loop} loop */
function causesCard({causes}) {
    const extra = (/** @type {Cause} */ cause) =>
        BigInt(cause.cycles) - BigInt(cause.typical_cycles);
    const changed = causes.filter(extra);
    return changed.length > 0 && card("Where the extra time went", new Table("Causes", [
        textColumn("function", cause => subjectName(cause), cause => el("span", {class: "name"},
            subjectName(cause),
            cause.before_start && el("span", {class: "chip"}, "before the start"))),
        textColumn("context", cause => profile.contexts[cause.context].name),
        countColumn("extra", extra, cause => signed(extra(cause))),
        countColumn("worst", cause => cause.cycles),
        countColumn("typical", cause => cause.typical_cycles),
        countColumn("calls", cause => cause.calls),
        countColumn("typical calls", cause => cause.typical_calls),
    ], changed, {sortBy: "extra", page: 10}).element);
}

const TIMELINE_CURE = "Name a loop's body with `cycspan run --iteration FUNCTION`, or on a board " +
    "bracket it with `cysp_iteration_begin` and `cysp_iteration_end`, to see each call of its " +
    "worst iteration.";

/** @returns {View} */
export function timelineView() {
    const stretches = profile.loop ? loopStretches(profile.loop)
        : byId("run") ? runStretches(JSON.parse(byId("run").textContent || "")) : [];
    if (!stretches.length) {
        return {content: lacking("This profile has no timeline", "`cycspan run -o FILE.html` " +
            `draws the whole run, which a saved profile does not hold. ${TIMELINE_CURE}`)};
    }
    const [holder, controls, status] = [el("div"), el("div"), el("p", {class: "status"})];
    /* All have one scale, so that they compare by eye. */
    const length = Math.max(...stretches.map(each => Number(each.cycles)));
    let shown = lanesChart(stretches[0], length, status);
    const place = (/** @type {Stretch} */ {caveat}) => {
        fill(holder, shown.chart.element, caveat && hint(caveat));
        fill(controls, shown.chart.controls);
    };
    const chooser = choice(stretches.map(stretch => stretch.title), index => {
        const {from, to} = shown.chart;
        shown = lanesChart(stretches[index], length, status);
        place(stretches[index]);
        shown.chart.show(from, to);
        searchAgain();
    });
    place(stretches[0]);
    return {
        content: [
            extras.loop && card("The worst iteration",
                extras.loop.trim().split("\n").map(line => el("p", {}, line))),
            card(null, el("div", {class: "toolbar"},
                stretches.length > 1 ? chooser : el("h2", {}, "The run's calls"), controls),
            holder, status, chartHelp(), !profile.loop && hint(TIMELINE_CURE)),
            profile.loop ? causesCard(profile.loop) : profile.contexts.length > 1 &&
                contextsCard()],
        search(matches) {
            const isFound = shown.names.map(name => Boolean(matches && matches(name)));
            shown.chart.highlight(matches && (box => isFound[box]));
            return `${count(isFound.filter(Boolean).length)} found`;
        },
        get chart() {
            return shown.chart;
        },
    };
}
