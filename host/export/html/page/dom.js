// SPDX-License-Identifier: MIT
// Builds elements. A string only ever becomes a text node, so no name can be markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        element.setAttribute(name, value);
    }
    fill(element, children);
    return element;
}

/** Spells out the codes that would be unseen, or would turn the text around them about.
 * @param {string} text */
export function printable(text) {
    return text.replace(/[^\t\n\P{Cc}]|\p{Bidi_Control}/gu,
        code => `\\u{${code.charCodeAt(0).toString(16)}}`);
}

/** Replaces an element's content.
 * @param {ParentNode} element @param {Child[]} children */
export function fill(element, ...children) {
    element.replaceChildren();
    for (const child of /** @type {unknown[]} */ (children).flat(Infinity)) {
        if (typeof child === "string") {
            element.append(printable(child));
        } else if (child instanceof Node) {
            element.append(child);
        }
    }
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Child} label @param {() => void} act */
export function button(label, act, kind = "plain") {
    const element = el("button", {type: "button", class: kind}, label);
    element.addEventListener("click", act);
    return element;
}

/** Buttons of which one is pressed.
 * @param {string[]} labels @param {(i: number) => void} act */
export function choice(labels, act) {
    const buttons = labels.map((label, i) => button(label, () => {
        press(i);
        act(i);
    }));
    const press = (/** @type {number} */ chosen) =>
        buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(i === chosen)));
    press(0);
    return el("div", {class: "choice", role: "group"}, buttons);
}

/** @param {Child} title @param {Child[]} children */
export function card(title, ...children) {
    return el("section", {class: "card"}, title && el("h2", {}, title), children);
}

/** What a view shows in place of data that the profile lacks. `Backticks` mark code.
 * @param {string} title @param {string} cure */
export function lacking(title, cure) {
    return el("section", {class: "card lacking"}, el("h2", {}, title), hint(cure));
}

/** A remark in the page's own words.
 * @param {string} text */
export function hint(text) {
    return el("p", {class: "hint"},
        text.split("`").map((part, i) => i % 2 ? el("code", {}, part) : part));
}

/** Figures under their names. Those that are not known are left out.
 * @param {[string, Child][]} pairs */
export function facts(pairs) {
    return el("dl", {class: "facts"}, pairs.map(([name, value]) =>
        value && el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

/** A block that spans a part of its parent's width.
 * @param {string} kind @param {number} from @param {number} to */
export function span(kind, from, to) {
    const element = el("span", {class: kind});
    element.style.left = `${100 * from || 0}%`;
    element.style.width = `${100 * Math.min(to - from, 1) || 0}%`;
    return element;
}

/** @param {number} fraction @param {string} text */
export function meter(fraction, text, kind = "") {
    return el("span", {class: "meter"}, el("span", {class: "figure"}, text),
        el("span", {class: "track"}, fraction > 0 && span(`bar ${kind}`, 0, fraction)));
}
