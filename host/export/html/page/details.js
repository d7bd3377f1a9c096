// SPDX-License-Identifier: MIT
// All that qualifies the numbers, and the parts of a profile that need no chart.
import {button, byId, card, el, facts, hint} from "./dom.js";
import {count, counted} from "./figures.js";
import {CYCLES, extras, flagChips, flagsOf, labelledArcs, profile} from "./report.js";
import {Table, countColumn, flagsColumn, shareColumn, textColumn} from "./table.js";

/** @param {string} title @param {Child[]} items */
function listCard(title, items) {
    return items.length > 0 && card(title, el("ul", {}, items.map(item => el("li", {}, item))));
}

/** Each flag that any row has, with its meaning. */
export function flagLines() {
    const {functions, arcs, counters, snapshots, operators, operator_tags: tags} = profile;
    const lists = [arcs, counters, snapshots, operators, tags]
        .flatMap(rows =>
            (rows || []).map(row => row.flags)).concat(functions.map((_, row) => flagsOf(row)));
    return Object.entries(extras.flags).flatMap(([flag, meaning]) => {
        const rows = lists.filter(flags => flags.includes(flag)).length;
        return rows ? [{flag, rows, meaning}] : [];
    });
}

export function lossLines() {
    return Object.entries(profile.losses).map(([cause, n]) =>
        [el("strong", {}, `${cause} (${count(n)}): `), extras.losses[cause]]);
}

export function endLines() {
    return [el("p", {}, el("strong", {}, `${extras.end}: `),
        profile.end_reason || "no reason was recorded"),
        profile.backtrace.length > 0 && el("pre", {},
            profile.backtrace.map((line, i) => `${i ? "from" : "in  "} ${line}\n`))];
}

export function contextsCard() {
    const {contexts, total} = profile;
    return contexts.length > 0 && !profile.untimed &&
        card("Tasks and interrupts", new Table("Contexts", [
        textColumn("context", context => context.name),
        textColumn("kind", context => context.kind),
        shareColumn(context => context.cycles, total.cycles),
        countColumn(CYCLES, context => context.cycles),
        contexts.some(context => context.has_peak_stack) && countColumn("peak stack bytes",
            context => context.has_peak_stack ? context.peak_stack_bytes || 0 : undefined),
        contexts.some(context => context.worst_latency_cycles) &&
            countColumn("worst latency", context => context.worst_latency_cycles),
    ], contexts, {sortBy: "share"}).element);
}

/** @param {Snapshot[]} snapshots */
function snapshotsCard(snapshots) {
    const events = snapshots.flatMap(({name, events: own}) =>
        own.map(event => ({of: name, ...event})));
    const ended = (/** @type {Snapshot} */ row, /** @type {Count} */ n) =>
        row.spans ? n : undefined;
    return card("Hardware snapshots", new Table("Snapshots", [
        textColumn("snapshot", row => row.name),
        countColumn("spans", row => row.spans),
        countColumn(CYCLES, row => row.cycles),
        countColumn("min", row => ended(row, row.min_cycles)),
        countColumn("max", row => ended(row, row.max_cycles)),
        flagsColumn(snapshots, row => row.flags),
    ], snapshots).element, events.length > 0 && new Table("Events of snapshots", [
        textColumn("snapshot", event => event.of),
        textColumn("event", event => event.name),
        countColumn("count", event => event.count,
            event => event.available ? count(event.count) : "unavailable"),
        flagsColumn(events, event => event.flags),
    ], events).element);
}

function arcsCard() {
    const arcs = labelledArcs();
    return card("Calls by caller", new Table("Arcs", [
        textColumn("caller", arc => arc.from),
        textColumn("callee", arc => arc.to),
        countColumn("calls", arc => arc.calls),
        flagsColumn(arcs, arc => arc.flags),
    ], arcs, {sortBy: "calls", page: 25}).element);
}

function haltCards() {
    const {stacks = [], last_events: events} = profile;
    return [stacks.map(({context, was_running: wasRunning, calls}) => card(
        `Stack of ${context}${wasRunning ? ", which was running" : ""}`,
            el("pre", {}, calls.join("\n")))),
    events && card("Last events", new Table("Last events", [
        countColumn("cycles before the last", event => event.cycles_before),
        textColumn("context", event => event.context),
        textColumn("event", event => event.kind),
        textColumn("name", event => event.name),
    ], events).element)];
}

function saveProfile() {
    const file = new Blob([byId("profile").textContent || ""], {type: "application/json"});
    el("a", {href: URL.createObjectURL(file), download: "profile.json"}).click();
}

/** @returns {View} */
export function detailsView() {
    const {snapshots, arcs, statistics} = profile;
    const files = extras.sources.map(source => source.read_from);
    return {content: [
        (profile.end !== "whole" || profile.end_reason) && card("How it ended", endLines()),
        listCard("Losses", lossLines()),
        listCard("Flags", flagLines().map(({flag, rows, meaning}) =>
            [flagChips([flag]), ` on ${counted(rows, "row")}: ${meaning}`])),
        haltCards(),
        contextsCard(),
        snapshots && snapshotsCard(snapshots),
        arcs && arcsCard(),
        listCard("Source files quoted in this report", files),
        card("About this report",
            facts([["build ID", profile.build], ["written by", `cycspan ${extras.version}`],
                ...Object.entries(statistics).map(([name, n]) =>
                    /** @type {[string, Child]} */ ([name.replace(/_/g, " "), count(n)]))]),
            hint("It holds the whole profile, which `cycspan report` and `cycspan diff` can read" +
                (files.length ? "." : ", and no source text.")),
            button("Save the profile as JSON", saveProfile)),
    ]};
}
