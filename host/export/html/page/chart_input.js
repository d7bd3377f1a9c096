// SPDX-License-Identifier: MIT
// What the pointer and the keyboard do to a chart.
import {NO_BOX} from "./chart.js";
import {el, fill, hint} from "./dom.js";

/** @typedef {import("./chart.js").Chart} AnyChart */

export function chartHelp() {
    const help = hint("Click or `Enter` zooms to a box · arrows move · `+` `−` or `Ctrl` and " +
        "the wheel zoom · drag or `Shift` and arrows pan · `n` finds a match · `Esc` resets");
    help.classList.add("keys");
    return help;
}

/** The box beside the selected one in its row.
 * @param {AnyChart} chart @param {number} step */
function boxBeside({model, selected}, step) {
    const row = model.rows[model.row[selected]];
    return row[row.indexOf(selected) + step];
}

/** The box above or below the selected one. In a timeline, that may be in another lane.
 * @param {AnyChart} chart @param {number} step */
function boxAcross(chart, step) {
    const {rows, start, end, lanes} = chart.model;
    const [from, to] = [start[chart.selected], end[chart.selected]];
    for (let i = chart.model.row[chart.selected] + step; rows[i]; i += step) {
        const box = rows[i][chart.firstAfter(rows[i], from)];
        if (!lanes) {
            return start[box] < to ? box : undefined;
        }
        if (rows[i].length) {
            return box === undefined ? rows[i][rows[i].length - 1] : box;
        }
    }
    return undefined;
}

/** Returns whether the key was one of the chart's.
 * @param {AnyChart} chart @param {KeyboardEvent} event */
function pressKey(chart, {key, shiftKey}) {
    const move = (/** @type {typeof boxAcross} */ find, /** @type {number} */ step) => {
        const box = chart.selected === NO_BOX ? chart.model.rows.flat()[0] : find(chart, step);
        if (box !== undefined) {
            chart.select(box);
        }
    };
    const sideways = (/** @type {number} */ step) => {
        const shift = step * (chart.to - chart.from) / 5;
        return shiftKey ? chart.show(chart.from + shift, chart.to + shift) : move(boxBeside, step);
    };
    const act = new Map([
        ["ArrowLeft", () => sideways(-1)],
        ["ArrowRight", () => sideways(1)],
        ["ArrowUp", () => move(boxAcross, -1)],
        ["ArrowDown", () => move(boxAcross, 1)],
        ["Enter", () =>
            chart.selected === NO_BOX ? move(boxAcross, 1) : chart.zoomTo(chart.selected)],
        ["Escape", () => chart.reset()],
        ["+", () => chart.zoomBy(0.5)],
        ["=", () => chart.zoomBy(0.5)],
        ["-", () => chart.zoomBy(2)],
        ["n", () => chart.nextMatch(1)],
        ["N", () => chart.nextMatch(-1)],
    ]).get(key);
    if (act) {
        act();
    }
    return Boolean(act);
}

/** @param {AnyChart} chart @param {number} box @param {MouseEvent} event */
function hover(chart, box, {clientX, clientY}) {
    const {tip} = chart;
    if (box !== chart.hovered) {
        chart.hovered = box;
        tip.hidden = box === NO_BOX;
        fill(tip, !tip.hidden && chart.model.describe(box).map(line => el("div", {}, line)));
        chart.canvas.style.cursor = tip.hidden ? "" : "pointer";
        chart.draw();
    }
    const {clientWidth, clientHeight} = document.documentElement;
    const isLow = clientY + 20 + tip.offsetHeight > clientHeight;
    tip.style.left = `${Math.max(0, Math.min(clientX + 12, clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${isLow ? clientY - 10 - tip.offsetHeight : clientY + 20}px`;
}

/** @param {AnyChart} chart */
function listenToPointer(chart) {
    const {canvas} = chart;
    let grabbed = {x: 0, from: 0, hasMoved: false};
    canvas.addEventListener("pointerdown", event => {
        grabbed = {x: event.clientX, from: chart.from, hasMoved: false};
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", event => {
        const distance = event.clientX - grabbed.x;
        const isHeld = canvas.hasPointerCapture(event.pointerId);
        const isDrag = isHeld && (grabbed.hasMoved || Math.abs(distance) > 4);
        if (isDrag) {
            const from = grabbed.from - distance / chart.scale;
            grabbed.hasMoved = true;
            chart.show(from, from + chart.to - chart.from);
        }
        hover(chart, isDrag ? NO_BOX : chart.boxAt(event.offsetX, event.offsetY), event);
    });
    canvas.addEventListener("pointerleave", event => hover(chart, NO_BOX, event));
    canvas.addEventListener("click", event => {
        const box = grabbed.hasMoved ? NO_BOX : chart.boxAt(event.offsetX, event.offsetY);
        if (box !== NO_BOX) {
            chart.select(box);
            chart.zoomTo(box);
        }
    });
    canvas.addEventListener("wheel", event => {
        if (event.ctrlKey || event.metaKey) {
            event.preventDefault();
            chart.zoomBy(2 ** (event.deltaY / 150), chart.timeAt(event.offsetX));
        }
    }, {passive: false});
}

/** @param {AnyChart} chart */
export function listen(chart) {
    listenToPointer(chart);
    chart.scroller.addEventListener("keydown", event => {
        if (!event.ctrlKey && !event.metaKey && !event.altKey && pressKey(chart, event)) {
            event.preventDefault();
        }
    });
    const draw = () => chart.draw();
    chart.scroller.addEventListener("scroll", draw);
    document.addEventListener("theme", draw);
    new ResizeObserver(draw).observe(chart.scroller);
}
