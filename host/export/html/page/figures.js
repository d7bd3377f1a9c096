// SPDX-License-Identifier: MIT
// Numbers as the terminal's table writes them. A count too large for a double arrives as digits.

export const UNKNOWN = "–";

/** 1,234,567
 * @param {Count | undefined} value */
export function count(value) {
    return value === undefined ? UNKNOWN : String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** +1,234
 * @param {bigint} value */
export function signed(value) {
    return value < 0 ? `−${count(-value)}` : `${value > 0 ? "+" : ""}${count(value)}`;
}

/** @param {Count} value @param {string} noun */
export function counted(value, noun) {
    return `${count(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
}

/** @param {Count | undefined} part @param {Count | undefined} whole */
export function ratio(part, whole) {
    return Number(whole) > 0 ? Number(part || 0) / Number(whole) : 0;
}

/** 12.3%
 * @param {Count | undefined} part @param {Count | undefined} whole */
export function share(part, whole) {
    if (part === undefined || !Number(whole)) {
        return UNKNOWN;
    }
    const percent = 100 * ratio(part, whole);
    return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** @param {number} value @param {number} limit @param {string[]} units */
function scaled(value, limit, units) {
    let unit = 0;
    for (; unit + 1 < units.length && value >= limit; unit++) {
        value /= 1000;
    }
    return {value, unit: units[unit]};
}

/** 1.23 ms
 * @param {Count} ns */
export function duration(ns) {
    const {value, unit} = scaled(Number(ns), 999.5, ["ns", "µs", "ms", "s"]);
    const decimals = value > 0 ? Number(value < 9.995) + Number(value < 99.95) : 0;
    return `${value.toFixed(decimals)} ${unit}`;
}

/** 168 MHz
 * @param {Count} hz */
export function rate(hz) {
    const {value, unit} = scaled(Number(hz), 1000, ["Hz", "kHz", "MHz", "GHz"]);
    return `${Number(value.toPrecision(10))} ${unit}`;
}

/** @param {Count} address */
export function hex(address) {
    return `0x${BigInt(address).toString(16).padStart(8, "0")}`;
}

/** An exact sum.
 * @param {Count} a @param {Count} b @returns {Count} */
export function add(a, b) {
    const sum = Number(a) + Number(b);
    return Number.isSafeInteger(sum) ? sum : BigInt(a) + BigInt(b);
}

/** Rounded to the nearest.
 * @param {Count} total @param {Count} runs */
export function mean(total, runs) {
    return Number(runs) ? (2n * BigInt(total) + BigInt(runs)) / (2n * BigInt(runs)) : undefined;
}

/** An exact order.
 * @param {Count} a @param {Count} b */
export function compare(a, b) {
    return Number(a) - Number(b) || (a === b ? 0 : Number(BigInt(a) - BigInt(b)));
}

/** A round step that cuts the length into at most so many parts.
 * @param {number} length @param {number} parts */
export function roundStep(length, parts) {
    const power = 10 ** Math.floor(Math.log10(length / parts));
    return power * ([1, 2, 5].find(step => step * power >= length / parts) || 10);
}
