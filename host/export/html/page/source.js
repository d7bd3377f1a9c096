// SPDX-License-Identifier: MIT
// Source lines with their cycles. A line has text only if the report was asked to quote it.
import {button, card, el, fill, hint, lacking, span} from "./dom.js";
import {add, compare, count, counted, hex, ratio, share} from "./figures.js";
import {
    CYCLES, HAS_TIMED_FUNCTIONS, baseName, extras, flagChips, flagsOf, nameOf, profile,
} from "./report.js";
import {Table, countColumn, largest, shareColumn, textColumn} from "./table.js";

/** `inlined` is the cycles of the code that calls on the line brought in.
 * @typedef {{number: number, self: Count, inlined: Count, addresses: Address[],
 *     defines: number[], text?: string}} Line */
/** @typedef {{name: string, cycles: Count, lines: Map<number, Line>, quote?: Quote}} SourceFile */

const LINES_AT_ONCE = 600;
const ADDRESS_KEYS = ["address", "function", "location", "cycles", "samples", "executions",
    "overlapped"];

class SourceFiles {
    constructor() {
        /** @type {Map<string, SourceFile>} */
        this.byName = new Map();
        for (const [row, {file, line, self_cycles: cycles = 0}] of profile.functions.entries()) {
            if (file && line) {
                this.line(file, line).defines.push(row);
                this.charge(file, line, profile.addresses ? 0 : cycles);
            }
        }
        this.chargeAddresses();
        for (const quote of extras.sources) {
            for (const [number, text] of quote.lines) {
                this.line(quote.file, number).text = text;
            }
            this.file(quote.file).quote = quote;
        }
    }

    /** @param {string} name */
    file(name) {
        const file = this.byName.get(name) || {name, cycles: 0, lines: new Map()};
        this.byName.set(name, file);
        return /** @type {SourceFile} */ (file);
    }

    /** @param {string} name @param {number} number */
    line(name, number) {
        const {lines} = this.file(name);
        const line = lines.get(number) || {number, self: 0, inlined: 0, addresses: [], defines: []};
        lines.set(number, line);
        return line;
    }

    /** @param {string} name @param {number} number @param {Count} cycles */
    charge(name, number, cycles) {
        const [file, line] = [this.file(name), this.line(name, number)];
        file.cycles = add(file.cycles, cycles);
        line.self = add(line.self, cycles);
    }

    chargeAddresses() {
        const {addresses = [], locations = [], files = []} = profile;
        /** @type {Count[]} */
        const within = locations.map(() => 0);
        for (const address of addresses) {
            const {file, line} = address.location === null ? {file: null, line: 0}
                : locations[address.location];
            if (file !== null && line) {
                this.charge(files[file], line, address.cycles);
                this.line(files[file], line).addresses.push(address);
            }
            if (address.location !== null) {
                within[address.location] = add(within[address.location], address.cycles);
            }
        }
        for (let i = locations.length - 1; i >= 0; i--) {
            const call = locations[i].inlined_at;
            if (call !== null) {
                const {file, line: number} = locations[call];
                within[call] = add(within[call], within[i]);
                if (file !== null && number) {
                    const line = this.line(files[file], number);
                    line.inlined = add(line.inlined, within[i]);
                }
            }
        }
    }
}

/** @param {Address[]} addresses */
function instructionTable(addresses) {
    const stalls = (/** @type {Address} */ address) => Object.entries(address)
        .filter(([key]) => !ADDRESS_KEYS.includes(key))
        .map(([key, cycles]) => `${key.replace(/_/g, " ")} ${count(cycles || 0)}`).join(" · ");
    return new Table("Instructions", [
        countColumn("address", each => each.address, each => hex(each.address)),
        textColumn("function", each => nameOf(each.function)),
        countColumn("cycles", each => each.cycles),
        profile.source === "sampled" ? countColumn("samples", each => each.samples)
            : countColumn("executions", each => each.executions),
        addresses.some(stalls) && textColumn("stall cycles", stalls),
    ], addresses, {page: 40}).element;
}

/** A call that was inlined is as hot as the code that it brought in, as in the terminal.
 * @param {Line} line */
function heatOf({self, inlined}) {
    return add(self, inlined);
}

/** @param {Line} line @param {number} most heat on one line @param {boolean} showsInlined */
function lineRow(line, most, showsInlined) {
    const {number, self, inlined, addresses, defines, text} = line;
    const cycles = heatOf(line);
    const heat = el("td", {class: "heat"}, Boolean(cycles) && [
        span("bar", 0, ratio(cycles, most)), el("span", {}, share(cycles, profile.total.cycles))]);
    const row = el("tr", {"data-line": String(number), tabindex: "-1"}, heat,
        el("td", {}, Boolean(self) &&
            (addresses.length ? button(count(self), toggle, "link") : count(self))),
        showsInlined && el("td", {class: "faint"}, Boolean(inlined) && `+${count(inlined)}`),
        el("td", {class: "number"}, String(number)),
        el("td", {class: "code"}, text !== undefined ? text
            : el("span", {class: "faint"},
                [...new Set([...defines, ...addresses.map(each => each.function)])]
                .map(nameOf).join(", ")),
        defines.map(each => flagChips(flagsOf(each).filter(flag => flag !== "open")))));
    row.style.setProperty("--heat", String(Math.sqrt(ratio(cycles, most))));
    /** @type {HTMLElement | null} */
    let opened = null;
    function toggle() {
        opened = opened || el("tr", {class: "instructions"},
            el("td", {colspan: "5"}, instructionTable(addresses)));
        if (opened.isConnected) {
            opened.remove();
        } else {
            row.after(opened);
        }
    }
    return row;
}

