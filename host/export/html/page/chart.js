// SPDX-License-Identifier: MIT
// Rows of boxes on a canvas that zooms and pans: the flame graph, and the timeline. Only what is in
// view is drawn, so neither depth nor number slows it.
import {button, el, printable} from "./dom.js";
import {listen} from "./chart_input.js";
import {count, roundStep} from "./figures.js";

const ROW_HEIGHT = 22;
const AXIS_HEIGHT = 22;
const MOST_ROWS_IN_VIEW = 26;
const FONT_SIZE = 12;
export const NO_BOX = -1;

export class Chart {
    /** @param {ChartModel} model */
    constructor(model) {
        this.model = model;
        this.from = 0;
        this.to = model.length;
        this.width = 0;
        this.selected = NO_BOX;
        this.hovered = NO_BOX;
        /** @type {((box: number) => boolean) | null} */
        this.matches = null;
        this.top = model.hasAxis ? AXIS_HEIGHT : 0;
        this.canvas = el("canvas");
        this.tip = el("div", {class: "tip", hidden: ""});
        this.spoken = el("div", {class: "unseen", "aria-live": "polite"});
        const height = (/** @type {number} */ rows) => `${this.top + rows * ROW_HEIGHT}px`;
        const spacer = el("div", {}, this.canvas);
        spacer.style.height = height(model.rows.length);
        this.canvas.style.height = height(Math.min(model.rows.length, MOST_ROWS_IN_VIEW));
        this.scroller = el("div",
            {class: "chart", tabindex: "0", role: "application", "aria-label": model.label},
                spacer);
        this.scroller.style.height = this.canvas.style.height;
        this.element = el("div", {}, this.scroller, this.tip, this.spoken);
        this.controls = el("div", {class: "choice"},
            button("Zoom in", () => this.zoomBy(0.5)), button("Zoom out", () => this.zoomBy(2)),
            button("Reset", () => this.reset()));
        listen(this);
    }

    /** The width at the left that holds the lanes' names. */
    get gutter() {
        return this.model.lanes ? Math.min(150, this.width / 4) : 0;
    }

    get scale() {
        return (this.width - this.gutter) / (this.to - this.from);
    }

    /** @param {number} time */
    xOf(time) {
        return this.gutter + (time - this.from) * this.scale;
    }

    /** @param {number} x in the canvas */
    timeAt(x) {
        return this.from + (x - this.gutter) / this.scale;
    }

    /** The place in the row of its first box that ends after the time.
     * @param {number[]} row @param {number} time */
    firstAfter(row, time) {
        let [low, high] = [0, row.length];
        while (low < high) {
            const middle = (low + high) >>> 1;
            [low, high] = this.model.end[row[middle]] > time ? [low, middle] : [middle + 1, high];
        }
        return low;
    }

    /** @param {number} x @param {number} y */
    boxAt(x, y) {
        const down = y - this.top + this.scroller.scrollTop;
        const row = this.model.rows[Math.floor(down / ROW_HEIGHT)];
        if (!row || x < this.gutter || y < this.top) {
            return NO_BOX;
        }
        /* A sliver is drawn a pixel wide, so it can be hit from just beside it. */
        for (const slack of [0, 2]) {
            const box = row[this.firstAfter(row, this.timeAt(x - slack))];
            if (this.model.start[box] <= this.timeAt(x + slack)) {
                return box;
            }
        }
        return NO_BOX;
    }

    /** @param {number} from @param {number} to */
    show(from, to) {
        const whole = this.model.length;
        const length = Math.min(Math.max(to - from, 1, whole * 2 ** -44), whole);
        this.from = Math.max(0, Math.min(from, whole - length));
        this.to = this.from + length;
        this.draw();
    }

    /** @param {number} factor @param {number} [fixed] the time that stays in its place */
    zoomBy(factor, fixed) {
        const {start, end} = this.model;
        const [from, to] = this.selected === NO_BOX ? [this.from, this.to]
            : [Math.max(start[this.selected], this.from), Math.min(end[this.selected], this.to)];
        const pivot = fixed !== undefined ? fixed : from <= to ? (from + to) / 2 : this.from;
        this.show(pivot - (pivot - this.from) * factor, pivot + (this.to - pivot) * factor);
    }

