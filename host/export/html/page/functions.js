// SPDX-License-Identifier: MIT
// The table of functions.
import {card, el, hint, lacking} from "./dom.js";
import {UNKNOWN, add, count, counted, share} from "./figures.js";
import {functionButton, inspectIn} from "./inspector.js";
import {
    CYCLES, HAS_TIMED_FUNCTIONS, flagsOf, isBracketed, nameOf, profile, timeOf,
} from "./report.js";
import {Table, countColumn, flagsColumn, largest, shareColumn, textColumn} from "./table.js";

/** @param {ProfileEvent} event @param {number} index @returns {Column<number>} */
function eventColumn({name, available}, index) {
    const eventOf = (/** @type {number} */ row) => (profile.functions[row].events || [])[index];
    return countColumn(name, row => (eventOf(row) || {}).self, row => {
        const event = eventOf(row);
        return !available ? "unavailable"
            : event ? `${event.lower_bound ? "≥ " : ""}${count(event.self)}` : UNKNOWN;
    });
}

/** @param {(row: number) => void} inspect @param {number} page */
export function functionTable(inspect, page) {
    const {functions, total} = profile;
    const rows = functions.map((_, row) => row);
    /** A column, if any row has a value for it.
     * @type {(title: string, value: (each: ProfileFunction, row: number) => Count | undefined,
     *     cell?: (row: number) => Child) => Column<number> | false} */
    const column = (title, value, cell) =>
        functions.some((each, row) => value(each, row) !== undefined) &&
        countColumn(title, row => value(functions[row], row), cell);
    const self = (/** @type {number} */ row) => functions[row].self_cycles;
    return new Table("Functions", [
        textColumn("function", nameOf, row => functionButton(row, inspect)),
        !profile.untimed && shareColumn(self, total.cycles, largest(rows, self)),
        column("margin", each => each.samples ? each.margin_cycles || 0 : undefined,
            row => `± ${share(functions[row].margin_cycles || 0, total.cycles)}`),
        column("samples", each => each.samples),
        profile.source !== "sampled" &&
            column("calls",
                (each, row) => each.calls || !isBracketed(row) ? each.calls : undefined),
        column("self", each => each.self_cycles),
        profile.source !== "sampled" && column("total", each => each.total_cycles),
        profile.time !== "unknown" && column("self time",
            each => profile.time === "per_row" && !each.untimed ? each.self_ns ||
                0 : each.self_cycles,
            row => timeOf(self(row), functions[row].self_ns || 0)),
        column("min", each => each.has_extremes ? each.min_cycles : undefined),
        column("max", each => each.has_extremes ? each.max_cycles : undefined),
        ...profile.events.map(eventColumn),
        flagsColumn(rows, flagsOf),
    ], rows, {sortBy: HAS_TIMED_FUNCTIONS ? "share" : "calls", page});
}

/** What a search found, in words.
 * @param {number[]} rows */
export function describeFound(rows) {
    const cycles = rows.reduce((sum, row) => add(sum, profile.functions[row].self_cycles || 0),
        /** @type {Count} */ (0));
    return counted(rows.length, "function") +
        (!HAS_TIMED_FUNCTIONS ? "" : `, ${share(cycles, profile.total.cycles)} self`);
}

/** @returns {View} */
export function functionsView() {
    if (!profile.functions.length) {
        return {content: lacking("No function was recorded",
            "Build with `-finstrument-functions` or `-pg`, or use `cycspan run`.")};
    }
    const holder = el("div");
    const table = functionTable(row => inspectIn(holder, row), 100);
    return {
        content: [holder, card("Functions", hint(profile.untimed
            ? "This source counts calls only. Cycles are not known."
            : `Self, total, min and max are in ${CYCLES}. Choose a heading to sort, or a name ` +
              "for its callers and callees."),
        !profile.untimed && profile.functions.some(each => each.untimed) &&
            hint("A row with no cycles was only counted, as `-pg` does."), table.element)],
        search: matches => describeFound(table.filter(row => !matches || matches(nameOf(row)))),
    };
}
