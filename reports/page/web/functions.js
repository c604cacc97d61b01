// The sortable table of functions under the flame graph.
"use strict";

const FIRST_ROWS = 10;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(cost: FunctionCost) => number | string} key
 * @property {(cost: FunctionCost) => HTMLElement} cell
 */

/**
 * The figures' columns.
 * @param {Frame} root
 * @returns {Column[]}
 */
function costColumns({stacks: {unit, isDifference}, size}) {
    /** @type {(title: string, key: (cost: FunctionCost) => number) => Column} */
    const value = (title, key) =>
        ({title, key, cell: cost => element("td", "", formatValue(key(cost), unit))});
    /** @type {(title: string, key: (cost: FunctionCost) => number) => Column} */
    const change = (title, key) => ({
        title,
        key: cost => Math.abs(key(cost)),
        cell: cost => element("td", changeClass(key(cost)), formatChange(key(cost), unit)),
    });
    /** @type {(title: string, key: (cost: FunctionCost) => number) => Column} */
    const share = (title, key) => ({title, key, cell(cost) {
        const cell = element("td", "bar", formatShare(key(cost), size));
        cell.style.setProperty("--share", formatShare(key(cost), size));
        return cell;
    }});
    if (isDifference)
        return [change("Self change", cost => cost.self.after - cost.self.before),
            value("Before", cost => cost.self.before), value("After", cost => cost.self.after),
            change("Total change", cost => cost.total.after - cost.total.before)];
    return [value("Self", cost => cost.self.after), share("Self %", cost => cost.self.after),
        value("Total", cost => cost.total.after), share("Total %", cost => cost.total.after)];
}

class FunctionTable {
    /** @param {(name: string) => void} onChoose */
    constructor(onChoose) {
        /** @type {Column} */
        this.nameColumn = {
            title: "Function",
            key: cost => cost.procedure.name,
            cell: ({procedure: {name, origin}}) => element("td", "words",
                element("span", `swatch ${origin}`), button("plain name", name, () => onChoose(name))),
        };
        /** @type {Column} */
        this.sourceColumn = {
            title: "Source",
            key: cost => formatPosition(cost.procedure),
            cell: cost => element("td", "words muted", formatPosition(cost.procedure)),
        };
        /** @type {Column[]} */
        this.columns = [];
        /** @type {FunctionCost[]} */
        this.costs = [];
        this.sortedBy = 1;
        this.isDescending = true;
        this.rowCount = FIRST_ROWS;
        byId("more-functions").addEventListener("click", () => {
            this.rowCount *= 4;
            this.draw();
        });
    }

    /**
     * @param {Frame} root
     * @param {FunctionCost[]} costs
     */
    show(root, costs) {
        this.columns = [this.nameColumn, ...costColumns(root), this.sourceColumn];
        this.costs = costs;
        this.rowCount = FIRST_ROWS;
        this.draw();
    }

    /** @param {Column} column */
    holdsWords(column) {
        return column === this.nameColumn || column === this.sourceColumn;
    }

    /** @param {number} index */
    sortBy(index) {
        this.isDescending = index === this.sortedBy ? !this.isDescending
            : !this.holdsWords(this.columns[index]);
        this.sortedBy = index;
        this.draw();
        byId("functions").querySelectorAll("button")[index].focus();
    }

    /**
     * @param {Column} column
     * @param {number} index
     */
    heading(column, index) {
        const heading = element("th", this.holdsWords(column) ? "words" : "",
            button("plain", column.title, () => this.sortBy(index)));
        heading.scope = "col";
        if (index === this.sortedBy)
            heading.setAttribute("aria-sort", this.isDescending ? "descending" : "ascending");
        return heading;
    }

    draw() {
        const {key} = this.columns[this.sortedBy];
        const sign = this.isDescending ? -1 : 1;
        const keyed = this.costs.map(cost => ({cost, key: key(cost)}));
        keyed.sort((a, b) => a.key === b.key ? b.cost.total.after - a.cost.total.after
            : a.key < b.key ? -sign : sign);
        const body = element("tbody", "");
        for (const {cost} of keyed.slice(0, this.rowCount))
            body.append(element("tr", "", ...this.columns.map(column => column.cell(cost))));
        const headings = this.columns.map((column, index) => this.heading(column, index));
        byId("functions").replaceChildren(element("thead", "", element("tr", "", ...headings)), body);
        const more = byId("more-functions");
        more.hidden = keyed.length <= this.rowCount;
        more.textContent = `Show more of ${formatCount(keyed.length, "function")}`;
    }
}
