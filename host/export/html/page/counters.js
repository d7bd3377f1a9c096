// SPDX-License-Identifier: MIT
// Named counters, and their histograms.
import {card, el, facts, hint, lacking, span} from "./dom.js";
import {UNKNOWN, add, count, counted, duration, roundStep} from "./figures.js";
import {flagChips, profile} from "./report.js";
import {Table, countColumn, flagsColumn, largest, shareColumn, textColumn} from "./table.js";

const MOST_HISTOGRAMS_AT_ONCE = 24;

/** @param {Counter} counter @param {Count | undefined} units */
function counterNs({hz}, units) {
    return units === undefined || !hz ? undefined : Math.round(1e9 * Number(units) / Number(hz));
}

/** @type {[string, (counter: Counter) => Count | undefined][]} */
const COUNTER_TIMES = [
    ["total", counter => counterNs(counter, counter.total)],
    ["mean", counter => counter.mean_ns],
    ["deviation", counter => counter.deviation_ns],
    ["min", counter => counterNs(counter, counter.min)],
    ["max", counter => counterNs(counter, counter.max)],
    ["p50", counter => counter.p50_ns],
    ["p99", counter => counter.p99_ns],
    ["p99.9", counter => counter.p999_ns],
    ["budget", counter => counter.budget_us && 1000 * Number(counter.budget_us)],
];

/** @param {Count | undefined} ns */
function knownDuration(ns) {
    return ns === undefined ? UNKNOWN : duration(ns);
}

/** Round times for an axis with a logarithmic scale.
 * @param {number} low @param {number} high */
function timeTicks(low, high) {
    const ticks = [];
    if (high / low < 8) {
        const step = roundStep(high - low, 6);
        for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
            ticks.push(tick * step);
        }
        return ticks;
    }
    for (let power = 1; power <= high; power *= 10) {
        ticks.push(...(high / low < 300 ? [1, 2, 5] : [1]).map(step => step * power));
    }
    return ticks.filter(tick => tick >= low && tick <= high);
}

/** Both scales are logarithmic: the bins are, and a rare slow sample must show.
 * @param {Counter} counter @param {{from: number, to: number, count: Count}[]} bins in ns */
function histogramPlot(counter, bins) {
    const budget = 1000 * Number(counter.budget_us || 0);
    const low = Math.max(Math.min(bins[0].from, budget || Infinity), 0.25) / 1.2;
    const high = Math.max(bins[bins.length - 1].to, budget, low) * 1.2;
    const x = (/** @type {Count} */ ns) =>
        Math.log(Math.max(Number(ns), low) / low) / Math.log(high / low);
    const most = largest(bins, bin => bin.count);
    const y = (/** @type {Count} */ n) => `${100 * Math.log(2 * Number(n)) / Math.log(2 * most)}%`;
    /** @type {(kind: string, ns: Count, text: string) => Child} */
    const placed = (kind, ns, text) => {
        const element = span(kind, x(ns), x(ns));
        element.append(el("span", {}, text));
        return element;
    };
    const levels = [];
    for (let level = 1; level <= most; level *= most > 1e6 ? 1000 : 10) {
        levels.push(el("span", {class: "level"},
            el("span", {}, level < 1e5 ? count(level) : level.toExponential())));
        levels[levels.length - 1].style.bottom = y(level);
    }
    return el("div", {class: "plot", role: "img", "aria-label": `Histogram of ${counter.name}`},
        levels,
        bins.map(bin => {
            const element = span(`bin ${budget && bin.from >= budget ? "over" : ""}`, x(bin.from),
                x(bin.to));
            element.style.height = y(bin.count);
            element.title = `${duration(bin.from)} to ${duration(bin.to)}: ${count(bin.count)}`;
            return element;
        }),
        timeTicks(low, high).map(tick =>
            placed("tick", tick, duration(tick).replace(/\.0+ /, " "))),
        counter.p50_ns !== undefined && placed("rule", counter.p50_ns, "p50"),
        counter.p99_ns !== undefined && placed("rule higher", counter.p99_ns, "p99"),
        budget > 0 && placed("rule budget", budget, "budget"));
}

