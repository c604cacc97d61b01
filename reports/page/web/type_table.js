// The panel on memory by type, from the JSON of the `types` view, or for a range from its samples.
"use strict";

const TYPE_NOTES = {
    runtime: "",
    guess: "(guessed): the program holds no names of types, so this one is named after the code that " +
        "allocates it.",
    size: "Objects of no known type go by their size and commonest allocating function.",
    collector: "[collector]: its free lists, and its tables of finalizers and weak links.",
};

/**
 * @param {number} change
 * @param {Unit} unit
 */
function changeFigure(change, unit) {
    return element("span", changeClass(change), figure(change, unit, formatChange));
}

class TypesPanel {
    /**
     * @param {Query} query
     * @param {Store} store
     */
    constructor(query, store) {
        this.query = query;
        this.store = store;
        /** @type {TypesData} */
        this.data = readData("types");
        this.rowCount = query.options.panel_rows;
        byId("types").hidden = !this.data.types.length;
    }

    draw() {
        const {range} = this.query;
        this.query.step("types", [range, this.rowCount], () => {
            const types = range === ALL_TIME ? [...this.data.types] : this.estimate(range);
            types.sort((a, b) => b.live_bytes - a.live_bytes || b.allocated_bytes - a.allocated_bytes);
            const shown = types.slice(0, this.rowCount);
            const isExact = this.data.exact && range === ALL_TIME;
            const label = `Show more of ${formatCount(types.length, "type")}`;
            const more = button("small more-rows", label, () => {
                this.rowCount *= 4;
                this.draw();
            });
            more.hidden = shown.length === types.length;
            const notes = new Set(shown.map(type => TYPE_NOTES[type.named_by]));
            byId("types").replaceChildren(element("h2", "", "Types"),
                element("p", "muted", this.sentence(isExact), " ", [...notes].join(" ")),
                this.table(shown, isExact), more, ...range === ALL_TIME ? this.changes() : []);
        });
    }

    /** @param {boolean} isExact */
    sentence(isExact) {
        const {snapshot} = this.data;
        return isExact && snapshot ? `Counted in the snapshot after ${formatSeconds(snapshot.seconds)}.`
            : this.query.range !== ALL_TIME ? "What the range allocated, estimated from the samples."
                : this.query.snapshots ? "Estimated from the samples."
                    : "Estimated from the samples; rt-record --heap gives exact counts and retained bytes.";
    }

    /** @param {TickRange} range */
    estimate(range) {
        const {newer} = this.query;
        const byName = new Map(this.data.types.map(type =>
            [type.name, {...type, live_bytes: 0, live_objects: 0, allocated_bytes: 0, site: null}]));
        const types = newer.types.map(name => byName.get(name));
        const live = liveValues(newer, "live", range), allocated = newer.values("alloc", range).values;
        newer.rows.type.forEach((id, row) => {
            const type = types[id];
            if (!type)
                return;
            type.live_bytes += live.values[row];
            type.live_objects += live.objects[row];
            type.allocated_bytes += allocated[row];
        });
        return [...byName.values()].filter(type => type.allocated_bytes || type.live_bytes);
    }

    /**
     * One that was never sampled has no stacks to show.
     * @param {TypeRow} type
     */
    link({name, named_by: source, live_bytes: live}) {
        const text = name + (source === "guess" ? " (guessed)" : "");
        const view = live && this.query.measures.includes("live") ? "live" : "alloc";
        return this.query.newer.types.includes(name) ? siteLink(this.store, text, {view, type: name})
            : element("span", "name", text);
    }

    /**
     * @param {TypeRow[]} types
     * @param {boolean} isExact
     */
    table(types, isExact) {
        const hasSites = types.some(type => type.site);
        const rows = types.map(type => [this.link(type),
            figure(type.live_bytes, "bytes"), figure(type.live_objects, "objects"),
            ...isExact ? [figure(type.retained_bytes || 0, "bytes")] : [],
            figure(type.allocated_bytes, "bytes"),
            element("span", "name muted", withArrows(type.site || ""))]);
        return tableOf(["Type ", "Live", "Objects", ...isExact ? ["Retained"] : [], "Allocated",
            hasSites ? "Mostly allocated by " : " "], rows);
    }

    changes() {
        const {base_snapshot: base, types} = this.data;
        const rows = types.map(type => ({type, bytes: type.change_bytes || 0})).filter(row => row.bytes)
            .sort((a, b) => Math.abs(b.bytes) - Math.abs(a.bytes)).slice(0, this.rowCount)
            .map(({type, bytes}) => [this.link(type), changeFigure(bytes, "bytes"),
                changeFigure(type.change_objects || 0, "objects"), figure(type.live_bytes, "bytes"),
                element("span", "name muted", withArrows(type.site || ""))]);
        return !rows.length ? [] : [element("h3", "", `Change since ${baseName(this.query, base)}`),
            tableOf(["Type ", "Change", "Objects", "Now", "Mostly allocated by "], rows)];
    }
}

/**
 * @param {Query} query
 * @param {Snapshot | undefined} base
 */
function baseName({isDifference}, base) {
    return isDifference || !base ? "the older run"
        : `the first snapshot, after ${formatSeconds(base.seconds)}`;
}