    /** @param {number} box */
    zoomTo(box) {
        const {start, end, hasAxis} = this.model;
        const margin = hasAxis ? Math.max((end[box] - start[box]) / 4, 10) : 0;
        this.show(start[box] - margin, end[box] + margin);
    }

    reset() {
        this.scroller.scrollTop = 0;
        this.select(NO_BOX);
        this.show(0, this.model.length);
    }

    /** Selects the box and brings it into view.
     * @param {number} box */
    select(box) {
        this.selected = box;
        this.model.onSelect(box);
        this.spoken.textContent = box === NO_BOX ? "" : this.model.describe(box).join(", ");
        if (box === NO_BOX) {
            return;
        }
        const y = this.model.row[box] * ROW_HEIGHT;
        const lowest = y + 2 * ROW_HEIGHT + this.top - this.canvas.clientHeight;
        this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, lowest), y);
        const [start, end] = [this.model.start[box], this.model.end[box]];
        const shift = end <= this.from ? start - this.from : start >= this.to ? end - this.to : 0;
        this.show(this.from + shift, this.to + shift);
    }

    /** @param {((box: number) => boolean) | null} matches */
    highlight(matches) {
        this.matches = matches;
        this.draw();
    }

    /** Selects the next box that matches, or the one before.
     * @param {number} step */
    nextMatch(step = 1) {
        const boxes = this.model.start.length;
        const first = this.selected === NO_BOX && step < 0 ? 0 : this.selected;
        for (let i = 1; this.matches && i <= boxes; i++) {
            const box = (first + i * step + boxes) % boxes;
            if (this.matches(box)) {
                this.select(box);
                if ((this.model.end[box] - this.model.start[box]) * this.scale < 4) {
                    this.zoomTo(box);
                }
                return;
            }
        }
    }

    draw() {
        const {clientWidth: width, clientHeight: height} = this.canvas;
        const pen = this.canvas.getContext("2d");
        if (!pen || !width) {
            return;
        }
        this.width = width;
        this.canvas.width = Math.round(width * devicePixelRatio);
        this.canvas.height = Math.round(height * devicePixelRatio);
        pen.scale(devicePixelRatio, devicePixelRatio);
        const style = getComputedStyle(this.canvas);
        /** @type {Record<string, string>} */
        const colours = {};
        /** @type {Ink} */
        const ink = name => colours[name] || (colours[name] = style.getPropertyValue(`--${name}`));
        pen.font = `${FONT_SIZE}px ${style.fontFamily}`;
        pen.textBaseline = "middle";
        const scrolled = this.scroller.scrollTop;
        const last = Math.min((scrolled + height) / ROW_HEIGHT, this.model.rows.length);
        for (let row = Math.floor(scrolled / ROW_HEIGHT); row < last; row++) {
            const y = this.top + row * ROW_HEIGHT - scrolled;
            this.drawLane(pen, ink, row, y);
            const drawn = this.drawBoxes(pen, ink, this.model.rows[row], y);
            this.drawPauses(pen, ink, row, y);
            this.drawNames(pen, ink, drawn, y);
        }
        if (this.model.hasAxis) {
            this.drawAxis(pen, ink);
        }
    }

    /** @param {Pen} pen @param {Ink} ink @param {number} row @param {number} y */
    drawLane(pen, ink, row, y) {
        const name = this.model.lanes && this.model.lanes.get(row);
        if (name !== undefined) {
            pen.fillStyle = ink("line");
            pen.fillRect(0, y - 1, this.width, 1);
            pen.fillStyle = ink("text");
            drawLabel(pen, name, 0, y, this.gutter - 8);
        }
    }

    /** Of the slivers in one pixel it draws one, and one more if that stands out.
     * @param {Pen} pen @param {Ink} ink @param {number[]} row @param {number} y */
    drawBoxes(pen, ink, row, y) {
        const {model, from, to, matches} = this;
        const drawnTo = [-1, -1];
        const drawn = [];
        for (let i = this.firstAfter(row, from); i < row.length && model.start[row[i]] <= to; i++) {
            const box = row[i];
            const left = this.xOf(Math.max(model.start[box], from));
            const right = this.xOf(Math.min(model.end[box], to));
            const isMatch = Boolean(matches && matches(box));
            if (right >= drawnTo[Number(isMatch)] || box === this.selected) {
                const width = right - left > 3 ? right - left - 1 : Math.max(right - left, 1);
                drawnTo[Number(isMatch)] = Math.max(right, left + 1);
                pen.globalAlpha = matches && !isMatch ? 0.35 : 1;
                pen.fillStyle = ink(isMatch ? "match" : model.colour(box));
                pen.fillRect(left, y, width, ROW_HEIGHT - 1);
                drawn.push({box, left, width});
            }
        }
        pen.globalAlpha = 1;
        return drawn;
    }

    /** And the outlines of the boxes that are selected or pointed at.
     * @param {Pen} pen @param {Ink} ink @param {{box: number, left: number, width: number}[]} drawn
     * @param {number} y */
    drawNames(pen, ink, drawn, y) {
        pen.fillStyle = pen.strokeStyle = ink("text");
        for (const {box, left, width} of drawn) {
            if (width > 28) {
                drawLabel(pen, this.model.name(box), left + 5, y, width - 8);
            }
            if (box === this.selected || box === this.hovered) {
                pen.lineWidth = box === this.selected ? 2 : 1;
                pen.strokeRect(left + 1, y + 1, Math.max(width - 2, 1), ROW_HEIGHT - 3);
            }
        }
    }

    /** @param {Pen} pen @param {Ink} ink @param {number} row @param {number} y */
    drawPauses(pen, ink, row, y) {
        const {rows, start, end, activity} = this.model;
        const turns = activity && rows[Number(activity.get(row))];
        if (!turns) {
            return;
        }
        pen.globalAlpha = 0.55;
        pen.fillStyle = ink("card");
        for (let i = this.firstAfter(turns, this.from), from = this.from; from < this.to; i++) {
            const to = i < turns.length ? Math.min(start[turns[i]], this.to) : this.to;
            if ((to - from) * this.scale > 0.5) {
                pen.fillRect(this.xOf(from), y, (to - from) * this.scale, ROW_HEIGHT - 1);
            }
            from = i < turns.length ? end[turns[i]] : this.to;
        }
        pen.globalAlpha = 1;
    }

    /** @param {Pen} pen @param {Ink} ink */
    drawAxis(pen, ink) {
        const {clientWidth: width, clientHeight: height} = this.canvas;
        pen.clearRect(0, 0, width, AXIS_HEIGHT - 1);
        pen.fillStyle = ink("faint");
        pen.fillText("cycles", 0, 8);
        const room = pen.measureText(count(Math.round(this.to))).width + 40;
        const step = Math.max(roundStep(this.to - this.from, (width - this.gutter) / room), 1);
        for (let tick = Math.ceil(this.from / step); tick * step < this.to; tick++) {
            const [x, text] = [this.xOf(tick * step), count(BigInt(tick) * BigInt(step))];
            pen.fillRect(x, 2, 1, AXIS_HEIGHT - 5);
            pen.fillText(x + 4 + pen.measureText(text).width < width ? text : "", x + 4, 8);
        }
        pen.fillStyle = ink("bad");
        for (const {time, label} of this.model.rules || []) {
            if (time >= this.from && time <= this.to) {
                const x = Math.min(this.xOf(time), width - 2);
                const length = pen.measureText(label).width;
                pen.fillRect(x, AXIS_HEIGHT - 3, 1.5, height);
                pen.fillText(label, x + length + 8 < width ? x + 5 : x - length - 4, height - 9);
            }
        }
    }
}

/** Writes as much of the text as fits.
 * @param {Pen} pen @param {string} name @param {number} x @param {number} y
 * @param {number} room */
function drawLabel(pen, name, x, y, room) {
    const text = printable(name.slice(0, room));
    let kept = Math.min(text.length, Math.ceil(room / 2));
    for (; kept > 0; kept--) {
        const label = kept < text.length ? `${text.slice(0, kept)}…` : text;
        const width = pen.measureText(label).width;
        if (width <= room) {
            pen.fillText(label, x, y + ROW_HEIGHT / 2);
            return;
        }
        kept = Math.min(kept, Math.ceil(kept * room / width) + 1);
    }
}
