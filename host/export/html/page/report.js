// SPDX-License-Identifier: MIT
// The data that the command put in the page, and what every view needs to know of it.
import {byId, el} from "./dom.js";
import {UNKNOWN, duration} from "./figures.js";

/** @type {Profile} */
export const profile = JSON.parse(byId("profile").textContent || "");
/** @type {Extras} */
export const extras = JSON.parse(byId("extras").textContent || "");

/** "modelled cycles", and so on. */
export const CYCLES = `${profile.source} cycles`;

export const HAS_TIMED_FUNCTIONS =
    profile.functions.some((each, row) => !each.untimed && !isBracketed(row));

/** A row's name, told apart from its namesakes.
 * @param {number} row */
export function nameOf(row) {
    return extras.labels[row] || profile.functions[row].name;
}

/** The arcs, with the name at each end told apart from its namesakes. A caller may have no row. */
export function labelledArcs() {
    const {arcs = [], functions} = profile;
    /** @type {Map<string, Set<Count>>} */
    const addresses = new Map();
    const note = (/** @type {string} */ name, /** @type {Count} */ address) =>
        addresses.set(name, (addresses.get(name) || new Set()).add(address));
    functions.forEach(({name, address}) => note(name, address));
    for (const arc of arcs) {
        note(arc.caller, arc.caller_address);
        note(arc.callee, arc.callee_address);
    }
    const label = (/** @type {string} */ name, /** @type {Count} */ address) =>
        (addresses.get(name) || new Set()).size > 1
            ? `${name} @0x${BigInt(address).toString(16)}` : name;
    return arcs.map(arc => ({...arc, from: label(arc.caller, arc.caller_address),
        to: label(arc.callee, arc.callee_address)}));
}

/** @param {number} row */
export function isBracketed(row) {
    return profile.functions[row].name.startsWith("[");
}

/** @param {number} row */
export function flagsOf(row) {
    const {flags, events = []} = profile.functions[row];
    const isBound = events.some(event => event && event.lower_bound);
    return isBound ? [...new Set([...flags, "lower_bound"])] : flags;
}

/** @param {string} path */
export function baseName(path) {
    return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

/** @param {string[]} flags */
export function flagChips(flags) {
    return flags.map(flag => el("span", {class: "chip", title: extras.flags[flag]}, flag));
}

/** From the cycles or from `ns`, whichever the profile's clock calls for.
 * @param {Count | undefined} cycles @param {Count} [ns] */
export function timeOf(cycles, ns) {
    if (cycles !== undefined && profile.time === "one_rate" && Number(profile.clock_hz)) {
        return duration(1e9 * Number(cycles) / Number(profile.clock_hz));
    }
    return cycles !== undefined && profile.time === "per_row" && ns !== undefined
        ? duration(ns) : UNKNOWN;
}

/** One of the style sheet's eight colours, the same for the same text.
 * @param {string} text */
export function colourOf(text) {
    let hash = 0;
    for (let i = 0; i < text.length; i++) {
        hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    }
    return `warm-${(hash >>> 12) % 8}`;
}

/** @param {number} row */
export function colourOfRow(row) {
    return isBracketed(row) ? "neutral" : colourOf(profile.functions[row].name);
}

/** Asks the page to show a function's source.
 * @param {number} row */
export function openSource(row) {
    document.dispatchEvent(new CustomEvent("open-source", {detail: row}));
}

/** Tells the page that the view now shows something else, for the search to narrow. */
export function searchAgain() {
    document.dispatchEvent(new Event("search-again"));
}
