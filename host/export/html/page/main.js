// SPDX-License-Identifier: MIT
// The heading, the tabs, the search box and the theme. A view is built when it is first shown.
import {changesView, verdictAlerts} from "./changes.js";
import {countersView} from "./counters.js";
import {detailsView, endLines, flagLines, lossLines} from "./details.js";
import {button, byId, el, fill} from "./dom.js";
import {count, counted, rate} from "./figures.js";
import {flameView} from "./flame.js";
import {functionsView} from "./functions.js";
import {operatorsView} from "./operators.js";
import {CYCLES, HAS_TIMED_FUNCTIONS, extras, isBracketed, profile, timeOf} from "./report.js";
import {sourceView} from "./source.js";
import {timelineView} from "./timeline.js";

const MOST_NOTES_UNFOLDED = 3;
const HAS_FUNCTIONS = profile.functions.some((_, row) => !isBracketed(row));

/** @type {Tab[]} */
const TABS = [
    ...extras.diff ? [{id: "changes", title: "Changes", make: changesView, has: true}] : [],
    {id: "flame", title: "Flame graph", make: flameView, has: HAS_TIMED_FUNCTIONS},
    {id: "functions", title: "Functions", make: functionsView, has: HAS_FUNCTIONS},
    {id: "source", title: "Source", make: sourceView,
        has: profile.files || profile.functions.some(each => each.file)},
    {id: "timeline", title: "Timeline", make: timelineView, has: profile.loop || byId("run")},
    {id: "counters", title: "Counters", make: countersView,
        has: profile.counters || profile.latency},
    {id: "operators", title: "Operators", make: operatorsView,
        has: profile.operators || profile.operator_tags},
    {id: "details", title: "Details", make: detailsView, has: true},
];

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {Map<Tab, View & {element: HTMLElement}>} */
const builtViews = new Map();
/** @type {View} */
let shownView = {content: null};

function writeHeading() {
    const {firmware, cpu, total, time, clock, untimed} = profile;
    const pace = time === "one_rate" ? rate(profile.clock_hz) : "a changing clock rate";
    const figure = (/** @type {string} */ value, /** @type {string} */ unit) =>
        el("span", {}, el("strong", {}, value), ` ${unit}`);
    const notes = profile.notes.map(note => el("p", {class: "hint"}, note));
    document.title = `${firmware || "Profile"} – cycspan`;
    fill(byId("heading"),
        el("h1", {}, firmware || "Profile", cpu && el("small", {}, ` on ${cpu}`)),
        !untimed && el("p", {class: "totals"}, figure(count(total.cycles), CYCLES),
            time !== "unknown" && figure(timeOf(total.cycles, total.ns || 0), `at ${pace}`),
            total.instructions !== undefined && figure(count(total.instructions), "instructions")),
        el("p", {class: "hint"}, untimed ? "Calls only. Cycles are not known."
            : `Cycles are ${extras.source}${clock ? `: ${clock}` : ""}.`),
        notes.length <= MOST_NOTES_UNFOLDED ? notes
            : el("details", {}, el("summary", {}, counted(notes.length, "note")), notes));
}

/** What puts the numbers in doubt stands above every view. */
function writeAlerts() {
    const doubts = flagLines().filter(({flag}) => flag !== "open");
    const losses = lossLines().map(line => el("p", {}, line));
    const flags = doubts.map(({flag, rows, meaning}) =>
        el("p", {}, el("strong", {}, `${flag} (${counted(rows, "row")}): `), meaning));
    fill(byId("alerts"),
        extras.diff && verdictAlerts(extras.diff),
        profile.end !== "whole" &&
            el("div", {class: profile.end === "cut_short" ? "alert" : "alert bad"}, endLines()),
        losses.length + flags.length > 0 && el("div", {class: "alert"},
            losses.length > 0 && el("p", {}, "Some data was lost."), losses, flags));
}

/** Text in any letter case, or a /regular expression/.
 * @param {string} text
 * @returns {Matcher | null} */
function matcherOf(text) {
    const [, expression] = /^\/(.+)\/$/.exec(text) || [];
    const pattern = new RegExp(expression || text.replace(/[^\w\s]/g, "\\$&"), "i");
    return text ? name => pattern.test(name) : null;
}

function search() {
    const text = searchBox.value.trim();
    let matches;
    try {
        matches = matcherOf(text);
    } catch {
        byId("found").textContent = "not a regular expression";
        return;
    }
    const found = shownView.search ? shownView.search(matches) : "";
    byId("found").textContent = text && found;
}

function showTab() {
    /* Whoever recorded a loop came for its worst iteration. */
    const wanted = location.hash.slice(1) || (profile.loop && !extras.diff ? "timeline" : "");
    const tab = TABS.find(each => each.id === wanted) || TABS.find(each => each.has) || TABS[0];
    let view = builtViews.get(tab);
    if (!view) {
        const made = tab.make();
        view = Object.assign(made, {element: el("div", {}, made.content)});
        builtViews.set(tab, view);
    }
    if (view !== shownView) {
        shownView = view;
        fill(byId("panel"), view.element);
        byId("panel").setAttribute("aria-labelledby", `tab-${tab.id}`);
        for (const each of TABS) {
            byId(`tab-${each.id}`).setAttribute("aria-selected", String(each === tab));
            byId(`tab-${each.id}`).tabIndex = each === tab ? 0 : -1;
        }
        searchBox.disabled = !view.search;
        search();
    }
}

/** @param {string} id */
function goTo(id) {
    location.hash = id;
    showTab();
    byId(`tab-${id}`).focus();
}

function writeTabs() {
    fill(byId("tabs"), TABS.map(({id, title, has}, i) => {
        const element = button(title, () => goTo(id), has ? "" : "empty");
        element.id = `tab-${id}`;
        element.title = `Key ${i + 1}`;
        element.setAttribute("role", "tab");
        element.addEventListener("keydown", ({key}) => {
            const next = {ArrowLeft: i + TABS.length - 1, ArrowRight: i + 1, Home: 0,
                End: TABS.length - 1}[key];
            if (next !== undefined) {
                goTo(TABS[next % TABS.length].id);
            }
        });
        return element;
    }));
}

/** @param {boolean} isDark */
function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
    document.dispatchEvent(new Event("theme"));
}

/** @param {KeyboardEvent} event */
function pressPageKey(event) {
    const tab = TABS[Number(event.key) - 1];
    if (event.ctrlKey || event.metaKey || event.altKey) {
        return;
    }
    if (event.target === searchBox) {
        if (event.key === "Enter" && shownView.chart) {
            shownView.chart.scroller.focus();
            shownView.chart.nextMatch();
        }
    } else if (event.key === "/") {
        event.preventDefault();
        searchBox.select();
        searchBox.focus();
    } else if (tab) {
        goTo(tab.id);
    }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click",
    () => setTheme(document.documentElement.dataset.theme !== "dark"));
searchBox.addEventListener("input", search);
document.addEventListener("search-again", search);
document.addEventListener("keydown", pressPageKey);
document.addEventListener("open-source", event => {
    goTo("source");
    if (shownView.reveal) {
        shownView.reveal(/** @type {CustomEvent<number>} */ (event).detail);
    }
});
window.addEventListener("hashchange", showTab);
writeHeading();
writeAlerts();
writeTabs();
showTab();
/* After the first frame has been painted. bench/html_speed.py reads this. */
requestAnimationFrame(() => setTimeout(() => performance.mark("interactive")));
