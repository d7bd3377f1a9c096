// SPDX-License-Identifier: MIT
// One function: its figures, its callers and its callees.
import {button, card, el, facts} from "./dom.js";
import {UNKNOWN, add, count, hex, share} from "./figures.js";
import {
    baseName, flagChips, flagsOf, isBracketed, labelledArcs, nameOf, openSource, profile, timeOf,
} from "./report.js";
import {Table, countColumn, textColumn} from "./table.js";

/** @typedef {{name: string, row?: number, calls: Count, flags: string[]}} Neighbour */

/** @param {number} row @param {(row: number) => void} inspect */
export function functionButton(row, inspect) {
    return button(nameOf(row), () => inspect(row), "name");
}

/** @param {number} row @param {boolean} wantsCallers @returns {Neighbour[]} */
function neighboursOf(row, wantsCallers) {
    const {nodes, functions} = profile;
    /** @type {Map<number, Count>} */
    const calls = new Map();
    for (const node of nodes) {
        const caller = node.parent === null ? -1 : nodes[node.parent].function;
        if (caller >= 0 && (wantsCallers ? node.function : caller) === row) {
            const other = wantsCallers ? caller : node.function;
            calls.set(other, add(calls.get(other) || 0, node.calls));
        }
    }
    if (nodes.length) {
        return [...calls].map(([other, sum]) =>
            ({name: nameOf(other), row: other, calls: sum, flags: []}));
    }
    const {name, address} = functions[row];
    return labelledArcs()
        .filter(arc => wantsCallers ? arc.callee === name && arc.callee_address === address
            : arc.caller === name && arc.caller_address === address)
        .map(arc => ({...arc, name: wantsCallers ? arc.from : arc.to}));
}

/** @param {string} title @param {Neighbour[]} rows @param {(row: number) => void} inspect */
function neighbourTable(title, rows, inspect) {
    return rows.length > 0 && new Table(title, [
        textColumn(title, each => each.name, ({name, row, flags}) =>
            [row === undefined ? name : functionButton(row, inspect), flagChips(flags)]),
        countColumn("calls", each => each.calls),
    ], rows, {sortBy: "calls", page: 8}).element;
}

/** @param {number} row @param {(row: number) => void} inspect shows another in this one's place */
export function inspector(row, inspect) {
    const each = profile.functions[row];
    /** @type {(cycles?: Count, ns?: Count) => Child} */
    const known = (cycles, ns) =>
        cycles !== undefined && [count(cycles), el("small", {},
            [share(cycles, profile.total.cycles), timeOf(cycles, ns || 0)]
                .filter(text => text !== UNKNOWN).join(" · "))];
    const element = card([el("span", {class: "name"}, nameOf(row)), flagChips(flagsOf(row))],
        el("p", {class: "hint"}, !isBracketed(row) && `${hex(each.address)} `, each.file && button(
            `${baseName(each.file)}:${each.line || "?"}`, () => openSource(row), "link")),
        facts([
            ["self", known(each.self_cycles, each.self_ns)],
            ["total", known(each.total_cycles, each.total_ns)],
            ["calls", each.calls !== undefined && !isBracketed(row) && count(each.calls)],
            ["one call", each.has_extremes &&
                `${count(each.min_cycles)} to ${count(each.max_cycles)}`],
            ["samples", each.samples !== undefined && count(each.samples)],
            ["margin", each.samples !== undefined && `± ${count(each.margin_cycles || 0)}`],
            ["instructions", each.self_instructions !== undefined && count(each.self_instructions)],
        ]),
        el("div", {class: "pair"}, neighbourTable("called by", neighboursOf(row, true), inspect),
            neighbourTable("calls to", neighboursOf(row, false), inspect)));
    element.classList.add("inspector");
    element.tabIndex = -1;
    return element;
}

/** Puts a function's card in the holder, and the focus on it.
 * @param {HTMLElement} holder @param {number} row */
export function inspectIn(holder, row) {
    const element = inspector(row, other => inspectIn(holder, other));
    holder.replaceChildren(element);
    element.focus();
}
