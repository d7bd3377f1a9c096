// SPDX-License-Identifier: MIT
// A sortable table. It grows a page at a time, so a long one costs no more than a short one.
import {button, el, fill, meter} from "./dom.js";
import {compare, count, ratio, share} from "./figures.js";
import {flagChips} from "./report.js";

/** @template Row @param {string} title @param {(row: Row) => Count | undefined} value
 * @param {(row: Row) => Child} [cell] @returns {Column<Row>} */
export function countColumn(title, value, cell = row => count(value(row))) {
    return {title, value, cell};
}

/** @template Row @param {string} title @param {(row: Row) => string} text
 * @param {(row: Row) => Child} [cell] @returns {Column<Row>} */
export function textColumn(title, text, cell = text) {
    return {title, text, cell};
}

/** A share of the whole, with a bar that is full at `most`.
 * @template Row @param {(row: Row) => Count | undefined} value
 * @param {Count | undefined} whole @param {Count | undefined} most
 * @param {(row: Row) => string} colour @returns {Column<Row>} */
export function shareColumn(value, whole, most = whole, colour = () => "") {
    return {title: "share", value, isGauge: true,
        cell: row => meter(ratio(value(row), most), share(value(row), whole), colour(row))};
}

/** @template Row @param {Row[]} rows @param {(row: Row) => string[]} flags
 * @returns {Column<Row> | false} */
export function flagsColumn(rows, flags) {
    return rows.some(row => flags(row).length) &&
        textColumn("flags", row => flags(row).join(), row => flagChips(flags(row)));
}

/** @template Row @param {Row[]} rows @param {(row: Row) => Count | undefined} value */
export function largest(rows, value) {
    return rows.reduce((most, row) => Math.max(most, Number(value(row) || 0)), 0);
}

/** Rows whose value is not known come last either way.
 * @template Row @param {Column<Row>} column @param {number} direction
 * @returns {(a: Row, b: Row) => number} */
function orderBy({text, value = () => 0}, direction) {
    if (text) {
        const collator = new Intl.Collator("en", {numeric: true});
        return (a, b) => direction * collator.compare(text(a), text(b));
    }
    return (a, b) => {
        const [left, right] = [value(a), value(b)];
        return left === undefined || right === undefined
            ? Number(left === undefined) - Number(right === undefined)
            : direction * compare(left, right);
    };
}

/** Up and down move between the buttons of a table's rows.
 * @param {KeyboardEvent} event */
function moveBetweenRows(event) {
    const row = /** @type {Element} */ (event.target).closest("tr");
    const next = row && (event.key === "ArrowDown" ? row.nextElementSibling
        : event.key === "ArrowUp" ? row.previousElementSibling : null);
    const target = next && next.querySelector("button");
    if (target) {
        target.focus();
        event.preventDefault();
    }
}

/** @template Row */
export class Table {
    /** @param {string} label @param {(Column<Row> | false)[]} columns @param {Row[]} rows
     * @param {{sortBy?: string, page?: number}} options */
    constructor(label, columns, rows, {sortBy, page = 100} = {}) {
        this.columns = /** @type {Column<Row>[]} */ (columns.filter(Boolean));
        this.rows = rows.slice();
        this.page = page;
        this.limit = page;
        /** @type {(row: Row) => boolean} */
        this.keeps = () => true;
        this.headings = this.columns.map((column, i) => el("th",
            {scope: "col", class: column.text ? "text" : column.isGauge ? "gauge" : ""},
            button(column.title, () => this.sort(i), "sort")));
        this.body = el("tbody");
        this.body.addEventListener("keydown", moveBetweenRows);
        this.tally = el("span", {class: "hint"});
        this.more = button("Show more", () => {
            this.limit *= 4;
            this.draw();
        });
        this.element = el("div", {},
            el("div", {class: "scroll"}, el("table", {"aria-label": label},
                el("thead", {}, el("tr", {}, this.headings)), this.body)),
            el("div", {class: "more"}, this.tally, this.more));
        const first = this.columns.findIndex(column => column.title === sortBy);
        if (first < 0) {
            this.draw();
        } else {
            this.sort(first);
        }
    }

    /** Numbers sort largest first and text from A; a second time turns that round.
     * @param {number} index */
    sort(index) {
        const before = this.headings[index].getAttribute("aria-sort");
        const ascends = before ? before === "descending" : Boolean(this.columns[index].text);
        this.headings.forEach(heading => heading.removeAttribute("aria-sort"));
        this.headings[index].setAttribute("aria-sort", ascends ? "ascending" : "descending");
        this.rows.sort(orderBy(this.columns[index], ascends ? 1 : -1));
        this.draw();
    }

    /** Returns the rows that are left.
     * @param {(row: Row) => boolean} keeps */
    filter(keeps) {
        this.keeps = keeps;
        this.limit = this.page;
        return this.draw();
    }

    draw() {
        const kept = this.rows.filter(this.keeps);
        fill(this.body, kept.slice(0, this.limit).map(row => el("tr", {}, this.columns.map(
            column => el("td", column.text ? {class: "text"} : {}, column.cell(row))))));
        this.more.hidden = kept.length <= this.limit;
        this.tally.textContent = kept.length === 0 && this.rows.length ? "No row matches."
            : this.more.hidden ? "" : `${count(this.limit)} of ${count(kept.length)} rows`;
        return kept;
    }
}
