// SPDX-License-Identifier: MIT
// Old against new. The words and the verdicts are the command's own.
import {card, choice, el, hint, span} from "./dom.js";
import {counted, ratio} from "./figures.js";
import {extras, searchAgain} from "./report.js";
import {Table, countColumn, largest, textColumn} from "./table.js";

/** @param {DiffRow} cells */
function changeOf([name, why, verdict, isNotable, older, newer, growthText, growth, change]) {
    return {name, why, verdict, isNotable, older, newer, growthText, growth, change};
}

/** @typedef {ReturnType<typeof changeOf>} Change */

/** The number in a figure such as ">=1,234" or "-56".
 * @param {string} figure */
function numberIn(figure) {
    return /\d/.test(figure) ? figure.replace(/[^-\d]/g, "") : undefined;
}

/** What became of a function of the new profile, if there is an old one.
 * @param {number} row */
export function changeOfRow(row) {
    const cells = extras.diff && extras.diff.rows[extras.diff.row_of[row]];
    return cells && changeOf(cells);
}

/** @param {Change} change */
export function colourOfChange({growth}) {
    return Math.abs(growth) < 0.001 ? "neutral"
        : `${growth > 0 ? "worse" : "better"}-${Math.abs(growth) < 0.1 ? 0 : 1}`;
}

/** @template {{verdict: string}} Row @returns {Column<Row>} */
function verdictColumn() {
    return textColumn("gate", row => row.verdict,
        row => el("span", {class: `chip ${row.verdict.toLowerCase()}`}, row.verdict));
}

/** @param {Change[]} changes @param {boolean} hasLimit */
function changeTable(changes, hasLimit) {
    const most = Math.max(largest(changes, row => numberIn(row.older)),
        largest(changes, row => numberIn(row.newer)));
    const tone = (/** @type {Change} */ row) => colourOfChange(row).replace(/-\d/, "");
    const bar = (/** @type {string} */ kind, /** @type {string} */ figure) => el("span",
        {class: "track"},
            numberIn(figure) && span(`bar ${kind}`, 0, ratio(numberIn(figure), most)));
    return new Table("Changes", [
        hasLimit && verdictColumn(),
        textColumn("function", row => row.name, row =>
            [el("div", {class: "name"}, row.name), el("div", {class: "faint"}, row.why)]),
        countColumn("old", row => numberIn(row.older), row => row.older),
        countColumn("new", row => numberIn(row.newer), row => row.newer),
        countColumn("change", row => numberIn(row.change), row => row.change),
        countColumn("growth", row => Math.round(row.growth * 1e6),
            row => el("span", {class: tone(row)}, row.growthText)),
        {...countColumn("old above new", row => numberIn(row.newer), row =>
            el("span", {class: "twin"}, bar("older", row.older), bar(tone(row), row.newer))),
        isGauge: true},
    ], changes);
}

/** @param {Diff["checks"]} checks */
function budgetsCard(checks) {
    return checks.length > 0 && card("Budgets", new Table("Budgets", [
        verdictColumn(),
        textColumn("budget", check => `${check.key} of ${check.subject}`),
        textColumn("found", check => check.found),
        textColumn("limit", check => check.limit),
        checks.some(check => check.remark) && textColumn("remark", check => check.remark || ""),
    ], checks).element);
}

/** The verdict, and each reason to doubt it.
 * @param {Diff} diff */
export function verdictAlerts({conclusion, has_failed: hasFailed, doubts}) {
    return [conclusion && el("div", {class: `alert ${hasFailed ? "bad" : "good"}`},
        el("p", {}, el("strong", {}, conclusion))),
    doubts.length > 0 && el("div", {class: "alert"}, doubts.map(doubt => el("p", {},
        el("strong", {}, `${doubt.is_accepted ? "Accepted doubt" : "Doubt"} (${doubt.cause}): `),
        doubt.text)))];
}

/** @returns {View} */
export function changesView() {
    const diff = /** @type {Diff} */ (extras.diff);
    const changes = diff.rows.map(changeOf);
    const table = changeTable(changes, diff.has_limit);
    const notable = changes.filter(row => row.isNotable).length;
    let showsAll = false;
    const scope = choice([`${counted(notable, "function")} changed`, "All"], chosen => {
        showsAll = chosen === 1;
        searchAgain();
    });
    return {
        content: [
            card("Old against new", el("p", {}, diff.headline),
                diff.notes.map(note => el("p", {class: "hint"}, note))),
            budgetsCard(diff.checks),
            changes.length > 0 && card(null, el("div", {class: "toolbar"},
                hint("Self cycles. Growth leaves out cost that only moved. The other views show " +
                    "the new profile."), scope), table.element)],
        search: matches => counted(table.filter(row =>
            (showsAll || row.isNotable) && (!matches || matches(row.name))).length, "function"),
    };
}
