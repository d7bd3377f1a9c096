// SPDX-License-Identifier: MIT
// A network's operators: one inference from left to right, then each operator and each tag.
import {card, el, hint, lacking, span} from "./dom.js";
import {add, count, counted, mean, ratio, share} from "./figures.js";
import {CYCLES, profile, timeOf} from "./report.js";
import {Table, countColumn, flagsColumn, largest, shareColumn, textColumn} from "./table.js";

/** @param {string} name @returns {Column<Operator>} */
function operatorEventColumn(name) {
    const eventOf = (/** @type {Operator} */ row) =>
        row.events.find(event => event.name === name && event.samples);
    return countColumn(name, row => {
        const event = eventOf(row);
        return event && mean(event.count || 0, event.samples);
    }, row => {
        const event = eventOf(row);
        if (!event) {
            return "not counted";
        }
        const average = ratio(event.count, event.samples);
        return (event.lower_bound ? "≥ " : "") + (average < 10 && average % 1
            ? average.toPrecision(2) : count(mean(event.count || 0, event.samples)));
    });
}

/** @param {Operator[]} rows @param {Count} whole @param {(tag: string) => string} colour */
function operatorTable(rows, whole, colour) {
    const total = (/** @type {Operator} */ row) => row.runs ? row.total_cycles : undefined;
    const average = (/** @type {Operator} */ row) => mean(row.total_cycles, row.runs);
    const most = largest(rows, total);
    const isByTag = rows[0].position === null;
    return new Table(isByTag ? "Tags" : "Operators", [
        !isByTag && countColumn("#", row => row.position || 0),
        textColumn(isByTag ? "tag" : "operator", row => row.tag),
        shareColumn(total, whole, most, row => colour(row.tag)),
        countColumn("runs", row => row.runs),
        rows.some(row => row.unended) && countColumn("unended", row => row.unended),
        countColumn("total", total),
        countColumn("mean", average),
        profile.time === "one_rate" &&
            countColumn("mean time", average, row => timeOf(average(row))),
        countColumn("min", row => row.min_cycles),
        countColumn("max", row => row.max_cycles),
        ...rows[0].events.map(event => operatorEventColumn(event.name)),
        flagsColumn(rows, row => row.flags),
    ], rows, {sortBy: isByTag ? "share" : undefined});
}

/** @param {Operator[]} rows @param {Count} whole @param {(tag: string) => string} colour */
function operatorStrip(rows, whole, colour) {
    let at = 0;
    return el("div", {class: "strip", "aria-hidden": "true"},
        rows.map(({tag, total_cycles: cycles}) => {
        const element = span(colour(tag), at, at += ratio(cycles, whole));
        element.title = `${tag}: ${share(cycles, whole)}`;
        element.append(ratio(cycles, whole) > 0.04 ? tag : "");
        return element;
    }));
}

/** @returns {View} */
export function operatorsView() {
    const {operators = [], operator_tags: tags = []} = profile;
    /** @type {Table<Operator>[]} */
    const tables = [];
    const sum = (/** @type {Operator[]} */ rows) =>
        rows.reduce((cycles, row) => add(cycles, row.total_cycles), /** @type {Count} */ (0));
    const content = [...new Set([...operators, ...tags].map(row => row.profiler))].map(name => {
        const [own, ownTags] = [operators,
            tags].map(rows => rows.filter(row => row.profiler === name));
        const whole = Math.max(Number(sum(own)), Number(sum(ownTags)));
        const order = new Map([...new Set([...own, ...ownTags].map(row => row.tag))].map((tag, i) =>
            [tag, i]));
        const colour = (/** @type {string} */ tag) => `series-${(order.get(tag) || 0) % 6}`;
        return [own, ownTags].filter(rows => rows.length).map(rows => {
            tables.push(operatorTable(rows, whole, colour));
            return card(`Operators of ${name}${rows === own ? "" : " by tag"}`,
                rows === own && [hint(`In the order of the network, in ${CYCLES}.` +
                    (own[0].events.length ? " Hardware events are the average of a run." : "")),
                operatorStrip(rows, whole, colour)], tables[tables.length - 1].element);
        });
    });
    return !tables.length ? {content: lacking("This profile has no operator events", "They come " +
        "from the core in the firmware: see `cycspan/operators.h`, or the adapter for TFLM.")} : {
        content,
        search: matches => counted(
            tables.flatMap(table => table.filter(row => !matches || matches(row.tag))).length,
                "row"),
    };
}