/** @param {SourceFile} file */
function remarksOn({quote}) {
    return [
        !HAS_TIMED_FUNCTIONS && hint("No function's cycles are known, so no line has any."),
        !profile.addresses && HAS_TIMED_FUNCTIONS &&
            hint("This source has no cycles by line, so a " +
            "function's own stand on its first line. `cycspan run` and sampling have them."),
        !quote && hint(extras.sources.length
            ? "This file was not found under the folder of `--embed-source`."
            : "No source text is in this report. To quote it, add `--embed-source DIR`."),
        quote && quote.is_doubtful && el("p", {class: "alert"},
            "This file's functions are not on the lines that the firmware gives. If it has " +
            "changed since the build, the text is not that of the cycles beside it."),
    ];
}

/** Shows the lines around one, or around the hottest.
 * @param {HTMLElement} holder @param {SourceFile} file @param {number} [around] */
function showLines(holder, file, around) {
    const lines = [...file.lines.values()].sort((a, b) => a.number - b.number);
    const most = largest(lines, heatOf);
    const at = lines.findIndex(line =>
        around ? line.number === around : Number(heatOf(line)) === most);
    const first = Math.max(0, Math.min(at - LINES_AT_ONCE / 2, lines.length - LINES_AT_ONCE));
    const shown = lines.slice(first, first + LINES_AT_ONCE);
    const showsInlined = lines.some(line => line.inlined);
    const further = (/** @type {string} */ label, /** @type {Line | undefined} */ line) =>
        line && button(label, () => showLines(holder, file, line.number).focus());
    const rows = shown.map(line => lineRow(line, most, showsInlined));
    rows.forEach((row, i) => row.classList.toggle("after-gap",
        Boolean(file.quote) && i > 0 && shown[i - 1].number + 1 < shown[i].number));
    const listing = el("div",
        {class: "listing", tabindex: "0", role: "region", "aria-label": "Source lines"},
        further("Earlier lines", lines[first - 1]),
        el("table", {}, el("thead", {}, el("tr", {},
            ["share", "cycles", showsInlined && "inlined", "line", " "].map(title =>
                title && el("th", {scope: "col"}, title)))), el("tbody", {}, rows)),
        further("Later lines", lines[first + LINES_AT_ONCE]));
    const legend = profile.addresses && hint("Choose a line's cycles for its instructions." +
        (showsInlined ? " Inlined cycles are those of code that a call on the line brought in. " +
            "They count in its share, and again at their own lines."
            : ""));
    const hottest = lines.filter(heatOf).sort((a, b) => compare(heatOf(b), heatOf(a))).slice(0, 5);
    fill(holder, card(el("span", {class: "name"}, file.quote ? file.quote.read_from : file.name),
        remarksOn(file), hottest.length > 1 && el("p", {class: "hottest"}, "Hottest lines",
            hottest.map(line => button(
                `${line.number} (${share(heatOf(line), profile.total.cycles)})`,
                () => showLines(holder, file, line.number).focus(), "link"))),
        listing, legend));
    const row = rows[at - first];
    requestAnimationFrame(() => listing.scrollTo(0, row.offsetTop - listing.clientHeight / 3));
    return row;
}

/** @returns {View} */
export function sourceView() {
    const {byName} = new SourceFiles();
    const files = [...byName.values()].sort((a, b) => compare(b.cycles, a.cycles));
    if (!files.length) {
        return {content: lacking("This profile has no source lines",
            "Build the firmware with `-g`, and name it with `--elf` when reading a dump.")};
    }
    const holder = el("div");
    const placed = files.reduce((sum, file) => add(sum, file.cycles), /** @type {Count} */ (0));
    const table = new Table("Files", [
        textColumn("file", file => baseName(file.name), file => {
            const element = button(baseName(file.name), () => showLines(holder, file).focus(),
                "name");
            element.title = file.name;
            return element;
        }),
        HAS_TIMED_FUNCTIONS &&
            shareColumn(file => file.cycles, profile.total.cycles, files[0].cycles),
    ], files, {sortBy: "share", page: 20});
    showLines(holder, files.find(file => file.quote) || files[0]);
    return {
        content: el("div", {class: "sources"}, card("Files", table.element, HAS_TIMED_FUNCTIONS &&
            hint(`${share(placed, profile.total.cycles)} of the ${CYCLES} have a source line.`)),
                holder),
        search: matches =>
            counted(table.filter(file => !matches || matches(file.name)).length, "file"),
        reveal(row) {
            const {file = "", line} = profile.functions[row];
            const source = byName.get(file);
            if (source && line) {
                showLines(holder, source, line).focus();
            }
        },
    };
}