/** @param {Counter} counter */
function histogramCard(counter) {
    const ns = (/** @type {Count} */ units) => 1e9 * Number(units) / Number(counter.histogram_hz);
    const bins = (counter.histogram || []).map(bin =>
        ({from: ns(bin.from), to: ns(bin.to), count: bin.count})).sort((a, b) => a.from - b.from);
    const binned = bins.reduce((sum, bin) => add(sum, bin.count), /** @type {Count} */ (0));
    return card([el("span", {class: "name"}, counter.name), flagChips(counter.flags)],
        facts([["samples", count(counter.samples)],
            ...COUNTER_TIMES.slice(3).map(([title, value]) => /** @type {[string, Child]} */ (
                [title, value(counter) !== undefined && knownDuration(value(counter))])),
            ["overruns", counter.overruns !== undefined && count(counter.overruns)]]),
        histogramPlot(counter, bins),
        String(binned) !== String(counter.samples) &&
            hint(`The bins hold ${counted(binned, "sample")}: they were read at another moment ` +
                "than the figures above, or some were lost."),
        el("details", {},
            el("summary", {}, "The bins as a table; the chart's scales are logarithmic"),
            new Table("Bins", [
                countColumn("from", bin => Math.round(bin.from), bin => duration(bin.from)),
                countColumn("to", bin => Math.round(bin.to), bin => duration(bin.to)),
                countColumn("samples", bin => bin.count),
                shareColumn(bin => bin.count, binned),
            ], bins).element));
}

/** @param {Record<string, Count>} latency */
function latencyCard(latency) {
    const buckets = Object.entries(latency);
    const events = buckets.reduce((sum, [, n]) => add(sum, n), /** @type {Count} */ (0));
    return card("Latency", new Table("Latency", [
        textColumn("latency", ([name]) => name.replace(/_us$/, " µs").replace(/_/g, " ")),
        countColumn("events", ([, n]) => n),
        shareColumn(([, n]) => n, events, largest(buckets, ([, n]) => n)),
    ], buckets).element);
}

/** @returns {View} */
export function countersView() {
    const {counters = [], latency} = profile;
    if (!counters.length && !latency) {
        return {content: lacking("This profile has no named counters", "They come from the core " +
            "in the firmware: see `cycspan/counters.h`, or PX4's `perf_counter.h`.")};
    }
    const table = new Table("Named counters", [
        textColumn("counter", counter => counter.name),
        textColumn("kind", counter => counter.kind),
        countColumn("events", counter => counter.events),
        ...COUNTER_TIMES.map(([title, value]) => counters.some(each => value(each) !== undefined) &&
            countColumn(title, value, counter => knownDuration(value(counter)))),
        counters.some(counter => counter.budget_us) &&
            countColumn("overruns", counter => counter.overruns),
        flagsColumn(counters, counter => counter.flags),
    ], counters);
    const plots = el("div");
    const plot = (/** @type {Counter[]} */ chosen) => {
        const binned = chosen.filter(counter =>
            (counter.histogram || []).length && Number(counter.histogram_hz));
        plots.replaceChildren(...binned.slice(0, MOST_HISTOGRAMS_AT_ONCE).map(histogramCard),
            binned.length > MOST_HISTOGRAMS_AT_ONCE
                ? hint("Search by name for the other histograms.") : "");
        return counted(chosen.length, "counter");
    };
    plot(counters);
    return {
        content: [counters.length > 0 && card("Named counters", table.element,
            counters.some(counter => counter.p50_ns !== undefined) &&
                hint("Percentiles are within 6.25%."),
            counters.some(counter => counter.samples && !counter.histogram) &&
                hint("A counter has a histogram only if `cysp_counter_set_watch` gave it one.")),
        plots, latency && latencyCard(latency)],
        search: matches => plot(table.filter(counter => !matches || matches(counter.name))),
    };
}
